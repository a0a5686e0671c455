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
