package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pith/pith/internal/app"
)

// grammar is the command line. Each command is a struct of its flags and arguments, with a Run method
// that does its work and a Help method that describes it.
type grammar struct {
	// Chat is pith without a subcommand. Users cannot type its name.
	Chat chatCommand `cmd:"" default:"withargs" hidden:""`
}

// subcommands is the rest of the grammar. Kong takes milliseconds to read it, so it is embedded only when needed.
// The tag "help" is a command's line in the list of commands, and "args" is what follows its name there.
type subcommands struct {
	ACP        acpCommand          `cmd:"" name:"acp" help:"Serve an editor."`
	Auth       authCommands        `cmd:"" help:"Sign in to a provider."`
	Completion completionCommand   `cmd:"" args:"SHELL" help:"Print the completions for bash, zsh or fish."`
	Doctor     doctorCommand       `cmd:"" help:"Check the configuration, model, sandbox and MCP servers."`
	Env        envCommands         `cmd:"" help:"Start an agent with its own servers, rules and container."`
	Eval       evalCommand         `cmd:"" args:"[TASKS]" help:"Compare models, settings and agents on tasks."`
	Install    installCommand      `cmd:"" args:"SOURCE" help:"Install a package of extensions, skills, prompts or themes."`
	List       listPackagesCommand `cmd:"" help:"List the packages."`
	Llama      llamaCommands       `cmd:"" help:"Install, update or remove llama.cpp."`
	MCP        mcpCommands         `cmd:"" name:"mcp" help:"Manage MCP servers."`
	Remove     removeCommand       `cmd:"" aliases:"uninstall" args:"SOURCE" help:"Remove a package."`
	Trust      trustCommand        `cmd:"" args:"[DIR]" help:"Approve a project's files."`
	Tune       tuneCommand         `cmd:"" args:"[MODEL]" help:"Find the fastest settings for a model that pith runs."`
	Update     updateCommand       `cmd:"" args:"[SOURCE]" help:"Update packages."`
	Config     configCommand       `cmd:"" hidden:"" passthrough:""`
}

// mentionsSubcommand reports whether any of args is named like a subcommand.
func mentionsSubcommand(args []string) bool {
	for field := range reflect.TypeFor[subcommands]().Fields() {
		names := append(strings.Split(field.Tag.Get("aliases"), ","), strings.ToLower(field.Name))
		if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, arg) }) {
			return true
		}
	}
	return false
}

// configCommand keeps Pi's "config" from being sent to the model as a prompt.
type configCommand struct {
	Args []string `arg:"" optional:""`
}

func (*configCommand) Run() error {
	return errors.New(`pith does not have Pi's "config" command; filter a package in the setting "packages". ` +
		`To send that word as a prompt, put -p before it`)
}

// errDone ends a run early without a failure: the help has been printed, or an extension has asked pith to quit.
var errDone = errors.New("done")

// runCommandLine runs the command that args name.
func (c *cli) runCommandLine(ctx context.Context, args []string) error {
	p, err := newParser(c.stdout, mentionsSubcommand(args))
	if err != nil {
		return err
	}
	parsed, err := p.parse(args)
	if err != nil {
		return err
	}
	c.leading = p.leading
	if c.leading.Offline {
		if err := os.Setenv("PITH_OFFLINE", "1"); err != nil {
			return err
		}
	}
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run(c)
}

// parser reads one command line into the grammar.
type parser struct {
	kong    *kong.Kong
	grammar grammar
	// leading has the flags that stand before a subcommand.
	leading flags
	// helped is set once Kong has printed the help.
	helped bool
}

// newParser returns a parser that prints help to stdout.
func newParser(stdout io.Writer, withSubcommands bool) (*parser, error) {
	p := &parser{}
	options := []kong.Option{
		kong.Name("pith"),
		kong.Writers(stdout, io.Discard),
		kong.Help(printHelp),
		kong.Exit(func(int) { p.helped = true }),
		kong.WithHyphenPrefixedParameters(true),
		kong.Vars{"optional_tools": enumerate(app.OptionalTools())},
	}
	if withSubcommands {
		options = append(options, kong.Embed(&subcommands{}))
	}
	var err error
	p.kong, err = kong.New(&p.grammar, options...)
	return p, err
}

// parseAs has Kong parse args as the flags and arguments of a command.
func (p *parser) parseAs(command *kong.Node, args []string) (*kong.Context, error) {
	parsed, err := p.kong.Parse(append(commandPath(command), args...))
	if p.helped {
		return nil, errDone
	}
	if err != nil {
		return nil, fmt.Errorf("%w (see %s --help)", err, commandName(command))
	}
	return parsed, nil
}

// commandPath returns the words that select a command in the grammar.
func commandPath(command *kong.Node) []string {
	if command.Parent == nil {
		return nil
	}
	return append(commandPath(command.Parent), command.Name)
}

// commandName returns a command as users type it, such as "pith mcp add".
func commandName(command *kong.Node) string {
	if isChat(command) {
		return "pith"
	}
	return strings.Join(append([]string{"pith"}, commandPath(command)...), " ")
}

func isChat(command *kong.Node) bool {
	_, ok := commandValue(command).(*chatCommand)
	return ok
}

// commandValue returns a pointer to the command's struct in the grammar.
func commandValue(command *kong.Node) any {
	return command.Target.Addr().Interface()
}

// subcommand returns the command of a group that users call by this name, or nil.
func subcommand(group *kong.Node, name string) *kong.Node {
	for _, child := range group.Children {
		named := child.Name == name || slices.Contains(child.Aliases, name)
		if named && !isChat(child) {
			return child
		}
	}
	return nil
}

// listedCommands returns the commands of a group that help and completion show.
func listedCommands(group *kong.Node) []*kong.Node {
	return slices.DeleteFunc(slices.Clone(group.Children), func(child *kong.Node) bool { return child.Hidden })
}

// commandFlags returns the flags that a command takes, --help among them.
func commandFlags(command *kong.Node) []*kong.Flag {
	return slices.Concat(command.AllFlags(false)...)
}
