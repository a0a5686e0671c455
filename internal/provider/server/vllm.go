package server

import "context"

// batchingSlots is how many conversations are given at once to a server that batches them.
const batchingSlots = 8

// vllmBudgetField takes the thinking budget. A server that is not set up for one names this field in its refusal.
const vllmBudgetField = "thinking_token_budget"

// vllm is vLLM.
func vllm() Traits {
	thinking := templateThinking()
	// gpt-oss has no template there, and takes only the field. Older versions refuse the other words in it.
	thinking.inField = commonWord
	// The closing message is the server's, from --reasoning-config.
	thinking.budget = func(params map[string]any, tokens int) { params[vllmBudgetField] = tokens }
	return Traits{
		Kind:           "vllm",
		Provider:       "vllm",
		TakesVariables: true,
		Prefill: Prefill{
			Params:      map[string]any{"continue_final_message": true, "add_generation_prompt": false, "echo": true},
			Text:        true,
			Thinking:    true,
			EchoesText:  true,
			ParsesAlone: true,
		},
		Warms:        true,
		TakesSchema:  true,
		Overflow:     Refuses,
		WindowRemedy: "Start vLLM with --max-model-len 32768.",

		thinking:  thinking,
		slots:     batchingSlots,
		recognize: recognizeOwner("vllm"),
		describe:  describeByRendering,
		render:    renderThroughTokens,
		tokenize:  tokenizeChat,
	}
}

// describeByRendering is for a server that does not show the source of its template.
func describeByRendering(ctx context.Context, s *Server, offer Offer, p *Profile) {
	p.described = templateOn(ctx, s, p.Traits, offer.ID, "").describe(&p.Thinking)
}
