package pith

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/internal/core/refused"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/llm"
)

// SideRequest is a question to a model that is no part of the conversation.
type SideRequest struct {
	// Label is the [SideUsage.Purpose] under which its usage is counted. The default is "extension".
	Label string
	// Model and Provider default to those in force. Model.MaxTokens limits the reply.
	Model    llm.Model
	Provider llm.Provider
	// Thinking is clamped to what the model offers. The default is off.
	Thinking llm.ThinkingLevel

	System string
	// Tools are offered, but their calls are only returned, and not run.
	Tools []llm.ToolSpec
	// NoCalls asks for text only, although there are Tools.
	NoCalls bool
	// Messages are as in [llm.Request], and are all that the model gets.
	Messages []*llm.Message
	// OnDelta, if set, gets each piece of the reply as it arrives.
	OnDelta func(llm.Delta)
}

// Complete makes one request beside the conversation, at any time after [New] has
// returned. The request has [Options.Secrets] masked, goes through [Hooks.AroundRequest]
// as [llm.PurposeSide], and goes on without content that the server refuses. The history
// gets only its usage. Complete does not retry. With an error, the reply is the partial one, or nil.
func (s *Session) Complete(ctx context.Context, side SideRequest) (*llm.Message, error) {
	if err := s.checkHooksUsable(); err != nil {
		return nil, err
	}
	if len(side.Messages) == 0 || slices.Contains(side.Messages, nil) {
		return nil, errors.New("a side request needs Messages, and none of them may be nil")
	}
	if side.Model.ID == "" && side.Provider != nil {
		return nil, errors.New("a side request with a Provider needs a Model")
	}
	config := s.config.Load()
	if side.Model.ID == "" {
		maxTokens := side.Model.MaxTokens
		side.Model = config.model
		side.Model.MaxTokens = cmp.Or(maxTokens, config.model.MaxTokens)
	}
	if side.Provider == nil {
		side.Provider = config.provider
	}
	req := &llm.Request{
		Purpose:  llm.PurposeSide,
		Model:    side.Model,
		Thinking: side.Model.ClampThinking(cmp.Or(side.Thinking, llm.ThinkingOff)),
		System:   s.mask(side.System),
		NoCalls:  side.NoCalls,
		Messages: secret.MapMessages(side.Messages, s.mask),
	}
	for _, spec := range side.Tools {
		req.Tools = append(req.Tools, s.maskSpec(spec))
	}
	if router, isVirtual := side.Provider.(*Router); isVirtual {
		var err error
		req, side.Provider, err = router.redirect(ctx, req)
		if err != nil {
			return nil, s.keys.MaskError(err)
		}
	}
	reply, err := s.send(ctx, req, func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		// The request belongs to no conversation, so neither a saved cache nor a refusal is kept for it.
		ctx = origin.Mark(ctx, origin.Origin{})
		return new(refused.Filter).Stream(ctx, nil, side.Provider, req, func(d llm.Delta) {
			s.notifyOfWarning(d)
			if side.OnDelta != nil && d.Type != llm.Warning {
				side.OnDelta(d)
			}
		})
	})
	if reply != nil {
		spent := SideUsage{Purpose: cmp.Or(side.Label, "extension"), Model: req.Model, Usage: reply.Usage}
		_ = s.RecordUsage(spent) // The reply is worth more than its count.
	}
	return reply, err
}

func (s *Session) notifyOfWarning(d llm.Delta) {
	if d.Type == llm.Warning {
		s.Notify(d.Text)
	}
}
