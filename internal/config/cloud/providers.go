// Package cloud describes the hosted providers, under Pi's names: where they
// are, which variable holds the key, and which models they have. It contacts
// nothing, and reads a provider's models only when they are asked for.
package cloud

import (
	"strings"

	"github.com/pith/pith/llm"
)

// Provider is a hosted service.
type Provider struct {
	ID, Name string
	// KeyVar is the variable that holds the API key. BearerVar holds a token that
	// is sent as a bearer token, whatever the API.
	KeyVar, BearerVar string
	// SharedVar says that people set KeyVar for other purposes too, so it does not show that they want to send code here.
	SharedVar bool
	// KeyHeader, if set, takes the key as a bearer token, in place of the API's header.
	KeyHeader string
	// BaseURL has {NAME} where the value of a variable goes.
	BaseURL string
	// Default is the model to start with at a provider without a catalogue. A catalogue has its default first.
	Default string
	// Lists says that the catalogue lacks the models, and the service lists them.
	Lists bool
	// routes are tried in order. The last has no prefix; none stands for Chat Completions.
	routes []route
}

// route gives the API of the models whose id has a prefix, and its path below the base URL.
type route struct{ prefix, api, path string }

// The providers that need more than their row.
const (
	Azure   = "azure"
	Bedrock = "amazon-bedrock"
	Copilot = "github-copilot"
	Vertex  = "google-vertex"
)

var (
	messages = []route{{api: llm.APIMessages}}
	openCode = []route{
		{prefix: "claude", api: llm.APIMessages}, {prefix: "gemini", api: llm.APIGemini}, {prefix: "gpt", api: llm.APIResponses},
		{prefix: "grok", api: llm.APIResponses}, {prefix: "muse", api: llm.APIResponses}, {prefix: "subq", api: llm.APIResponses},
		{api: llm.APIChatCompletions},
	}
)

const (
	qwenPlan   = "https://token-plan.maas.qwencloudapi.com/compatible-mode/v1"
	qwenPlanCN = "https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1"
	qwen       = "qwen3.8-max"
	mimo       = "mimo-v2.6-pro"
)

