// Package print runs the prompts of the command line, one after the other.
package print

import (
	"context"
	"errors"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/internal/plain"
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
}

// Run sends the messages, and stops at the first that fails; then it waits for
// subagents, and for what is scheduled by the clock. It returns the last answer, of the model or of
// a command, or as much of it as there was. Show gets all that commands say.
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
		if p.adoptWoken(); len(p.runs) > 0 && p.app.Session().Running() != p.runs[0] {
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
		switch {
		case due:
			continue
		case len(p.runs) > 0:
			ended = p.runs[0].Done()
		case awaited != nil && awaitClock && ctx.Err() == nil:
			select {
			case <-awaited:
			case <-ended:
			}
			continue
		case timed == 0 || !awaitClock || ctx.Err() != nil:
			return ctx.Err()
		}
		select {
		case <-ended:
		case <-p.app.Schedule.Ready():
		}
	}
}

// adoptWoken adds a run that the end of a background task has started.
func (p *printer) adoptWoken() {
	for _, run := range []*pith.Run{p.app.Features().LatestRun(), p.app.Session().Running()} {
		if run != nil && !p.seen[run] {
			p.add(run)
		}
	}
}

func (p *printer) add(run *pith.Run) { p.runs, p.seen[run] = append(p.runs, run), true }

// conclude takes the outcome of the oldest run.
func (p *printer) conclude() error {
	reply, err := p.runs[0].Wait()
	if p.runs, p.answer = p.runs[1:], ""; reply != nil {
		p.answer = reply.Content.Text()
	}
	if err == nil && reply.StopReason == llm.StopLength {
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
