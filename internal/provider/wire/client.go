// Package wire is what the clients of all APIs share: sending a request,
// reading its stream, assembling the reply, and fitting one model's history to
// another.
package wire

import (
	"cmp"
	"context"
	"net/http"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// Conversation is one API's encoding of a growing history. Each message is
// encoded once, and each request starts with the one before.
type Conversation interface {
	// Add encodes the next message. Own says that it is a reply of this very
	// model, whose thinking and signatures it will take back.
	Add(m *llm.Message, own bool)
	// Path is below the server's base URL.
	Path() string
	// Body returns the request in pieces, and completes its header, which
	// already holds the credentials and the user's own fields.
	Body(req *llm.Request, header http.Header) ([][]byte, error)
	// Reader returns the function that adds an event of the stream to reply.
	Reader(reply *Reply) func(event []byte) error
}

// Resumer is a [Conversation] whose server may send one reply over several requests.
type Resumer interface {
	// ResumeBody is like Body, for the part of the reply that follows [Reply.Resume].
	ResumeBody(req *llm.Request, token string) ([][]byte, error)
}

// maxParts ends a reply whose server always has more.
const maxParts = 64

// Client is an [llm.Provider] for an API that cannot continue a reply.
type Client struct {
	Server *server.Server
	// Format names the API in errors.
	Format string
	// Open encodes a request's model, system prompt and tools.
	Open func(*llm.Request) (Conversation, error)
	// ChoiceCostsCache says that forbidding calls loses the cached history.
	ChoiceCostsCache bool
	// Do, if set, sends the requests in place of the server's Do.
	Do Do

	signatures Signatures
}

// encoding is what a [Client] keeps in a [llm.Memo].
type encoding struct {
	Conversation
	added int
}

// Stream implements [llm.Provider].
func (c *Client) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if req.Prefill != nil {
		return nil, llm.ErrNoPrefill
	}
	memo := cmp.Or(req.Memo, new(llm.Memo))
	return AskWithoutCalls(req, c.ChoiceCostsCache, func(req *llm.Request) (*llm.Message, error) {
		message, err := c.exchange(ctx, req, memo, emit)
		if c.signatures.DropRefused(req, err, emit) {
			memo.Value = nil
			return c.exchange(ctx, req, memo, emit)
		}
		return message, err
	})
}

// AskWithoutCalls implements [llm.Request.NoCalls] for a server where forbidding calls costs the cache. It first asks with calls allowed,
// and forbids them only if the model has made one.
func AskWithoutCalls(req *llm.Request, choiceCostsCache bool, ask func(*llm.Request) (*llm.Message, error)) (*llm.Message, error) {
	if req.NoCalls && choiceCostsCache {
		free := *req
		free.NoCalls = false
		if message, err := ask(&free); err != nil || len(message.Content.ToolCalls()) == 0 {
			return message, err
		}
	}
	return ask(req)
}

func (c *Client) exchange(ctx context.Context, req *llm.Request, memo *llm.Memo, emit func(llm.Delta)) (*llm.Message, error) {
	conv, ok := memo.Value.(*encoding)
	if !ok {
		opened, err := c.Open(req)
		if err != nil {
			return nil, err
		}
		conv = &encoding{Conversation: opened}
		memo.Value = conv
	}
	for _, m := range req.Messages[conv.added:] {
		conv.Add(m, c.signatures.Own(req.Model, m))
	}
	conv.added = len(req.Messages)

	reply := new(Reply)
	for range maxParts {
		token := reply.Resume
		if err := c.receivePart(ctx, conv.Conversation, req, reply, emit); err != nil {
			return reply.Partial(), err
		}
		if reply.Resume == "" || reply.Resume == token { // The same token would only bring the same part.
			break
		}
	}
	reply.Emit = emit
	// These APIs sign the thinking, so it must stay as it is.
	reply.AdoptWrittenCalls(req, false)
	return reply.Finish(req.Tokens, req.Model.ContextWindow)
}

// receivePart makes one request, and adds its answer to reply.
func (c *Client) receivePart(ctx context.Context, conv Conversation, req *llm.Request, reply *Reply, emit func(llm.Delta)) error {
	post, err := NewPost(ctx, c.Server, conv.Path(), req)
	if err != nil {
		return err
	}
	var body [][]byte
	if resumer, ok := conv.(Resumer); ok && reply.Resume != "" {
		body, err = resumer.ResumeBody(req, reply.Resume)
	} else {
		body, err = conv.Body(req, post.Header)
	}
	if err != nil {
		return err
	}
	x := Route{
		Server:       c.Server,
		Format:       c.Format,
		ModelID:      req.Model.ID,
		SilenceLimit: SilenceLimit,
		Hosted:       !c.Server.SelfHosted(),
		Do:           c.Do,
	}.Begin(ctx, emit)
	defer x.End()
	reply.Emit = x.Emit
	reply.Resume = ""
	reply.Complete = false
	reply.AtLimit = false
	if err := x.Send(post, body, reply, conv.Reader(reply)); err != nil {
		return err
	}
	if !reply.Complete {
		return ErrCut
	}
	return nil
}
