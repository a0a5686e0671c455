// Package clients chooses and sets up the client for each API. The public package
// provider and the command's catalog both use it, each with its own wording of errors.
package clients

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/provider/anthropic"
	"github.com/pith/pith/internal/provider/bedrock"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/gemini"
	"github.com/pith/pith/internal/provider/responses"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// These headers take the API key in the APIs that want no bearer token.
const (
	anthropicKeyHeader = "X-Api-Key"
	azureKeyHeader     = "Api-Key"
	googleKeyHeader    = "X-Goog-Api-Key"
	// asBearer stands in for a header's name where the key is a bearer token.
	asBearer = ""
)

// New returns the client for an [llm.Model.API]. It fails only for an API that pith does not speak.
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
		return amazon(e), nil
	case llm.APIMistral:
		return hostedChat(e, e.withPath(endIn(e.path(), "/v1")), "mistral"), nil
	}
	return nil, fmt.Errorf("pith does not speak the API %q; %s", api, e.Remedies.ListAPIs)
}

// IgnoredCompat returns the keys that are turned on in a model's compat object,
// and that the client for its API does not obey.
func IgnoredCompat(model llm.Model) []string {
	if model.API == llm.APIBedrock && !isMantle(model.BaseURL) {
		return bedrock.IgnoredCompat(model)
	}
	isMarketplace := model.API == llm.APIVertex || model.API == llm.APIBedrock
	if isMarketplace && wire.IsClaude(model) {
		return anthropic.IgnoredCompat(model)
	}
	switch model.API {
	case llm.APIMessages:
		return anthropic.IgnoredCompat(model)
	case llm.APIResponses, llm.APIAzureResponses, llm.APICodexResponses:
		return responses.IgnoredCompat(model)
	case llm.APIGemini, llm.APIVertex:
		return gemini.IgnoredCompat(model)
	}
	return chat.IgnoredCompat(model)
}

// ChatCompletions returns a client for OpenAI's Chat Completions API.
func ChatCompletions(e Endpoint) llm.Provider {
	if chat.Hosted(e.BaseURL) {
		return hostedChat(e, e.BaseURL, "")
	}
	client := chat.New(e.server(e.BaseURL, asBearer))
	client.Options = chat.Options{Options: e.Options}
	return client
}

// hostedChat returns a Chat Completions client without the methods that only a self-hosted server can serve.
func hostedChat(e Endpoint, baseURL, vendor string) llm.Provider {
	client := chat.New(e.server(baseURL, asBearer))
	client.Options = chat.Options{Options: e.Options, Vendor: vendor}
	return struct{ llm.Provider }{client}
}

// Messages returns a client for Anthropic's Messages API.
func Messages(e Endpoint) llm.Provider {
	keyHeader := anthropicKeyHeader
	if wire.At(e.BaseURL, "githubcopilot.com", "openrouter.ai") {
		keyHeader = asBearer
	}
	baseURL := e.withPath(endIn(e.path(), "/v1"))
	return anthropic.New(e.server(baseURL, keyHeader), anthropic.Options{Options: e.Options})
}

// Responses returns a client for OpenAI's Responses API.
func Responses(e Endpoint) llm.Provider {
	return responses.New(e.server(e.BaseURL, asBearer), responses.Options{Options: e.Options})
}

func azure(e Endpoint) llm.Provider {
	path := strings.TrimSuffix(e.path(), "/responses")
	hasDatedVersion := strings.Contains(e.BaseURL, "api-version=2")
	if path == "" || path == "/openai" && !hasDatedVersion {
		path = "/openai/v1"
	}
	return responses.New(e.server(e.withPath(path), azureKeyHeader), responses.Options{Options: e.Options})
}

func codex(e Endpoint) llm.Provider {
	path := endIn(strings.TrimSuffix(e.path(), "/responses"), "/codex")
	return responses.New(e.server(e.withPath(path), asBearer), responses.Options{Options: e.Options, Codex: true})
}

// Gemini returns a client for Google's Gemini API.
func Gemini(e Endpoint) llm.Provider {
	return geminiAt(e, cmp.Or(e.path(), "/v1beta"))
}

// geminiAt asks Google for server-sent events, in place of one long JSON list.
func geminiAt(e Endpoint, path string) llm.Provider {
	baseURL := e.withPath(path)
	if strings.Contains(baseURL, "?") {
		baseURL += "&alt=sse"
	} else {
		baseURL += "?alt=sse"
	}
	return gemini.New(e.server(baseURL, googleKeyHeader))
}

// vertex takes a base URL that ends in a project's location, or for an API key has no path.
func vertex(e Endpoint) llm.Provider {
	location, _, _ := strings.Cut(e.path(), "/publishers/")
	publishers := cmp.Or(location, "/v1") + "/publishers/"
	claudeServer := e.server(e.withPath(publishers+"anthropic"), googleKeyHeader)
	return marketplace{
		claude: anthropic.New(claudeServer, anthropic.Options{Options: e.Options, Vertex: true}),
		others: geminiAt(e, publishers+"google"),
	}
}

// amazon takes the address of a region's bedrock-runtime, or that of its bedrock-mantle, which does not have Converse.
func amazon(e Endpoint) llm.Provider {
	root := e.path()
	for _, suffix := range []string{"/v1", "/anthropic", "/openai"} {
		root = strings.TrimSuffix(root, suffix)
	}
	if !isMantle(e.BaseURL) {
		return bedrock.New(e.server(e.withPath(root), asBearer), bedrock.Options{Options: e.Options, ForceCache: e.ForceCache, Sign: e.Sign})
	}
	claudeServer := e.server(e.withPath(root+"/anthropic/v1"), anthropicKeyHeader)
	return marketplace{
		claude: anthropic.New(claudeServer, anthropic.Options{Options: e.Options}),
		others: hostedChat(e, e.withPath(root+"/v1"), "amazon-bedrock"),
	}
}

func isMantle(baseURL string) bool { return strings.Contains(baseURL, "//bedrock-mantle.") }

// marketplace is a cloud that serves Claude through Anthropic's API, and its other models through another.
type marketplace struct{ claude, others llm.Provider }

func (m marketplace) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if wire.IsClaude(req.Model) {
		return m.claude.Stream(ctx, req, emit)
	}
	return m.others.Stream(ctx, req, emit)
}
