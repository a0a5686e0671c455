package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// Summarizer sums up messages, even more of them than the window holds.
type Summarizer struct {
	// Ask requests a summary of these messages.
	Ask func(context.Context, []*llm.Message) (*llm.Message, error)
	// Scale estimates the tokens of messages.
	Scale func(...*llm.Message) int
	// Pair returns the messages that stand for a summary, and Bridge lets a reply follow them.
	Pair   func(summary string) []*llm.Message
	Bridge func([]*llm.Message) []*llm.Message
}

// leastRoom is the size in tokens below which a smaller request is no help.
const leastRoom = 256

// Summarize needs one request if the messages fit room, which is in tokens.
// Otherwise it takes as many as fit, and then the next with that summary before
// them. The first of the messages, as many as summarized, are an earlier summary.
func (s Summarizer) Summarize(ctx context.Context, messages []*llm.Message, summarized, room int) (summary string, usage llm.Usage, err error) {
	room = max(room, leastRoom)
	for {
		count := s.fitting(messages, summarized, room)
		part := s.clipped(messages[:count], room)
		reply, err := s.Ask(ctx, part)
		tried := min(s.Scale(part...), room)
		if KindOf(err) == llm.Overflow && tried > leastRoom {
			room = tried * 3 / 5
			continue
		}
		if err != nil {
			return "", usage, err
		}
		summary = reply.Content.Text()
		usage = usage.Add(reply.Usage)
		if count == len(messages) {
			return summary, usage, nil
		}
		start := s.Pair(summary)
		if messages[count].Role == llm.RoleAssistant {
			start = s.Bridge(start)
		}
		messages = slices.Concat(start, messages[count:])
		summarized = len(start)
	}
}

// KindOf returns the kind of a failed request. An error that is no [*llm.Error] counts as permanent.
func KindOf(err error) llm.ErrorKind {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind
	}
	return llm.Permanent
}

// fitting counts the first messages that fit. It takes at least one beyond the
// earlier summary, and never parts a result from its call.
func (s Summarizer) fitting(messages []*llm.Message, summarized, room int) int {
	count := 0
	size := 0
	for i, m := range messages {
		size += s.Scale(m)
		if size > room && count > summarized {
			break
		}
		if i+1 == len(messages) || messages[i+1].Role != llm.RoleToolResult {
			count = i + 1
		}
	}
	return count
}

// clipped returns messages as they are if they fit, and else with the middle of
// their longest texts left out.
func (s Summarizer) clipped(messages []*llm.Message, room int) []*llm.Message {
	const shortest = 200
	for longest := room * 4; s.Scale(messages...) > room && longest >= shortest; longest = longest * 2 / 3 {
		messages = slices.Clone(messages)
		for i, m := range messages {
			short := *m
			short.Content = slices.Clone(m.Content)
			for j := range short.Content {
				clip(&short.Content[j], longest)
			}
			messages[i] = &short
		}
	}
	return messages
}

func clip(b *llm.Block, longest int) {
	if len(b.Text) > longest {
		b.Signature = "" // A provider would refuse it, and pith would then withdraw all earlier thinking.
		b.Text = strings.ToValidUTF8(b.Text[:longest/2]+"\n[…]\n"+b.Text[len(b.Text)-longest/2:], "")
	}
	if len(b.Arguments) > longest {
		b.Arguments = []byte("{}")
	}
	if b.Type == llm.BlockImage && len(b.Data) > longest {
		*b = llm.Text("[an image]")
	}
}
