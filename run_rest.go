package pith

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

const (
	// maxExtensions is how often in a row a reply that reaches the output limit goes on.
	maxExtensions = 5
	// maxClosings is how often a thought without an answer is closed and continued, before the reply is asked for afresh.
	maxClosings = 2
)

var errCallsTooLong = errors.New("the model's calls were cut off at the output limit again and again; raise the model's maxTokens, or the server's own limit")

// streamToEnd streams a reply, and has the server go on from where it stopped short: at the output
// limit, or after a thought. Listeners see one reply. If the server cannot do that, the reply stays as it is.
func (r *Run) streamToEnd(ctx context.Context, prefill *llm.Message, relay *deltaRelay) (*llm.Message, error) {
	defer relay.flushEnds()
	reply, err := r.stream(ctx, prefill, relay)
	for reply != nil && ctx.Err() == nil {
		start := r.startOfRest(reply, err, relay)
		if start == nil {
			break
		}
		relay.beginRest()
		whole, restErr := r.requestReply(ctx, start, relay)
		kind := agent.KindOf(restErr)
		canHeal := kind == llm.Transient || kind == llm.Overflow
		tookNothing := restErr != nil && !relay.grown && !errors.Is(restErr, wire.ErrOnlyThought)
		if tookNothing && !canHeal && ctx.Err() == nil {
			break
		}
		if err == nil {
			r.extensions++
		}
		reply = mergeParts(reply, whole)
		err = restErr
	}
	return reply, err
}

// startOfRest returns the prefill from which a reply goes on, or nil if it is not to.
func (r *Run) startOfRest(reply *llm.Message, err error, relay *deltaRelay) *llm.Message {
	if errors.Is(err, errThoughtEnded) {
		return relay.closeThought(reply)
	}
	if errors.Is(err, wire.ErrOnlyThought) && r.closings < maxClosings {
		r.closings++
		// A model that has stopped twice after the same words needs other words.
		return closedThought(reply, r.closings > 1)
	}
	if err != nil || reply.Blank() || !r.mayExtend(reply) {
		return nil
	}
	if call, cut := wire.CutCall(reply); cut && call.Raw == "" {
		// The server would have the call written again, up to the same limit. The call's result tells the model.
		return nil
	}
	hasAnswer := strings.TrimSpace(reply.Content.Text()) != "" || len(reply.Content.ToolCalls()) > 0
	if !hasAnswer && r.extensions == maxExtensions-1 {
		return closedThought(reply, true) // This is the last chance of an answer.
	}
	return reply
}

// mayExtend reports whether a reply has reached an output limit that it may go beyond.
func (r *Run) mayExtend(reply *llm.Message) bool {
	return reachedLimit(reply) && !r.limitIsUsers && !r.filledWindow(reply) && r.extensions < maxExtensions
}

func reachedLimit(reply *llm.Message) bool {
	_, cut := wire.CutCall(reply)
	return cut || reply.StopReason == llm.StopLength
}

// askForRest returns the note, if any, with which the model goes on after a turn whose reply is still cut off.
func (r *Run) askForRest(reply *llm.Message) ([]*llm.Message, error) {
	_, inCall := wire.CutCall(reply)
	switch {
	case !reachedLimit(reply) || len(reply.Content.ToolCalls()) > 1:
		r.extensions = 0 // The model has finished something.
	case inCall && r.extensions >= maxExtensions:
		return nil, errCallsTooLong
	case inCall:
		r.extensions++ // The call's result has asked for a shorter one.
	case r.mayExtend(reply):
		r.extensions++
		return []*llm.Message{agent.GoOnMessage(reply)}, nil
	}
	return nil, nil
}

// closedThought returns a reply's thinking, followed by the start of an empty answer.
// If concludes is set, the thinking gets a last sentence that turns to the answer.
func closedThought(reply *llm.Message, concludes bool) *llm.Message {
	content := slices.DeleteFunc(slices.Clone(reply.Content), func(b llm.Block) bool { return b.Type != llm.BlockThinking })
	if len(content) == 0 {
		return nil
	}
	if concludes {
		content[len(content)-1].Text += server.ClosingSentence
	}
	return &llm.Message{Role: llm.RoleAssistant, Content: append(content, llm.Text(""))}
}

// mergeParts returns the reply that went on from first, with the usage of one request
// and the cost of both. If the later request has failed, whole may be nil or empty.
func mergeParts(first, whole *llm.Message) *llm.Message {
	if whole == nil || whole.Blank() {
		merged := *first
		merged.RawStopReason = ""
		return &merged
	}
	merged := *whole
	if first.Usage.Prompt() == 0 {
		return &merged // The first request was cut off before the server counted it.
	}
	both := first.Usage.Add(whole.Usage)
	merged.Usage = first.Usage
	merged.Usage.Output = both.Output
	merged.Usage.Reasoning = both.Reasoning
	merged.Usage.TotalTokens = max(first.Usage.Prompt()+both.Output, whole.Usage.TotalTokens)
	merged.Usage.Cost = both.Cost
	merged.Usage.Cost.Billed = first.Usage.Cost.Billed && whole.Usage.Cost.Billed
	if first.Timings != nil {
		merged.Timings = first.Timings // They tell how much of the conversation was cached.
	}
	return &merged
}
