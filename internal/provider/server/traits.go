package server

import "context"

// Traits are the ways in which a server program differs from the others. Each
// program has one value, in a file of its own.
type Traits struct {
	// TakesVariables says that chat_template_kwargs reach the chat template.
	TakesVariables bool
	// Warms says that a request for one token is free, and leaves its prompt in a cache.
	Warms bool
	// ReasoningField is the only name under which the template finds a reply's
	// thinking. It is empty if the server takes back the name that it sent.
	ReasoningField string
	// RenderLoads says that [Server.Render] and [Server.Template] make the server load the model.
	RenderLoads bool

	render   func(ctx context.Context, s *Server, modelID string, request []byte) (string, error)
	template func(ctx context.Context, s *Server, modelID string) string
}

// Traits returns those of the program that answers for a model.
func (i Info) Traits(modelID string) Traits {
	return map[Kind]Traits{
		LlamaCpp: {TakesVariables: true, Warms: true, render: renderOnLlama, template: llamaTemplate},
		VLLM:     {TakesVariables: true, Warms: true},
		SGLang:   {TakesVariables: true, Warms: true},
	}[i.Kind]
}
