// Package tune finds the settings with which llama-server runs a model fastest on this machine.
package tune

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/models/localmodel/draft"
)

// Settings are the few of llama-server's that decide its speed. A zero field leaves the server's default.
type Settings struct {
	// WriteThreads generate tokens, and ReadThreads process the prompt.
	WriteThreads int `json:"writeThreads,omitzero"`
	ReadThreads  int `json:"readThreads,omitzero"`
	// Batch is the number of the prompt's tokens that are computed at once.
	Batch int `json:"batch,omitzero"`
	// Draft is the head or file that drafts, and DraftTokens how far ahead it does.
	Draft       draft.Draft `json:"draft,omitzero"`
	DraftTokens int         `json:"draftTokens,omitzero"`
	// Ngram is the --spec-type that drafts by looking up earlier text.
	Ngram string `json:"ngram,omitzero"`
}

// defaultLogicalBatch is the server's --batch-size, which caps its --ubatch-size.
const defaultLogicalBatch = 2048

// Args returns the settings as llama-server's arguments.
func (s Settings) Args() []string {
	var args []string
	number := func(flag string, value int) {
		if value > 0 {
			args = append(args, flag, strconv.Itoa(value))
		}
	}
	number("--threads", s.WriteThreads)
	number("--threads-batch", s.ReadThreads)
	number("--ubatch-size", s.Batch)
	if s.Batch > defaultLogicalBatch {
		number("--batch-size", s.Batch)
	}
	if types := strings.Trim(s.Draft.Type+","+s.Ngram, ","); types != "" {
		args = append(args, "--spec-type", types)
	}
	if s.Draft.File != "" {
		args = append(args, "--spec-draft-model", s.Draft.File)
	}
	number("--spec-draft-n-max", s.DraftTokens)
	return args
}

// WithoutDrafting returns the settings for threads and batch alone.
func (s Settings) WithoutDrafting() Settings {
	return Settings{WriteThreads: s.WriteThreads, ReadThreads: s.ReadThreads, Batch: s.Batch}
}

// String describes the settings in a line.
func (s Settings) String() string {
	var parts []string
	switch {
	case s.WriteThreads > 0 && s.WriteThreads == s.ReadThreads:
		parts = append(parts, fmt.Sprint("threads ", s.WriteThreads))
	case s.WriteThreads > 0:
		parts = append(parts, fmt.Sprintf("threads %d to read and %d to write", s.ReadThreads, s.WriteThreads))
	case s.ReadThreads > 0:
		parts = append(parts, fmt.Sprintf("threads %d to read", s.ReadThreads))
	}
	if s.Batch > 0 {
		parts = append(parts, fmt.Sprint("batch ", s.Batch))
	}
	if drafting := s.drafting(); drafting != "" {
		parts = append(parts, "drafting by "+drafting)
	}
	if len(parts) == 0 {
		return "llama-server's defaults"
	}
	return strings.Join(parts, ", ")
}

// drafting names what drafts, or is empty.
func (s Settings) drafting() string {
	var parts []string
	if s.DraftTokens > 0 {
		parts = append(parts, fmt.Sprintf("%v (%d tokens)", s.Draft, s.DraftTokens))
	} else if s.Draft.Type != "" {
		parts = append(parts, s.Draft.String())
	}
	if s.Ngram != "" {
		parts = append(parts, s.Ngram)
	}
	return strings.Join(parts, " and ")
}
