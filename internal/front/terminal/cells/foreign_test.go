package cells_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/front/terminal/cells"
	. "github.com/pith/pith/internal/testkit"
)

func TestAnExtensionsLineKeepsOnlyColoursAndLinks(t *testing.T) {
	mask := func(text string) string { return strings.ReplaceAll(text, "hunter2", "[masked]") }
	all := cells.Allow{Colours: true, Links: true, Mask: mask}
	link := func(address string) string { return "\x1b]8;id=1;" + address + "\aa\x1b]8;;\a" }
	for name, c := range map[string]struct {
		line  string
		allow cells.Allow
		want  string
	}{
		"a background":             {"«48;2;1;2;3m a«0m b", all, "«48;2;1;2;3m a«49m b"},
		"a style that stays open":  {"«1;31ma", all, "«1m«31ma«22m«39m"},
		"no colours":               {"«7;31;42ma", cells.Allow{}, "«7ma«27m"},
		"moves and modes":          {"a«2J«H«?1049h\r\n\b\x1b7b", all, "ab"},
		"the clipboard, the title": {"a\x1b]52;c;eA==\a\x1b]0;t\x1b\\b", all, "ab"},
		"images":                   {"a\x1b_Gf=1;AA\x1b\\\x1bPq#0\x1b\\\x1b]1337;File=:AA\ab", all, "ab"},
		"C1 controls":              {"a\u009b2J\u009d52;c;eA==\u009cb", all, "ab"},
		"a link to the web":        {link("https://a.test/x;y"), all, cells.Link("https://a.test/x;y", "a")},
		"a link that stays open":   {"\x1b]8;;file:///a\x1b\\a", all, cells.Link("file:///a", "a")},
		"a link to a program":      {link("vscode://a/b"), all, "a"},
		"a file on another host":   {link("file://a.test/b"), all, "a"},
		"a control in an address":  {link("https://a.test/\u009c"), all, "a"},
		"a link without an end":    {"a\x1b]8;;https://a.test", all, "a"},
		"no links":                 {link("https://a.test"), cells.Allow{}, "a"},
		"a secret in two colours":  {"«31mhun«32mter2«0m", all, "[masked]"},
		"a secret in an address":   {link("https://a.test/hunter2"), all, "a"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, cells.Foreign(styled(c.line), c.allow), styled(c.want)) })
	}
}

func TestASecretThatAnExtensionWrapsIsMasked(t *testing.T) {
	allow := cells.Allow{Colours: true, Mask: func(text string) string { return strings.ReplaceAll(text, "hunter2", "[*]") }}
	for name, c := range map[string]struct{ lines, want string }{
		"no secret":    {"«31mhun«39m\n\nt", "«31mhun«39m\n\nt"},
		"in one line":  {"«31ma«39m\n«31mhunter2 b\n«31mc«39m", "«31ma«39m\n[*] b    \n«31mc«39m"},
		"in a box":     {"│ a hun │\n│ ter2! │", "│ a [*] │\n│     ! │"},
		"three lines":  {"a\nhun\n«31mte\nr2 b", "a\n[*]\n  \n   b"},
		"two in a row": {"hun\nter2 hun\nter2", "[*] [*]\n        \n    "},
	} {
		t.Run(name, func(t *testing.T) {
			got := cells.ForeignLines(strings.Split(styled(c.lines), "\n"), allow)
			Equal(t, strings.Join(got, "\n"), styled(c.want))
		})
	}
}
