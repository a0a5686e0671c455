package pith_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// recorder is a provider that keeps the text of all it is sent, by any of its methods.
type recorder struct {
	sent []string
	// err, if set, fails every request for a reply.
	err error
}

func (r *recorder) keep(req *llm.Request) { r.sent = append(r.sent, JSON(req.Messages)) }

func (r *recorder) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	r.keep(req)
	if r.err != nil {
		return nil, r.err
	}
	return textMessage(llm.RoleAssistant, "ok"), nil
}

func (r *recorder) Warm(_ context.Context, req *llm.Request, _ func(llm.Progress)) (int, error) {
	r.keep(req)
	return 1, nil
}

func (r *recorder) Tokenize(_ context.Context, req *llm.Request) []int {
	r.keep(req)
	return []int{1}
}

// redact returns a copy of a request in which no message says "classified".
func redact(req *llm.Request) *llm.Request {
	redacted := *req
	redacted.Memo = nil
	redacted.Messages = nil
	for _, m := range req.Messages {
		text := strings.ReplaceAll(m.Content.Text(), "classified", "[redacted]")
		redacted.Messages = append(redacted.Messages, textMessage(m.Role, text))
	}
	return &redacted
}

func finish(run *pith.Run, err error) error {
	if err != nil {
		return err
	}
	return errorOf(run.Wait())
}

func compactAll(ctx context.Context, s *pith.Session) error {
	return errorOf(s.Compact(ctx, pith.CompactOptions{KeepMessages: new(0)}))
}

func leaveBranch(ctx context.Context, s *pith.Session) error {
	return errorOf(s.MoveTo(ctx, s.Entries()[0].ID, pith.MoveOptions{Summarize: true}))
}

// promptOverThreshold sends a prompt that an automatic compaction must precede.
func promptOverThreshold(ctx context.Context, s *pith.Session) error {
	behavior := s.Behavior()
	behavior.Compaction = pith.Compaction{ReserveTokens: 127_990, KeepRecentTokens: 1}
	s.SetBehavior(behavior)
	return errorOf(s.Prompt(ctx, "more"))
}

func TestEveryRequestGoesThroughAroundRequest(t *testing.T) {
	question := []*llm.Message{textMessage(llm.RoleUser, "classified")}
	for _, c := range []struct {
		name    string
		purpose llm.Purpose
		request func(context.Context, *pith.Session) error
	}{
		{"a prompt", llm.PurposeReply, func(ctx context.Context, s *pith.Session) error {
			return errorOf(s.Prompt(ctx, "more"))
		}},
		{"Regenerate", llm.PurposeReply, func(ctx context.Context, s *pith.Session) error {
			return finish(s.Regenerate(ctx))
		}},
		{"Continue", llm.PurposeReply, func(ctx context.Context, s *pith.Session) error {
			return finish(s.Continue(ctx))
		}},
		{"Compact", llm.PurposeSummary, compactAll},
		{"an automatic compaction", llm.PurposeSummary, promptOverThreshold},
		{"the summary of a branch", llm.PurposeSummary, leaveBranch},
		{"Warm", llm.PurposeWarm, func(ctx context.Context, s *pith.Session) error {
			return errorOf(s.Warm(ctx, nil))
		}},
		{"Tokenize", llm.PurposeTokenize, func(ctx context.Context, s *pith.Session) error {
			return errorOf(s.Tokenize(ctx, question))
		}},
		{"Complete", llm.PurposeSide, func(ctx context.Context, s *pith.Session) error {
			return errorOf(s.Complete(ctx, pith.SideRequest{Messages: question}))
		}},
		{"a child's prompt", llm.PurposeChild, func(ctx context.Context, s *pith.Session) error {
			child, err := s.NewChild(ctx, pith.ChildOptions{})
			if err != nil {
				return err
			}
			return errors.Join(errorOf(child.Prompt(ctx, "classified")), child.Close())
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var purposes []llm.Purpose
			hooks := pith.Hooks{AroundRequest: func(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
				purposes = append(purposes, req.Purpose)
				return send(ctx, redact(req))
			}}
			model := new(recorder)
			s := start(t, nil, pith.Options{Provider: model, Extensions: []pith.Extension{extension(hooks)}})
			NoError(t, errorOf(s.Prompt(t.Context(), "This is classified.")))

			NoError(t, c.request(t.Context(), s))
			Equal(t, len(purposes), len(model.sent))
			Equal(t, purposes[1], c.purpose)
			Contains(t, model.sent[1], "[redacted]")
			Lacks(t, strings.Join(model.sent, "\n"), "classified")
		})
	}
}

func TestADeadlineDuringRetriesKeepsTheCause(t *testing.T) {
	for _, c := range []struct {
		name    string
		request func(context.Context, *pith.Session) error
	}{
		{"Prompt", func(ctx context.Context, s *pith.Session) error {
			return errorOf(s.Prompt(ctx, "more"))
		}},
		{"Turn", func(ctx context.Context, s *pith.Session) error {
			return errorOf(pith.Wait(s.Turn(ctx, pith.Turn{Prompt: "more"})))
		}},
		{"Regenerate", func(ctx context.Context, s *pith.Session) error {
			return finish(s.Regenerate(ctx))
		}},
		{"Compact", compactAll},
		{"an automatic compaction", promptOverThreshold},
		{"the summary of a branch", leaveBranch},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				model := new(recorder)
				s := start(t, nil, pith.Options{Provider: model})
				prompt(t, s)
				model.err = &llm.Error{Kind: llm.Transient, Message: "connection refused", Cause: syscall.ECONNREFUSED}
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				defer cancel()

				err := c.request(ctx, s)
				ErrorContains(t, err, "deadline exceeded", "connection refused")
				Equal(t, errors.Is(err, context.DeadlineExceeded), true)
				Equal(t, errors.Is(err, syscall.ECONNREFUSED), true)
			})
		})
	}
}

func TestCompleteLeavesOnlyItsUsageInTheHistory(t *testing.T) {
	s := twoExchanges(t, Say("An answer."))
	question := []*llm.Message{textMessage(llm.RoleUser, "A question.")}
	reply, err := s.Complete(t.Context(), pith.SideRequest{Label: "judge", System: "Judge.", Messages: question})
	NoError(t, err)
	Equal(t, reply.Content.Text(), "An answer.")
	Equal(t, s.model.Last().System(), "Judge.")
	Equal(t, s.model.Last().Chat(), "user: A question.\n")
	Contains(t, s.lastLine(), `"type":"usage"`, `"kind":"judge"`)
	s.expect("a|A|b|B")

	ErrorContains(t, errorOf(s.Complete(t.Context(), pith.SideRequest{})), "needs Messages")
	withNil := pith.SideRequest{Messages: slices.Concat(question, []*llm.Message{nil})}
	ErrorContains(t, errorOf(s.Complete(t.Context(), withNil)), "nil")
}
