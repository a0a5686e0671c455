package output

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/plain"
)

// The start of a long text gets one part in headShare of the caps. A compiler's first error is there, and a test run's summary is at the end.
const headShare = 3

// gapMark ends the line that stands for the middle of a text.
const gapMark = " left out here ...]\n"

// HasGap reports whether a text has had its middle cut out, and says so itself.
func HasGap(text string) bool { return strings.Contains(text, gapMark) }

// ends are what is kept of a text that is over the caps.
type ends struct {
	head, tail string
	// tailInLine says that the tail starts inside a line.
	tailInLine bool
	totalLines int
	totalBytes int64
}

// keepEnds cuts a text that is over the caps. Start and end are its two ends, each of at least maxBytes or else all of it.
// The cuts fall between lines, unless a long line would then leave most of the room unused.
func keepEnds(start, end string, totalLines int, totalBytes int64, maxBytes int) ends {
	e := ends{totalLines: totalLines, totalBytes: totalBytes}
	e.head = firstLines(start, MaxLines/headShare, maxBytes/headShare)
	e.tail = lastLines(end, MaxLines-CountLines(e.head), maxBytes-len(e.head))
	e.tailInLine = !strings.HasSuffix(end[:len(end)-len(e.tail)], "\n")
	return e
}

func firstLines(text string, maxLines, maxBytes int) string {
	text = Prefix(text, maxBytes)
	size := 0
	for range maxLines {
		length := strings.IndexByte(text[size:], '\n') + 1
		if length == 0 && size < maxBytes/2 {
			return text
		}
		size += length
	}
	return text[:size]
}

func lastLines(text string, maxLines, maxBytes int) string {
	start := len(text)
	for lines := 0; lines < maxLines && start > 0; lines++ {
		previous := strings.LastIndexByte(text[:start-1], '\n') + 1
		if len(text)-previous <= maxBytes {
			start = previous
			continue
		}
		if len(text)-start < maxBytes/2 {
			return suffix(text, maxBytes)
		}
		break
	}
	return text[start:]
}

func (e ends) betweenLines() bool { return strings.HasSuffix(e.head, "\n") && !e.tailInLine }

// text joins the two ends with a line that says how much is missing.
func (e ends) text() string {
	missing := Size(e.totalBytes - int64(len(e.head)+len(e.tail)))
	if e.betweenLines() {
		missing = plain.Count(e.totalLines-CountLines(e.head)-CountLines(e.tail), "line")
	}
	return strings.TrimSuffix(e.head, "\n") + "\n[... " + missing + gapMark + e.tail
}

// note says which parts are shown.
func (e ends) note() string {
	if e.betweenLines() {
		return fmt.Sprintf("Showing lines 1-%d and %d-%d of %[3]d.", CountLines(e.head), e.totalLines-CountLines(e.tail)+1, e.totalLines)
	}
	return fmt.Sprintf("Showing the first %s and the last %s of %s.", Size(int64(len(e.head))), Size(int64(len(e.tail))), Size(e.totalBytes))
}

func (e ends) truncation(maxBytes int) Truncation {
	cut := Truncated(e.head+e.tail, e.totalLines, e.totalBytes, maxBytes)
	cut.LastLinePartial = e.tailInLine
	return cut
}
