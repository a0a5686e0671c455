package pith

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/llm"
)

// SideQuestion asks the model about the conversation, and stores nothing, not even the usage. The request is the
// conversation with the question at its end, so a server reads only the question. It goes through [Hooks.AroundRequest]
// as [llm.PurposeQuestion], and is not retried. Calls in the reply are not run. Emit gets the reply's pieces, and may be nil.
//
// It may be called during a run. The model then does not see a reply that is still being written, and is
// told which calls are still running. With an error, the reply is the partial one, or nil.
func (s *Session) SideQuestion(ctx context.Context, question string, emit func(llm.Delta)) (*llm.Message, error) {
	if err := s.checkHooksUsable(); err != nil {
		return nil, err
	}
	if strings.TrimSpace(question) == "" {
		return nil, errors.New("the side question is empty")
	}
	config, err := s.routeDirectly(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	watch := agent.NewWatch(config.model.Window(config.provider), false)
	stopsLoops := !s.Behavior().AllowLoops
	pass := func(d llm.Delta) {
		s.notifyOfWarning(d)
		if emit != nil && d.Type != llm.Warning {
			emit(d)
		}
		if stopsLoops && ctx.Err() == nil && watch.Add(d) {
			cut(ErrLooping)
		}
	}
	reply, err := s.send(ctx, s.requestForQuestion(config, question), func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		ctx = origin.Mark(ctx, origin.Origin{Log: s.log, Request: req})
		return config.provider.Stream(ctx, s.refused.Apply(s.log, req), pass)
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

func (s *Session) requestForQuestion(config *turnConfig, question string) *llm.Request {
	messages := s.log.Prompt().Messages
	hasOpenCalls := false
	if s.Running() != nil {
		messages, hasOpenCalls = s.log.WhileRunning()
	}
	question = wordSideQuestion(s.mask(question))
	_, mayBeLocal := config.provider.(llm.Warmer)
	if hasOpenCalls && mayBeLocal {
		messages = inLastResult(messages, question)
	} else {
		messages = asLastMessage(messages, question)
	}
	req := s.requestWith(config, messages)
	req.Purpose = llm.PurposeQuestion
	req.NoCalls = true
	return req
}

// wordSideQuestion starts each question in a way of its own. A hybrid or sliding-window model can go back only to a checkpoint, and
// llama-server keeps few. A question that began like the one before would have it give up the checkpoint at the conversation's end.
func wordSideQuestion(question string) string {
	const task = "Answer it briefly from what you know now. Call no tool, and do not go on with the task."
	return "[Side question " + rand.Text()[:4] + " from the user. " + task + "]\n\n" + question
}

// inLastResult adds a question to the result that stands in for that of a running call. For a message of its own, llama-server
// would make a checkpoint that the real result cannot use, and give up the one before the call for it.
func inLastResult(messages []*llm.Message, question string) []*llm.Message {
	last := len(messages) - 1
	result := *messages[last]
	result.Content = llm.Content{llm.Text(result.Content.Text() + "\n\n" + question)}
	return append(messages[:last:last], &result)
}

func asLastMessage(messages []*llm.Message, question string) []*llm.Message {
	inOpenTurn := len(messages) > 0 && messages[len(messages)-1].Role != llm.RoleAssistant
	messages = followedBy(messages, question)
	if inOpenTurn {
		// As a note, the question does not end that turn for the chat template.
		messages[len(messages)-1].CustomType = "question"
	}
	return messages
}
