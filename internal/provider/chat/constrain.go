package chat

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// exchangeConstrained makes a request with the constraint that its context asks for, if the server takes one.
//
// The constraint is a response_format. With tool_choice "required", llama-server only forbids the reply to end, and a model that
// does not find the way to a call then talks up to the output limit.
func (c *Client) exchangeConstrained(ctx context.Context, req *llm.Request, conv *conversation, emit func(llm.Delta)) (*llm.Message, error) {
	limits, err := c.constraintFor(ctx, req)
	if err != nil {
		return nil, err
	}
	message, err := c.exchange(ctx, req, conv, limits, emit)
	hasBegun := message != nil && !message.Blank()
	if limits == nil || hasBegun || !mayRefuseSchema(err) {
		return message, err
	}
	// A failure of the server's own may be over, and must not cost the session its constraints.
	isLasting := statusOf(err) != http.StatusInternalServerError
	message, err = c.exchange(ctx, req, conv, nil, emit)
	if err == nil && isLasting {
		c.schemaRefused.Store(req.Model.ID, true)
	}
	return message, err
}

// constraintFor returns what the reply is to be held to, or nil. If the server fails at a
// question of the chooser's, that is the request's failure, so that a retry does not cost two requests.
func (c *Client) constraintFor(ctx context.Context, req *llm.Request) (*constraint.Reply, error) {
	profile := c.server.Profile(req.Model.ID)
	_, refused := c.schemaRefused.Load(req.Model.ID)
	usersOwn := samplingParam(req, "response_format") != nil || samplingParam(req, "grammar") != nil
	mayCall := len(req.Tools) > 0 && !req.NoCalls && req.Prefill == nil
	if !profile.Traits.TakesSchema || refused || usersOwn || !mayCall {
		return nil, nil
	}
	var failure error
	pick := func(question string, answers []string) (*llm.Message, error) {
		reply, err := c.pick(ctx, req, question, answers)
		if !mayRefuseSchema(err) {
			failure = err
		}
		return reply, err
	}
	limits := constraint.For(ctx, constraint.Server{Unparsed: profile.CallsUnparsed, Pick: pick})
	return limits, failure
}

// pick implements [constraint.Server.Pick].
func (c *Client) pick(ctx context.Context, req *llm.Request, question string, answers []string) (*llm.Message, error) {
	const (
		// The model is to give the answer that it finds likeliest.
		temperature = 0.01
		// This ends the reply of a server that ignores the schema, or the wish for no thinking.
		maxTokens = 100
	)
	aside := *req
	aside.Model.MaxTokens = maxTokens
	aside.Messages = append(slices.Clip(req.Messages), &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(question)}})
	conv, err := c.conversationIn(new(llm.Memo), &aside)
	if err != nil {
		return nil, err
	}
	limits := &constraint.Reply{MayAnswer: true, Answers: answers, Direct: true, Temperature: temperature}
	return c.exchange(ctx, &aside, conv, limits, func(llm.Delta) {})
}

// addConstraint adds a constraint to the parameters. The server's own parser for calls is turned off, unless that changes the prompt.
func addConstraint(p params, req *llm.Request, limits *constraint.Reply, profile server.Profile) {
	if limits.Temperature > 0 {
		p["temperature"] = limits.Temperature
	}
	thinks := wire.Thinks(req)
	if thinks && limits.Direct {
		profile.Thinking.Skip(p)
	}
	// A grammar holds from the first token, so it has to spell out the thought, whose opening tag may be in the prompt.
	const emptyThought = `"<think>"? "\n"{0,2} "</think>" "\n"{0,2} `
	switch {
	case limits.Grammar == "":
		p["response_format"] = params{"type": "json_schema", "json_schema": params{"name": "reply", "schema": limits.Schema()}}
	case !profile.Traits.TakesGrammar:
		return
	case !thinks:
		p["grammar"] = "root ::= reply\n" + limits.Grammar
	case limits.Direct && profile.ThinksInTags():
		p["grammar"] = "root ::= " + emptyThought + "reply\n" + limits.Grammar
	default:
		return
	}
	if !profile.Traits.ChoiceCostsCache {
		p["tool_choice"] = "none"
	}
}

// mayRefuseSchema reports whether a failure could come from a schema that the server cannot compile. Servers have many words for that.
func mayRefuseSchema(err error) bool {
	statuses := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented}
	return slices.Contains(statuses, statusOf(err))
}

// statusOf returns the HTTP status of a failure, or zero if it has none or the prompt was too long.
func statusOf(err error) int {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind == llm.Overflow {
		return 0
	}
	return failure.Status
}
