package chat

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAConstrainedReplyIsUnpackedWhereverItIsCut(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"a call":              {`{"name": "read", "arguments": {"path": "a"}}`, `[read {"path":"a"}]`},
		"brackets in a value": {`{"name":"write","arguments":{"content":"}\"\\","a":{}}}`, `[write {"content":"}\"\\","a":{}}]`},
		"a block of code":     {"```json\n{\n  \"name\": \"ls\",\n  \"arguments\": {}\n}\n```", `[ls {}]`},
		"after a thought":     {"<think>hm</think>\n" + `{"name": "ls", "arguments": {}}`, `(hm)[ls {}]`},
		"an answer":           {`{"answer": "It \"is\"\n\u00e9 \ud83d\ude00 é\\"}`, "It \"is\"\né 😀 é\\"},
		"a call with no end":  {`{"name": "write", "arguments": {"content": "a`, `[write {}!]`},
		"ignored: a text":     {"It is so.", "It is so."},
		"ignored: other JSON": {`{"a": 1}`, `{"a": 1}`},
		"ignored: other keys": {`{"arguments": {"path": "a"}, "name": "read"}`, `[read {"path":"a"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			for cut := range c.content {
				r := newReply(newRequest(), ignore)
				r.envelope = new(envelope)
				r.addContent(c.content[:cut])
				r.addContent(c.content[cut:])
				m, err := r.finish(0)
				NoError(t, err)
				Equal(t, show(m), c.want)
			}
		})
	}
}
