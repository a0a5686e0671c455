package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
)

// listing is a server's answer to GET /models.
type listing struct {
	Data []listed `json:"data"`
	// header is that of the response.
	header http.Header
}

// listed is one model of a [listing]. Each program fills in other fields.
type listed struct {
	ID      string `json:"id"`
	OwnedBy any    `json:"owned_by"`
	Created any    `json:"created"`

	MaxModelLen    int     `json:"max_model_len"`
	MaxInputTokens float64 `json:"max_input_tokens"`
	Meta           struct {
		Window int `json:"n_ctx"`
		Swap   struct {
			Aliases []string `json:"aliases"`
			AliasOf string   `json:"modelID"`
		} `json:"llamaswap"`
	} `json:"meta"`

	Status       any `json:"status"`
	Architecture struct {
		Input []string `json:"input_modalities"`
	} `json:"architecture"`
	// Others holds the remaining fields.
	Others map[string]any `json:",embed"` //nolint:staticcheck // The linter does not know this option of jsonio.
}

func (s *Server) list(ctx context.Context) (listing, error) {
	var list listing
	header, err := s.askWithHeader(ctx, "models", nil, &list)
	list.header = header
	// mlx-lm breaks off its answer if Hugging Face's cache does not exist.
	if errors.Is(err, io.EOF) && isPythonServer(header) {
		return list, nil
	}
	return list, err
}

// ownedBy reports whether a model of the list names this owner.
func (l listing) ownedBy(owner string) bool {
	return slices.ContainsFunc(l.Data, func(m listed) bool { return m.OwnedBy == owner })
}

func (l listing) offers() []Offer {
	var offers []Offer
	for _, m := range l.Data {
		status, _ := m.Status.(map[string]any)
		offers = append(offers, Offer{
			ID:     m.ID,
			Loaded: status["value"] == "loaded" || status["value"] == "sleeping",
			Window: cmp.Or(m.Meta.Window, m.MaxModelLen, int(m.MaxInputTokens)),
			Vision: slices.Contains(m.Architecture.Input, "image"),
		})
	}
	return offers
}

// recognizeOwner is for a program that names itself as the owner of its models, and has all of them loaded.
func recognizeOwner(owner string) func(context.Context, *Server, listing, *Info) bool {
	return func(_ context.Context, _ *Server, list listing, info *Info) bool {
		if !list.ownedBy(owner) {
			return false
		}
		for i := range info.Models {
			info.Models[i].Loaded = true
		}
		return true
	}
}
