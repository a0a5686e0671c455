package claude

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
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

func FuzzAVariableStaysInsideItsString(f *testing.F) {
	f.Add(`${A} ${B:-x\"} ${C}`, `"},{"`)
	f.Add(`\${A:-\}`, "")
	f.Fuzz(func(t *testing.T, text, value string) {
		r := &reader{Setup: new(Setup), Options: Options{Env: func(name string) string { return map[string]string{"A": value}[name] }}}
		var list []string
		if got := r.expand(jsonio.MustMarshal([]string{text, text}), Origin{}, ""); jsonio.Unmarshal(got, &list) != nil || len(list) != 2 || list[0] != list[1] {
			t.Errorf("%q with %q gives %s", text, value, got)
		}
	})
}
