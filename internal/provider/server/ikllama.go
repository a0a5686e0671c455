package server

import "context"

// ikLlama is ik_llama.cpp, which parted from llama.cpp before that could report
// progress, echo a prefill or continue a thought.
func ikLlama() Traits {
	traits := llamaCpp()
	traits.Kind = "ik_llama.cpp"
	traits.Params = nil
	// Only --reasoning-budget-message sets the closing message.
	traits.thinking.messageField = ""
	// The server continues a reply without a parameter that asks for it.
	traits.Prefill = Prefill{Text: true}
	traits.LoadsOnDemand = false
	// The server cuts the prompt unless it was started with --no-context-shift.
	traits.Overflow = Cuts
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
	s.fillOnlyModel(ctx, info)
	return true
}
