// Package command holds the slash commands. Each is written once, against
// [UI], and works in every front end.
package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature/histedit/editblock"
)

// Origin is the kind of thing that a command comes from.
type Origin string

// The origins, under Pi's names.
const (
	BuiltIn   Origin = "builtin"
	Extension Origin = "extension"
	Template  Origin = "prompt"
	Skill     Origin = "skill"
)

// Command is a slash command.
type Command struct {
	// Name has no slash. Usage hints at the arguments.
	Name, Usage, Description string
	Origin                   Origin
	Source                   config.Source
	// Unlisted commands work, but are not offered.
	Unlisted bool
	run      func(*call) error
}

// Outcome is what is left to do about an input. At most one field is set.
type Outcome struct {
	// Prompt is to be sent to the model.
	Prompt *string
	// Start begins a run that has no prompt.
	Start func(context.Context) (*pith.Run, error)
	// Work takes long, and may be done beside the goroutine that drives the app.
	Work func(context.Context) error
}

// call is one use of a command.
type call struct {
	ctx context.Context
	app *app.App
	ui  UI
	// raw is all that follows the command's name, and args the same, trimmed.
	raw, args string
	outcome   Outcome
}

// send has a command end in a prompt.
func (c *call) send(prompt string, err error) error {
	c.outcome.Prompt = &prompt
	return err
}

func (c *call) showf(format string, args ...any) { c.ui.Show(fmt.Sprintf(format, args...)) }

func builtIn(name, usage, description string, run func(*call) error) Command {
	return Command{Name: name, Usage: usage, Description: description, Origin: BuiltIn, run: run}
}

// builtIns returns the commands that pith itself has.
func builtIns() []Command {
	return slices.Concat(modelCommands(), historyCommands(), []Command{
		builtIn("settings", "", "Change settings", (*call).settings),
		builtIn("new", "", "Start a new session", (*call).newSession),
		builtIn("resume", "[search]", "Go on with another session", (*call).resume),
		builtIn("tree", "", "Go back to any point of this session", (*call).tree),
		builtIn("clone", "", "Go on in a copy of this session", (*call).clone),
		builtIn("name", "[name]", "Name this session", (*call).name),
		builtIn("session", "", "Show this session's file, tokens and cost", (*call).session),
		builtIn("import", "FILE", "Go on with a copy of a session file", (*call).importSession),
		builtIn("export", "[--redact] [FILE]", "Save this session as HTML, or as FILE.jsonl", (*call).export),
		builtIn("trust", "[yes|no]", "Decide whether this project's files are loaded", (*call).trust),
		builtIn("mcp", mcpUsage, "Show and manage the MCP servers", (*call).mcp),
		builtIn("reload", "", "Read settings, instructions, skills and themes again", (*call).reload),
		builtIn("hotkeys", "", "Show the keys", inTerminal(func(c *call, t Terminal) { c.ui.Show(t.Hotkeys()) })),
		builtIn("help", "", "Show the commands", (*call).help),
		builtIn("quit", "", "Leave pith", inTerminal(func(_ *call, t Terminal) { t.Quit() })),
	})
}

func inTerminal(run func(*call, Terminal)) func(*call) error {
	return func(c *call) error {
		terminal, ok := c.ui.(Terminal)
		if !ok {
			return errNeedsTerminal
		}
		run(c, terminal)
		return nil
	}
}

// List returns all commands in order of precedence: pith's own, and those of
// extensions, templates and skills.
func List(a *app.App) []Command {
	project := a.Project()
	list := slices.DeleteFunc(builtIns(), func(c Command) bool { return c.Name == "mcp" && a.Extensions().HasCommand(c.Name) })
	for _, command := range a.Session().Commands() {
		list = append(list, Command{
			Name:        command.Name,
			Usage:       command.Usage,
			Description: command.Description,
			Origin:      Extension,
			Source:      a.Features().CommandSource(command.Name),
			run: func(c *call) error {
				c.ui.Busy("Running /" + command.Name)
				result, err := command.Run(c.ctx, c.args)
				if result.Show != "" {
					c.ui.Show(a.Mask(result.Show))
				}
				if result.Prompt == "" {
					return err
				}
				return c.send(result.Prompt, err)
			},
		})
	}
	for _, template := range project.Templates {
		list = append(list, Command{
			Name:        template.Name,
			Usage:       template.ArgumentHint,
			Description: template.Description,
			Origin:      Template,
			Source:      template.Source,
			run:         func(c *call) error { return c.send(template.Expand(c.args), nil) },
		})
	}
	for _, skill := range project.Skills {
		list = append(list, Command{
			Name:        "skill:" + skill.Name,
			Description: skill.Description,
			Origin:      Skill,
			Source:      skill.Source,
			Unlisted:    !project.Settings.EnableSkillCommands,
			run:         func(c *call) error { return c.send(skill.Expand(c.args)) },
		})
	}
	taken := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(list, claudeCommands(a), yielding()), func(command Command) bool {
		shadowed := taken[command.Name]
		taken[command.Name] = true
		return shadowed
	})
}

