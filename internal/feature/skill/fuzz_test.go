package skill

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/config/claude"
)

// What the user types is put in once, and never becomes part of a script.
func FuzzPlaceholders(f *testing.F) {
	f.Add("$0 $ARGUMENTS[1] \\$1 ${name} $name $99999999999999999999 !`echo '$ARGUMENTS' \"$0\"`\n```!\nls $1\n```", "$1 '$ARGUMENTS x'")
	f.Fuzz(func(t *testing.T, body, typed string) {
		const mark = "\x01"
		s := claude.SkillDefinition{Body: strings.ReplaceAll(body, mark, ""), Arguments: []string{"name"}}
		fill := newFiller(s, mark+strings.ReplaceAll(typed, mark, "")+mark, nil)
		if text := fill.text(s.Body); !fill.used && strings.Contains(text, mark) || !strings.Contains(s.Body, "$") && text != s.Body {
			t.Errorf("%q gives %q", s.Body, text)
		}
		if text := fill.text("$ARGUMENTS"); text != fill.typed {
			t.Errorf("%q became %q", fill.typed, text)
		}
		for _, span := range s.Spans() {
			if script, _ := fill.script(span.Script); strings.Contains(script, mark) {
				t.Errorf("an argument is in the script %q", script)
			}
		}
	})
}
