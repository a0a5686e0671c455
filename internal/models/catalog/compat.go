package catalog

import (
	"github.com/pith/pith/internal/provider/anthropic"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/gemini"
	"github.com/pith/pith/internal/provider/responses"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// IgnoredCompat returns the keys that are turned on in a model's compat object,
// and that the client for its API does not obey.
func IgnoredCompat(model llm.Model) []string {
	switch api := model.API; {
	case api == llm.APIMessages, wire.IsClaude(model) && (api == llm.APIVertex || api == llm.APIBedrock):
		return anthropic.IgnoredCompat(model)
	case api == llm.APIResponses, api == llm.APIAzureResponses, api == llm.APICodexResponses:
		return responses.IgnoredCompat(model)
	case api == llm.APIGemini, api == llm.APIVertex:
		return gemini.IgnoredCompat(model)
	}
	return chat.IgnoredCompat(model)
}
