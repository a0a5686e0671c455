package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// think is [Client.ask] with care for the thinking settings that pith has chosen.
// It asks again without one that the server refuses.
func (c *Client) think(ctx context.Context, req *llm.Request, conv *conversation, emit func(llm.Delta)) (*llm.Message, error) {
	for {
		steering := c.server.Profile(req.Model.ID).Thinking
		t := thinkingOf(req, conv.compat, steering)
		var message *llm.Message
		var err error
		field := steering.AbruptBudgetField
		if field != "" && t.serverBudget > 0 && sampled(req, field) == nil {
			message, err = c.askWithin(ctx, req, conv, t.serverBudget, emit)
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

// thought follows the thinking at the start of a reply.
type thought struct {
	text strings.Builder
	// pieces counts what is new of it, about one for each token.
	pieces int
	// plain says that the reply so far is one thought in the server's own field.
	plain bool
	// prompt is the server's latest count of the prompt.
	prompt llm.Progress
}

func (t *thought) follow(d llm.Delta) {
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

// askWithin is for a server that would cut a thought without a word. Just before
// that, it ends the request, and has the model go on from the closing message.
// The server still has the thought in its cache.
func (c *Client) askWithin(ctx context.Context, req *llm.Request, conv *conversation, budget int, emit func(llm.Delta)) (*llm.Message, error) {
	limit := budget - budget/16 - 1 // some pieces hold more than one token
	asking, stop := context.WithCancel(ctx)
	defer stop()
	var t thought
	stopped := false
	message, err := c.ask(asking, req, conv, func(d llm.Delta) {
		if stopped {
			return
		}
		emit(d)
		t.follow(d)
		if d.Type == llm.ThinkingDelta && t.plain && t.pieces == limit && c.server.ClosesThoughts(ctx, req.Model.ID) {
			stopped = true
			stop()
		}
	})
	if !stopped || ctx.Err() != nil {
		return message, err
	}

	closing := strings.TrimRight(server.ClosingMessage, "\n") // the template adds what goes before its tag
	emit(llm.Delta{Type: llm.ThinkingDelta, Text: closing})
	rest := *req
	rest.Prefill = &llm.Message{
		Role: llm.RoleAssistant,
		Content: llm.Content{
			{Type: llm.BlockThinking, Text: t.text.String() + closing, Signature: reasoningFields[0]},
			llm.Text(""),
		},
	}
	message, err = c.ask(ctx, &rest, conv, func(d llm.Delta) {
		if !d.Replayed && d.Type != llm.Waiting {
			emit(d)
		}
	})
	if errors.Is(err, llm.ErrNoPrefill) || errors.Is(err, llm.ErrEchoMismatch) {
		return c.ask(ctx, req, conv, emit) // the server's own cut has to do
	}
	if message != nil {
		t.recount(&message.Usage)
	}
	return message, err
}

// recount gives the usage of the two requests as that of one, in which the thought was output.
func (t *thought) recount(usage *llm.Usage) {
	if t.prompt.Total == 0 || usage.Prompt() < t.prompt.Total {
		return
	}
	usage.Output += usage.Prompt() - t.prompt.Total
	usage.CacheRead = t.prompt.Cached
	usage.Input = t.prompt.Total - t.prompt.Cached
}
