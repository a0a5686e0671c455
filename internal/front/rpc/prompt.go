package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/internal/front/jsonl"
	"github.com/pith/pith/llm"
)

var errBusy = errors.New("the agent is already processing a prompt; set streamingBehavior to 'steer' or 'followUp' to queue this one")

func disposition(word string) object { return object{"disposition": word} }

// client is the [command.UI] of a program, which can show text and may have an editor.
type client struct {
	command.Headless
	out *jsonl.Writer
}

func (c client) Draft(text string) {
	c.out.Write(object{"type": "extension_ui_request", "id": rand.Text(), "method": "set_editor_text", "text": text})
}

func (s *Server) resolve(ctx context.Context, input string) (command.Outcome, error) {
	if strings.HasPrefix(input, "/") {
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(ctx)
		s.stopCommand.Store(&stop)
		defer s.stopCommand.Store(nil)
		defer stop()
	}
	show := func(text string) { s.out.Write(jsonl.Notification(text)) }
	return command.Resolve(ctx, s.app, client{show, s.out}, input)
}

// prompt serves prompt, steer and follow_up.
func (s *Server) prompt(ctx context.Context, r *request) {
	outcome, err := s.resolve(ctx, r.Message)
	switch {
	case outcome.Work != nil:
		s.beside(ctx, func(ctx context.Context) any { return r.respond(disposition("handled"), outcome.Work(ctx)) })
	case outcome.Start != nil:
		s.start(ctx, r, outcome.Start)
	case outcome.Prompt != nil:
		s.send(ctx, r, *outcome.Prompt)
	default:
		s.out.Write(r.respond(disposition("handled"), err))
	}
}

func (s *Server) send(ctx context.Context, r *request, text string) {
	session := s.app.Session()
	content := llm.Content{llm.Text(text)}
	for _, image := range r.Images {
		image.Type = llm.BlockImage
		content = append(content, image)
	}
	switch r.Type {
	case "steer":
		s.out.Write(r.respond(disposition("queued"), session.Steer(content...)))
	case "follow_up":
		s.out.Write(r.respond(disposition("queued"), session.FollowUp(content...)))
	default:
		ifBusy := map[string]pith.IfBusy{
			"steer":    pith.SteerIfBusy,
			"followUp": pith.FollowUpIfBusy,
		}[r.StreamingBehavior]
		s.start(ctx, r, func(ctx context.Context) (*pith.Run, error) { return session.Submit(ctx, ifBusy, content...) })
	}
}

// start answers before the run's first event.
func (s *Server) start(ctx context.Context, r *request, start func(context.Context) (*pith.Run, error)) {
	s.out.WriteFrom(func() any {
		run, err := start(ctx)
		if errors.Is(err, pith.ErrBusy) {
			err = errBusy
		}
		if run == nil {
			return r.respond(disposition("queued"), err)
		}
		return r.respond(disposition("started"), err)
	})
}

// compact first aborts the run in progress, as in Pi.
func (s *Server) compact(ctx context.Context, r *request) {
	s.app.Stop()
	s.app.CurrentModel(ctx) // the budgets go by the window
	session := s.app.Session()
	s.beside(ctx, func(ctx context.Context) any {
		done, err := session.Compact(ctx, pith.CompactOptions{Focus: r.CustomInstructions})
		if errors.Is(err, context.Canceled) {
			err = errors.New("the compaction was aborted, and the history is as it was")
		}
		return r.respond(done, err)
	})
}

// runScheduled carries out the next entry that is due. No command asked for
// it, so a failure is a notification.
func (s *Server) runScheduled(ctx context.Context) {
	failure := func(err error) any { return jsonl.Notification("What was scheduled failed: " + err.Error()) }
	_, err := command.RunDue(ctx, s.app, func(input string) (command.Outcome, error) {
		outcome, err := s.resolve(ctx, input)
		switch {
		case outcome.Work != nil:
			s.beside(ctx, func(ctx context.Context) any {
				if err := outcome.Work(ctx); err != nil {
					return failure(err)
				}
				return nil
			})
		case outcome.Start != nil:
			_, err = outcome.Start(ctx)
		case outcome.Prompt != nil:
			_, err = s.app.Session().Submit(ctx, pith.FollowUpIfBusy, llm.Text(*outcome.Prompt))
		}
		return outcome, err
	})
	if err != nil {
		s.out.Write(failure(err))
	}
}

// beside does slow work, and writes the record that it returns, if any. Until
// then only queries and aborts are answered; other commands wait their turn.
func (s *Server) beside(ctx context.Context, work func(context.Context) any) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan any, 1)
	s.work = done
	s.stopWork = cancel
	go func() { done <- work(ctx) }()
}

// endWork takes the record of the slow work.
func (s *Server) endWork(record any) {
	s.stopWork()
	s.work = nil
	if record != nil {
		s.out.Write(record)
	}
}

// abort ends the slow work and the run, and waits for both.
func (s *Server) abort() {
	if s.work != nil {
		s.stopWork()
		s.endWork(<-s.work)
	}
	s.app.Stop()
}
