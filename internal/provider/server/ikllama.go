package server

import "context"

// ikLlama is ik_llama.cpp, which parted from llama.cpp before that could report
// progress, echo a prefill or continue a thought.
func ikLlama() Traits {
	traits := llamaCpp()
	traits.Kind = "ik_llama.cpp"
	traits.Params = nil
	traits.thinking.messageField = ""    // only --reasoning-budget-message sets it
	traits.Prefill = Prefill{Text: true} // it needs no asking
	traits.LoadsOnDemand = false
	traits.Overflow = Cuts // unless it has --no-context-shift
	traits.recognize = recognizeIK
	traits.describe = func(ctx context.Context, s *Server, offer Offer, p *Profile) {
		s.llamaProps(ctx, offer.ID).describe(ctx, s, offer.ID, p)
	}
	traits.load = nil
	return traits
}

// recognizeIK goes by max_model_len, which llama-server does not list. That is
// the sum of all slots, so the window is taken from /props.
func recognizeIK(ctx context.Context, s *Server, list listing, info *Info) bool {
	if !list.ownedBy("llamacpp") || len(list.Data) != 1 || list.Data[0].MaxModelLen == 0 {
		return false
	}
	info.anyName = true
	info.Models[0].Loaded = true
	s.takeOnlyModel(ctx, info)
	return true
}
