package transcript

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestACallIsShownAsItsToolSays(t *testing.T) {
	colours, _ := theme.Load("", theme.Options{})
	transcript := &Transcript{Style: Style{Theme: colours}, Tools: feature.Declared(app.Features())}
	long := strings.Repeat("x", 80)
	for _, test := range []struct{ tool, arguments, want string }{
		{"bash", `{"command": "ls -l"}`, "$ ls -l"},
		{"read", `{"path": "a.go", "offset": 7}`, "● read a.go:7"},
		{"read", `{"file": "a.go"}`, "● read a.go"},
		{"edit", `{"filePath": "a.go", "oldText": "a", "newText": "b"}`, "● edit a.go"},
		{"ls", `{"directory": "src"}`, "● ls src"},
		{"grep", `{"pattern": "x", "path": "src"}`, "● grep x in src"},
		{"web_fetch", `{"url": "https://example.com"}`, "● web_fetch https://example.com"},
		{"web_search", `{"query": "frogs"}`, "● web_search frogs"},
		{"tool_search", `{"query": "issues"}`, "● tool_search issues"},
		{"skill", `{"name": "pdf"}`, "● skill pdf"},
		{"task_stop", `{"id": "t1"}`, "● task_stop t1"},
		{"todo", `{"todos": []}`, "● todo"},
		{"question", `{"questions": []}`, "● question"},
		{"subagent", `{"tasks": [{"agent": "A", "task": "one\ntwo"}, {"agent": "B", "task": "` + long + `y"}]}`, "● subagent A: one two · B: " + long + "…"},
		{"tool_call", `{"name": "mcp__s__open", "arguments": {"path": "a.go"}}`, "● mcp__s__open a.go"},
		{"mcp__s__find", `{"id": 7}`, `● mcp__s__find {"id": 7}`},
	} {
		t.Run(test.tool, func(t *testing.T) {
			header := transcript.header(&call{Block: llm.Block{Name: test.tool, Arguments: []byte(test.arguments)}})
			Equal(t, strings.Join(cells.Clean(header[0], false), "\n"), test.want)
		})
	}
}

func TestAFailedCallWithoutASubjectShowsItsArguments(t *testing.T) {
	colours, _ := theme.Load("", theme.Options{})
	transcript := &Transcript{Style: Style{Theme: colours}, Tools: feature.Declared(app.Features())}
	failed := &call{Block: llm.Block{Name: "read", Arguments: []byte(`{"what": "a.go"}`)}, done: true, result: &llm.Message{IsError: true}}
	Equal(t, cells.Clean(transcript.header(failed)[0], false)[0], `● read {"what": "a.go"}`)
}
