// Package provider has a constructor for each wire format that pith speaks.
package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/provider/anthropic"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/gemini"
	"github.com/pith/pith/internal/provider/responses"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// New returns the client for an [llm.Model.API]. It contacts nothing, and fails
// only for an API that pith does not speak.
func New(api string, e Endpoint) (llm.Provider, error) {
	switch api {
	case llm.APIChatCompletions:
		return ChatCompletions(e), nil
	case llm.APIMessages:
		return Messages(e), nil
	case llm.APIResponses:
		return Responses(e), nil
	case llm.APIGemini:
		return Gemini(e), nil
	case llm.APIAzureResponses:
		return azure(e), nil
	case llm.APICodexResponses:
		return codex(e), nil
	case llm.APIVertex:
		return vertex(e), nil
	case llm.APIBedrock:
		return bedrock(e), nil
	case llm.APIMistral:
		return hostedChat(e, e.base(ending("/v1")), "mistral"), nil
	}
	return nil, fmt.Errorf("pith does not speak the API %q; docs/providers.md lists those that it does", api)
}

// ChatCompletions returns a client for OpenAI's Chat Completions API, as
// self-hosted servers and most cloud services serve it. Unless it knows the address,
// it first asks the server what it is and what the model can do, and fits its
// requests to that. The model's own fields come first, and thinking levels are
// sent only if it has Reasoning.
func ChatCompletions(e Endpoint) llm.Provider {
	if chat.Hosted(e.BaseURL) {
		return hostedChat(e, e.BaseURL, "")
	}
	client := chat.New(e.server(e.BaseURL, ""))
	client.Options.Options = e.options()
	return client
}

// Messages returns a client for Anthropic's Messages API. The base URL may end
// in "/v1" or before it.
func Messages(e Endpoint) llm.Provider {
	keyHeader := "X-Api-Key"
	if wire.At(e.BaseURL, "githubcopilot.com", "openrouter.ai") {
		keyHeader = ""
	}
	return anthropic.New(e.server(e.base(ending("/v1")), keyHeader), anthropic.Options{Options: e.options()})
}

// Responses returns a client for OpenAI's Responses API.
func Responses(e Endpoint) llm.Provider {
	return responses.New(e.server(e.BaseURL, ""), responses.Options{Options: e.options()})
}

// Gemini returns a client for Google's Gemini API. A base URL without a path
// gets "/v1beta".
func Gemini(e Endpoint) llm.Provider {
	return gemini.New(e.server(asEvents(e.base(orElse("/v1beta"))), googleKey))
}

// hostedChat hides what a client can ask only of a self-hosted server.
func hostedChat(e Endpoint, baseURL, vendor string) llm.Provider {
	client := chat.New(e.server(baseURL, ""))
	client.Options = chat.Options{Options: e.options(), Vendor: vendor}
	return struct{ llm.Provider }{client}
}

func azure(e Endpoint) llm.Provider {
	base := e.base(func(path string) string {
		path = strings.TrimSuffix(path, "/responses")
		if path == "" || path == "/openai" && !strings.Contains(e.BaseURL, "api-version=2") {
			return "/openai/v1"
		}
		return path
	})
	return responses.New(e.server(base, "Api-Key"), responses.Options{Options: e.options()})
}

func codex(e Endpoint) llm.Provider {
	base := e.base(func(path string) string { return ending("/codex")(strings.TrimSuffix(path, "/responses")) })
	return responses.New(e.server(base, ""), responses.Options{Options: e.options(), Codex: true})
}

const googleKey = "X-Goog-Api-Key"

// vertex takes a base URL that ends in a project's location, or for an API key
// has no path.
func vertex(e Endpoint) llm.Provider {
	of := func(publisher string) string {
		return e.base(func(path string) string {
			path, _, _ = strings.Cut(path, "/publishers/")
			return orElse("/v1")(path) + "/publishers/" + publisher
		})
	}
	return marketplace{
		claude: anthropic.New(e.server(of("anthropic"), googleKey), anthropic.Options{Options: e.options(), Vertex: true}),
		others: gemini.New(e.server(asEvents(of("google")), googleKey)),
	}
}

// bedrock takes the address of a region's bedrock-runtime or bedrock-mantle.
func bedrock(e Endpoint) llm.Provider {
	below := func(api string) string {
		return e.base(func(path string) string {
			for _, known := range []string{"/v1", "/anthropic", "/openai"} {
				path = strings.TrimSuffix(path, known)
			}
			return path + api
		})
	}
	openAI := "/openai/v1"
	if strings.Contains(e.BaseURL, "//bedrock-mantle.") {
		openAI = "/v1"
	}
	return marketplace{
		claude: anthropic.New(e.server(below("/anthropic/v1"), "X-Api-Key"), anthropic.Options{Options: e.options()}),
		others: hostedChat(e, below(openAI), "amazon-bedrock"),
	}
}

// marketplace is a cloud that serves Claude through Anthropic's API, and its
// other models through another.
type marketplace struct{ claude, others llm.Provider }

func (m marketplace) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if wire.IsClaude(req.Model) {
		return m.claude.Stream(ctx, req, emit)
	}
	return m.others.Stream(ctx, req, emit)
}
