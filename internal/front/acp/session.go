package acp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/turnlimit"
	"github.com/pith/pith/llm"
)

// session is one conversation of the editor. One goroutine drives its app.
type session struct {
	id   sdk.SessionId
	conn *sdk.AgentSideConnection
	app  *app.App
	// editor is what the editor can do.
	editor sdk.ClientCapabilities
	// signIns is [agent.signIns] as it was when the credentials were read. It is for the driver.
	signIns int64
	// rejected says that the server has refused the credentials for the latest prompt. It is for the driver.
	rejected bool
	jobs     chan func()
	life     context.Context
	end      context.CancelFunc
	// closed closes once the app has.
	closed chan struct{}
	// started says that the app has its first session.
	started atomic.Bool
	// offered are the options but the mode, as they were last sent.
	offered atomic.Pointer[[]sdk.SessionConfigOption]
	// calls holds those that the editor has been told of, until they end.
	calls sync.Map
	// prompting says that a prompt waits, whose answer will have any error of the run.
	prompting atomic.Bool

	mu sync.Mutex
	// held are the updates from before the editor knew the session.
	held    []sdk.SessionUpdate
	greeted bool
}

func (a *agent) start(ctx context.Context, opts feature.Options) (_ *session, err error) {
	s := &session{conn: a.conn(), jobs: make(chan func()), closed: make(chan struct{})}
	s.editor = *a.editor.Load()
	s.signIns = a.signIns.Load()
	s.life, s.end = context.WithCancel(a.life)
	opts.OnEvent = s.observe
	opts.Ask = s.Ask
	opts.Screen = feature.Screen{Mode: "rpc", Source: "rpc", Draft: s.Draft}
	s.app, err = app.New(s.life, opts)
	if err == nil {
		if err = s.app.Start(ctx); err != nil {
			err = errors.Join(err, s.app.Close())
		}
	}
	if err != nil {
		s.end()
		return nil, err
	}
	s.id = sdk.SessionId(s.app.Session().ID())
	s.offered.Store(new([]sdk.SessionConfigOption))
	s.app.Front = app.Front{UI: s, RunDue: s.runDue}
	s.started.Store(true)
	a.driving.Go(s.drive)
	return s, nil
}

func (s *session) drive() {
	defer close(s.closed)
	// The editor has let go of the session when these return, so there is nobody to tell of an error.
	_ = app.Serve(s.life, s.app, s.jobs, func(job func()) { job() }, func() {})
	_ = s.app.Close()
}

// do has the driver run a job.
func (s *session) do(ctx context.Context, job func() error) error {
	done := make(chan error, 1)
	select {
	case s.jobs <- func() { done <- job() }:
		return <-done
	case <-s.life.Done():
		return pith.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// runDue implements [app.Front.RunDue].
func (s *session) runDue(ctx context.Context, run func(context.Context) error) error {
	if err := run(ctx); err != nil {
		s.Show("What was scheduled failed: " + err.Error())
	}
	return nil
}

// prompt returns once the agent is idle.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	defer s.report()
	s.prompting.Store(true)
	defer s.prompting.Store(false)

	var last *llm.Message
	watch := &app.Watch{Ended: func(reply *llm.Message, err error) error {
		last = reply
		return err
	}}
	defer s.app.Watch(watch)()
	text, attachments := s.contentOf(blocks)
	_, err := s.app.Submit(ctx, app.Input{Text: text, Attachments: attachments, IfBusy: pith.FollowUpIfBusy})
	if err == nil {
		err = watch.WaitUntilIdle(ctx)
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.Refusal {
		return sdk.StopReasonRefusal, nil
	}
	if errors.Is(err, turnlimit.ErrReached) {
		s.Show(err.Error())
		return sdk.StopReasonMaxTurnRequests, nil
	}
	if last != nil && last.StopReason == llm.StopLength {
		return sdk.StopReasonMaxTokens, err
	}
	return sdk.StopReasonEndTurn, err
}

// contentOf returns what the user has typed, and what is attached to it.
func (s *session) contentOf(blocks []sdk.ContentBlock) (text string, attached llm.Content) {
	name := func(uri string) string {
		if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
			return strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
		}
		return uri
	}
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			text += b.Text.Text
		case b.ResourceLink != nil:
			text += "@" + name(b.ResourceLink.Uri)
		case b.Image != nil:
			attached = append(attached, llm.Block{Type: llm.BlockImage, Data: b.Image.Data, MimeType: b.Image.MimeType})
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			file := b.Resource.Resource.TextResourceContents
			text += "@" + name(file.Uri)
			attached = append(attached, llm.Text(fmt.Sprintf("<file name=%q>\n%s\n</file>", name(file.Uri), file.Text)))
		default:
			s.Show("An attachment is left out, since it is neither text nor an image.")
		}
	}
	return text, attached
}
