package chat

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
)

// Whatever a server streams, each call of the reply has a name, an id of its own, and an object for arguments.
func FuzzChunks(f *testing.F) {
	f.Add(Call(0, "ls", `{"a":`) + "\n" + `{"tool_calls":[{"function":{"arguments":"1}"}}]}` + "\n" + Call(0, "read", "{}"))
	f.Add(Thought("hm") + "\n" + Text(`<tool_call>{"name":"ls","arguments":{}}</tool_call>`))
	f.Add(Text("<tool_call>ls<arg_key>a</arg_key><arg_value>b</arg_value></tool_call>"))
	f.Add(`{"content":[{"text":"a"}],"reasoning_details":[{"type":"reasoning.text","text":"b"}],"function_call":{"name":"ls"}}`)
	f.Fuzz(func(t *testing.T, deltas string) {
		r := newReply(newRequest(), ignore)
		for delta := range strings.Lines(deltas) {
			_ = r.addChunk([]byte(`{"choices":[{"delta":` + delta + `}]}`)) // what it refuses must leave the reply sound too
		}
		m, _ := r.finish(0)
		_, err := jsonio.Marshal(m)
		NoError(t, err)
		taken := map[string]bool{"": true}
		for _, call := range m.Content.ToolCalls() {
			if taken[call.ID] || call.Name == "" || !jsonio.Valid(call.Arguments) || call.Arguments[0] != '{' {
				t.Errorf("%q gives %+v", deltas, call)
			}
			taken[call.ID] = true
		}
	})
}
