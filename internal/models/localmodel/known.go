package localmodel

import (
	"path"
	"strings"

	"github.com/pith/pith/internal/models/huggingface"
)

// SuggestionFor returns the suggested model that a repository on the hub holds. That
// is the suggestion's own repository in any case, or anyone's that is named after the model.
func SuggestionFor(repo string) (found Suggestion, ok bool) {
	for _, s := range Suggestions() {
		own := s.HubRef().Repo
		if strings.EqualFold(own, repo) {
			return s, true
		}
		if !ok && modelIn(own) == modelIn(repo) {
			found = s
			ok = true
		}
	}
	return found, ok
}

// HubRef returns the repository and the quant of the suggestion.
func (s Suggestion) HubRef() huggingface.Ref {
	ref, _ := huggingface.ParseRef(s.Ref) // A test parses them all.
	return ref
}

// modelIn returns "qwen3.5-9b" for unsloth/Qwen3.5-9B-MTP-GGUF and for bartowski/Qwen_Qwen3.5-9B-GGUF.
func modelIn(repo string) string {
	name := strings.ToLower(path.Base(repo))
	for _, maker := range []string{"qwen_", "openai_"} {
		name = strings.TrimPrefix(name, maker)
	}
	name = strings.TrimSuffix(name, "-gguf")
	return strings.TrimSuffix(name, "-mtp")
}
