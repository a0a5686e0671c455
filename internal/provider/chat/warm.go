package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/pith/pith/llm"
)

// keepsCache reports whether the server has the model in memory, and a cache that can be warmed.
// Asking anything of a model that is not in memory would load it.
func (c *Client) keepsCache(ctx context.Context, model llm.Model) bool {
	if compat, err := c.compatOf(model); err != nil || c.hosted(compat) {
		return false
	}
	_ = c.recognize(ctx) // A server that is down has nothing loaded.
	c.server.AwaitProfile(ctx, model.ID)
	return c.traits(model).Warms && c.server.Known().Offer(model.ID).Loaded
}

// Warm implements [llm.Warmer].
func (c *Client) Warm(ctx context.Context, req *llm.Request, progress func(llm.Progress)) (int, error) {
	if !c.keepsCache(ctx, req.Model) {
		return 0, nil
	}
	short := *req
	short.Model.MaxTokens = 1
	short.Tokens = 0
	// The request gets a client of its own, so that it does not use up a warning that is given only once.
	own := New(c.server)
	own.Options = c.Options
	own.shapes = c.shapes
	reply, err := own.Stream(ctx, &short, func(d llm.Delta) {
		if d.Type == llm.Waiting {
			progress(d.Progress)
		}
	})
	if errors.Is(err, llm.ErrNoPrefill) {
		short.Prefill = nil
		return c.Warm(ctx, &short, progress)
	}
	// An error about the one-token reply does not matter, since the prompt has been read.
	if reply != nil && reply.Usage.Prompt() > 0 {
		return reply.Usage.Input, nil
	}
	return 0, err
}

// Tokenize returns the tokens of a prompt without having it read, or nil if the server cannot tell.
func (c *Client) Tokenize(ctx context.Context, req *llm.Request) []int {
	if !c.keepsCache(ctx, req.Model) {
		return nil
	}
	conv, err := c.conversationIn(new(llm.Memo), req)
	if err != nil || c.encode(ctx, req, conv) != nil {
		return nil
	}
	tail, err := c.tail(req, conv, nil, nil)
	if err != nil {
		return nil
	}
	return c.server.Tokenize(ctx, req.Model.ID, slices.Concat(conv.body, tail))
}
