// Package cells cleans, measures and cuts styled text for a terminal.
//
// A line, here, is valid UTF-8 with no control character but tabs, SGR sequences and
// the links of [Link], and it closes each style that it opens. [Clean] makes lines of
// foreign text; the other functions take lines and return lines.
package cells

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	tabStop  = 8
	ellipsis = "…"

	// maxCluster bounds the bytes of one character with its combining marks.
	// The longest emoji has 35.
	maxCluster = 128
)

// Width returns the number of cells that line takes, with a tab stop every 8.
func Width(line string) int {
	column := 0
	for line != "" {
		size, width := measureFirst(line, column)
		line = line[size:]
		column += width
	}
	return column
}

// measureFirst measures the character or control sequence that starts line, at column.
func measureFirst(line string, column int) (size, width int) {
	c := line[0]
	switch {
	case c == esc:
		return sequenceSize(line), 0
	case c == '\t':
		return 1, tabStop - column%tabStop
	case c < ' ' || c == '\x7f':
		return 1, 0
	case c < utf8.RuneSelf && (len(line) == 1 || line[1] < utf8.RuneSelf):
		return 1, 1
	}
	if len(line) > maxCluster {
		end := maxCluster
		for end > maxCluster-utf8.UTFMax && !utf8.RuneStart(line[end]) {
			end--
		}
		line = line[:end]
	}
	cluster, width := ansi.FirstGraphemeCluster(line, ansi.GraphemeWidth)
	return max(len(cluster), 1), width
}

// sequenceSize returns the length in bytes of the escape sequence that starts line.
func sequenceSize(line string) int {
	if strings.HasPrefix(line, linkStart) {
		if end := strings.Index(line, linkEnd); end >= 0 {
			return end + len(linkEnd)
		}
		return len(line)
	}
	if !strings.HasPrefix(line, "\x1b[") {
		return 1
	}
	for i := 2; i < len(line); i++ {
		if line[i] >= '@' {
			return i + 1
		}
	}
	return len(line)
}
