// Package provider has a constructor for each model API that pith speaks. Each returns an
// [llm.Provider] for a session's options, or for a single request.
package provider

import (
	"github.com/pith/pith/internal/provider/clients"
	"github.com/pith/pith/llm"
)

// New returns the client for an [llm.Model.API]. It contacts nothing, and fails
// only for an API that pith does not speak.
func New(api string, e Endpoint) (llm.Provider, error) {
	return clients.New(api, e.internal())
}

// ChatCompletions returns a client for OpenAI's Chat Completions API, as
// self-hosted servers and most cloud services serve it. Unless it knows the address,
// it first asks the server what it is and what the model can do, and fits its
// requests to that. The model's own fields come first, and thinking levels are
// sent only if it has Reasoning.
func ChatCompletions(e Endpoint) llm.Provider {
	return clients.ChatCompletions(e.internal())
}

// Messages returns a client for Anthropic's Messages API. The base URL may end
// in "/v1" or before it.
func Messages(e Endpoint) llm.Provider {
	return clients.Messages(e.internal())
}

// Responses returns a client for OpenAI's Responses API.
func Responses(e Endpoint) llm.Provider {
	return clients.Responses(e.internal())
}

// Gemini returns a client for Google's Gemini API. A base URL without a path
// gets "/v1beta".
func Gemini(e Endpoint) llm.Provider {
	return clients.Gemini(e.internal())
}
