package transcript

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/theme"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func newTranscript() *Transcript {
	colourless, _ := theme.Load("", theme.Options{})
	return &Transcript{Style: Style{Theme: colourless}, width: 60}
}

func bare(lines []string) string { return strings.TrimSpace(plain.Text(strings.Join(lines, "\n"))) }

func (t *Transcript) delta(d llm.Delta) { t.Observe(llm.Event{Type: llm.MessageUpdate, Delta: d}) }

func TestACallIsShownWhileItIsWritten(t *testing.T) {
	for name, c := range map[string]struct{ tool, arguments, want string }{
		"nothing yet":       {"write", `{"pa`, "● write"},
		"a path":            {"write", `{"path":"src/ma`, "● write src/ma"},
		"code":              {"write", `{"path":"a.go","content":"one\n\"two\"\nthr`, "● write a.go · 3 lines\none\n\"two\"\nthr"},
		"the path last":     {"write", `{"content":"one\ntwo\n","path":"a.`, "● write a. · 2 lines\none\ntwo"},
		"escapes":           {"write", `{"path":"a","content":"\u00e9\ud83d\ude00 é\u001b[2J\u00`, "● write a\né😀 é"},
		"an edit":           {"edit", `{"path":"a","edits":[{"oldText":"x","newText":"y`, "● edit a · 2 lines\n- x\n+ y"},
		"a command":         {"bash", `{"timeout": 5, "command":"rm -rf bu`, "$ rm -rf bu"},
		"a long command":    {"bash", `{"command":"cat <<E` + strings.Repeat(`\nx`, 50), "$ cat <<E" + strings.Repeat("\nx", draftRows)},
		"a long file":       {"write", `{"path":"a","content":"` + strings.Repeat(`x\n`, 5000), "● write a · 5000 lines" + strings.Repeat("\nx", draftRows)},
		"not even JSON":     {"write", `}]"\`, "● write"},
		"an unknown's text": {"ask", `{"why":"now`, `● ask {"why":"now"}`},
	} {
		t.Run(name, func(t *testing.T) {
			transcript := newTranscript()
			transcript.delta(llm.Delta{Type: llm.ToolCallStart, Block: &llm.Block{Name: c.tool}})
			for piece := range slices.Chunk([]byte(c.arguments), max(len(c.arguments)/100, 1)) {
				transcript.delta(llm.Delta{Type: llm.ToolCallDelta, Text: string(piece)})
				transcript.Live(30)
			}
			Equal(t, bare(transcript.Live(30)), c.want)
			Lacks(t, strings.Join(transcript.Live(30), ""), "\x1b[2J")
			for room := -1; room < 4; room++ {
				Equal(t, len(transcript.Live(room)) <= max(room, 0), true)
			}
			Equal(t, len(transcript.Take()), 0)
		})
	}
}

func TestANoticeFollowsTheTextThatCameBeforeIt(t *testing.T) {
	failed := llm.Event{Type: llm.MessageEnd, Message: &llm.Message{Role: llm.RoleAssistant, StopReason: llm.StopError}}
	retry := llm.Event{Type: llm.RetryStart, Err: errors.New("lost")}
	for name, c := range map[string]struct {
		events []llm.Event
		next   []llm.Delta
		want   string
	}{
		"a reply that starts afresh": {
			[]llm.Event{failed, retry},
			[]llm.Delta{{Type: llm.TextStart}, {Type: llm.TextDelta, Text: "Anew."}},
			"Half a\n\nlost; trying again.\n\nAnew.",
		},
		"a reply that goes on": {
			[]llm.Event{failed, retry},
			[]llm.Delta{{Type: llm.TextDelta, Text: "Half a", Replayed: true}, {Type: llm.TextDelta, Text: " line."}},
			"Half a line.\n\nlost; trying again.",
		},
		"any other notice": {
			[]llm.Event{{Type: llm.Notice, Text: "lost"}},
			[]llm.Delta{{Type: llm.TextDelta, Text: " line."}},
			"Half a line.\n\nlost",
		},
	} {
		t.Run(name, func(t *testing.T) {
			transcript := newTranscript()
			transcript.delta(llm.Delta{Type: llm.TextDelta, Text: "Half a"})
			for _, e := range c.events {
				transcript.Observe(e)
			}
			Contains(t, bare(transcript.Live(10)), "Half a\n\nlost")
			for _, d := range c.next {
				transcript.delta(d)
			}
			transcript.Observe(llm.Event{Type: llm.AgentSettled})
			Equal(t, bare(transcript.Take()), c.want)
		})
	}
}

func TestANoticeFollowsTheCallThatWasRunning(t *testing.T) {
	transcript := newTranscript()
	running := llm.Block{Type: llm.BlockToolCall, ID: "1", Name: "build"}
	transcript.Observe(llm.Event{Type: llm.MessageEnd, Message: &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{running}}})
	transcript.Observe(llm.Event{Type: llm.Notice, Text: "before"})
	transcript.Observe(llm.Event{Type: llm.ToolStart, Call: &running})
	transcript.Observe(llm.Event{Type: llm.Notice, Text: "during"})
	Equal(t, bare(transcript.Live(10)), "● build\n\nduring")
	transcript.Observe(llm.Event{Type: llm.MessageEnd, Message: &llm.Message{Role: llm.RoleToolResult, ToolCallID: "1"}})
	Equal(t, bare(transcript.Take()), "before\n\n● build\n\nduring")
}

func TestPatchesAreNumbered(t *testing.T) {
	for name, c := range map[string]struct{ patch, want string }{
		"no text":            {"", "f · new"},
		"two hunks":          {"@@ -1,2 +1 @@\n a\n-b\n@@ -9 +8,3 @@ func\n c\n+d\n+e\n", "f · new · +2 -1\n  1 a\n- 2 b\n    ...\n  9 c\n+ 9 d\n+10 e"},
		"lines like headers": {"--- f\n+++ f\n@@ -1 +1 @@\n--- a\n+++ b\n", "f · new · +1 -1\n-1 -- a\n+1 ++ b"},
		"CRLF":               {"@@ -1 +1 @@\n-a\r\n+b\r\n", "f · new · +1 -1\n-1 a\n+1 b"},
		"changed line ends":  {"@@ -1 +1 @@\n-a\r\n+a\n", "f · new · +1 -1\n-1 a\\r\n+1 a"},
		"hidden code":        {"@@ -0,0 +1 @@\n+rm x\r\x1b[Kls\n", "f · new · +1 -0\n+1 rm x\\r\\x1b[Kls"},
	} {
		t.Run(name, func(t *testing.T) {
			diff := pith.FileDiff{Path: "f", Note: "new", Patch: c.patch}
			lines := newTranscript().Diffs(diff).Lines
			Equal(t, bare(lines), c.want)
			Equal(t, DiffHeight(diff), len(lines))
		})
	}
}

func TestAGrowingConversationShowsEachMessageOnce(t *testing.T) {
	says := func(role llm.Role, text string) *llm.Message {
		return &llm.Message{Role: role, Content: llm.Content{llm.Text(text)}}
	}
	prompt, reply := says(llm.RoleUser, "go"), says(llm.RoleAssistant, "Half a line.")
	conversation := newTranscript().NewConversation()
	Equal(t, bare(conversation.Lines([]*llm.Message{prompt, says(llm.RoleAssistant, "Half")})), "go\n\nHalf")
	Equal(t, bare(conversation.Lines([]*llm.Message{prompt, reply, prompt})), "go\n\nHalf a line.\n\ngo")
	Equal(t, bare(conversation.Lines([]*llm.Message{reply, reply})), "Half a line.\n\nHalf a line.")
}

func TestALongDiffShowsBothItsSides(t *testing.T) {
	lines := func(sign string, count int) string { return strings.Repeat(sign+"x\n", count) }
	for name, c := range map[string]struct {
		patch, signs string
		hidden       int
	}{
		"it fits":         {lines("-", 3) + lines("+", 3), "f---+++", 0},
		"a rewrite":       {lines("-", 43) + lines("+", 3), "f-----…+++", 38},
		"both are long":   {lines("-", 43) + lines("+", 43), "f----…++++", 78},
		"only additions":  {lines("+", 43), "f+++++++++", 34},
		"context follows": {lines("-", 43) + lines("+", 2) + lines(" ", 4), "f------…++", 41},
		"many changes":    {strings.Repeat("-x\n+y\n", 20), "f-+-+-+-+-", 31},
	} {
		t.Run(name, func(t *testing.T) {
			transcript := newTranscript()
			shown, hidden := transcript.Abridge(transcript.Diffs(pith.FileDiff{Path: "f", Patch: "@@ -1 +1 @@\n" + c.patch}), 10)
			var signs strings.Builder
			for _, line := range shown {
				if strings.Contains(line, "…") {
					signs.WriteString("…")
				} else {
					signs.WriteByte(plain.Text(line)[0])
				}
			}
			Equal(t, signs.String(), c.signs)
			Equal(t, hidden, c.hidden)
		})
	}
}
