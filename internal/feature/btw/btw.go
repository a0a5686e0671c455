// Package btw answers a side question on the conversation's cached prefix, and leaves the history as it was.
package btw

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// Feature has /btw.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "btw",
		Group: feature.GroupContext,
		Commands: []feature.Command{
			{
				Name:        "btw",
				Usage:       "QUESTION",
				Description: "Ask a side question, which stays out of the history",
				Run:         ask,
				Details:     feature.Details{Yields: true, Aliases: []string{"side"}},
			},
		},
		Setup: func(_ context.Context, agent *feature.Agent) (pith.Hooks, error) { return turnsOf(agent).hooks(), nil },
	}
}

func turnsOf(agent *feature.Agent) *turns { return feature.Value(&agent.Values, newTurns) }

func ask(c *feature.Call) error {
	if c.Args == "" {
		return errors.New("give a question, as in: /btw Which file has the parser?")
	}
	q := &question{call: c, agent: c.Agent(), text: c.Args}
	c.Result.Work = q.answer
	return nil
}

// question is one use of /btw.
type question struct {
	call  *feature.Call
	agent *feature.Agent
	text  string
	// status is what the user was last told that pith is doing.
	status string
}

func (q *question) answer(ctx context.Context) error {
	grow, end := q.display()
	reply, err := q.send(ctx, func(d llm.Delta) {
		q.follow(d)
		grow(d)
	})
	var text string
	if reply != nil {
		text = strings.TrimSpace(reply.Content.Text())
	}
	switch {
	case ctx.Err() != nil:
		end(text, "The side question was interrupted.")
		return ctx.Err()
	case err != nil:
		end(text, "")
		return explain(err)
	case text == "":
		end("", "")
		return errNoAnswer(reply)
	}
	end(text, remarkOn(reply))
	return nil
}

// send asks the model, once that cannot cost the conversation its cache.
func (q *question) send(ctx context.Context, emit func(llm.Delta)) (*llm.Message, error) {
	entry := q.agent.Model().Entry
	if !entry.SharesCache(ctx) {
		turns := turnsOf(q.agent)
		q.setStatus("The side question waits for its turn")
		hasOtherSlots := entry.Slots(ctx) > 1
		if err := turns.take(ctx); err != nil {
			return nil, err
		}
		defer func() { turns.giveBack(hasOtherSlots && ctx.Err() != nil) }()
	}
	q.setStatus("Asking the side question")
	return q.agent.Session.SideQuestion(ctx, q.text, emit)
}

// display returns the functions of [feature.SideScreen.SideAnswer], for any front end.
func (q *question) display() (grow func(llm.Delta), end func(answer, remark string)) {
	if screen, ok := q.call.UI.(feature.SideScreen); ok {
		return screen.SideAnswer(q.call.Mask(q.text))
	}
	end = func(answer, remark string) {
		if answer != "" {
			q.call.UI.Show(answer)
		}
		if remark != "" {
			q.call.Notify(remark)
		}
	}
	return func(llm.Delta) {}, end
}

// follow keeps the status true.
func (q *question) follow(d llm.Delta) {
	switch p := d.Progress; {
	case d.Type == llm.Waiting && p.Processed < p.Total:
		q.setStatus(fmt.Sprintf("Reading the side question: %s of %s tokens", q.call.Tokens(p.Processed-p.Cached), q.call.Tokens(p.Total-p.Cached)))
	case d.Type == llm.ThinkingStart:
		q.setStatus("Thinking about the side question")
	case d.Type == llm.TextStart:
		q.setStatus("Answering the side question")
	}
}

func (q *question) setStatus(status string) {
	if status != q.status {
		q.status = status
		q.call.UI.Busy(status)
	}
}

func explain(err error) error {
	switch {
	case agent.KindOf(err) == llm.Overflow:
		return fmt.Errorf("the context window has no room for a side question; /compact makes some: %w", err)
	case errors.Is(err, pith.ErrLooping):
		return errors.New("the side answer went in circles, and was cut off; ask in other words")
	}
	return fmt.Errorf("the side question failed: %w", err)
}

const noTools = "a side question runs no tools, so ask without /btw for that"

func errNoAnswer(reply *llm.Message) error {
	if calls := reply.Content.ToolCalls(); len(calls) > 0 {
		return fmt.Errorf("the model wanted to call %s in place of an answer; %s", calls[0].Name, noTools)
	}
	if reply.StopReason == llm.StopLength {
		return errors.New("the model reached the output limit before it began to answer; ask again, or raise its maxTokens")
	}
	return errors.New("the model gave no answer to the side question; ask again")
}

// remarkOn says what is lacking in a reply that has some text.
func remarkOn(reply *llm.Message) string {
	if calls := reply.Content.ToolCalls(); len(calls) > 0 {
		return fmt.Sprintf("The model also wanted to call %s; %s.", calls[0].Name, noTools)
	}
	if reply.StopReason == llm.StopLength {
		return "The side answer was cut off at the output limit."
	}
	return ""
}
