package frontmatter

import (
	"fmt"
	"strings"
	"testing"
)

var toolLists = map[string]string{
	"tools: Read, Bash(cut -d, -f1:*) Grep":    "[Read|Bash(cut -d, -f1:*)|Grep]",
	"tools: [Read, Bash(cut -d, -f1)]":         "[Read|Bash(cut -d,-f1)]",
	"tools: [Read, Bash(a: *b)]":               "[Read|Bash(a: *b)]",
	"tools:\n- Read\n# why\n- Bash(echo: *)":   "[Read|Bash(echo: *)]",
	"tools:\n  - Bash(echo: a)":                "[Bash(echo: a)]",
	"tools: Read\nother: a: b":                 "[Read]",
	"description: a: b\nmore\n\"tools\": Read": "[Read]",
	"{tools: Read}":                            "[Read]",
	"x: &a [Read]\ntools: *a":                  "[Read]",
	"tools: *":                                 "[*]",
	"tools: []":                                "[]",
	"tools:":                                   "none",
	"tools: Bash(a":                            "error",
	"tools: a), Bash(b":                        "error",
	"tools:\n  read: true":                     "error",
}

func TestList(t *testing.T) {
	for head, want := range toolLists {
		header, _, _ := ParseKnown("---\n"+head+"\n---\n", "description", "tools")
		items, err := header["tools"].List(", ")
		got := fmt.Sprintf("[%s]", strings.Join(items, "|"))
		if err != nil {
			got = "error"
		} else if items == nil {
			got = "none"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", head, got, want)
		}
	}
	if _, _, err := ParseKnown("---\ntools: Read\nbody", "tools"); err == nil {
		t.Error("front matter without an end lost its restriction")
	}
}

// FuzzParseKnown wants a restriction to survive whatever stands before it.
func FuzzParseKnown(f *testing.F) {
	for head := range toolLists {
		f.Add(head)
	}
	f.Fuzz(func(t *testing.T, head string) {
		header, _, _ := ParseKnown("---\n"+head+"\n---\n", "description", "tools")
		for _, value := range header {
			_, _ = value.JSON()
			_, _ = value.List(",")
			_, _ = value.Bool(false)
		}
		if strings.Contains(head, "---") {
			return
		}
		header, body, err := ParseKnown("---\ndescription: "+head+"\nlimit: Read\n---\nbody", "description", "limit")
		if items, _ := header["limit"].List(","); err != nil || body != "body" || fmt.Sprint(items) != "[Read]" {
			t.Errorf("after %q: got %q, %q, %v", head, items, body, err)
		}
	})
}
