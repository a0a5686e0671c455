package claude

import (
	"strings"
	"testing"
)

// Instructions lose nothing but comments, and nothing in a fence is imported.
func FuzzImports(f *testing.F) {
	f.Add("See @a\\ b.md#x and `@not`\n<!-- @no\n--> @yes\n```\n@code\n```\n")
	f.Fuzz(func(t *testing.T, markdown string) {
		if text, _ := scan(markdown); len(text) > len(markdown) || !strings.Contains(markdown, "<!--") && text != markdown {
			t.Errorf("%q gives %q", markdown, text)
		}
		fence := strings.Repeat("~", len(markdown)+3) + "\n"
		if text, mentions := scan(fence + markdown); len(mentions) > 0 || text != fence+markdown {
			t.Errorf("in a fence, %q gives %q and imports %q", markdown, text, mentions)
		}
	})
}
