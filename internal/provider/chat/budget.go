package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// askWithThinking is [Client.ask] with the thinking settings that pith has chosen. If the server refuses one of them, it asks again without
// it.
func (c *Client) askWithThinking(ctx context.Context, req *llm.Request, conv *conversation, emit func(llm.Delta)) (*llm.Message, error) {
	for {
		steering := c.server.Profile(req.Model.ID).Thinking
		t := thinkingOf(req, conv.compat, steering)
		var message *llm.Message
		var err error
		field := steering.AbruptBudgetField
		if field != "" && t.serverBudget > 0 && samplingParam(req, field) == nil {
			message, err = c.askWithinBudget(ctx, req, conv, t.serverBudget, emit)
		} else {
			message, err = c.ask(ctx, req, conv, emit)
		}
		if !t.fitted {
			t.effort = ""
		}
		refused := c.server.LearnFrom(err, req.Model.ID, t.effort, t.serverBudget > 0)
		if refused == "" {
			return message, err
		}
		emit(llm.Delta{
			Type: llm.Warning,
			Text: fmt.Sprintf("The server of %s does not take %s, so pith no longer sends it.", req.Model, refused),
		})
	}
}

// thought tracks the thinking at the start of a reply.
type thought struct {
	text strings.Builder
	// pieces counts the new deltas of the thought, which is about one for each token.
	pieces int
	// plain says that the reply so far is one thought in the server's own field.
	plain bool
	// prompt is the server's latest count of the prompt.
	prompt llm.Progress
}

func (t *thought) track(d llm.Delta) {
	switch d.Type {
	case llm.ThinkingStart:
		t.plain = d.Index == 0 && d.Block.Signature == reasoningFields[0]
		t.text.Reset()
	case llm.ThinkingDelta:
		t.text.WriteString(d.Text)
		if !d.Replayed {
			t.pieces++
		}
	case llm.TextStart, llm.ToolCallStart:
		t.plain = false
	case llm.Waiting:
		t.prompt = d.Progress
	}
}

// askWithinBudget enforces a thinking budget for a server that would cut the thought off without a closing message. Just before the budget
// is used up, it cancels the request, and has the model continue after pith's closing message. The server still has the thought in
// its cache.
func (c *Client) askWithinBudget(ctx context.Context, req *llm.Request, conv *conversation, budget int, emit func(llm.Delta)) (*llm.Message, error) {
	// The margin is for deltas that hold more than one token.
	limit := budget - budget/16 - 1
	asking, stop := context.WithCancel(ctx)
	defer stop()
	var t thought
	stopped := false
	message, err := c.ask(asking, req, conv, func(d llm.Delta) {
		if stopped {
			return
		}
		emit(d)
		t.track(d)
		atLimit := d.Type == llm.ThinkingDelta && t.plain && t.pieces == limit
		if atLimit && c.server.ClosesThoughts(ctx, req.Model.ID) {
			stopped = true
			stop()
		}
	})
	if !stopped || ctx.Err() != nil {
		return message, err
	}

	emit(llm.Delta{Type: llm.ThinkingDelta, Text: server.ClosingSentence})
	rest := *req
	rest.Prefill = &llm.Message{
		Role: llm.RoleAssistant,
		Content: llm.Content{
			{Type: llm.BlockThinking, Text: t.text.String() + server.ClosingSentence, Signature: reasoningFields[0]},
			llm.Text(""),
		},
	}
	message, err = c.ask(ctx, &rest, conv, func(d llm.Delta) {
		if !d.Replayed && d.Type != llm.Waiting {
			emit(d)
		}
	})
	if errors.Is(err, llm.ErrNoPrefill) || errors.Is(err, llm.ErrEchoMismatch) {
		// The server cannot continue the thought, so its own cut has to do.
		return c.ask(ctx, req, conv, emit)
	}
	if message != nil {
		t.recount(&message.Usage)
	}
	return message, err
}

// recount rewrites the usage of the second request as if there had been one request, in which the thought was output.
func (t *thought) recount(usage *llm.Usage) {
	if t.prompt.Total == 0 || usage.Prompt() < t.prompt.Total {
		return
	}
	usage.Output += usage.Prompt() - t.prompt.Total
	usage.CacheRead = t.prompt.Cached
	usage.Input = t.prompt.Total - t.prompt.Cached
}
