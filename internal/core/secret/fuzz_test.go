package secret

import (
	"math/rand/v2"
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

// TestFindSurvivesAnyMixOfItsClues matters since find sees every variable at start.
func TestFindSurvivesAnyMixOfItsClues(t *testing.T) {
	clues := []string{
		"password", "DB_PASS", "PWD", "Pwd", "key", "token", "name", "value", "- ", "mysql", "curl", "sshpass", "-p", "-u", "--user", "://", "@", "/",
		":", ": ", "=", " = ", ";", ",", "(", ")", "{", "}", "[", "]", "<", ">", "</", "|", "$", "${", ":-", `"`, "'", "`", `\`, `"""`, " ", "\t", "\n", "\r\n",
		".", "a", "b", "Winter2026", "é", "\xff", "kind: Secret\n", "data:\n", "-----BEGIN PRIVATE KEY-----", "sk-", "SG.", "eyJ", "#", "&", "?", "*", "** ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			text.WriteString(clues[random.IntN(len(clues))])
		}
		for _, s := range find(text.String()) {
			if s.context < 0 || s.context > s.start || s.start >= s.end || s.end > text.Len() {
				t.Fatalf("%+v is not in %q", s, &text)
			}
		}
		keysOf(InEnvironment([]string{"DB_PASSWORD=" + text.String()})...).Mask(text.String())
	}
}
