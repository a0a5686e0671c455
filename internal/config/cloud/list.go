package cloud

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// listing is a model in a provider's own list. Mistral, Groq and Together each
// have their own name for the window.
type listing struct {
	ID               string         `json:"id"`
	Type             string         `json:"type"`
	MaxContextLength int            `json:"max_context_length"`
	ContextWindow    int            `json:"context_window"`
	ContextLength    int            `json:"context_length"`
	Capabilities     map[string]any `json:"capabilities"`
}

func (l listing) isForOtherWork() bool {
	kinds := []string{"embed", "rerank", "moderation", "guard", "image", "audio", "video", "transcribe", "whisper", "tts"}
	return l.ID == "" || l.Capabilities["function_calling"] == false ||
		slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(strings.ToLower(l.ID+" "+l.Type), kind) })
}

// List asks a provider that Lists for its chat models.
func (p *Provider) List(ctx context.Context, s *server.Server) ([]llm.Model, error) {
	listings, err := fetchListings(ctx, s)
	if err != nil {
		return nil, err
	}
	listings = slices.DeleteFunc(listings, listing.isForOtherWork)
	ids := make([]string, len(listings))
	for i, l := range listings {
		ids[i] = l.ID
	}
	models := p.Guess(ids...)
	for i, l := range listings {
		models[i].ContextWindow = cmp.Or(max(l.MaxContextLength, l.ContextWindow, l.ContextLength, 0), models[i].ContextWindow)
		models[i].Reasoning = models[i].Reasoning || l.Capabilities["reasoning"] == true
		if l.Capabilities["vision"] == true {
			models[i].Input = []string{"text", "image"}
		}
	}
	return models, nil
}

func fetchListings(ctx context.Context, s *server.Server) ([]listing, error) {
	const timeout = 10 * time.Second
	const maxAnswer = 16 << 20
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := s.NewRequest(ctx, http.MethodGet, "models")
	if err != nil {
		return nil, err
	}
	resp, err := s.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return nil, err
	}
	var list struct {
		Data []listing `json:"data"`
	}
	// Together sends the list alone, without an object around it.
	if jsonio.Unmarshal(data, &list) != nil && jsonio.Unmarshal(data, &list.Data) != nil {
		return nil, errors.New("the answer is no list of models")
	}
	return list.Data, nil
}
