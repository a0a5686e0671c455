package server

// sglang is SGLang.
func sglang() Traits {
	thinking := templateThinking()
	// gpt-oss takes the effort only in the request's own field.
	thinking.inField = commonWord
	// The budget works on a server with --enable-strict-thinking, and other servers ignore it.
	thinking.budget = func(params map[string]any, tokens int) {
		params["custom_params"] = map[string]any{"thinking_budget": tokens}
	}
	return Traits{
		Kind:           "sglang",
		Provider:       "sglang",
		TakesVariables: true,
		ReasoningField: "reasoning_content",
		// It appends the content of the last message to the prompt, and drops its thinking.
		Prefill: Prefill{
			Params:      map[string]any{"continue_final_message": true, "add_generation_prompt": false},
			Text:        true,
			ParsesAlone: true,
		},
		Warms:            true,
		TakesSchema:      true,
		ChoiceCostsCache: true,
		WindowRemedy:     "Start SGLang with --context-length 32768.",

		thinking:  thinking,
		slots:     batchingSlots,
		recognize: recognizeOwner("sglang"),
		describe:  describeByRendering,
		render:    renderThroughTokens,
		tokenize:  tokenizeChat,
	}
}