// ErrUnknown is the error for a command that does not exist.
var ErrUnknown = errors.New("there is no command")

// piOnly are the commands of Pi that pith lacks.
var piOnly = []string{"share", "bug", "changelog"}

// Resolve carries out the user's input if it is a command or edit blocks. Any
// other input is the prompt.
func Resolve(ctx context.Context, a *app.App, ui UI, input string) (Outcome, error) {
	a.Extensions().Settle(ctx)
	if !a.Extensions().Listens("input") || isOwn(a, input) {
		return resolve(ctx, a, ui, input)
	}
	input, handled, err := a.Extensions().Input(ctx, input)
	if handled || err != nil {
		return Outcome{}, err
	}
	if isOwn(a, input) { // an extension has made it so
		return Outcome{Prompt: &input}, nil
	}
	return resolve(ctx, a, ui, input)
}

// isOwn reports whether an input is for pith or an extension's command, and so no prompt.
func isOwn(a *app.App, input string) bool {
	first, _ := words.Cut(input)
	return editblock.Starts(input) || strings.HasPrefix(input, "/") &&
		slices.ContainsFunc(List(a), func(c Command) bool { return "/"+c.Name == first && (c.Origin == BuiltIn || c.Origin == Extension) })
}

func resolve(ctx context.Context, a *app.App, ui UI, input string) (Outcome, error) {
	c := &call{ctx: ctx, app: a, ui: ui, args: input}
	if editblock.Starts(input) {
		return Outcome{}, whenIdle((*call).applyEdits)(c)
	}
	name, isCommand := strings.CutPrefix(input, "/")
	if !isCommand {
		return Outcome{Prompt: &input}, nil
	}
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, c.raw = name[:i], name[i:]
	}
	c.args = strings.TrimSpace(c.raw)
	if err := a.MCP().AwaitCommand(ctx, name); err != nil {
		return Outcome{}, a.MaskError(err)
	}
	var names []string
	for _, command := range List(a) {
		names = append(names, command.Name)
		if command.Name != name {
			continue
		}
		switch err := command.run(c); {
		case err == nil:
			return c.outcome, nil
		case errors.Is(err, ErrDismissed):
			return Outcome{}, nil
		case errors.Is(err, errNeedsTerminal):
			return Outcome{}, fmt.Errorf("%s: %w", strings.TrimSpace("/"+name+" "+command.Usage), err)
		default:
			return Outcome{}, a.MaskError(err)
		}
	}
	// A program may mean any text. A person at the terminal has mistyped, unless it is a path or a comment.
	_, typed := ui.(Terminal)
	if strings.ContainsAny(name, "/*") || !typed && !strings.HasPrefix(name, "skill:") && !strings.HasPrefix(name, "mcp__") && !slices.Contains(piOnly, name) {
		return Outcome{Prompt: &input}, nil
	}
	if guess := spelling.Nearest(name, names); guess != "" && !slices.Contains(piOnly, name) {
		return Outcome{}, fmt.Errorf("%w /%s. Did you mean /%s?", ErrUnknown, name, guess)
	}
	return Outcome{}, fmt.Errorf("%w /%s; /help lists them. To send this as text, start it with a space", ErrUnknown, name)
}

func (c *call) help() error {
	var rows [][2]string
	for _, command := range List(c.app) {
		if !command.Unlisted {
			rows = append(rows, [2]string{strings.TrimSpace("/" + command.Name + " " + command.Usage), command.Description})
		}
	}
	if _, ok := c.ui.(Terminal); ok {
		rows = append(rows, [2]string{"!COMMAND", "Run a command, and show the model its output"},
			[2]string{"!!COMMAND", "Run a command for yourself"}, [2]string{"@FILE", "Name a file; an image is attached"})
	}
	c.ui.Show(Columns(rows))
	return nil
}

// Columns lays pairs out as two columns.
func Columns(rows [][2]string) string {
	const widest = 30
	width := 0
	for _, row := range rows {
		width = max(width, min(len(row[0]), widest))
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight(fmt.Sprintf("%-*s  %s", width, row[0], row[1]), " ")
	}
	return strings.Join(lines, "\n")
}
