package tool

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/internal/tool/output"
)

// listing builds the result of grep, find or ls: rows within the caps, and then
// notes on what was left out.
type listing struct {
	maxBytes int

	text    strings.Builder
	rows    int
	notes   []string
	details listingDetails
}

// listingDetails has the fields of Pi's details for the three tools.
type listingDetails struct {
	Truncation         output.Truncation `json:"truncation,omitzero"`
	MatchLimitReached  int               `json:"matchLimitReached,omitzero"`
	ResultLimitReached int               `json:"resultLimitReached,omitzero"`
	EntryLimitReached  int               `json:"entryLimitReached,omitzero"`
	LinesTruncated     bool              `json:"linesTruncated,omitzero"`
}

func newListing(call Call) listing { return listing{maxBytes: output.ByteCap(call.MaxBytes)} }

// add reports whether the row fitted. Once one has not, the listing is over.
func (l *listing) add(row string) bool {
	row = strings.ToValidUTF8(row, "\uFFFD")
	if l.rows == output.MaxLines || l.text.Len()+len(row)+1 > l.maxBytes {
		l.details.Truncation = output.Truncated(l.text.String(), l.rows+1, int64(l.text.Len()+len(row)), l.maxBytes)
		l.note("Stopped at the cap of %d lines or %s; narrow the request.", output.MaxLines, output.Size(int64(l.maxBytes)))
		return false
	}
	if l.rows > 0 {
		l.text.WriteByte('\n')
	}
	l.text.WriteString(row)
	l.rows++
	return true
}

func (l *listing) note(format string, args ...any) {
	l.notes = append(l.notes, strings.ToValidUTF8(fmt.Sprintf(format, args...), "\uFFFD"))
}

func (l *listing) noteLimit(limit int) {
	l.note("Stopped at the limit of %d; raise limit or narrow the request.", limit)
}

// result says ifEmpty when there are no rows.
func (l *listing) result(ifEmpty string) Result {
	result := Text(output.WithNote(cmp.Or(l.text.String(), ifEmpty), strings.Join(l.notes, " ")))
	if l.details != (listingDetails{}) {
		result.Details = jsonio.MustMarshal(l.details)
	}
	return result
}

// omitted counts what was left out, and remembers the first few names.
type omitted struct {
	count int
	names []string
}

func (o *omitted) add(name string) {
	const maxNames, maxNameBytes = 6, 100
	o.count++
	if len(o.names) < maxNames {
		o.names = append(o.names, output.Prefix(name, maxNameBytes))
	}
}

func (o *omitted) String() string {
	names := strings.Join(o.names, ", ")
	if more := o.count - len(o.names); more > 0 {
		return fmt.Sprintf("%s and %d more", names, more)
	}
	return names
}

// displayPath ends a folder's path in a slash.
func displayPath(entry ignore.Entry) string {
	if entry.IsDir() {
		return entry.Path + "/"
	}
	return entry.Path
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
