package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/alecthomas/kong"
)

// printHelp is Kong's help printer. It lists the commands of a group, and describes any other command.
func printHelp(options kong.HelpOptions, parsed *kong.Context) error {
	command := parsed.Selected()
	if len(command.Children) > 0 {
		_, err := fmt.Fprintf(parsed.Stdout, "Usage: %s COMMAND\n\n%s\n", commandName(command), listCommands(command))
		return err
	}

	// The command is shown as if it were a program, so that the page has neither its aliases nor the name "chat".
	page := &kong.Node{
		Type:       kong.ApplicationNode,
		Name:       commandName(command),
		Help:       command.Detail,
		Flags:      commandFlags(command),
		Positional: command.Positional,
	}
	if isChat(command) {
		whole, err := newParser(io.Discard, true)
		if err != nil {
			return err
		}
		page.Help += "\n\nOther commands:\n" + listCommands(whole.kong.Model.Node)
	}
	program := *parsed.Kong
	program.Model = &kong.Application{Node: page}
	return kong.DefaultHelpPrinter(options, &kong.Context{Kong: &program})
}

// listCommands returns a table of a group's commands.
func listCommands(group *kong.Node) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, command := range listedCommands(group) {
		// Writing to a strings.Builder cannot fail.
		_, _ = fmt.Fprintf(table, "  %s %s\t%s\n", command.Name, command.Tag.Get("args"), command.Help)
	}
	_ = table.Flush()
	return text.String() + "\nEach command has --help."
}

// enumerate returns "a, b and c".
func enumerate(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
