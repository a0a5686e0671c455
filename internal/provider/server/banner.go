package server

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

const (
	bannerRule    = "━━━━━"
	bannerOpening = bannerRule + "\nllama-swap"
)

// Banner picks out the text that llama-swap streams as thinking while it loads a
// model. It goes by the text, since another proxy may stand before llama-swap.
type Banner struct {
	text strings.Builder
	// id is that of the banner's events, and over says that the model's own have begun.
	id   string
	over bool
}

// Consume is given each event of a stream in turn, and reports whether the event is a part of the banner.
func (b *Banner) Consume(event []byte) bool {
	b.over = b.over || !b.continuesWith(event)
	return !b.over
}

func (b *Banner) continuesWith(event []byte) bool {
	var chunk struct {
		ID      string `json:"id"`
		Choices []struct {
			Delta struct {
				Thought string `json:"reasoning_content"`
			} `json:"delta"`
		} `json:"choices"`
	}
	if jsonio.Unmarshal(event, &chunk) != nil || len(chunk.Choices) != 1 {
		return false
	}
	piece := chunk.Choices[0].Delta.Thought
	if b.text.Len() == 0 {
		b.id = chunk.ID
	}
	closed := strings.Count(b.text.String(), bannerRule) > 1
	if piece == "" || chunk.ID != b.id || closed && strings.TrimSpace(piece) != "" {
		return false
	}
	b.text.WriteString(piece)
	text := b.text.String()
	return strings.HasPrefix(text, bannerOpening) || strings.HasPrefix(bannerOpening, text)
}
