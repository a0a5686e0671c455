package editor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/keys"
	. "github.com/pith/pith/internal/testkit"
)

func newEditor(history ...string) *Editor {
	defaults, _ := keys.Load()
	e := New(defaults)
	e.Remember(history...)
	return e
}

// play types a script, in which <name> is a key.
func play(e *Editor, script string) *Editor {
	for i, part := range strings.Split(strings.ReplaceAll(script, ">", "<"), "<") {
		if i%2 == 1 {
			e.Handle(input.Event{Key: part})
			continue
		}
		for _, r := range part {
			e.Handle(input.Event{Key: string(r), Text: string(r)})
		}
	}
	return e
}

func pasteInto(e *Editor, text string) { e.Handle(input.Event{Kind: input.Paste, Text: text}) }

// withCursor returns the draft with a bar at the cursor.
func withCursor(e *Editor) string {
	return e.expand(e.text[:e.cursor]) + "|" + e.expand(e.text[e.cursor:])
}

func TestKeys(t *testing.T) {
	for script, want := range map[string]string{
		"ab<left>c<end><ctrl+j>d<home>":                   "acb\n|d",
		`a\<enter>b`:                                      "a\nb|",
		"a👩‍👩‍👧e\u0301<backspace><left>":                  "a|👩‍👩‍👧",
		"ab<home><ctrl+d>":                                "|b",
		"go foo_bar.baz  <alt+b><alt+b><alt+b>":           "go |foo_bar.baz  ",
		"a bc d<home><alt+f><alt+d>":                      "a| d",
		"a.b.c<home><ctrl+]>.<ctrl+]>.<ctrl+alt+]>b":      "a.|b.c",
		"long<ctrl+j>a<ctrl+j>日本語<left><up><up>":          "long|\na\n日本語",
		"a<ctrl+j>b<ctrl+u><ctrl+u>":                      "a|",
		"a<ctrl+j>b<up><ctrl+k>":                          "a|b",
		"a b c<ctrl+w><ctrl+w>x<ctrl+y>":                  "a xb c|",
		"a<ctrl+w>b<ctrl+w><ctrl+y><alt+y>":               "a|",
		"a<ctrl+w>b<alt+y>":                               "b|",
		"one two<ctrl+->":                                 "one|",
		"one two<backspace><backspace><ctrl+->":           "one two|",
		"one two<ctrl+u><ctrl+-><ctrl+-><ctrl+-><ctrl+->": "|",
		"mine<up><up>":                                    "|two\nlines",
		"mine<up><up><up><up>":                            "|Alpha one",
		"mine<up>!<down>":                                 "mine|",
		"mine<up>!<down><up>":                             "alpha three!|",
		"<ctrl+r>ALPHA<ctrl+r><enter>":                    "Alpha one|",
		"<ctrl+r>alpha o<backspace>":                      "|alpha three",
		"<ctrl+r>thr<right>x":                             "alpha tx|hree",
		"mine<ctrl+r>lines<escape>":                       "mine|",
	} {
		if got := withCursor(play(newEditor("Alpha one", "two\nlines", "alpha three"), script)); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestKeysThatAreLeftToTheCaller(t *testing.T) {
	for _, key := range []string{"enter", "tab", "escape", "ctrl+c", "ctrl+d"} {
		Equal(t, newEditor().Handle(input.Event{Key: key}), false)
	}
}

func TestNoSearchWithoutHistory(t *testing.T) {
	Equal(t, play(newEditor(), "<ctrl+r>typed").Text(), "typed")
	Equal(t, play(newEditor("old"), "<ctrl+r>typed").SearchFailed(), true)
}

func TestReplacedDraftCanBeUndone(t *testing.T) {
	e := play(newEditor("old"), "mine<up>")
	e.SetText("")
	Equal(t, play(e, "<ctrl+->").Text(), "old")
	Equal(t, play(e, "<ctrl+->").Text(), "mine")
}

func TestFoldedPastes(t *testing.T) {
	lines := strings.Repeat("a\tneedle  \n", foldLines+1)
	wide := strings.Repeat("語", foldCharacters+1)
	e := newEditor()
	pasteInto(e, strings.ReplaceAll(lines, "\n", "\r\n"))
	pasteInto(e, wide)
	const typed = " [paste #1, 11 lines]"
	play(e, typed)
	Equal(t, e.View(80, 5).Rows[0], "[paste #1, 11 lines][paste #2, 1001 chars]"+typed)
	Equal(t, play(e, "<home><right><delete>").Text(), lines+typed)
	Equal(t, play(e, "<ctrl+-><ctrl+k><ctrl+y>").Submit(), lines+wide+typed)
	Equal(t, e.Empty(), true)
	Equal(t, play(e, "<ctrl+r>NEEDLE<enter>").Text(), lines+wide+typed)
}

func TestAnImageInADraftIsFoldedAndTheRestIsNot(t *testing.T) {
	e := newEditor()
	draft := "é <img>" + strings.Repeat("QU+/", 1<<15) + "==</img> end"
	e.SetText(draft)
	Equal(t, e.BeforeCursor(), "é <img>"+markerStandIn+"==</img> end")
	Equal(t, e.Text(), draft)
}

func TestAReplayedPromptIsRememberedOnce(t *testing.T) {
	e := play(newEditor("one", "two"), "/clone")
	e.Submit()
	e.Remember("one", "two")
	Equal(t, strings.Join(e.history.prompts, " "), "one two /clone")
}

func TestAFoldHidesNoShellCommand(t *testing.T) {
	text := "![shot](a.png)" + strings.Repeat("\nrm x", foldLines)
	for typed, want := range map[string]string{"": " " + text, "!": "!" + text} {
		e := play(newEditor(), typed)
		pasteInto(e, text)
		Equal(t, e.Submit(), want)
	}
}

func TestView(t *testing.T) {
	for _, c := range []struct {
		text        string
		width, rows int
		want        string
	}{
		{"", 10, 3, `[""] 0,0 +0`},
		{"one two three", 10, 3, `["one two" "three"] 1,5 +0`},
		{"abcdefghijkl", 10, 3, `["abcdefghi" "jkl"] 1,3 +0`},
		{"a日本語", 5, 3, `["a日" "本語"] 1,4 +0`},
		{"1\n2\n3\n\t4", 10, 2, `["3" "    4"] 1,5 +2`},
		{"\x1b[2J\u009b\u202e", 10, 3, "[\"␛[2J\uFFFD\uFFFD\"] 0,6 +0"},
	} {
		e := newEditor()
		e.SetText(c.text)
		v := e.View(c.width, c.rows)
		Equal(t, fmt.Sprintf("%q %d,%d +%d", v.Rows, v.CursorRow, v.CursorCol, v.Above), c.want)
	}
}

func TestAnyKeysKeepTheDraftValidAndInView(t *testing.T) {
	steps := strings.Split("a, ,語,\u0301,\u200d,👩,🇩,\t,<ctrl+j>,<left>,<right>,<up>,<down>,<pageup>,<alt+b>,<alt+f>,<home>,<backspace>,<delete>,"+
		"<ctrl+w>,<ctrl+k>,<ctrl+y>,<alt+y>,<ctrl+->,<ctrl+r>,<escape>,<ctrl+]>", ",")
	random := rand.New(rand.NewPCG(1, 2))
	e := newEditor()
	for range 20000 {
		switch n := random.IntN(len(steps) + 3); n - len(steps) {
		case 0:
			pasteInto(e, strings.Repeat("a\n", foldLines+1))
		case 1:
			e.ReplaceBeforeCursor(random.IntN(4), "é")
		case 2:
			e.Submit()
		default:
			play(e, steps[n])
		}
		width := 1 + random.IntN(12)
		v := e.View(width, 3)
		if !utf8.ValidString(e.Text()+e.BeforeCursor()) || v.CursorCol >= width || cells.Width(v.Rows[v.CursorRow]) > width {
			t.Fatalf("%q at width %d: %+v", withCursor(e), width, v)
		}
	}
}
