package pith

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/llm"
)

// summaryQuestion words a request for a summary. Its labels are neutral, since a
// model that is told of "the user" and "the assistant" tends to carry on as one.
func summaryQuestion(task, focus string) string {
	if focus != "" {
		task += " Focus on: " + focus
	}
	return "[Do not go on with the task, and call no tool. Messages to you are INCOMING, yours are OUTGOING, and tool results are TOOL. " + task + "]"
}

// summaryRequest is a question at the end of the conversation, or of its start. The
// server reads only the question anew, and neither it nor the answer is recorded.
type summaryRequest struct {
	messages []*llm.Message
	question string
	// maxTokens, if above zero, limits the answer.
	maxTokens int
	// reason is that of the compaction, if the summary is for one.
	reason string
}

// askForSummary retries failures that can heal, and answers that are cut off, empty or tool calls.
// The config must have a physical model.
func (s *Session) askForSummary(ctx context.Context, config *turnConfig, summary summaryRequest) (*llm.Message, error) {
	req := s.requestForSummary(config, summary)
	deliver := s.streamFrom(config.provider, func(d llm.Delta) {
		switch d.Type {
		case llm.Waiting:
			s.events.send(llm.Event{Type: llm.ModelWaiting, Delta: d})
		case llm.Warning:
			s.notifyOfWarning(d)
		default:
			s.events.send(llm.Event{Type: llm.SummaryUpdate, Delta: d})
		}
	})
	var tries retry.Tries
	defer func() {
		if tries.Count > 0 {
			s.events.send(llm.Event{Type: llm.SummaryRetryEnd})
		}
	}()
	var retried error
	for {
		reply, err := s.send(ctx, req, deliver)
		s.events.send(llm.Event{Type: llm.SummaryEnd})
		if err == nil {
			err = checkSummary(reply)
		}
		if err == nil {
			return reply, nil
		}
		delay, again := tries.Next(s.Behavior().Retry, err)
		if !again {
			return nil, retry.WithCause(err, retried)
		}
		retried = err
		s.events.send(llm.Event{
			Type:        llm.SummaryRetry,
			Attempt:     tries.Count,
			MaxAttempts: tries.Limit,
			Delay:       delay,
			Err:         err,
		})
		if !retry.Sleep(ctx, delay) {
			return nil, retry.WithCause(ctx.Err(), retried)
		}
		s.events.send(llm.Event{Type: llm.SummaryAttempt, Text: summary.reason})
	}
}

func (s *Session) requestForSummary(config *turnConfig, summary summaryRequest) *llm.Request {
	messages := followedBy(summary.messages, summary.question)
	if s.inOpenTurn(len(summary.messages)) {
		// As a note, the question does not end that turn for the chat template.
		messages[len(messages)-1].CustomType = "summary"
	}
	req := s.requestWith(config, messages)
	req.Purpose = llm.PurposeSummary
	req.NoCalls = true
	allowsMore := req.Model.MaxTokens == 0 || req.Model.MaxTokens > summary.maxTokens
	if summary.maxTokens > 0 && allowsMore {
		req.Model.MaxTokens = summary.maxTokens
	}
	return req
}

// inOpenTurn reports whether the first count messages of the prompt end within the turn that is in progress.
func (s *Session) inOpenTurn(count int) bool {
	messages := s.log.Prompt().Messages
	if count > len(messages) || count == 0 || messages[len(messages)-1].Role == llm.RoleAssistant {
		return false
	}
	startsTurn := func(m *llm.Message) bool { return m.Role == llm.RoleUser && m.CustomType == "" }
	return !slices.ContainsFunc(messages[count:], startsTurn)
}

func checkSummary(reply *llm.Message) error {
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
