package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// verb is a subcommand, or with verbs below it a group of them.
type verb struct {
	name string
	// usage is its line in the help, with a tab before the summary. A verb without one is not listed.
	usage string
	// run parses its arguments before it does anything else. A group's gets those that start with none of its verbs.
	run   func(context.Context, []string) error
	below []verb
}

func (c *cli) root() verb {
	return verb{
		name: "pith",
		run:  c.converse,
		below: []verb{
			{"acp", "\tServe an editor.", c.serveACP, nil},
			{"auth", "\tSign in to a provider.", nil, c.authVerbs()},
			{"completion", "SHELL\tPrint the completions for bash, zsh or fish.", c.completion, nil},
			{"doctor", "\tCheck the configuration, model, sandbox and MCP servers.", c.doctor, nil},
			(&envs{cli: c}).group(),
			{"install", "SOURCE\tInstall a package of extensions, skills, prompts or themes.", c.install, nil},
			{"list", "\tList the packages.", c.listPackages, nil},
			{"llama", "\tInstall, update or remove llama.cpp.", nil, c.llamaVerbs()},
			{"mcp", "\tManage MCP servers.", nil, c.mcpVerbs()},
			{"remove", "SOURCE\tRemove a package.", c.remove, nil},
			{"trust", "[DIR]\tApprove a project's files.", c.trust, nil},
			{"tune", "[MODEL]\tFind the fastest settings for a model that pith runs.", c.tune, nil},
			{"update", "[SOURCE]\tUpdate packages.", c.update, nil},
			{name: "uninstall", run: c.remove},
			{
				name: "config",
				run: func(context.Context, []string) error {
					return errors.New(`pith does not have Pi's "config" command; filter a package in the setting "packages". To send that word as a prompt, put -p before it`)
				},
			},
		},
	}
}

// dispatch runs the verb that args name below v, whose own words are path.
func (c *cli) dispatch(ctx context.Context, v verb, path string, args []string) error {
	first := append(args, "--help")[0]
	at := slices.IndexFunc(v.below, func(sub verb) bool { return sub.name == first })
	switch {
	case at >= 0:
		return c.dispatch(ctx, v.below[at], path+" "+first, args[1:])
	case v.below != nil && v.usage != "" && slices.Contains([]string{"--help", "-h", "help"}, first):
		return c.say("Usage: " + path + " COMMAND\n\n" + v.listing())
	case v.run == nil:
		return fmt.Errorf("%s has no such command (see %[1]s --help); to send these words as a prompt, put -p before them", path)
	}
	return v.run(ctx, args)
}

func (v verb) listed() []verb {
	return slices.DeleteFunc(slices.Clone(v.below), func(sub verb) bool { return sub.usage == "" })
}

func (v verb) listing() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, sub := range v.listed() {
		_, _ = fmt.Fprintf(table, "  %s %s\n", sub.name, sub.usage) // a builder takes all
	}
	_ = table.Flush()
	return text.String() + "\nEach command has --help."
}

// sharing returns one of several verbs that a function tells apart by name.
func sharing(run func(ctx context.Context, name string, args []string) error, name, usage string) verb {
	return verb{
		name:  name,
		usage: usage,
		run:   func(ctx context.Context, args []string) error { return run(ctx, name, args) },
	}
}
