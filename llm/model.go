package llm

import (
	"encoding/json"
	"fmt"
	"slices"
)

// The values of [Model.API], under Pi's names.
const (
	APIChatCompletions = "openai-completions"
	APIMessages        = "anthropic-messages"
	APIResponses       = "openai-responses"
	APIAzureResponses  = "azure-openai-responses"
	APICodexResponses  = "openai-codex-responses"
	APIGemini          = "google-generative-ai"
	APIVertex          = "google-vertex"
	// APIMistral is served through Mistral's Chat Completions endpoint.
	APIMistral = "mistral-conversations"
	// APIBedrock is Amazon Bedrock's Converse.
	APIBedrock = "bedrock-converse-stream"
)

// Model describes a model, with the fields of Pi's models.json. Only ID is
// required. It holds no credentials: those belong to the [Provider].
type Model struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	API      string `json:"api"`
	Provider string `json:"provider"`
	BaseURL  string `json:"baseUrl"`
	// Reasoning says that the model's thinking can be steered by level.
	Reasoning bool `json:"reasoning"`
	// ThinkingLevelMap gives the provider's word for a level; nil hides it.
	ThinkingLevelMap map[ThinkingLevel]*string `json:"thinkingLevelMap,omitempty"`
	// Input lists what the model reads: "text", and perhaps "image".
	Input []string `json:"input"`
	Cost  Rates    `json:"cost"`
	// ContextWindow and MaxTokens are in tokens; zero leaves them to the server.
	ContextWindow int `json:"contextWindow"`
	MaxTokens     int `json:"maxTokens"`
	// OwnMaxTokens is the most that the model can write in one reply, if that is known. A reply
	// that is cut off there goes on. Any other MaxTokens is the user's choice, and ends the reply.
	OwnMaxTokens int `json:"-"`
	// SamplingParams are added to each request's body, and then those of the
	// thinking level in force.
	SamplingParams        map[string]json.RawMessage                   `json:"samplingParams,omitempty"`
	SamplingParamsByLevel map[ThinkingLevel]map[string]json.RawMessage `json:"samplingParamsByThinkingLevel,omitempty"`
	// Compat holds the server's departures from its API, under Pi's names.
	Compat map[string]json.RawMessage `json:"compat,omitempty"`
}

// String returns "provider/id".
func (m Model) String() string {
	if m.Provider == "" {
		return m.ID
	}
	return m.Provider + "/" + m.ID
}

// Vision reports whether the model reads images.
func (m Model) Vision() bool { return slices.Contains(m.Input, "image") }

// Window returns the usable context in tokens: the smaller of ContextWindow
// and what p has loaded, or zero if neither is known.
func (m Model) Window(p Provider) int {
	reporter, ok := p.(WindowReporter)
	if !ok {
		return m.ContextWindow
	}
	loaded := reporter.LoadedWindow(m.ID)
	if loaded <= 0 {
		return m.ContextWindow
	}
	if m.ContextWindow == 0 {
		return loaded
	}
	return min(loaded, m.ContextWindow)
}

// ThinkingLevel is how hard a model is asked to think.
type ThinkingLevel string

// The thinking levels, in rising order.
const (
	ThinkingOff     ThinkingLevel = "off"
	ThinkingMinimal ThinkingLevel = "minimal"
	ThinkingLow     ThinkingLevel = "low"
	ThinkingMedium  ThinkingLevel = "medium"
	ThinkingHigh    ThinkingLevel = "high"
	ThinkingXHigh   ThinkingLevel = "xhigh"
	ThinkingMax     ThinkingLevel = "max"
)

var thinkingLevels = []ThinkingLevel{
	ThinkingOff, ThinkingMinimal, ThinkingLow, ThinkingMedium, ThinkingHigh, ThinkingXHigh, ThinkingMax,
}

// ParseThinkingLevel returns the level of that name.
func ParseThinkingLevel(name string) (ThinkingLevel, error) {
	if level := ThinkingLevel(name); slices.Contains(thinkingLevels, level) {
		return level, nil
	}
	return "", fmt.Errorf("unknown thinking level %q: use off, minimal, low, medium, high, xhigh or max", name)
}

// ThinkingLevels returns the levels that the model offers, at least one.
// The two highest are offered only if ThinkingLevelMap names them.
func (m Model) ThinkingLevels() []ThinkingLevel {
	levels := slices.DeleteFunc(slices.Clone(thinkingLevels), func(level ThinkingLevel) bool {
		word, mapped := m.ThinkingLevelMap[level]
		if mapped {
			return word == nil
		}
		return level == ThinkingXHigh || level == ThinkingMax
	})
	if !m.Reasoning || len(levels) == 0 {
		return []ThinkingLevel{ThinkingOff}
	}
	return levels
}

// ClampThinking returns level if the model offers it, else the next higher
// that it offers, else its highest.
func (m Model) ClampThinking(level ThinkingLevel) ThinkingLevel {
	offered := m.ThinkingLevels()
	for _, candidate := range offered {
		if slices.Index(thinkingLevels, candidate) >= slices.Index(thinkingLevels, level) {
			return candidate
		}
	}
	return offered[len(offered)-1]
}
