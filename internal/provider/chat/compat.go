package chat

import (
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// compat holds the keys of a model's compat object that this client obeys.
type compat struct {
	SupportsStore            bool `json:"supportsStore"`
	SupportsDeveloperRole    bool `json:"supportsDeveloperRole"`
	SupportsReasoningEffort  bool `json:"supportsReasoningEffort"`
	SupportsUsageInStreaming bool `json:"supportsUsageInStreaming"`
	SupportsFinishReason     bool `json:"supportsFinishReason"`
	// SupportsPrefill is pith's own: the server continues a reply as llama-server does.
	SupportsPrefill *bool  `json:"supportsPrefill"`
	MaxTokensField  string `json:"maxTokensField"`

	RequiresToolResultName           bool `json:"requiresToolResultName"`
	RequiresAssistantAfterToolResult bool `json:"requiresAssistantAfterToolResult"`
	RequiresNonNullAssistantContent  bool `json:"requiresNonNullAssistantContent"`
	RequiresToolsWithToolHistory     bool `json:"requiresToolsWithToolHistory"`
	RequiresThinkingAsText           bool `json:"requiresThinkingAsText"`
	RequiresReasoningContent         bool `json:"requiresReasoningContentOnAssistantMessages"`

	ThinkingFormat              string        `json:"thinkingFormat"`
	ChatTemplateKwargs          jsonio.Object `json:"chatTemplateKwargs"`
	ChatTemplateArgs            jsonio.Object `json:"chatTemplateArgs"`
	ThinkingTokenBudgetField    string        `json:"thinkingTokenBudgetField"`
	SupportsThinkingTokenBudget *bool         `json:"supportsThinkingTokenBudget"`
	VLLMPriority                *float64      `json:"vllmPriority"`

	wire.Affinity
	CacheControlFormat         string          `json:"cacheControlFormat"`
	PromptCacheKeyMode         string          `json:"promptCacheKeyMode"`
	SupportsLongCacheRetention bool            `json:"supportsLongCacheRetention"`
	OpenRouterRouting          json.RawMessage `json:"openRouterRouting"`
	VercelGatewayRouting       json.RawMessage `json:"vercelGatewayRouting"`
	ZaiToolStream              bool            `json:"zaiToolStream"`

	// The remaining keys are pith's own. RequiresShortCallIDs makes each call's id nine letters or digits.
	RequiresShortCallIDs      bool `json:"requiresShortToolCallIds"`
	RequiresThinkingAsParts   bool `json:"requiresThinkingAsParts"`
	RequiresThoughtSignatures bool `json:"requiresThoughtSignatures"`
	// ReasoningEffort is the effort that is sent for each level above "off" that the model has no word for.
	ReasoningEffort string `json:"reasoningEffort"`

	// FitThinkingLevels says that a word in the ThinkingLevelMap which equals its level's name only offers that level. pith may still
	// choose another word for it.
	FitThinkingLevels bool `json:"fitThinkingLevels"`

	// vendor says that the defaults are those of a known service.
	vendor bool
}

// compatOf returns the settings of a model's vendor, overridden by the model's own.
func compatOf(model llm.Model, provider, baseURL string) (compat, error) {
	c := compat{
		SupportsReasoningEffort:   true,
		SupportsUsageInStreaming:  true,
		SupportsFinishReason:      true,
		MaxTokensField:            "max_tokens",
		RequiresThoughtSignatures: wire.SignsCalls(model.ID),
	}
	for _, v := range vendors {
		if v.serves(provider, baseURL, model.ID) {
			c.vendor = true
			if err := jsonio.Unmarshal([]byte(v.compat), &c); err != nil {
				return c, err
			}
		}
	}
	// A model that has words for its thinking levels takes an effort.
	for level, word := range model.ThinkingLevelMap {
		if word != nil && level != llm.ThinkingOff {
			c.SupportsReasoningEffort = true
		}
	}
	err := wire.ReadCompat(model, &c)
	return c, err
}

// isTrue reports whether an optional setting is present and true.
func isTrue(setting *bool) bool { return setting != nil && *setting }

// IgnoredCompat is [wire.IgnoredCompat] for this API.
func IgnoredCompat(model llm.Model) []string { return wire.IgnoredCompat[compat](model) }
