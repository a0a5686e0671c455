package markdown

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func said(role llm.Role, content ...llm.Block) *llm.Message {
	return &llm.Message{Role: role, Model: "m1", ToolName: "write", Content: content}
}

func TestAConversationReadsInOrder(t *testing.T) {
	call := llm.Block{Type: llm.BlockToolCall, Name: "write", Arguments: []byte(`{"path":"a.md","content":"one\n` + "```" + `\n","n":1}`)}
	got := Document("A <b> title", []*llm.Message{
		said(llm.RoleUser, llm.Text("Write **it**"), llm.Block{Type: llm.BlockImage, Data: "AAAA"}),
		said(llm.RoleAssistant, llm.Block{Type: llm.BlockThinking, Text: "Hm."}, call),
		said(llm.RoleToolResult, llm.Text("\x1b[1mWritten\x1b[m\n</details>")),
		said(llm.RoleAssistant, llm.Text("Done.")),
	})
	Equal(t, string(got), strings.ReplaceAll(`<h1>A &lt;b&gt; title</h1>

<h2>User</h2>

Write **it**

[image removed]

<h2>m1</h2>

<details><summary>Thinking, 1 line</summary>

'''
Hm.
'''

</details>

''''
write
  path: a.md
  content:
one
'''
  n: 1
''''

<details><summary>Result of write, 2 lines</summary>

'''
Written
</details>
'''

</details>

Done.
`, "'", "`"))
}

func TestMarkdownThatCouldActIsShownAsCode(t *testing.T) {
	for _, c := range []struct {
		name, text string
		asCode     bool
	}{
		{"a link and a list", "- [a](https://a.example)\n- b", false},
		{"brackets in code", "Use `List<T>`:\n\n```go\nx := <-c\n```", false},
		{"an image", "![a](https://a.example/?q=1)", true},
		{"an image that only a table shows", "a | b\n-|-\n`x | ![a](https://a.example) `", true},
		{"a tag", "<IMG src=https://a.example>", true},
		{"a comment that hides the rest", "<!-- so", true},
		{"a tag inside a line", "- the <b>end", true},
		{"an open fence", "~~~\ncut off", true},
		{"a diagram", "~~~ mermaid\ngraph\n~~~", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := c.text
			if c.asCode {
				want = "```\n" + c.text + "\n```"
			}
			got := Document("", []*llm.Message{said(llm.RoleAssistant, llm.Text(c.text))})
			Equal(t, string(got), "# A pith session\n\n<h2>m1</h2>\n\n"+want+"\n")
		})
	}
}
