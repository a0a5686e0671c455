package chat

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/provider/wire"
)

// vendor is a cloud service's departures from the API, as compat settings.
type vendor struct {
	// A service is known by a provider's id or by its domain. Both lists are split by spaces.
	providers, domains string
	// models, if set, limits the row to the ids that start so.
	models string
	compat string
}

// vendors apply in order, so a row for some models follows that for their service.
var vendors = []vendor{
	{"openai", "api.openai.com", "", `{"supportsStore":true,"supportsDeveloperRole":true,"maxTokensField":"max_completion_tokens",
		"promptCacheKeyMode":"enabled","supportsLongCacheRetention":true}`},
	{"azure", "openai.azure.com cognitiveservices.azure.com services.ai.azure.com", "", `{"maxTokensField":"max_completion_tokens"}`},
	{"openrouter", "openrouter.ai", "", `{"thinkingFormat":"openrouter","sendSessionAffinityHeaders":true,"sessionAffinityFormat":"openrouter",
		"requiresThoughtSignatures":false}`},
	{"openrouter", "openrouter.ai", "anthropic/", `{"cacheControlFormat":"anthropic","supportsLongCacheRetention":true}`},
	{"vercel-ai-gateway", "ai-gateway.vercel.sh", "", `{"thinkingFormat":"openrouter","requiresThoughtSignatures":false}`},
	{"github-copilot", "githubcopilot.com", "", `{"requiresThoughtSignatures":false}`},
	{"", "generativelanguage.googleapis.com aiplatform.googleapis.com", "", `{}`},
	{"amazon-bedrock", "", "", `{"maxTokensField":"max_completion_tokens"}`},
	{"deepseek", "deepseek.com", "", `{"thinkingFormat":"deepseek","requiresReasoningContentOnAssistantMessages":true}`},
	{"groq cerebras", "groq.com cerebras.ai", "", `{"maxTokensField":"max_completion_tokens"}`},
	{"xai", "x.ai", "", `{"maxTokensField":"max_completion_tokens","supportsReasoningEffort":false}`},
	{"mistral", "mistral.ai", "", `{"supportsUsageInStreaming":false,"requiresAssistantAfterToolResult":true,"requiresToolResultName":true,
		"requiresShortToolCallIds":true,"requiresThinkingAsParts":true,"reasoningEffort":"high"}`},
	{"mistral", "mistral.ai", "magistral", `{"supportsReasoningEffort":false}`},
	{"zai zai-coding-cn", "z.ai bigmodel.cn", "", `{"thinkingFormat":"zai","supportsReasoningEffort":false,"zaiToolStream":true}`},
	{"moonshotai moonshotai-cn", "moonshot.ai moonshot.cn", "", `{"thinkingFormat":"deepseek","supportsReasoningEffort":false,
		"requiresReasoningContentOnAssistantMessages":true}`},
	{"kimi-coding", "kimi.com", "", `{"requiresReasoningContentOnAssistantMessages":true}`},
	{"xiaomi", "xiaomimimo.com", "", `{"thinkingFormat":"deepseek","supportsReasoningEffort":false,
		"requiresReasoningContentOnAssistantMessages":true}`},
	{"ant-ling", "ant-ling.com", "", `{"thinkingFormat":"deepseek","supportsReasoningEffort":false}`},
	{"qwen-token-plan", "aliyuncs.com qwencloudapi.com qianwenaiapi.com", "", `{"thinkingFormat":"qwen"}`},
	{"together", "together.ai together.xyz", "", `{"thinkingFormat":"together","supportsReasoningEffort":false}`},
	{"nvidia cloudflare-ai-gateway", "api.nvidia.com gateway.ai.cloudflare.com", "", `{"supportsReasoningEffort":false}`},
	{"baseten fireworks cloudflare-workers-ai", "baseten.co fireworks.ai api.cloudflare.com", "", `{"sendSessionAffinityHeaders":true}`},
	{"huggingface opencode opencode-go", "router.huggingface.co opencode.ai chutes.ai minimax.io minimaxi.com", "", `{}`},
}

func (v vendor) serves(provider, baseURL, modelID string) bool {
	return strings.HasPrefix(modelID, v.models) &&
		(slices.Contains(strings.Fields(v.providers), provider) || wire.At(baseURL, strings.Fields(v.domains)...))
}

// Hosted reports whether baseURL is that of a cloud service that pith knows.
func Hosted(baseURL string) bool {
	return slices.ContainsFunc(vendors, func(v vendor) bool { return v.serves("", baseURL, "") })
}
