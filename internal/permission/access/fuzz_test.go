package access

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzStarsAgreeWithARegexp(f *testing.F) {
	f.Add("a*b*ab", "abab")
	f.Add("git * main", "git push\nmain")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`)
		if err == nil && utf8.ValidString(text) && MatchStars(pattern, text) != re.MatchString(text) {
			t.Errorf("%q on %q: want %v", pattern, text, re.MatchString(text))
		}
	})
}

func FuzzRule(f *testing.F) {
	for _, text := range []string{
		"Bash(git push:*)", "Read(~/{a,b}/**)", "WebFetch(domain:*.a.b)", "mcp__s__*", "Agent(worktree:true)", " edit ( /a ) ",
	} {
		f.Add(text)
	}
	names := testNames()
	f.Fuzz(func(t *testing.T, text string) {
		allow, allowErr := ParseRule(text, Allow, names)
		deny, err := ParseRule(text, Deny, names)
		if allowErr == nil && (err != nil || !reflect.DeepEqual(allow, deny)) {
			t.Fatalf("%q can allow, but not deny the same: %v", text, err)
		}
		again, againErr := ParseRule(deny.Text, Deny, names)
		if err == nil && (againErr != nil || !reflect.DeepEqual(again, deny)) {
			t.Errorf("%q is another rule once it is saved: %v", text, againErr)
		}
	})
}
