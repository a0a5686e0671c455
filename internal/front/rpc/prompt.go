package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/jsonl"
	"github.com/pith/pith/llm"
)

var errBusy = errors.New("the agent is already processing a prompt; set streamingBehavior to 'steer' or 'followUp' to queue this one")

// client is the [feature.UI] of a program, which can show text and may have an editor.
type client struct {
	feature.Headless
	out *jsonl.Writer
}

func (c client) Draft(text string) {
	c.out.Write(object{"type": "extension_ui_request", "id": rand.Text(), "method": "set_editor_text", "text": text})
}

// front returns the server's part in running input.
func (s *Server) front() app.Front {
	show := func(text string) { s.out.Write(jsonl.Notification(text)) }
	return app.Front{UI: client{Headless: show, out: s.out}, RunDue: s.runDue, Detach: true}
}

// abortable returns a context that an abort ends as soon as it is read, since it would otherwise wait for the command in hand.
func (s *Server) abortable(ctx context.Context) (_ context.Context, release func()) {
	ctx, stop := context.WithCancel(ctx)
	s.stopCommand.Store(&stop)
	return ctx, func() {
		s.stopCommand.Store(nil)
		stop()
	}
}

// prompt serves prompt, steer and follow_up.
func (s *Server) prompt(ctx context.Context, r *request) {
	if strings.HasPrefix(r.Message, "/") {
		var release func()
		ctx, release = s.abortable(ctx)
		defer release()
	}
	in := app.Input{Text: r.Message, OnlyQueue: r.Type != "prompt", IfBusy: ifBusy(r)}
	for _, image := range r.Images {
		image.Type = llm.BlockImage
		in.Attachments = append(in.Attachments, image)
	}
	in.Acknowledge = func(disposition app.Disposition, err error) {
		if errors.Is(err, pith.ErrBusy) && disposition != app.Handled {
			err = errBusy
		}
		s.out.Write(r.respond(object{"disposition": disposition}, err))
	}
	_, _ = s.app.Submit(ctx, in) // The acknowledgement has the outcome.
}

func ifBusy(r *request) pith.IfBusy {
	switch {
	case r.Type == "follow_up":
		return pith.FollowUpIfBusy
	case r.Type == "steer", r.StreamingBehavior == "steer":
		return pith.SteerIfBusy
	case r.StreamingBehavior == "followUp":
		return pith.FollowUpIfBusy
	}
	return pith.RefuseIfBusy
}

// compact first aborts the run in progress, as in Pi.
func (s *Server) compact(ctx context.Context, r *request) {
	s.app.StopRun()
	s.app.Models.Current(ctx) // The budgets go by the window, which this waits for.
	session := s.app.Session()
	var result any
	work := func(ctx context.Context) (err error) {
		result, err = session.Compact(ctx, pith.CompactOptions{Focus: r.CustomInstructions})
		return err
	}
	respond := func(err error) {
		if errors.Is(err, context.Canceled) {
			err = errors.New("the compaction was aborted, and the history is as it was")
		}
		s.out.Write(r.respond(result, err))
	}
	_ = s.app.Work(ctx, work, respond) // The response has the outcome.
}

// runDue implements [app.Front.RunDue]. No command has asked for the input, so a failure is a notification.
func (s *Server) runDue(ctx context.Context, run func(context.Context) error) error {
	ctx, release := s.abortable(ctx)
	defer release()
	if err := run(ctx); err != nil {
		s.out.Write(jsonl.Notification("What was scheduled failed: " + err.Error()))
	}
	return nil
}
