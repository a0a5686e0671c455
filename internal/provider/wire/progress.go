package wire

import (
	"bytes"
	"fmt"

	"github.com/pith/pith/llm"
)

// progressComments receives a copy of a stream, and reports the comments in which a server says how far it is with the prompt. A
// comment that arrives in two parts is skipped.
type progressComments struct {
	// word starts such a comment. It is empty for a server that sends none.
	word string
	emit func(llm.Delta)
}

func (c progressComments) Write(p []byte) (int, error) {
	if c.word == "" {
		return len(p), nil
	}
	for line := range bytes.Lines(p) {
		counts, isProgress := bytes.CutPrefix(line, []byte(": "+c.word))
		if !isProgress || !bytes.HasSuffix(counts, []byte("\n")) {
			continue
		}
		var progress llm.Progress
		if _, err := fmt.Sscanf(string(counts), "%d/%d", &progress.Processed, &progress.Total); err == nil {
			c.emit(llm.Delta{Type: llm.Waiting, Progress: progress})
		}
	}
	return len(p), nil
}