// Providers are in order of preference: of two that have a model, its maker
// comes before a reseller. The compiler lays the list out, so it costs nothing at start.
var Providers = []Provider{
	{
		ID:        "anthropic",
		Name:      "Anthropic",
		KeyVar:    "ANTHROPIC_API_KEY",
		BearerVar: "ANTHROPIC_AUTH_TOKEN",
		BaseURL:   "https://api.anthropic.com",
		routes:    messages,
	},
	{
		ID:      "openai",
		Name:    "OpenAI",
		KeyVar:  "OPENAI_API_KEY",
		BaseURL: "https://api.openai.com/v1",
		routes:  []route{{api: llm.APIResponses}},
	},
	{
		ID:      "google",
		Name:    "Google Gemini",
		KeyVar:  "GEMINI_API_KEY",
		BaseURL: "https://generativelanguage.googleapis.com/v1beta",
		routes:  []route{{api: llm.APIGemini}},
	},
	{ID: "deepseek", Name: "DeepSeek", KeyVar: "DEEPSEEK_API_KEY", BaseURL: "https://api.deepseek.com"},
	{ID: "xai", Name: "xAI", KeyVar: "XAI_API_KEY", BaseURL: "https://api.x.ai/v1"},
	{
		ID:      "mistral",
		Name:    "Mistral",
		KeyVar:  "MISTRAL_API_KEY",
		BaseURL: "https://api.mistral.ai/v1",
		Default: "mistral-medium-latest",
		Lists:   true,
		routes:  []route{{api: llm.APIMistral}},
	},
	{ID: "kimi-coding", Name: "Kimi Code", KeyVar: "KIMI_API_KEY", BaseURL: "https://api.kimi.com/coding/v1"},
	{ID: "moonshotai", Name: "Moonshot AI", KeyVar: "MOONSHOT_API_KEY", BaseURL: "https://api.moonshot.ai/v1"},
	{ID: "moonshotai-cn", Name: "Moonshot AI, China", KeyVar: "MOONSHOT_API_KEY", BaseURL: "https://api.moonshot.cn/v1"},
	{ID: "zai", Name: "Z.AI Coding Plan", KeyVar: "ZAI_API_KEY", BaseURL: "https://api.z.ai/api/coding/paas/v4"},
	{
		ID:      "zai-coding-cn",
		Name:    "Z.AI Coding Plan, China",
		KeyVar:  "ZAI_CODING_CN_API_KEY",
		BaseURL: "https://open.bigmodel.cn/api/coding/paas/v4",
	},
	{ID: "minimax", Name: "MiniMax", KeyVar: "MINIMAX_API_KEY", BaseURL: "https://api.minimax.io/anthropic", routes: messages},
	{
		ID:      "minimax-cn",
		Name:    "MiniMax, China",
		KeyVar:  "MINIMAX_CN_API_KEY",
		BaseURL: "https://api.minimaxi.com/anthropic",
		routes:  messages,
	},
	{
		ID:      "meta",
		Name:    "Meta",
		KeyVar:  "META_API_KEY",
		BaseURL: "https://api.meta.ai/v1",
		Default: "muse-spark-1.3",
		Lists:   true,
		routes:  []route{{api: llm.APIResponses}},
	},
	{
		ID:      "ant-ling",
		Name:    "Ant Ling",
		KeyVar:  "ANT_LING_API_KEY",
		BaseURL: "https://api.ant-ling.com/v1",
		Default: "Ling-3.1-flash",
		Lists:   true,
	},
	{
		ID:      "qwen-token-plan",
		Name:    "Qwen Token Plan, team",
		KeyVar:  "QWEN_TOKEN_PLAN_TEAM_API_KEY",
		BaseURL: qwenPlan,
		Default: qwen,
		Lists:   true,
	},
	{
		ID:      "qwen-token-plan-cn",
		Name:    "Qwen Token Plan, team, China",
		KeyVar:  "QWEN_TOKEN_PLAN_TEAM_CN_API_KEY",
		BaseURL: qwenPlanCN,
		Default: qwen,
		Lists:   true,
	},
	{
		ID:      "qwen-token-plan-individual",
		Name:    "Qwen Token Plan",
		KeyVar:  "QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY",
		BaseURL: qwenPlan,
		Default: qwen,
		Lists:   true,
	},
	{
		ID:      "qwen-token-plan-individual-cn",
		Name:    "Qwen Token Plan, China",
		KeyVar:  "QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY",
		BaseURL: qwenPlanCN,
		Default: qwen,
		Lists:   true,
	},
	{ID: "xiaomi", Name: "Xiaomi MiMo", KeyVar: "XIAOMI_API_KEY", BaseURL: "https://api.xiaomimimo.com/v1", Default: mimo, Lists: true},
	{
		ID:      "xiaomi-token-plan-ams",
		Name:    "Xiaomi Token Plan, Amsterdam",
		KeyVar:  "XIAOMI_TOKEN_PLAN_AMS_API_KEY",
		BaseURL: "https://token-plan-ams.xiaomimimo.com/v1",
		Default: mimo,
		Lists:   true,
	},
	{
		ID:      "xiaomi-token-plan-sgp",
		Name:    "Xiaomi Token Plan, Singapore",
		KeyVar:  "XIAOMI_TOKEN_PLAN_SGP_API_KEY",
		BaseURL: "https://token-plan-sgp.xiaomimimo.com/v1",
		Default: mimo,
		Lists:   true,
	},
	{
		ID:      "xiaomi-token-plan-cn",
		Name:    "Xiaomi Token Plan, China",
		KeyVar:  "XIAOMI_TOKEN_PLAN_CN_API_KEY",
		BaseURL: "https://token-plan-cn.xiaomimimo.com/v1",
		Default: mimo,
		Lists:   true,
	},

	{
		ID:      Azure,
		Name:    "Azure OpenAI",
		KeyVar:  "AZURE_OPENAI_API_KEY",
		BaseURL: "https://{AZURE_OPENAI_RESOURCE_NAME}.openai.azure.com/openai/v1",
		routes:  []route{{prefix: "deepseek", api: llm.APIChatCompletions}, {api: llm.APIAzureResponses}},
	},
	{
		ID:      Bedrock,
		Name:    "Amazon Bedrock",
		KeyVar:  "AWS_BEARER_TOKEN_BEDROCK",
		BaseURL: "https://bedrock-runtime.{AWS_REGION}.amazonaws.com",
		routes:  []route{{api: llm.APIBedrock}},
	},
	{
		ID:      Vertex,
		Name:    "Google Vertex AI",
		KeyVar:  "GOOGLE_CLOUD_API_KEY",
		BaseURL: "https://aiplatform.googleapis.com",
		routes:  []route{{api: llm.APIVertex}},
	},
	{
		ID:        Copilot,
		Name:      "GitHub Copilot",
		BearerVar: "COPILOT_GITHUB_TOKEN",
		BaseURL:   "https://api.githubcopilot.com",
		routes: []route{
			{prefix: "claude", api: llm.APIMessages}, {prefix: "gpt-3", api: llm.APIChatCompletions}, {prefix: "gpt-4", api: llm.APIChatCompletions},
			{prefix: "gpt", api: llm.APIResponses}, {prefix: "grok", api: llm.APIResponses}, {prefix: "mai-", api: llm.APIResponses},
			{api: llm.APIChatCompletions},
		},
	},
	{ID: "openrouter", Name: "OpenRouter", KeyVar: "OPENROUTER_API_KEY", BaseURL: "https://openrouter.ai/api/v1"},
	{
		ID:      "vercel-ai-gateway",
		Name:    "Vercel AI Gateway",
		KeyVar:  "AI_GATEWAY_API_KEY",
		BaseURL: "https://ai-gateway.vercel.sh/v1",
		routes:  []route{{prefix: "anthropic/", api: llm.APIMessages}, {api: llm.APIChatCompletions}},
	},
	{ID: "opencode", Name: "OpenCode Zen", KeyVar: "OPENCODE_API_KEY", BaseURL: "https://opencode.ai/zen/v1", routes: openCode},
	{ID: "opencode-go", Name: "OpenCode Go", KeyVar: "OPENCODE_API_KEY", BaseURL: "https://opencode.ai/zen/go/v1", routes: openCode},
	{
		ID:      "groq",
		Name:    "Groq",
		KeyVar:  "GROQ_API_KEY",
		BaseURL: "https://api.groq.com/openai/v1",
		Default: "openai/gpt-oss-120b",
		Lists:   true,
	},
	{ID: "cerebras", Name: "Cerebras", KeyVar: "CEREBRAS_API_KEY", BaseURL: "https://api.cerebras.ai/v1"},
	{ID: "fireworks", Name: "Fireworks", KeyVar: "FIREWORKS_API_KEY", BaseURL: "https://api.fireworks.ai/inference/v1"},
	{
		ID:      "together",
		Name:    "Together AI",
		KeyVar:  "TOGETHER_API_KEY",
		BaseURL: "https://api.together.ai/v1",
		Default: "moonshotai/Kimi-K3",
		Lists:   true,
	},
	{ID: "baseten", Name: "Baseten", KeyVar: "BASETEN_API_KEY", BaseURL: "https://inference.baseten.co/v1"},
	{
		ID:      "nvidia",
		Name:    "NVIDIA NIM",
		KeyVar:  "NVIDIA_API_KEY",
		BaseURL: "https://integrate.api.nvidia.com/v1",
		Default: "nvidia/nemotron-3.5-super-vl-120b-a12b",
		Lists:   true,
	},
	{ID: "huggingface", Name: "Hugging Face", KeyVar: "HF_TOKEN", SharedVar: true, BaseURL: "https://router.huggingface.co/v1"},
	{
		ID:        "cloudflare-workers-ai",
		Name:      "Cloudflare Workers AI",
		KeyVar:    "CLOUDFLARE_API_KEY",
		SharedVar: true,
		BaseURL:   "https://api.cloudflare.com/client/v4/accounts/{CLOUDFLARE_ACCOUNT_ID}/ai/v1",
		Default:   "@cf/zai-org/glm-5.3",
	},
	{
		ID:        "cloudflare-ai-gateway",
		Name:      "Cloudflare AI Gateway",
		KeyVar:    "CLOUDFLARE_API_KEY",
		SharedVar: true,
		KeyHeader: "Cf-Aig-Authorization",
		BaseURL:   "https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}",
		Default:   "workers-ai/@cf/zai-org/glm-5.3",
		routes:    []route{{"claude", llm.APIMessages, "/anthropic"}, {"gpt", llm.APIResponses, "/openai"}, {"", llm.APIChatCompletions, "/compat"}},
	},
}

// Find returns the provider with this id, or nil.
func Find(id string) *Provider {
	for i := range Providers {
		if Providers[i].ID == id {
			return &Providers[i]
		}
	}
	return nil
}

// Lacking says why pith does not have one of Pi's providers, and what to use
// instead. It returns "" for any other id.
func Lacking(id string) string {
	switch id {
	case "openai-codex":
		return "its sign-in is Codex's own; for a ChatGPT plan, use the provider openai"
	case "google-ai-ultra":
		return "Google has registered its sign-in for Pi; use the provider google, with an API key"
	case "radius":
		return "it is Pi's own gateway, with a protocol of its own"
	case "typesafe":
		return "it has only classifier models"
	}
	return ""
}

// API returns the wire format of a model.
func (p *Provider) API(modelID string) string { return p.route(modelID).api }

func (p *Provider) route(modelID string) route {
	for _, r := range p.routes {
		if strings.HasPrefix(modelID, r.prefix) {
			return r
		}
	}
	return route{api: llm.APIChatCompletions}
}
