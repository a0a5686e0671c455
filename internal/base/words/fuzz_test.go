package words

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSplit(f *testing.F) {
	f.Add(`a "b c"d 'e\' f' doesn't "`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Split(text); !strings.ContainsAny(text, `"'`) && !slices.Equal(got, strings.Fields(text)) {
			t.Errorf("%q gives %q", text, got)
		}
		quoted := `"` + strings.ReplaceAll(text, `"`, `\"`) + `" next`
		if got := Split(quoted); !strings.HasSuffix(text, `\`) && !slices.Equal(got, []string{text, "next"}) {
			t.Errorf("%s gives %q", quoted, got)
		}
	})
}
