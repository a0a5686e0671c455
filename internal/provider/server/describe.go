package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// Describe asks what a model can do, without loading it. The result's
// ContextWindow stays zero: the window is the server's, and can change.
// CallsTools is false only if the server says so.
func (s *Server) Describe(ctx context.Context, kind Kind, offer Offer) (model llm.Model, callsTools bool) {
	model, callsTools = llm.Model{ID: offer.ID, Input: []string{"text"}}, true
	switch kind {
	case LlamaCpp:
		props := s.llamaProps(ctx, offer.ID)
		offer.Vision = offer.Vision || props.Modalities.Vision
		props.describeThinking(&model)
	case Ollama:
		var shown struct {
			Capabilities []string `json:"capabilities"`
		}
		if s.ask(ctx, "/api/show", map[string]string{"model": offer.ID}, &shown) == nil && shown.Capabilities != nil {
			offer.Vision = slices.Contains(shown.Capabilities, "vision")
			callsTools = slices.Contains(shown.Capabilities, "tools")
			if slices.Contains(shown.Capabilities, "thinking") {
				offerLevels(&model, "off", "low", "medium", "high")
				model.ThinkingLevelMap[llm.ThinkingOff] = new("none")
			}
		}
	}
	if offer.Vision {
		model.Input = append(model.Input, "image")
	}
	return model, callsTools
}

type llamaProps struct {
	Settings struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"`
	Modalities struct {
		Vision bool `json:"vision"`
	} `json:"modalities"`
	Slots    int    `json:"total_slots"`
	Template string `json:"chat_template"`
	Caps     struct {
		EffortLevels []string `json:"reasoning_effort_levels"`
		KeepsCalls   *bool    `json:"supports_tool_calls"`
	} `json:"chat_template_caps"`
}

// Slots returns how many conversations the server can work on at once, and keep in its cache.
func (s *Server) Slots(ctx context.Context, modelID string) int {
	const batching = 8
	switch info, _ := s.Recognize(ctx); info.Kind { // of one that is not known, little is assumed
	case LlamaCpp:
		return max(s.llamaProps(ctx, modelID).Slots, 1)
	case VLLM, SGLang:
		return batching
	}
	return 1
}

// CheckTemplate fails if a llama-server says that a model would not see the calls that it has made.
func (s *Server) CheckTemplate(ctx context.Context, model llm.Model) error {
	if s.Known().Kind != LlamaCpp {
		return nil
	}
	if keeps := s.llamaProps(ctx, model.ID).Caps.KeepsCalls; keeps == nil || *keeps {
		return nil
	}
	return fmt.Errorf("the chat template of %s leaves tool calls out of the history, so the model may repeat them; "+
		"choose another with /model, or start llama-server with a --chat-template-file that writes them", model)
}

// llamaProps is zero for a model that a router has not loaded.
func (s *Server) llamaProps(ctx context.Context, modelID string) llamaProps {
	var props llamaProps
	if s.ask(ctx, "/props?autoload=false&model="+url.QueryEscape(modelID), nil, &props) != nil {
		return llamaProps{}
	}
	return props
}

// describeThinking steers thinking through the template's variables, since
// llama-server ignores reasoning_effort. The variables are the same whatever
// the template, and whether or not it could be seen: a template ignores those
// that it lacks, and the prompt must not change once a router loads the model.
func (p llamaProps) describeThinking(model *llm.Model) {
	levels := p.Caps.EffortLevels
	if len(levels) == 0 && strings.Contains(p.Template, "reasoning_effort") {
		levels = []string{"low", "medium", "high"}
	}
	if p.Template == "" { // whichever level a session has, it must be able to keep it
		levels = []string{"off", "low", "medium", "high", "xhigh"}
	} else if strings.Contains(p.Template, "enable_thinking") {
		if len(levels) == 0 {
			levels = []string{"medium"}
		}
		levels = append(levels, "off")
	}
	if len(levels) == 0 {
		return
	}
	offerLevels(model, levels...)
	model.Compat = map[string]json.RawMessage{
		"thinkingFormat": json.RawMessage(`"chat-template"`),
		"chatTemplateKwargs": json.RawMessage(`{"enable_thinking":{"$var":"thinking.enabled"},` +
			`"reasoning_effort":{"$var":"thinking.effort","omitWhenOff":true}}`),
	}
}

// offerLevels gives a model these thinking levels, and hides the others.
func offerLevels(model *llm.Model, levels ...string) {
	model.Reasoning = true
	model.ThinkingLevelMap = map[llm.ThinkingLevel]*string{
		llm.ThinkingOff: nil, llm.ThinkingMinimal: nil, llm.ThinkingLow: nil, llm.ThinkingMedium: nil, llm.ThinkingHigh: nil,
	}
	for _, level := range levels {
		model.ThinkingLevelMap[llm.ThinkingLevel(level)] = &level
	}
}

// Tokenize returns the tokens of the prompt that a llama-server would render
// for a chat request, or nil.
func (s *Server) Tokenize(ctx context.Context, modelID string, request json.RawMessage) []int {
	var rendered struct {
		Prompt string `json:"prompt"`
	}
	var answer struct {
		Tokens []int `json:"tokens"`
	}
	if s.ask(ctx, "/apply-template", request, &rendered) != nil ||
		s.ask(ctx, "/tokenize", map[string]string{"model": modelID, "content": rendered.Prompt}, &answer) != nil {
		return nil
	}
	return answer.Tokens
}
