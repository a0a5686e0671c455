// Package chat is the client for OpenAI's Chat Completions API, with all the
// ways in which local servers and small models depart from it.
package chat

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Client is an [llm.Provider] for one server.
type Client struct {
	Options
	server *server.Server
	// silenceLimit is how long a stream may be silent before the server is checked.
	silenceLimit time.Duration
	// warned holds the warnings that have been given, since each is given once for a model.
	warned     sync.Map
	signatures wire.Signatures
	shapes     *shapes
	// schemaRefused holds the ids of the models for which the server takes no constraint.
	schemaRefused sync.Map
}

// Options are what the caller knows beyond a server's address.
type Options struct {
	wire.Options
	// Vendor names the cloud service, for a model whose address and provider do not identify it.
	Vendor string
	// Templates keeps what was found out about chat templates between runs.
	Templates template.Cache
}

// New returns a client for s.
func New(s *server.Server) *Client {
	return &Client{server: s, silenceLimit: wire.SilenceLimit, shapes: newShapes()}
}

// LoadedWindow implements [llm.WindowReporter].
func (c *Client) LoadedWindow(modelID string) int { return c.server.Window(modelID) }

// Stream implements [llm.Provider].
func (c *Client) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	conv, err := c.conversationIn(cmp.Or(req.Memo, new(llm.Memo)), req)
	if err != nil {
		return nil, err
	}
	if !c.hosted(conv.compat) {
		c.prepareServer(ctx, req.Model, emit)
	} else if req.Prefill != nil && !isTrue(conv.compat.SupportsPrefill) {
		return nil, llm.ErrNoPrefill
	}
	choiceCostsCache := conv.compat.CacheControlFormat == "anthropic" || c.traits(req.Model).ChoiceCostsCache
	return wire.AskWithoutCalls(req, choiceCostsCache, func(req *llm.Request) (*llm.Message, error) {
		return c.askWithThinking(ctx, req, conv, emit)
	})
}

// hosted reports whether the server is a cloud service that pith knows. Such a server is never asked what it is, or what it has
// loaded.
func (c *Client) hosted(compat compat) bool { return compat.vendor && !c.server.SelfHosted() }

func (c *Client) traits(model llm.Model) server.Traits { return c.server.Known().Traits(model.ID) }

func (c *Client) compatOf(model llm.Model) (compat, error) {
	return compatOf(model, cmp.Or(c.Vendor, model.Provider), c.server.BaseURL())
}

// ask makes the request, and repeats it if the server refused the history for a reason that pith can fix.
func (c *Client) ask(ctx context.Context, req *llm.Request, conv *conversation, emit func(llm.Delta)) (*llm.Message, error) {
	message, err := c.exchangeConstrained(ctx, req, conv, emit)
	for c.shapes.learn(req.Model, err) || c.signatures.DropRefused(req, err, emit) {
		conv.writer = nil
		message, err = c.exchangeConstrained(ctx, req, conv, emit)
	}
	if e, ok := errors.AsType[*llm.Error](err); ok && e.Kind == llm.Transient {
		// The server may come back with another window.
		c.server.Forget()
		c.shapes.invalidate()
		// The writer may have left out what the server failed to render.
		conv.writer = nil
	}
	if err == nil && !c.hosted(conv.compat) {
		c.checkWindow(ctx, req, conv, message.Usage.Prompt(), emit)
		message.CacheMiss = conv.writer.Shape.Miss(placeImages(req.Model, req.Messages))
		message.EarlierTurns = string(conv.writer.Shape.Turns)
		fault := conv.writer.Shape.Fault
		if fault != "" && len(req.Tools) > 0 && c.firstTime("template", req.Model) {
			emit(llm.Delta{Type: llm.Warning, Text: template.FaultError(req.Model, fault, c.server.Remedies().ChooseModel).Error()})
		}
	}
	return message, err
}

// conversationIn returns the encoding that memo holds, or starts one there.
func (c *Client) conversationIn(memo *llm.Memo, req *llm.Request) (*conversation, error) {
	if conv, ok := memo.Value.(*conversation); ok {
		return conv, nil
	}
	compat, err := c.compatOf(req.Model)
	if err != nil {
		return nil, err
	}
	conv := &conversation{name: c.ModelName(req.Model), compat: compat, signatures: &c.signatures}
	memo.Value = conv
	return conv, nil
}

// encode brings conv up to date with req. Only the new messages are encoded, unless the template's shape requires a turn to be
// rewritten when it ends.
func (c *Client) encode(ctx context.Context, req *llm.Request, conv *conversation) error {
	shape, err := c.shapeFor(ctx, req, conv.compat)
	if err != nil {
		return err
	}
	fresh := conv.writer == nil || conv.writer.Shape != shape
	if fresh {
		conv.writer = &template.Writer{
			Shape: shape,
			Own:   func(m *llm.Message) bool { return c.signatures.Own(req.Model, m) },
		}
		conv.written = 0
		conv.needs = shape.Needs
		conv.reasoningField = c.traits(req.Model).ReasoningField
	}
	conv.writer.Render = template.SkipFailures(c.renderer(req))
	shaped, kept, err := conv.writer.Add(ctx, placeImages(req.Model, req.Messages[conv.written:]))
	if err == nil && (fresh || kept < conv.encoded) {
		err = conv.restart(req)
	}
	if err != nil {
		conv.writer = nil
		return err
	}
	conv.written = len(req.Messages)
	conv.variables = shape.Variables(req)
	conv.extend(shaped)
	return nil
}

// exchange makes one HTTP request and reads its reply, which is held to the limits if they are not nil.
func (c *Client) exchange(ctx context.Context, req *llm.Request, conv *conversation, limits *constraint.Reply, emit func(llm.Delta)) (*llm.Message, error) {
	if err := c.encode(ctx, req, conv); err != nil {
		return nil, err
	}
	prefill, err := c.prefillFor(ctx, req, conv)
	if err != nil {
		return nil, err
	}
	tail, err := c.tail(req, conv, prefill, limits)
	if err != nil {
		return nil, err
	}
	post, err := wire.NewPost(ctx, c.server, "chat/completions", req)
	if err != nil {
		return nil, err
	}
	conv.compat.SetHeaders(post.Header, wire.CacheKey(req), "Session_id", "X-Client-Request-Id", "X-Session-Affinity")
	mark := wire.CacheMark(c.LongCache && conv.compat.SupportsLongCacheRetention)
	body := append(wire.Splice(conv.body, mark, conv.systemEnd, conv.previousEnd, conv.inputEnd), tail)

	x := wire.Route{
		Server:       c.server,
		Format:       "Chat Completions",
		ModelID:      req.Model.ID,
		SilenceLimit: c.silenceLimit,
		Hosted:       c.hosted(conv.compat),
	}.Begin(ctx, emit)
	defer x.End()
	reply := newReply(req, x.Emit)
	reply.prefill = prefill
	if limits != nil && limits.Grammar == "" {
		reply.envelope = new(envelope)
	}
	err = x.Send(post, body, &reply.Reply, reply.addChunk)
	switch {
	case errors.Is(err, errInventing):
		err = nil
	case prefill != nil && !reply.seeded && refusesPrefill(err):
		return nil, llm.ErrNoPrefill
	case err == nil && !reply.Complete && conv.compat.SupportsFinishReason:
		err = wire.ErrCut
	}
	if err == nil && prefill != nil {
		err = reply.checkEcho()
	}
	if err != nil {
		return reply.partial(), err
	}
	return reply.finish(req.Model.Window(c))
}
