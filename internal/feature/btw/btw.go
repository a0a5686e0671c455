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
		Setup: func(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
			return turnsOf(agent).hooks(agent.Log), nil
		},
		Lifecycle: feature.Lifecycle{Leave: leave},
	}
}

func turnsOf(agent *feature.Agent) *turns { return feature.Value(&agent.Values, newTurns) }

func ask(c *feature.Call) error {
	if c.Args == "" {
		return errors.New("give a question, as in: /btw Which file has the parser?")
	}
	q := &question{call: c, agent: c.Agent(), text: c.Args}
	screen, canAskAside := c.UI.(feature.SideScreen)
	if !canAskAside {
		c.Result.Work = func(ctx context.Context) error { return q.answer(ctx, plainView{c}) }
		return nil
	}
	stop, err := screen.AskAside(c.Mask(q.text), q.answer)
	if err == nil {
		latestOf(q.agent).stop = stop
	}
	return err
}

// latest is the last question that a [feature.SideScreen] has taken. It is for the driver.
type latest struct{ stop func() }

func latestOf(agent *feature.Agent) *latest {
	return feature.Value(&agent.Values, func() *latest { return &latest{stop: func() {}} })
}

// leave ends a question before its session closes.
func leave(agent, _ *feature.Agent) { latestOf(agent).stop() }

// plainView is the [feature.SideView] of a front end that shows only the whole answer.
type plainView struct{ call *feature.Call }

func (v plainView) Busy(status string) { v.call.UI.Busy(status) }

func (plainView) Grow(llm.Delta) {}

func (v plainView) End(answer, remark string) {
	if answer != "" {
		v.call.UI.Show(answer)
	}
	if remark != "" {
		v.call.Notify(remark)
	}
}

// question is one use of /btw.
type question struct {
	call  *feature.Call
	agent *feature.Agent
	text  string
	view  feature.SideView
	// status is what the user was last told that pith is doing.
	status string
}

func (q *question) answer(ctx context.Context, view feature.SideView) error {
	q.view = view
	reply, err := q.send(ctx, func(d llm.Delta) {
		q.follow(d)
		view.Grow(d)
	})
	var text string
	if reply != nil {
		text = strings.TrimSpace(reply.Content.Text())
	}
	switch {
	case ctx.Err() != nil:
		view.End(text, "The side question was interrupted.")
		return ctx.Err()
	case err != nil:
		view.End(text, "")
		return explain(err)
	case text == "":
		view.End("", "")
		return errNoAnswer(reply)
	}
	view.End(text, remarkOn(reply))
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
		q.view.Busy(status)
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
