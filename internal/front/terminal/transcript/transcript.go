// Package transcript turns a session's messages and events into styled lines.
// A line that has been taken is final; what can still change is live.
package transcript

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Style is how the transcript looks.
type Style struct {
	*theme.Theme
	config.Display
	// ExpandKey is the key that shows what is folded.
	ExpandKey string
	// Keys returns the keys of each action. Only a renderer needs it.
	Keys func() map[string][]string
}

// Transcript collects lines. Its Style must be set, and may change at any time.
type Transcript struct {
	Style
	// Tools say how their calls are shown.
	Tools []tool.Tool
	// LinkPath, if set, returns shown as a link to the file of this name, if there is one.
	LinkPath func(name, shown string) string
	// ThoughtLabel, if set, stands for hidden thinking. Unfolded shows the output of tools in full.
	ThoughtLabel string
	Unfolded     bool
	// Log holds the conversation that is shown. It may be nil.
	Log *history.Log

	// drawer is nil unless a feature draws too.
	drawer *drawer
	stored stored
	// nextLog is that of the current session, which may be yet to be replayed. early are
	// the custom messages that have come before that, and replayed those of the latest replay.
	nextLog         *history.Log
	early, replayed []*llm.Message
	// gaps wait for the drawer, and lines follow the last of them.
	gaps []*gap

	width int
	lines []string
	// first and last are the kinds of the blocks that the first and the latest line belong to.
	first, last kind
	// expanded folds nothing, and lastFold is the line where the latest thing
	// that is otherwise folded starts.
	expanded  bool
	lastFold  int
	onSummary bool

	reply   *stream
	attempt attempt
	drafts  []*draft
	calls   []*call
	summary *summaryDraft
	held    []heldNote
	// failure is the last error that was shown of this run.
	failure string
}

// kind is the kind of a block. Blocks have a blank line between them, except for
// neighbours that are both notes or both brief calls.
type kind int

const (
	nothing kind = iota
	fullBlock
	note
	briefCall
)

// Resize sets the width for tables, and for wrapping if that is on.
func (t *Transcript) Resize(width int) { t.width = width }

// Take returns the lines that have become final.
func (t *Transcript) Take() []string {
	final := &t.lines
	if len(t.gaps) > 0 {
		final = &t.gaps[0].before.lines
	}
	lines := *final
	*final = nil
	return lines
}

// open starts a block.
func (t *Transcript) open(k kind) {
	if t.last == nothing {
		t.first = k
	} else if k == fullBlock || k != t.last {
		t.lines = append(t.lines, "")
	}
	t.last = k
	if t.reply != nil {
		t.reply.started = false // The reply goes on as a block of its own.
	}
}

// inner returns the width that content has.
func (t *Transcript) inner() int {
	if t.PadLines {
		return max(t.width-2, 1)
	}
	return max(t.width, 1)
}

// add appends lines as they are, unless the settings ask for a boxed look.
// Background is "" for those that have none.
func (t *Transcript) add(background theme.Role, lines ...string) {
	for _, line := range lines {
		rows := []string{line}
		if (t.WrapLines || t.PadLines) && line != "" {
			rows = cells.Wrap(line, t.inner(), true)
		}
		for _, row := range rows {
			if t.PadLines {
				row = " " + row + strings.Repeat(" ", max(t.inner()-cells.Width(row), 0)+1)
			}
			if t.MessageBackground && background != "" {
				row = t.FillRow(background, row)
			}
			t.lines = append(t.lines, row)
		}
	}
}

// box adds a prompt or a tool call as a whole block.
func (t *Transcript) box(k kind, background theme.Role, lines []string) {
	banded := t.MessageSeparator || t.MessageBackground
	if banded {
		k = fullBlock
	}
	t.open(k)
	if banded {
		t.lines = append(t.lines, t.FillRow(background, ""))
	}
	t.add(background, lines...)
	if banded {
		t.lines = append(t.lines, t.FillRow(background, ""))
	}
}

// paint makes foreign text into safe lines of one colour.
func (t *Transcript) paint(role theme.Role, text string) []string {
	lines := cells.Clean(text, false)
	for i, line := range lines {
		lines[i] = t.Paint(role, line)
	}
	return lines
}

// paintBold is [Transcript.paint] in bold.
func (t *Transcript) paintBold(role theme.Role, text string) []string {
	lines := t.paint(role, text)
	for i, line := range lines {
		lines[i] = t.Bold(line)
	}
	return lines
}

// link returns shown as a link to the file of this name, where that can be done.
func (t *Transcript) link(name, shown string) string {
	if t.LinkPath == nil {
		return shown
	}
	return t.LinkPath(name, shown)
}

// Divider marks that what follows takes the place of what is above.
func (t *Transcript) Divider(title string) {
	t.open(fullBlock)
	t.add("", t.Paint(theme.Border, "──── ")+t.Paint(theme.Muted, title)+t.Paint(theme.Border, " ────"))
}

// folded says how much is not shown, and how to see it.
func (t *Transcript) folded(what string) string {
	if t.ExpandKey != "" {
		what += " (" + t.ExpandKey + ")"
	}
	return t.Paint(theme.Dim, "… "+what)
}

// OneLine makes the start of foreign text safe for one row.
func OneLine(text string) string {
	const plenty = 1000
	return strings.ReplaceAll(strings.Join(cells.Clean(fmt.Sprintf("%.*s", plenty, text), false), " "), "\t", " ")
}

// NarrowTabs makes more of a line of code fit a live row. A line that may be copied keeps its tabs.
func NarrowTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }
