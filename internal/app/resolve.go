package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/feature"
)

// ErrUnknownCommand is the error for a command that does not exist.
var ErrUnknownCommand = errors.New("there is no command")

// piOnly are the commands of Pi that pith lacks.
var piOnly = []string{"share", "bug", "changelog"}

// nextStep is what is left to do about an input once its command, if any, has run. The zero value is nothing.
type nextStep struct {
	// A prompt may be empty, since the front end may add to it.
	isPrompt bool
	prompt   string
	start    func(context.Context) (*pith.Run, error)
	work     func(context.Context) error
}

func promptStep(text string) nextStep { return nextStep{isPrompt: true, prompt: text} }

// resolve lets the features see an input and change its attachments, and runs it if it is a command. Any other input is a prompt.
func (a *App) resolve(ctx context.Context, in *Input) (nextStep, error) {
	a.CatchUp(ctx)
	text := in.Text
	if !a.isReserved(text) || a.isAlias(text) { // An extension may have its own use for an alias.
		typed := feature.Typed{Text: in.Text, Attachments: in.Attachments, IfBusy: in.IfBusy}
		handled, err := a.intercept(ctx, &typed)
		if handled || err != nil {
			return nextStep{}, err
		}
		text = typed.Text
		in.Attachments = typed.Attachments
		if text != in.Text && a.isReserved(text) { // A feature cannot turn a prompt into one of pith's commands.
			return promptStep(text), nil
		}
	}
	if command := a.match(text); command != nil {
		result, err := a.Command(*command).Run(feature.WithInput(ctx, a.Front.UI, text), text)
		return stepOf(result), err
	}
	if strings.HasPrefix(text, "/") {
		return a.resolveCommand(ctx, text)
	}
	return promptStep(text), nil
}

// isReserved reports whether an input is for pith or for an extension's command, and so can be no prompt.
func (a *App) isReserved(text string) bool {
	if a.match(text) != nil {
		return true
	}
	if !strings.HasPrefix(text, "/") {
		return false
	}
	name, _ := splitCommand(text)
	command, found := a.findCommand(name)
	origin := feature.DetailsOf(command).Origin
	return found && (origin == feature.BuiltIn || origin == feature.Extension)
}

func (a *App) isAlias(text string) bool {
	name, _ := splitCommand(text)
	command, _ := a.findCommand(name)
	return strings.HasPrefix(text, "/") && feature.DetailsOf(command).AliasOf != ""
}

func (a *App) intercept(ctx context.Context, typed *feature.Typed) (handled bool, err error) {
	for _, f := range a.Features {
		if f.Input.Intercept == nil {
			continue
		}
		handled, err = f.Input.Intercept(ctx, a.Agent(), typed)
		if handled || err != nil {
			break
		}
	}
	return handled, err
}

// match returns the command for an input that a feature knows by its form, or nil.
func (a *App) match(text string) *feature.Command {
	for _, f := range a.Features {
		if f.Input.Match == nil {
			continue
		}
		if command := f.Input.Match(text); command != nil {
			return command
		}
	}
	return nil
}

// splitCommand returns the name after the slash, and all that follows the name.
func splitCommand(text string) (name, raw string) {
	name = strings.TrimPrefix(text, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		return name[:end], name[end:]
	}
	return name, ""
}

func (a *App) findCommand(name string) (pith.Command, bool) {
	for _, command := range a.Agent().Commands() {
		if command.Name == name {
			return command, true
		}
	}
	return pith.Command{}, false
}

func (a *App) resolveCommand(ctx context.Context, text string) (nextStep, error) {
	name, raw := splitCommand(text)
	for _, f := range a.Features {
		if f.Input.AwaitCommand == nil {
			continue
		}
		if err := f.Input.AwaitCommand(ctx, a.Agent(), name); err != nil {
			return nextStep{}, a.MaskError(err)
		}
	}
	if command, found := a.findCommand(name); found {
		return a.runCommand(ctx, command, raw)
	}
	if a.mayBeText(name) {
		return promptStep(text), nil
	}
	return nextStep{}, a.unknownCommand(name)
}

func (a *App) runCommand(ctx context.Context, command pith.Command, raw string) (nextStep, error) {
	ui := a.Front.UI
	origin := feature.DetailsOf(command).Origin
	if origin == feature.Extension {
		ui.Busy("Running /" + command.Name)
	}
	result, err := command.Run(feature.WithInput(ctx, ui, raw), strings.TrimSpace(raw))
	if result.Show != "" {
		ui.Show(a.Mask(result.Show))
	}
	switch {
	case err == nil && (origin == feature.Template || origin == feature.Skill):
		return promptStep(result.Prompt), nil // An empty prompt is an error, unless the front end adds to it.
	case err == nil:
		return stepOf(result), nil
	case errors.Is(err, feature.ErrDismissed):
		return nextStep{}, nil
	case errors.Is(err, feature.ErrNeedsTerminal):
		name := cmp.Or(feature.DetailsOf(command).AliasOf, command.Name)
		return nextStep{}, fmt.Errorf("%s: %w", strings.TrimSpace("/"+name+" "+command.Usage), err)
	}
	return nextStep{}, a.MaskError(err)
}

func stepOf(result pith.CommandResult) nextStep {
	return nextStep{isPrompt: result.Prompt != "", prompt: result.Prompt, start: result.Start, work: result.Work}
}

// mayBeText reports whether an input that starts with a slash and names no command is meant for the model.
// A program may mean any text. A person at the terminal has mistyped, unless it is a path or a comment.
func (a *App) mayBeText(name string) bool {
	if strings.ContainsAny(name, "/*") {
		return true
	}
	_, byPerson := a.Front.UI.(feature.Terminal)
	looksLikeCommand := strings.HasPrefix(name, "skill:") || strings.HasPrefix(name, "mcp__") || slices.Contains(piOnly, name)
	return !byPerson && !looksLikeCommand
}

func (a *App) unknownCommand(name string) error {
	if advice := insteadOf(name); advice != "" {
		return fmt.Errorf("%w /%s. %s", ErrUnknownCommand, name, advice)
	}
	var names []string
	for _, command := range a.Agent().Commands() {
		if len(command.Name) > 1 { // Every short word is near to a name of one letter.
			names = append(names, command.Name)
		}
	}
	if guess := spelling.Nearest(name, names); guess != "" && !slices.Contains(piOnly, name) {
		return fmt.Errorf("%w /%s. Did you mean /%s?", ErrUnknownCommand, name, guess)
	}
	return fmt.Errorf("%w /%s; /help lists them. To send this as text, start it with a space", ErrUnknownCommand, name)
}
