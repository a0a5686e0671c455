package replace

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	tabWidth = 4
	// styleWindow is how many bytes on each side of a match show the file's style.
	styleWindow = 16 << 10
)

// errOtherNesting means that the lines match, but are not nested alike. In many
// languages that makes them other code.
var errOtherNesting = errors.New("oldText is nested differently from the file")

// sample is how the model and the file indent one line.
type sample struct{ model, file string }

// fitIndentation gives m's new lines the file's indentation. It returns the
// start of the match, which may move to take in the first line's indentation.
func (f *file) fitIndentation(start int, m *merger) (int, error) {
	// Blanks after the last line feed indent the text that follows the match.
	for _, lines := range [][]line{m.found, m.old, m.new} {
		if last := &lines[len(lines)-1]; last.body == "" {
			last.indent = last.trail
			last.trail = ""
		}
	}
	lead := f.content[max(lineStart(f.content, start), f.textStart()):start]
	m.found[0].indent = lead + m.found[0].indent
	samples, alike := sampleIndents(m.old, m.found)
	whole := m.old[0].indent != "" || m.old[0].body != "" && alike && startsAtDepthZero(lead, samples)
	if whole {
		start -= len(lead)
	} else {
		samples, alike = sampleIndents(m.old[1:], m.found[1:])
	}
	if !alike {
		return 0, errOtherNesting
	}
	nearby := f.content[max(start-styleWindow, 0):min(start+styleWindow, len(f.content))]
	t := newTranslator(samples, slices.Concat(m.old, m.new), splitLines(nearby, indentation))
	for i, l := range m.new {
		if (i > 0 || whole) && l.hasDepth() {
			m.new[i].indent = t.translate(l.indent)
		}
	}
	return start, nil
}

// startsAtDepthZero decides about a text that starts without blanks: the model
// may have moved all of it to the margin, or left out only the first line's
// indentation. In the file, lead comes before it on the line.
func startsAtDepthZero(lead string, samples []sample) bool {
	if strings.TrimLeftFunc(lead, isBlank) != "" {
		return false
	}
	return lead == "" || len(samples) == 1 ||
		width(samples[1].model) <= max(tabWidth, width(samples[1].file)-width(samples[0].file))
}

// hasDepth is false for a blank line.
func (l line) hasDepth() bool { return l.body != "" || l.indent != "" }

// sampleIndents returns the distinct indentations, shallowest first, and
// whether the file's grow as the model's do.
func sampleIndents(old, found []line) (samples []sample, alike bool) {
	for i, l := range old {
		if l.hasDepth() {
			samples = append(samples, sample{l.indent, found[i].indent})
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(width(a.model), width(b.model)) })
	samples = slices.Compact(samples)
	for i := 1; i < len(samples); i++ {
		if width(samples[i].model) == width(samples[i-1].model) || width(samples[i].file) <= width(samples[i-1].file) {
			return nil, false
		}
	}
	return samples, true
}

// translator turns the model's indentation into the file's.
type translator struct {
	samples []sample
	// The steps are the widths of one level.
	modelStep, fileStep int
	fileTabs, modelTabs bool
}

func newTranslator(samples []sample, model, nearby []line) translator {
	if len(samples) == 0 {
		samples = []sample{{}}
	}
	first := samples[0]
	last := samples[len(samples)-1]
	t := translator{samples: samples, fileStep: tabWidth}
	t.modelTabs = slices.ContainsFunc(samples, func(s sample) bool { return strings.Contains(s.model, "\t") })
	t.fileTabs = strings.Contains(last.file, "\t") || last.file == "" && mostlyTabs(nearby)
	if !t.fileTabs {
		t.fileStep = cmp.Or(commonStep(nearby), tabWidth)
	}
	t.modelStep = cmp.Or(commonStep(model), t.fileStep)
	// Two depths tell the ratio of the steps for certain.
	scaled := (width(last.model) - width(first.model)) * t.fileStep
	fileSpan := width(last.file) - width(first.file)
	if fileSpan > 0 && scaled%fileSpan == 0 {
		t.modelStep = scaled / fileSpan
	}
	return t
}

func (t translator) translate(indent string) string {
	if t.fileTabs && !t.modelTabs && strings.Contains(indent, "\t") {
		// Only oldText was mistaken.
		return indent
	}
	nearest := t.samples[0]
	for _, s := range t.samples {
		if width(s.model) <= width(indent) {
			nearest = s
		}
	}
	deeper := width(indent) - width(nearest.model)
	if deeper == 0 {
		return nearest.file
	}
	columns := max(width(nearest.file)+deeper/t.modelStep*t.fileStep+deeper%t.modelStep, 0)
	if t.fileTabs {
		return strings.Repeat("\t", columns/tabWidth) + strings.Repeat(" ", columns%tabWidth)
	}
	return strings.Repeat(" ", columns)
}

func width(indent string) int {
	return utf8.RuneCountInString(indent) + strings.Count(indent, "\t")*(tabWidth-1)
}

func mostlyTabs(lines []line) bool {
	lead := 0
	for _, l := range lines {
		if strings.HasPrefix(l.indent, "\t") {
			lead++
		} else if strings.HasPrefix(l.indent, "  ") {
			lead--
		}
	}
	return lead > 0
}

// commonStep returns the usual width by which a line is deeper than the one
// before, or 0. Other widths than these are alignment.
func commonStep(lines []line) int {
	var votes [9]int
	previous := -1
	for _, l := range lines {
		if l.body == "" {
			continue
		}
		step := width(l.indent) - previous
		usual := (step >= 2 && step <= 4) || step == 8
		if previous >= 0 && usual {
			votes[step]++
		}
		previous = width(l.indent)
	}
	return slices.Index(votes[:], slices.Max(votes[:]))
}
