package pith

import (
	"context"
	"slices"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/llm"
)

// send is the one way from a session to a provider. It takes a request through every
// [Hooks.AroundRequest] and then to deliver, which makes the provider's call. It labels
// and prices the reply, and masks the error, in which a server may quote a key.
//
// The reply is nil only with an error.
func (s *Session) send(ctx context.Context, original *llm.Request, deliver Send) (*llm.Message, error) {
	next := deliver
	for _, hooks := range slices.Backward(s.hooks) {
		if hooks.AroundRequest == nil {
			continue
		}
		inner := next
		next = func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
			req.Purpose = original.Purpose // An outer hook may have built a request of its own.
			return hooks.AroundRequest(ctx, req, inner)
		}
	}

	req := *original // A hook may change it, and a retry must start from the original.
	var received *llm.Message
	err := agent.Contain(func() (err error) {
		received, err = next(ctx, &req)
		return err
	})
	err = s.keys.MaskError(err)
	if received == nil && err != nil {
		return nil, err
	}
	var reply llm.Message
	if received != nil {
		reply = *received
	}
	labelReply(&reply, req.Model, req.Thinking)
	reply.Usage.Cost = req.Model.Cost.Price(reply.Usage)
	return &reply, err
}

func labelReply(reply *llm.Message, model llm.Model, level llm.ThinkingLevel) {
	reply.Role = llm.RoleAssistant
	reply.API = model.API
	reply.Provider = model.Provider
	reply.Model = model.ID
	reply.ThinkingLevel = level
}

// streamFrom returns the delivery of a request about the conversation. It goes on
// without content that the server refuses, and remembers that in the history.
func (s *Session) streamFrom(provider llm.Provider, emit func(llm.Delta)) Send {
	return func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		ctx = origin.Mark(ctx, origin.Origin{Log: s.log, Request: req})
		return s.refused.Stream(ctx, s.log, provider, req, emit)
	}
}
