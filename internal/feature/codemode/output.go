package codemode

import (
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/feature/codemode/protocol"
	"github.com/pith/pith/internal/tool/output"
)

const (
	// A script that puts out more than this is stopped.
	maxOutputBytes = 16 << 20
	maxOutputItems = 100_000

	// progressInterval is the least time between two reports of the output so far, unless a call comes between them.
	progressInterval = 100 * time.Millisecond
	// A report has this many of the latest items, and of each the start.
	progressItems     = 10
	progressItemBytes = 2 << 10
)

// collected is a script's output.
type collected struct {
	items []protocol.Message
	size  int
	// shown counts the items at the time of the latest report.
	shown   int
	shownAt time.Time
}

func (c *collected) add(item protocol.Message) error {
	c.size += len(item.Text)
	if c.size > maxOutputBytes || len(c.items) == maxOutputItems {
		return fmt.Errorf("RangeError: a script may put out %s, in %d pieces; filter the data, or write it to a file",
			output.Size(maxOutputBytes), maxOutputItems)
	}
	c.items = append(c.items, item)
	return nil
}

// latest returns the end of the output for a report, and whether anything has come since the last one.
func (c *collected) latest() (text string, isNew bool) {
	if c.shown == len(c.items) {
		return "", false
	}
	c.shown = len(c.items)
	c.shownAt = time.Now()
	var lines []string
	for _, item := range c.items[max(len(c.items)-progressItems, 0):] {
		if item.Type != protocol.Image {
			lines = append(lines, output.Prefix(item.Text, progressItemBytes))
		}
	}
	return strings.Join(lines, "\n"), true
}

// textsOf returns the items of one type.
func (c *collected) textsOf(kind string) (texts []string) {
	for _, item := range c.items {
		if item.Type == kind {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// text lays the output out as Pi does: numbered if there are several texts, and with the console's lines last.
func (c *collected) text() string {
	var all strings.Builder
	texts := c.textsOf(protocol.Text)
	for i, text := range texts {
		if len(texts) > 1 {
			fmt.Fprintf(&all, "==> text %d/%d <==\n", i+1, len(texts))
		}
		all.WriteString(strings.TrimSuffix(text, "\n") + "\n")
	}
	if lines := c.textsOf(protocol.Console); len(lines) > 0 {
		all.WriteString(consoleStart + strings.Join(lines, "\n") + consoleEnd)
	}
	return strings.TrimSuffix(all.String(), "\n")
}
