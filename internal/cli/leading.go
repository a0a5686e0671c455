package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// leadingFlags are pith's own flags that stand before a subcommand, as a shell alias puts them.
type leadingFlags struct {
	flags
	// words has each flag as one word, in its long form.
	words []string
}

// promptFlags make every word after them a message, or a value of their own.
var promptFlags = []string{"--print", "--mode", "--list-models", "--export", "--version"}

// sessionFlags name a conversation. Before a subcommand, they leave in doubt whether its name is a message.
var sessionFlags = []string{"--continue", "--resume", "--session", "--session-id", "--fork"}

// runCommandLine runs the subcommand that args name after any flags, or else a conversation.
func (c *cli) runCommandLine(ctx context.Context, args []string) error {
	root := c.root()
	if len(args) < 2 || !strings.HasPrefix(args[0], "-") {
		return c.dispatch(ctx, root, "pith", args)
	}
	parser, err := kong.New(&c.leading.flags, kong.WithHyphenPrefixedParameters(true))
	if err != nil {
		return err
	}
	words, rest := cutLeadingFlags(parser.Model.Flags, root, args)
	if len(rest) == 1 && (rest[0] == "help" || rest[0] == "version") {
		return c.converse(ctx, rest)
	}
	if len(rest) == 0 || !root.has(rest[0]) {
		return c.converse(ctx, args)
	}
	if slices.Contains(words, "--help") {
		return c.dispatch(ctx, root, "pith", append(slices.Clip(rest), "--help"))
	}
	for _, word := range words {
		if name := flagName(word); slices.Contains(sessionFlags, name) {
			return fmt.Errorf("%s does not go with pith %s; to send %[2]q as a prompt, put -- before it", name, rest[0])
		}
	}
	if rest[0] == "acp" { // It takes all of pith's flags, and those of extensions too.
		return c.dispatch(ctx, root, "pith", slices.Concat(rest[:1], words, rest[1:]))
	}
	if _, err := parser.Parse(words); err != nil {
		return fmt.Errorf("%w (see pith --help)", err)
	}
	if c.leading.Offline {
		if err := os.Setenv("PITH_OFFLINE", "1"); err != nil {
			return err
		}
	}
	c.leading.words = words
	return c.dispatch(ctx, root, "pith", rest)
}

func (v verb) has(name string) bool {
	return slices.ContainsFunc(v.below, func(sub verb) bool { return sub.name == name })
}

func flagName(word string) string {
	name, _, _ := strings.Cut(word, "=")
	return name
}

// cutLeadingFlags returns the flags at the start of args, and what follows them.
// It returns nothing if the flags say that no subcommand follows.
func cutLeadingFlags(known []*kong.Flag, root verb, args []string) (words, rest []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, hasValue := strings.Cut(args[0], "=")
		name = cmp.Or(longForms[name], name)
		args = args[1:]
		at := slices.IndexFunc(known, func(f *kong.Flag) bool { return name == "--"+f.Name || name == "-"+string(f.Short) })
		var takesValue bool
		switch {
		case at >= 0:
			name = "--" + known[at].Name
			takesValue = !known[at].IsBool()
		case name == "--", !strings.HasPrefix(name, "--"), strings.ContainsAny(name, " \n"):
			return nil, nil
		default: // Only its extension knows whether this flag takes a value.
			takesValue = len(args) > 0 && !strings.HasPrefix(args[0], "-") && !isPlainlyACommand(root, args)
		}
		if slices.Contains(promptFlags, name) {
			return nil, nil
		}
		if takesValue && !hasValue && len(args) > 0 {
			value = args[0]
			hasValue = true
			args = args[1:]
		}
		if hasValue {
			name += "=" + value
		}
		words = append(words, name)
	}
	return words, args
}

// isPlainlyACommand reports whether args are a subcommand, and not a flag's value that happens to be named like one.
func isPlainlyACommand(root verb, args []string) bool {
	return slices.ContainsFunc(root.below, func(v verb) bool {
		return v.name == args[0] && (v.name == "doctor" || v.name == "acp" || len(args) > 1 && v.has(args[1]))
	})
}

// agentStarter is the grammar of a subcommand that starts an agent. Any of pith's flags may have been meant for that agent.
type agentStarter interface{ startsAgent() }

func (*UpFlags) startsAgent() {}

// passOn returns the leading flags that a subcommand has too. The others concern only a conversation,
// so they are an error only for a subcommand that starts one.
func (l *leadingFlags) passOn(grammar any, own []*kong.Flag, command string) ([]string, error) {
	var passed []string
	_, startsAgent := grammar.(agentStarter)
	for _, word := range l.words {
		name := flagName(word)
		switch {
		case slices.ContainsFunc(own, func(f *kong.Flag) bool { return name == "--"+f.Name }):
			passed = append(passed, word)
		case startsAgent:
			return nil, fmt.Errorf("%s does not go with %s; put the agent's own flags at the end, after --", name, command)
		}
	}
	return passed, nil
}

// forServers returns the leading flags that decide which MCP servers are started, and where.
func (l *leadingFlags) forServers() *flags {
	return &flags{
		Approve:      l.Approve,
		NoApprove:    l.NoApprove,
		NoMCP:        l.NoMCP,
		NoExtensions: l.NoExtensions,
		Overlay:      l.Overlay,
		Sandbox:      l.Sandbox,
	}
}
