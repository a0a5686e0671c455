package transcript

import (
	"fmt"

	"github.com/pith/pith/internal/front/terminal/theme"
)

// Diff is the coloured lines of one or more changes.
type Diff struct {
	Lines []string
	// signs has the first character of each line before it was coloured, or zero for a line that is no part of a file.
	signs []byte
}

func (d *Diff) add(sign byte, line string) {
	d.Lines = append(d.Lines, line)
	d.signs = append(d.signs, sign)
}

// stretch is a run of lines with the same sign.
type stretch struct {
	sign  byte
	lines []string
}

func (d *Diff) stretches() []stretch {
	var all []stretch
	start := 0
	for end := 1; end <= len(d.Lines); end++ {
		if end == len(d.Lines) || d.signs[end] != d.signs[start] {
			all = append(all, stretch{d.signs[start], d.Lines[start:end]})
			start = end
		}
	}
	return all
}

// kept returns how many lines stay of a stretch that may keep most, and whether a line marks the others.
func (s stretch) kept(most int) (count int, marked bool) {
	if s.sign != '+' && s.sign != '-' || len(s.lines) <= most+1 {
		return len(s.lines), false
	}
	return most, true
}

// Abridge returns at most room lines of a diff, and how many of its lines that leaves out. It
// shortens the longest runs of changed lines first, so that a rewrite shows both the old and the new.
func (t *Transcript) Abridge(d Diff, room int) (shown []string, hidden int) {
	const fewest = 2
	stretches := d.stretches()
	most := room
	for most > fewest && height(stretches, most) > room {
		most--
	}
	hidden = len(d.Lines)
	for i, s := range stretches {
		count, marked := s.kept(most)
		count = min(count, room-len(shown))
		shown = append(shown, s.lines[:count]...)
		hidden -= count
		if marked && i < len(stretches)-1 && len(shown) < room {
			shown = append(shown, t.Paint(theme.Dim, fmt.Sprintf("%c … %d more", s.sign, len(s.lines)-count)))
		}
	}
	return shown, hidden
}

// height counts the lines that stay up to the last change. The last stretch needs no mark.
func height(stretches []stretch, most int) int {
	var total, toLastChange int
	for i, s := range stretches {
		count, marked := s.kept(most)
		total += count
		if marked && i < len(stretches)-1 {
			total++
		}
		if s.sign == '+' || s.sign == '-' {
			toLastChange = total
		}
	}
	return toLastChange
}
