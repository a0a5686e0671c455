package terminal

import (
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// safeFrame is a [feature.Frame] whose text is safe to show.
type safeFrame struct {
	number               int
	above, below, header []string
	headerID             int
	// These are nil unless they are set.
	footer, editor, dialog *live
	strips                 []strip

	wantsKeys, focused bool
	triggers           string
	working            feature.Working
	thoughtLabel       string
	expanded           bool
	draft              *feature.Draft
}

// strip is one row of an overlay.
type strip struct {
	row, column, width int
	line               string
	// cursor is the cursor's column within the line, or noCursor.
	cursor int
}

const noCursor = -1

// makeSafe takes as long as the frame is large, so the screen's goroutine does not call it.
func makeSafe(frame feature.Frame, allow cells.Allow) safeFrame {
	safe := safeFrame{
		number:       frame.Number,
		above:        safeLines(frame.Above, allow),
		below:        safeLines(frame.Below, allow),
		header:       safeLines(frame.Header, allow),
		headerID:     frame.HeaderID,
		footer:       safePart(frame.Footer, allow),
		editor:       safePart(frame.Editor, allow),
		dialog:       safePart(frame.Dialog, allow),
		wantsKeys:    frame.WantsKeys,
		focused:      frame.Focused,
		triggers:     frame.Triggers,
		working:      frame.Working,
		thoughtLabel: transcript.OneLine(allow.Mask(plain.Text(frame.ThoughtLabel))),
		draft:        frame.Draft,
		expanded:     frame.Expanded,
	}
	safe.working.Message = cells.Foreign(frame.Working.Message, allow)
	safe.working.Frames = safeLines(frame.Working.Frames, allow)
	var stripLines []string
	for _, s := range frame.Strips {
		stripLines = append(stripLines, s.Line)
	}
	stripLines = cells.ForeignLines(stripLines, allow)
	for i, s := range frame.Strips {
		line := transcript.NarrowTabs(stripLines[i])
		safe.strips = append(safe.strips, strip{s.Row, s.Column, s.Width, line, cursorColumn(s.Line, allow)})
	}
	return safe
}

// safeLines returns nil only for nil. It trims padding, since a row that reaches the edge becomes two when the terminal narrows.
func safeLines(lines []string, allow cells.Allow) []string {
	if lines == nil {
		return nil
	}
	safe := cells.ForeignLines(lines, allow)
	for i, line := range safe {
		safe[i] = strings.TrimRight(transcript.NarrowTabs(line), " ")
	}
	return safe
}

// safePart returns the lines of a component with its cursor. Without one, a hidden cursor stands in the last row.
func safePart(lines []string, allow cells.Allow) *live {
	if lines == nil {
		return nil
	}
	part := &live{rows: safeLines(lines, allow), cursorRow: max(len(lines)-1, 0), hidesCursor: true}
	for i, line := range lines {
		if column := cursorColumn(line, allow); column != noCursor {
			part.cursorRow = i
			part.cursorCol = column
			part.hidesCursor = false
		}
	}
	return part
}

func cursorColumn(line string, allow cells.Allow) int {
	before, _, hasCursor := strings.Cut(line, feature.CursorMarker)
	if !hasCursor {
		return noCursor
	}
	return cells.Width(transcript.NarrowTabs(cells.Foreign(before, allow)))
}
