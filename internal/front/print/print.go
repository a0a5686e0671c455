// Package print runs the prompts of the command line, one after the other.
package print

import (
	"context"
	"errors"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/llm"
)

// Input is what the command line gives to work on.
type Input struct {
	// Preface and Images go with the first message: standard input and @files.
	Preface string
	Images  llm.Content
	// Messages are sent as a turn each.
	Messages []string
}

// printer is the state of one [Run].
type printer struct {
	app    *app.App
	input  Input
	show   func(string)
	answer string
	// runs are those whose outcome has yet to be looked at, oldest first.
	runs []*pith.Run
	seen map[*pith.Run]bool
	// beforeReminder is how things stood when the model was last reminded of its commands, until it has answered that.
	beforeReminder *standing
}

// standing is an answer, with the number of replies that the session had when it was given.
type standing struct {
	answer  string
	replies int
}

// Run sends the messages, and stops at the first that fails; then it waits for
// subagents and for what is scheduled by the clock, and lets the model wait for its commands. It returns
// the last answer, of the model or of a command, or as much of it as there was. Show gets all that commands say.
func Run(ctx context.Context, a *app.App, input Input, show func(string)) (answer string, err error) {
	p := &printer{app: a, input: input, show: show, seen: map[*pith.Run]bool{a.Features().LatestRun(): true}}
	if len(input.Messages) == 0 {
		input.Messages = []string{""}
	}
	for i, message := range input.Messages {
		if _, err := p.submit(ctx, message); err != nil {
			return "", err
		}
		if err := p.settle(ctx, i == len(input.Messages)-1); err != nil {
			return p.answer, err
		}
	}
	if left, _ := a.Schedule.Pending(); left > 0 {
		a.Session().Notify(fmt.Sprintf("The work ended before %s came due.", plain.Count(left, "scheduled message")))
	}
	return p.answer, nil
}

func (p *printer) submit(ctx context.Context, message string) (command.Outcome, error) {
	outcome, err := command.Resolve(ctx, p.app, command.Headless(p.say), message)
	var run *pith.Run
	switch {
	case outcome.Work != nil:
		err = outcome.Work(ctx)
	case outcome.Start != nil:
		run, err = outcome.Start(ctx)
	case outcome.Prompt != nil:
		content := append(llm.Content{llm.Text(p.input.Preface + *outcome.Prompt)}, p.input.Images...)
		run, err = p.app.Session().Submit(ctx, pith.FollowUpIfBusy, content...)
		p.input = Input{}
	}
	if run != nil {
		p.add(run)
	}
	return outcome, err
}

func (p *printer) say(text string) {
	p.answer = text
	p.show(text)
}

// settle waits for the runs, and carries out what comes due meanwhile.
func (p *printer) settle(ctx context.Context, awaitClock bool) error {
	for {
		if p.app.Session().Running() == nil {
			p.app.Extensions().Settle(ctx) // the end of a run may make them start another
		}
		awaited := p.app.Features().Tasks.Awaited() // one that has ended by now has started its run
		if run := p.woken(); run != nil {
			p.add(run)
		}
		if len(p.runs) > 0 && p.app.Session().Running() != p.runs[0] {
			if err := p.conclude(); err != nil {
				return err
			}
			continue
		}
		due, err := command.RunDue(ctx, p.app, func(input string) (command.Outcome, error) { return p.submit(ctx, input) })
		if err != nil {
			return err
		}
		_, timed := p.app.Schedule.Pending()
		ended := ctx.Done()
		busy := p.busy()
		switch {
		case due:
			continue
		case len(p.runs) > 0:
			ended = p.runs[0].Done()
		case busy != nil && ctx.Err() == nil:
			select {
			case <-busy:
			case <-ended:
			case <-p.app.Schedule.Ready():
			}
			continue
		case p.woken() != nil:
			continue
		case awaited != nil && awaitClock && ctx.Err() == nil:
			select {
			case <-awaited:
			case <-ended:
			}
			continue
		case !awaitClock || ctx.Err() != nil:
			return ctx.Err()
		case timed == 0:
			if p.remind(ctx) {
				continue
			}
			return ctx.Err()
		}
		select {
		case <-ended:
		case <-p.app.Schedule.Ready():
		}
	}
}

// busy returns a channel that closes when the session has done what it is doing, or nil if it is idle. That may be an
// extension's compaction, whose outcome is for that extension, or a run that has yet to announce its start.
func (p *printer) busy() <-chan struct{} {
	if compacting := p.app.Extensions().Compacting(); compacting != nil {
		return compacting
	}
	if run := p.app.Session().Running(); run != nil {
		return run.Done()
	}
	return nil
}

// remind asks the model about the commands that would end with pith. It reports whether there is more to wait for.
func (p *printer) remind(ctx context.Context) bool {
	tasks := p.app.Features().Tasks
	if len(tasks.List()) > 0 {
		now := standing{p.answer, p.app.Log().Stats().AssistantMessages}
		if tasks.Remind(ctx) {
			p.beforeReminder = &now
		}
	}
	return p.busy() != nil || p.woken() != nil
}

// woken returns a new run of the model that a background task or an extension has started, or nil.
func (p *printer) woken() *pith.Run {
	if run := p.app.Features().LatestRun(); !p.seen[run] {
		return run
	}
	return nil
}

func (p *printer) add(run *pith.Run) {
	p.runs = append(p.runs, run)
	p.seen[run] = true
}

// conclude takes the outcome of the oldest run.
func (p *printer) conclude() error {
	reply, err := p.runs[0].Wait()
	p.runs = p.runs[1:]
	p.answer = ""
	if reply != nil {
		p.answer = reply.Content.Text()
	}
	before := p.beforeReminder
	p.beforeReminder = nil
	if before != nil && before.answer != "" && p.app.Log().Stats().AssistantMessages <= before.replies+1 {
		p.answer = before.answer // The model has learnt nothing since, and may have said no more than "Done."
		return err
	}
	if err == nil && reply != nil && reply.StopReason == llm.StopLength {
		return errCutOff(reply, p.app.Session().Model())
	}
	return err
}

func errCutOff(reply *llm.Message, model llm.Model) error {
	if window := model.ContextWindow; window > 0 && reply.Usage.TotalTokens >= window-1 {
		return fmt.Errorf("the reply was cut off: the context window of %d tokens is full; give the server a larger one, or start a new session", window)
	}
	return errors.New("the reply was cut off at the output limit; raise the model's maxTokens, or the server's own limit")
}
