package server

import (
	"context"
	"encoding/json"

	"github.com/pith/pith/llm"
)

// koboldCpp is KoboldCpp. It also answers in the APIs of Ollama and llama-server, in part.
func koboldCpp() Traits {
	thinking := templateThinking()
	thinking.inField = anyWord
	thinking.effortIsBudget = true
	thinking.words[llm.ThinkingOff] = "none"
	return Traits{
		Kind:             "koboldcpp",
		Provider:         "koboldcpp",
		TakesVariables:   true,
		ReasoningField:   "reasoning_content",
		OutputLimit:      koboldLimit,
		Warms:            true,
		TakesSchema:      true,
		ChoiceCostsCache: true,
		Overflow:         Cuts,
		WindowRemedy:     "Start KoboldCpp with --contextsize 32768.",

		thinking:   thinking,
		recognize:  recognizeKobold,
		describe:   describeKobold,
		render:     renderOnKobold,
		parsesText: alwaysParsesText,
	}
}

// koboldLimit replaces a default of 2048 tokens at most. KoboldCpp makes room for
// the limit by cutting the prompt, so it must be no more than what is free.
func koboldLimit(window, prompt int) int {
	const least = 256
	if window == 0 {
		return 0
	}
	// The margin is there because the size of the prompt is an estimate.
	free := window - prompt*9/8
	return max(min(free, window/3), least)
}

// recognizeKobold takes the first model for the loaded one. Any others are those that it can switch to.
func recognizeKobold(ctx context.Context, s *Server, list listing, info *Info) bool {
	if !list.ownedBy("koboldcpp") {
		return false
	}
	info.Models[0].Loaded = true
	s.fillOnlyModel(ctx, info)
	info.anyName = len(info.Models) == 1
	return true
}

func describeKobold(ctx context.Context, s *Server, offer Offer, p *Profile) {
	// /props describes the loaded model, whichever model is asked for.
	if offer.Loaded {
		s.llamaProps(ctx, offer.ID).describe(ctx, s, offer.ID, p)
	}
}

func renderOnKobold(ctx context.Context, s *Server, _ string, request []byte) (string, error) {
	var counted struct {
		Prompt string `json:"prompt"`
	}
	if err := s.ask(ctx, "/api/extra/tokencount", json.RawMessage(request), &counted); err != nil {
		return "", err
	}
	return checkPrompt(counted.Prompt)
}
