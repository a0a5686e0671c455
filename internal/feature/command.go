package feature

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
)

// Command is a slash command. It is written once, against [UI], and works in every front end.
type Command struct {
	// Name has no slash. Usage hints at the arguments.
	Name, Usage, Description string
	// Run may be called during a run, and so beside the feature's tools, unless it is wrapped in [WhenIdle].
	Run func(*Call) error
	// Complete, if set, returns what could stand in place of the arguments typed so far. It may be called concurrently.
	Complete func(ctx context.Context, args string) []string
	Details
}

// Details are what the pith command knows about a slash command beyond what the library does.
type Details struct {
	// Origin is empty for a command that is built in.
	Origin Origin
	// Source is the file that a command comes from, if it is not built in.
	Source config.Source
	// Group is where /help lists a built-in command. It defaults to [Feature.Group].
	Group Group
	// Aliases are the names that other agents have for the command. Arguments may follow a name, after a space.
	// Any command of such a name takes the alias's place. An alias must destroy no more than its name does elsewhere.
	Aliases []string
	// AliasOf is set on the command that stands for an alias. It is the name, and any arguments, that the alias leads to.
	AliasOf string
	// Unlisted commands work, but are not offered.
	Unlisted bool
	// Yields lets the user's or a project's command of the same name take this one's place.
	Yields bool
	// NotForEditors keeps the command out of an editor's list, since the editor has its own way or no way to do it.
	NotForEditors bool
}

// Origin is the kind of thing that a command comes from.
type Origin string

// The origins have Pi's names.
const (
	BuiltIn   Origin = ""
	Extension Origin = "extension"
	Template  Origin = "prompt"
	Skill     Origin = "skill"
)

// Call is one use of a command.
type Call struct {
	// Host leads to the current session, which the command may replace.
	*Host
	UI UI
	// Raw is all that follows the command's name, and Args is the same, trimmed.
	Raw, Args string
	// Result is what the app does once the command has returned: send a prompt, start a run, or do slow work.
	Result pith.CommandResult

	ctx context.Context
}

// NewCall returns a call without arguments, for using a command's code from outside a session.
func NewCall(ctx context.Context, host *Host, ui UI) *Call {
	return &Call{Host: host, UI: ui, ctx: ctx}
}

// Context ends when the user interrupts the command.
func (c *Call) Context() context.Context { return c.ctx }

// Showf tells the user something.
func (c *Call) Showf(format string, args ...any) { c.UI.Show(fmt.Sprintf(format, args...)) }

// InTerminal reports whether a person has typed the command in the interactive terminal.
func (c *Call) InTerminal() bool {
	_, ok := c.UI.(Terminal)
	return ok
}

// Path returns a path as it is shown to the user.
func (c *Call) Path(path string) string { return plain.Path(path, c.User.Home) }

// Tokens returns a number of tokens as it is shown to the user.
func (c *Call) Tokens(n int) string { return plain.Tokens(n, c.Settings().Display.TokenCountBase) }

// NeedIdle returns an error if the agent is at work.
func (c *Call) NeedIdle() error {
	if c.Session().Running() != nil {
		return errors.New("the agent is at work: interrupt it first, or put this on the line below /schedule")
	}
	return nil
}

// WhenIdle wraps a command's Run, so that it is refused while the agent is at work.
func WhenIdle(run func(*Call) error) func(*Call) error {
	return func(c *Call) error {
		if err := c.NeedIdle(); err != nil {
			return err
		}
		return run(c)
	}
}

// PathArgument undoes what completion and dragging a file add to its path.
func PathArgument(args string) string { return strings.Trim(strings.TrimPrefix(args, "@"), `"'`) }

// Number reads a word that has digits and nothing else. Too many digits give the largest number.
func Number(word string) (int, bool) {
	n, _ := strconv.Atoi(word)
	return n, word != "" && strings.Trim(word, "0123456789") == ""
}

// Unquote takes the double quotes from around a text, and reports whether it had any.
func Unquote(text string) (string, bool) {
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1], true
	}
	return text, false
}

type inputKey struct{}

// typedInput is what a [Call] needs beyond the arguments of [pith.Command.Run].
type typedInput struct {
	ui  UI
	raw string
}

// WithInput returns the context in which to run a command, for the text raw that was typed after its name in ui.
func WithInput(ctx context.Context, ui UI, raw string) context.Context {
	return context.WithValue(ctx, inputKey{}, typedInput{ui: ui, raw: raw})
}

// Command returns a command in the form that [pith.Hooks.Commands] takes. A feature needs
// this only for commands that come and go. It lists the others in [Feature.Commands].
func (h *Host) Command(c Command) pith.Command {
	run := func(ctx context.Context, args string) (pith.CommandResult, error) {
		input := ctx.Value(inputKey{}).(typedInput)
		call := NewCall(ctx, h, input.ui)
		call.Raw = input.raw
		call.Args = args
		err := c.Run(call)
		return call.Result, err
	}
	return pith.Command{Name: c.Name, Usage: c.Usage, Description: c.Description, Run: run, Complete: c.Complete, Details: c.Details}
}

// withCommands returns a value for [pith.Hooks.Commands] that has a feature's commands, and those of more, which may be nil.
func (a *Agent) withCommands(f Feature, more func() []pith.Command) func() []pith.Command {
	return func() []pith.Command {
		var commands []pith.Command
		for _, c := range f.Commands {
			c.Group = cmp.Or(c.Group, f.Group)
			commands = append(commands, a.Host.Command(c))
		}
		if more != nil {
			commands = append(commands, more()...)
		}
		return commands
	}
}

// DetailsOf returns the details of a command. One that has none is an extension's.
func DetailsOf(c pith.Command) Details {
	if details, ok := c.Details.(Details); ok {
		return details
	}
	source := config.Source{Path: "builtin:" + c.Name, Source: "builtin", Scope: "temporary", Origin: "top-level"}
	return Details{Origin: Extension, Source: source}
}

// Commands returns the commands that the user can run, in order of precedence: pith's own, those
// of extensions, those from files, those of pith's own that yield, and the aliases. No two have the same name:
// an extension's command that has the name of one of pith's gets [DisplacedPrefix] before it.
func (a *Agent) Commands() []pith.Command {
	commands := a.Session.Commands()
	slices.SortStableFunc(commands, func(x, y pith.Command) int { return precedence(x) - precedence(y) })
	renameDisplaced(commands)
	var aliases []pith.Command
	for _, command := range commands {
		aliases = append(aliases, aliasesOf(command)...)
	}
	commands = append(commands, aliases...)
	taken := map[string]bool{}
	return slices.DeleteFunc(commands, func(c pith.Command) bool {
		shadowed := taken[c.Name]
		taken[c.Name] = true
		return shadowed
	})
}

// DisplacedPrefix starts the name of an extension's command whose own name pith has.
const DisplacedPrefix = "ext:"

// renameDisplaced keeps the commands of extensions within reach. The commands must be in order of precedence.
func renameDisplaced(commands []pith.Command) {
	builtIn := map[string]bool{}
	for i, command := range commands {
		switch origin := DetailsOf(command).Origin; {
		case origin == BuiltIn:
			builtIn[command.Name] = true
		case origin == Extension && builtIn[command.Name]:
			commands[i].Name = DisplacedPrefix + command.Name
		}
	}
}

func precedence(c pith.Command) int {
	details := DetailsOf(c)
	switch {
	case details.Yields:
		return 3
	case details.Origin == BuiltIn:
		return 0
	case details.Origin == Extension:
		return 1
	}
	return 2
}
