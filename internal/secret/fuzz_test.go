package secret

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzMask(f *testing.F) {
	f.Add("sk-1 sk-12", "1", "12")
	f.Fuzz(func(t *testing.T, text, a, b string) {
		secrets := []string{"sk-" + a, "sk-" + b}
		masked := Mask(secrets[0]+text+secrets[1], secrets)
		for _, between := range regexp.MustCompile(`\[secret \w{4} withheld\]`).Split(masked, -1) {
			if strings.Contains(between, secrets[0]) || strings.Contains(between, secrets[1]) {
				t.Errorf("one of %q is left in %q", secrets, masked)
			}
		}
	})
}
