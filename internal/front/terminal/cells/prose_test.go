package cells

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestWrapProse(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"a line that fits":          {"a  b\tc", "a  b\tc"},
		"words":                     {"one two three four five six seven", "one two three four|five six seven"},
		"wide characters":           {"日本語 日本語 日本語 日本語", "日本語 日本語 日本語|日本語"},
		"an address stays whole":    {"open https://example.com/a/long/path now", "open|https://example.com/a/long/path|now"},
		"a command stays whole":     {"then run `go test -run X ./...` again", "then run|`go test -run X ./...`|again"},
		"a lone backtick":           {"it is a ` and some more words", "it is a ` and some|more words"},
		"indented code stays whole": {"  go test -run Something ./...", "  go test -run Something ./..."},
		"a row of a table":          {"/new  Start a new session here", "/new  Start a new|      session here"},
		"a wide first column":       {"/resume [search]  Go on with a session", "/resume [search]|    Go on with a|    session"},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, strings.Join(WrapProse(c.line, 20), "|"), c.want)
		})
	}
}

func TestALinkTakesNoRoomAndEndsWithEachRow(t *testing.T) {
	const address = "file:///a%20m"
	line := "a " + Link(address, "bcdef") + " g"
	Equal(t, Width(line), 9)
	Equal(t, strings.Join(Wrap(line, 5, false), "|"), "a "+Link(address, "bcd")+"|"+Link(address, "ef")+" g")
	Equal(t, Clip(line, 5), "a "+Link(address, "bc…"))
	Equal(t, Clean(line, true)[0], "a bcdef g")
}
