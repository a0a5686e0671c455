package config

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/words"
)

func FuzzSecret(f *testing.F) {
	f.Add("a-${NAME}-$B$$$!${ $1")
	f.Fuzz(func(t *testing.T, text string) {
		env := func(string) string { return "$VALUE" }
		if got, err := interpolate(strings.ReplaceAll(text, "$", "$$")+"${A}", env); err != nil || got != text+"$VALUE" {
			t.Errorf("%q, escaped, gives %q, %v", text, got, err)
		}
		if _, err := interpolate(text, env); err != nil {
			t.Errorf("%q fails though all variables are set: %v", text, err)
		}
	})
}

// What a template puts in is not expanded again.
func FuzzTemplate(f *testing.F) {
	f.Add("$1 $@ ${2:-x} ${@:2:99999999999999999999} ${@:0}", `$2 "b c"`)
	f.Fuzz(func(t *testing.T, content, typed string) {
		got := Template{Content: "$@ " + content}.Expand(typed)
		if want := strings.Join(words.Split(typed), " ") + " "; !strings.HasPrefix(got, want) || !strings.Contains(content, "$") && got != want+content {
			t.Errorf("%q with %q gives %q", content, typed, got)
		}
	})
}
