package tune

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// Result is what a search has found.
type Result struct {
	Date time.Time `json:"date"`
	// Before holds the defaults, and After the settings to use. They are the same if nothing was better.
	Before Outcome `json:"before"`
	After  Outcome `json:"after"`
	// Notes say what was not tried, and why.
	Notes []string `json:"notes,omitempty"`
}

// Outcome is the speed with some settings. The speed is zero if they failed, or were too slow to measure.
type Outcome struct {
	Settings Settings `json:"settings"`
	Speed    Speed    `json:"speed"`
}

// Changed reports whether the search has found something better than the defaults.
func (r Result) Changed() bool { return r.Before.Settings != r.After.Settings }

// String returns a table of the settings and speeds before and after, and the notes.
func (r Result) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	row := func(name string, cell func(Outcome) string) {
		// A write to a strings.Builder cannot fail.
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", name, cell(r.Before), cell(r.After))
	}
	measured := func(name string, of func(Speed) float64) {
		if of(r.After.Speed) == 0 {
			return
		}
		row(name, func(o Outcome) string {
			if o.Speed.Read == 0 {
				return "no result"
			}
			return figure(of(o.Speed))
		})
	}
	_, _ = fmt.Fprintln(table, "\tbefore\tafter")
	row("Threads to read", func(o Outcome) string { return orDefault(o.Settings.ReadThreads) })
	row("Threads to write", func(o Outcome) string { return orDefault(o.Settings.WriteThreads) })
	row("Batch", func(o Outcome) string { return orDefault(o.Settings.Batch) })
	row("Drafting", func(o Outcome) string { return cmp.Or(o.Settings.drafting(), "none") })
	measured("Reading, tokens/s", func(s Speed) float64 { return s.Read })
	measured("Writing new text, tokens/s", func(s Speed) float64 { return s.Write })
	measured("Writing an edit, tokens/s", func(s Speed) float64 { return s.Edit })
	measured("A typical step, seconds", wholeStep)
	_ = table.Flush()
	for _, note := range r.Notes {
		text.WriteString("\n" + note)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func orDefault(value int) string {
	if value == 0 {
		return "default"
	}
	return strconv.Itoa(value)
}
