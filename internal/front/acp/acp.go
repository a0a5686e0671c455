// Package acp serves editors through the Agent Client Protocol. Each of its sessions is an app of its own.
package acp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/feature"
)

// agent implements [sdk.Agent].
type agent struct {
	life    context.Context
	base    feature.Options
	out     io.Writer
	conn    func() *sdk.AgentSideConnection
	driving sync.WaitGroup
	// sessions holds each by its id, and unannounced the new ones of which the editor has yet to be told.
	sessions, unannounced sync.Map
	// dirs holds the folder of each session that was listed or opened, since a request to delete one has none.
	dirs sync.Map
	// editor is what the editor has said that it can do.
	editor atomic.Pointer[sdk.ClientCapabilities]
	// signIns counts the times that the user may have signed in.
	signIns atomic.Int64
}

// Serve answers an editor until in or ctx ends. Base has what the command line says.
func Serve(ctx context.Context, base feature.Options, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	a := &agent{life: life, base: base, out: out}
	a.editor.Store(new(sdk.ClientCapabilities))
	connected := make(chan *sdk.AgentSideConnection, 1)
	a.conn = sync.OnceValue(func() *sdk.AgentSideConnection { return <-connected })
	lines := &lineWatch{in: in}
	connected <- sdk.NewAgentSideConnection(a, a, lines)
	a.conn().SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	select {
	case <-a.conn().Done():
	case <-ctx.Done():
	}
	end()
	a.driving.Wait()
	return cmp.Or(ctx.Err(), lines.err())
}

// Write passes a line on. An editor takes updates only for a session that it knows, and the SDK does not say when that is.
func (a *agent) Write(line []byte) (int, error) {
	n, err := a.out.Write(line)
	for id, s := range a.unannounced.Range {
		if bytes.Contains(line, []byte(id.(string))) && a.unannounced.CompareAndDelete(id, s) {
			go s.(*session).greet()
		}
	}
	return n, err
}

// fault makes an error one that editors show.
func fault(err error) error {
	if _, known := errors.AsType[*sdk.RequestError](err); known || err == nil {
		return err
	}
	const internalError = -32603
	return sdk.NewRequestError(internalError, err.Error(), nil)
}

func invalid(text string) error {
	const invalidParams = -32602
	return sdk.NewRequestError(invalidParams, text, nil)
}

func (a *agent) Initialize(_ context.Context, r sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	a.editor.Store(&r.ClientCapabilities)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "pith", Version: a.base.Version},
		AuthMethods:     a.authMethods(r.ClientCapabilities),
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List:   new(sdk.SessionListCapabilities),
				Resume: new(sdk.SessionResumeCapabilities),
				Close:  new(sdk.SessionCloseCapabilities),
				Delete: new(sdk.SessionDeleteCapabilities),
			},
		},
	}, nil
}

func (a *agent) session(id sdk.SessionId) (*session, error) {
	if s, open := a.sessions.Load(id); open {
		return s.(*session), nil
	}
	return nil, invalid("the session " + string(id) + " is not open; load it first")
}

// Cancel ends a run that no prompt has started. The SDK ends the context of one that has.
func (a *agent) Cancel(_ context.Context, n sdk.CancelNotification) error {
	if s, err := a.session(n.SessionId); err == nil {
		s.app.Session().Abort()
	}
	return nil
}

func (a *agent) Prompt(ctx context.Context, r sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	s, err := a.session(r.SessionId)
	if err == nil {
		err = s.do(ctx, func() (err error) {
			if err := s.catchUpOnSignIns(ctx, a.signIns.Load()); err != nil {
				return err
			}
			response.StopReason, err = s.prompt(ctx, r.Prompt)
			s.rejected = isRejection(err)
			return err
		})
	}
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil //nolint:nilerr // the protocol wants no error for that
	}
	return response, a.faultOfModel(err)
}
