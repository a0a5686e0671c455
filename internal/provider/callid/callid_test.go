package callid

import (
	"regexp"
	"testing"
)

func TestRepeatedIDKeepsItsForm(t *testing.T) {
	for _, c := range []struct{ name, id, want string }{
		{"counter", "call_0", `^call_1$`},
		{"Kimi's counter", "functions.read:0", `^functions\.read:1$`},
		{"number", "0", `^1$`},
		{"Mistral's nine characters", "abcdefgh1", `^[0-9a-f]{9}$`},
		{"missing", "", `^[0-9a-f]{9}$`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var ids Set
			first := ids.Claim(c.id)
			second := ids.Claim(c.id)
			if c.id != "" && first != c.id || second == first || !regexp.MustCompile(c.want).MatchString(second) {
				t.Errorf("got %q and then %q; want the second to match %s", first, second, c.want)
			}
		})
	}
}
