package server

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// refusals are the thinking settings that a server has turned down for a model.
// Some servers tell of those in no other way.
type refusals struct {
	words  []string
	budget bool
}

// replace returns word, or the next higher one if it has been refused. A server
// that has refused two is taken to want none.
func (r refusals) replace(word string) string {
	if !slices.Contains(r.words, word) {
		return word
	}
	// A word for "off" is not in the list, so the next effort is then the lowest.
	next := slices.Index(efforts, llm.ThinkingLevel(word)) + 1
	if len(r.words) > 1 || next == len(efforts) {
		return ""
	}
	return string(efforts[next])
}

// LearnFrom looks at the failure of a request that had an effort of pith's choosing,
// unless word is empty, and perhaps a budget. If the server has refused one of them,
// the model's later requests do without it, and LearnFrom returns its name.
func (s *Server) LearnFrom(err error, modelID, word string, budgeted bool) (refused string) {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Status == http.StatusUnauthorized {
		return ""
	}
	if failure.Kind != llm.Permanent && failure.Kind != llm.Erratic {
		return ""
	}
	message := strings.ToLower(failure.Message)
	mentions := func(phrase string) bool { return strings.Contains(message, phrase) }

	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.refused[modelID]
	aboutEffort := slices.ContainsFunc(effortPhrases, mentions) || slices.ContainsFunc(ollamaEffortPhrases, mentions)
	switch {
	case budgeted && !known.budget && mentions(vllmBudgetField):
		known.budget = true
		refused = "a thinking budget"
	case word != "" && !slices.Contains(known.words, word) && aboutEffort:
		known.words = append(slices.Clip(known.words), word)
		refused = "the thinking effort " + word
	default:
		return ""
	}
	s.refused[modelID] = known
	return refused
}

// effortPhrases are those with which templates and most servers refuse an effort.
var effortPhrases = []string{"reasoning_effort", "reasoning effort", "thinking_effort"}
