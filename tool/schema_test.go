package tool_test

import (
	"testing"

	"github.com/pith/pith/internal/testkit/tooltest"
	"github.com/pith/pith/tool"
)

func TestSchemasKeepTheirBytes(t *testing.T) {
	tooltest.CheckSchemas(t, builtIn()...)
}

func builtIn() []tool.Tool {
	return []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Bash(), tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls()}
}

// BenchmarkBuiltInTools measures what the seven tools add to a start.
func BenchmarkBuiltInTools(b *testing.B) {
	for b.Loop() {
		builtIn()
	}
}

func TestSubjects(t *testing.T) {
	read := tool.Read(tool.ReadOptions{})
	for _, test := range []struct {
		name      string
		tool      tool.Tool
		arguments string
		want      string
	}{
		{"read from the top", read, `{"path":"a.go","offset":1}`, "a.go"},
		{"read from a line", read, `{"path":"a.go","offset":40}`, "a.go:40"},
		{"offset as a string", read, `{"file_path":"a.go","offset":"40"}`, "a.go:40"},
		{"null offset", read, `{"path":"a.go","offset":null}`, "a.go"},
		{"path of the wrong type", tool.Write(), `{"path":["a"]}`, `["a"]`},
		{"arguments that are not an object", tool.Edit(), `[1]`, ""},
		{"folder", tool.Ls(), `{"path":"src"}`, "src"},
		{"pattern alone", tool.Find(), `{"pattern":"*.go"}`, "*.go"},
		{"pattern and path", tool.Grep(), `{"pattern":"x","path":"src"}`, "x in src"},
		{"command in a folder", tool.Bash(), `{"cmd":"make","cwd":"/src"}`, "cd /src && make"},
		{"command of the wrong type", tool.Bash(), `{"command":5}`, "5"},
	} {
		t.Run(test.name, func(t *testing.T) { tooltest.CheckSubject(t, test.tool, test.arguments, test.want) })
	}
}
