package salvage

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// readBlocks reads the SEARCH and REPLACE blocks in which Aider and Cline write edits. The text must hold nothing else.
func readBlocks(text string) (edits []jsonio.Object, ok bool) {
	var oldText, newText strings.Builder
	// current takes the lines. It is nil between blocks.
	var current *strings.Builder
	for line := range strings.Lines(text) {
		switch marker := markerOf(line); {
		case marker == "SEARCH" && current == nil:
			current = &oldText
		case marker == "=" && current == &oldText:
			current = &newText
		case marker == "REPLACE" && current == &newText:
			edits = append(edits, jsonio.Object{
				{Key: "oldText", Value: jsonio.MustMarshal(oldText.String())},
				{Key: "newText", Value: jsonio.MustMarshal(newText.String())},
			})
			oldText.Reset()
			newText.Reset()
			current = nil
		case marker != "", current == nil && strings.TrimSpace(line) != "":
			return nil, false
		case current != nil:
			current.WriteString(line)
		}
	}
	return edits, len(edits) > 0 && current == nil
}

// markerOf returns SEARCH, = or REPLACE for a line that opens, divides or closes a block.
func markerOf(line string) string {
	switch strings.TrimRight(line, " \r\n") {
	case "<<<<<<< SEARCH", "------- SEARCH":
		return "SEARCH"
	case "=======":
		return "="
	case ">>>>>>> REPLACE", "+++++++ REPLACE":
		return "REPLACE"
	}
	return ""
}
