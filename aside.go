package pith

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/llm"
)

// exclusively keeps the session busy while f runs. [Session.Abort] ends its context.
func (s *Session) exclusively(ctx context.Context, f func(context.Context) error) error {
	s.mu.Lock()
	ctx, run, err := s.occupy(ctx)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	defer close(run.done)
	defer run.cancel()
	err = agent.Contain(func() error { return f(ctx) })
	s.mu.Lock()
	defer s.mu.Unlock()
	run.err = errors.Join(err, s.vacate())
	s.wake()
	return run.err
}

// instruction words a request for a summary. Its labels are neutral, since a
// model that is told of "the user" and "the assistant" tends to carry on as one.
func instruction(task, focus string) string {
	if focus != "" {
		task += " Focus on: " + focus
	}
	return "[Do not go on with the task, and call no tool. Messages to you are INCOMING, yours are OUTGOING, and tool results are TOOL. " + task + "]"
}

// aside is a question at the end of the conversation, or of its start. The
// server reads only the question anew, and neither it nor the answer is recorded.
type aside struct {
	messages []*llm.Message
	question string
	// maxTokens, if above zero, limits the answer.
	maxTokens int
	// reason is that of the compaction, if it is for one.
	reason string
}

// askAside retries what can heal, and an answer that is not all there in words.
func (s *Session) askAside(ctx context.Context, a aside) (*llm.Message, error) {
	messages := followedBy(a.messages, a.question)
	if s.inOpenTurn(len(a.messages)) {
		messages[len(a.messages)].CustomType = "summary"
	}
	req, provider := s.upcoming(messages)
	req.NoCalls = true
	if a.maxTokens > 0 && (req.Model.MaxTokens == 0 || a.maxTokens < req.Model.MaxTokens) {
		req.Model.MaxTokens = a.maxTokens
	}
	ctx = origin.Mark(ctx, origin.Origin{Log: s.log, Request: req})
	var tries agent.Tries
	defer func() {
		if tries.Count > 0 {
			s.events.send(llm.Event{Type: llm.SummaryRetryEnd})
		}
	}()
	for {
		reply, err := s.refused.Stream(ctx, s.log, provider, req, func(d llm.Delta) {
			switch d.Type {
			case llm.Waiting:
				s.events.send(llm.Event{Type: llm.ModelWaiting, Delta: d})
			case llm.Warning:
				s.Notify(d.Text)
			}
		})
		if err == nil {
			err = checkWhole(reply)
		}
		if err == nil {
			reply.Usage.Cost = req.Model.Cost.Price(reply.Usage)
			return reply, nil
		}
		delay, again := tries.Next(agent.Retry(s.Behavior().Retry), err)
		if !again {
			return nil, err
		}
		s.events.send(llm.Event{
			Type:        llm.SummaryRetry,
			Attempt:     tries.Count,
			MaxAttempts: tries.Limit,
			Delay:       delay,
			Err:         err,
		})
		if !agent.Sleep(ctx, delay) {
			return nil, ctx.Err()
		}
		s.events.send(llm.Event{Type: llm.SummaryAttempt, Text: a.reason})
	}
}

// inOpenTurn reports whether the first count messages of the prompt end within the turn that is
// in progress. A question after them is then a note, which must not end that turn for the template.
func (s *Session) inOpenTurn(count int) bool {
	messages := s.log.Prompt().Messages
	if count > len(messages) || count == 0 || messages[len(messages)-1].Role == llm.RoleAssistant {
		return false
	}
	return !slices.ContainsFunc(messages[count:], func(m *llm.Message) bool { return m.Role == llm.RoleUser && m.CustomType == "" })
}

func checkWhole(reply *llm.Message) error {
	switch {
	case reply.StopReason == llm.StopLength:
		return &llm.Error{Kind: llm.Erratic, Message: "the summary was cut off at the output limit"}
	case len(reply.Content.ToolCalls()) > 0:
		return &llm.Error{Kind: llm.Erratic, Message: "the model called a tool in place of a summary"}
	case strings.TrimSpace(reply.Content.Text()) == "":
		return &llm.Error{Kind: llm.Erratic, Message: "the summary was empty"}
	}
	return nil
}

func followedBy(messages []*llm.Message, prompt string) []*llm.Message {
	return append(slices.Clip(messages), history.UserText(prompt))
}

// upcoming returns the request that these messages would be, without changing the session.
func (s *Session) upcoming(messages []*llm.Message) (*llm.Request, llm.Provider) {
	req, provider := s.request()
	req.System = s.log.System().Text(s.patch())
	req.Messages = messages
	req.Memo = nil
	system, tools := s.log.Overhead()
	req.Tokens = system + tools + s.log.Scale().Tokens(messages...)
	return req, provider
}
