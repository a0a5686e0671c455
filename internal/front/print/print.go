// Package print runs the prompts of the command line, one after the other.
package print

import (
	"context"
	"errors"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/callhelp"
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
	app *app.App
	// input has the preface and the images until a prompt has taken them.
	input  Input
	show   func(string)
	answer string
	// beforeReminder is how things stood when the model was last reminded of its commands, until it has answered that.
	beforeReminder *progress
}

// progress is an answer, with the number of replies that the session had when it was given.
type progress struct {
	answer  string
	replies int
}

// Run sends the messages, and stops at the first that fails; then it waits for
// subagents and for what is scheduled by the clock, and lets the model wait for its commands. It returns
// the last answer, of the model or of a command, or as much of it as there was. Show gets all that commands say.
func Run(ctx context.Context, a *app.App, input Input, show func(string)) (answer string, err error) {
	p := &printer{app: a, input: input, show: show}
	a.Front = app.Front{UI: feature.Headless(p.say), Compose: p.compose}
	watch := &app.Watch{Ended: p.takeReply, Finishing: p.noteReminder}
	defer a.Watch(watch)()

	messages := input.Messages
	if len(messages) == 0 {
		messages = []string{""}
	}
	for i, message := range messages {
		if _, err := a.Submit(ctx, app.Input{Text: message, IfBusy: pith.FollowUpIfBusy}); err != nil {
			return "", err
		}
		wait := watch.WaitUntilIdle
		if i == len(messages)-1 {
			wait = watch.WaitUntilDone
		}
		if err := wait(ctx); err != nil {
			return p.answer, err
		}
	}
	return p.answer, nil
}

// compose gives the first prompt the preface and the images.
func (p *printer) compose(_ context.Context, prompt string) (llm.Content, error) {
	content := append(llm.Content{llm.Text(p.input.Preface + prompt)}, p.input.Images...)
	p.input = Input{}
	return content, nil
}

func (p *printer) say(text string) {
	p.answer = text
	p.show(text)
}

func (p *printer) replies() int { return p.app.Log().Stats().AssistantMessages }

func (p *printer) noteReminder(finish func() (asked bool)) {
	now := progress{answer: p.answer, replies: p.replies()}
	if finish() {
		p.beforeReminder = &now
	}
}

// takeReply takes the outcome of a run.
func (p *printer) takeReply(reply *llm.Message, err error) error {
	p.answer = ""
	if reply != nil {
		p.answer = p.beforeNudge() + reply.Content.Text()
	}
	before := p.beforeReminder
	p.beforeReminder = nil
	if before != nil && before.answer != "" && p.replies() <= before.replies+1 {
		p.answer = before.answer // The model has learnt nothing since, and may have said no more than "Done."
		return err
	}
	if err == nil && reply != nil && reply.StopReason == llm.StopLength {
		return errCutOff(reply, p.app.Session().Model())
	}
	return err
}

// beforeNudge returns the answer before the last one, if only a nudge lies between them. That one may be all that the user wanted.
func (p *printer) beforeNudge() string {
	messages := p.app.Log().Messages()
	if len(messages) < 3 {
		return ""
	}
	answer := messages[len(messages)-3]
	if messages[len(messages)-2].CustomType != callhelp.NudgeKind || answer.Role != llm.RoleAssistant {
		return ""
	}
	return answer.Content.Text() + "\n\n"
}

func errCutOff(reply *llm.Message, model llm.Model) error {
	if window := model.ContextWindow; window > 0 && reply.Usage.TotalTokens >= window-1 {
		return fmt.Errorf("the reply was cut off: the context window of %d tokens is full; give the server a larger one, or start a new session", window)
	}
	return errors.New("the reply was cut off at the output limit; raise the model's maxTokens, or the server's own limit")
}
