package replace

import (
	"fmt"
	"strings"
)

const (
	maxShownLines = 12
	maxShownWidth = 200
)

// Shown returns, with their numbers, the new lines that the model could not foresee: those of
// a loose match, of a mended edit and of a replacement everywhere. It is "" after exact edits.
func (r Result) Shown() string {
	var rows []string
	more := 0
	// The line that starts at offset has this number, and no line before it is shown again.
	offset, number := 0, 1
	for _, place := range r.unforeseenPlaces() {
		for offset < len(r.Content) && offset < max(place.end, place.start+1) {
			end := lineEnd(r.Content, offset)
			switch {
			case end <= place.start:
			case len(rows) < maxShownLines:
				line := strings.TrimPrefix(r.Content[offset:end], byteOrderMark)
				rows = append(rows, fmt.Sprintf("%d:%s", number, clip(line, maxShownWidth)))
			default:
				more++
			}
			offset = end
			number++
		}
	}
	if more > 0 {
		rows = append(rows, fmt.Sprintf("[and %d more]", more))
	}
	return strings.Join(rows, "\n")
}

// unforeseenPlaces returns where those changes are in the new content.
func (r Result) unforeseenPlaces() []span {
	var places []span
	growth := 0
	for i, change := range r.Changes {
		if len(places) < len(r.unforeseen) && r.unforeseen[len(places)] == i {
			start := change.Start + growth
			places = append(places, span{start, start + len(change.New)})
		}
		growth += len(change.New) - (change.End - change.Start)
	}
	return places
}
