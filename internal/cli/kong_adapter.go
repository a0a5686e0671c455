package cli

// This file puts a command line into the order that Kong can read: the command, its flags, "--", and its arguments.
// Users may write what Kong has no means for:
//
//   - Pi's short flags of several letters, such as -nt, which Kong reads as -n t.
//   - Flags between messages. Kong ends a list of arguments at the first flag.
//   - A message that is named like a command, as in "pith -p doctor", or that starts with a hyphen.
//   - Flags of extensions, which are known only once the extensions run.
//   - The flags of a conversation before a subcommand, where a shell alias puts them.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pith/pith/internal/feature"
)

// These interfaces are for the commands whose arguments need more than their struct's tags can say.
type (
	// extensible is a command that leaves the flags that it does not know to extensions.
	extensible interface{ setExtensionFlags([]feature.Flag) }
	// agentStarter is a command that starts an agent, and passes on to it what follows "--".
	agentStarter interface{ setAgentArgs([]string) }
	// argumentChecker is a command that must refuse some arguments before an error of Kong's can quote them.
	argumentChecker interface{ checkArguments([]string) error }
)

// parse finds the command that args name, and parses the rest for it.
func (p *parser) parse(args []string) (*kong.Context, error) {
	root := p.kong.Model.Node
	chat := root.DefaultCmd
	leading, rest := cutLeadingFlags(root, args)
	if len(rest) == 1 && (rest[0] == "help" || rest[0] == "version") {
		return p.parseAs(chat, []string{"--" + rest[0]})
	}
	if len(rest) == 0 || subcommand(root, rest[0]) == nil {
		return p.parseCommand(chat, nil, args)
	}

	if slices.Contains(flagWords(leading), "--help") {
		leading = nil
		rest = append(slices.Clip(rest), "--help")
	}
	for _, flag := range leading {
		if namesSession(flag.name) {
			return nil, fmt.Errorf("%s does not go with pith %s; to send %[2]q as a prompt, put -- before it", flag.name, rest[0])
		}
	}
	first := subcommand(root, rest[0])
	if _, ok := commandValue(first).(extensible); ok {
		// This command takes every flag that a conversation takes.
		return p.parseCommand(first, nil, append(flagWords(leading), rest[1:]...))
	}
	if _, err := p.parseAs(chat, flagWords(leading)); err != nil {
		return nil, err
	}
	p.leading = p.grammar.Chat.Flags
	if len(first.Children) > 0 {
		return p.parseGroup(first, leading, rest[1:])
	}
	return p.parseCommand(first, leading, rest[1:])
}

// parseGroup parses the command of a group, such as mcp, that args start with.
func (p *parser) parseGroup(group *kong.Node, leading []givenFlag, args []string) (*kong.Context, error) {
	if len(args) == 0 || slices.Contains([]string{"--help", "-h", "help"}, args[0]) {
		return p.parseAs(group, []string{"--help"})
	}
	if command := subcommand(group, args[0]); command != nil {
		return p.parseCommand(command, leading, args[1:])
	}
	if group.DefaultCmd != nil {
		return p.parseCommand(group.DefaultCmd, leading, args)
	}
	return nil, fmt.Errorf("%s has no such command (see %[1]s --help); to send these words as a prompt, put -p before them", commandName(group))
}

// parseCommand parses a command's own arguments, and those of the leading flags that it has too.
func (p *parser) parseCommand(command *kong.Node, leading []givenFlag, args []string) (*kong.Context, error) {
	passed, err := flagsToPassOn(command, leading)
	if err != nil {
		return nil, err
	}
	args = append(passed, args...)

	target := commandValue(command)
	if checker, ok := target.(argumentChecker); ok {
		if err := checker.checkArguments(args); err != nil {
			return nil, err
		}
	}
	if starter, ok := target.(agentStarter); ok {
		if at := slices.Index(args, "--"); at >= 0 {
			starter.setAgentArgs(args[at+1:])
			args = args[:at]
		}
	}
	extended, isExtensible := target.(extensible)
	ordered, unknown := reorder(commandFlags(command), args, isExtensible)
	if isExtensible {
		for i, flag := range unknown {
			_, refusal := p.kong.Parse(append(commandPath(command), "--"+flag.Name))
			unknown[i].Refusal = fmt.Errorf("%w (see pith --help)", refusal)
		}
		extended.setExtensionFlags(unknown)
	}
	return p.parseAs(command, ordered)
}

// flagsToPassOn returns the leading flags that a command has too. The others concern only a conversation.
// They are an error for a command that starts an agent, since they may have been meant for that agent.
func flagsToPassOn(command *kong.Node, leading []givenFlag) ([]string, error) {
	_, startsAgent := commandValue(command).(agentStarter)
	var passed []string
	for _, flag := range leading {
		switch {
		case findFlag(commandFlags(command), flag.name) != nil:
			passed = append(passed, flag.word())
		case startsAgent:
			return nil, fmt.Errorf("%s does not go with %s; put the agent's own flags at the end, after --", flag.name, commandName(command))
		}
	}
	return passed, nil
}

// reorder returns the flags, each as one word, then "--", and then the other arguments.
// With forExtensions, it returns the long flags that are not known apart from those.
func reorder(known []*kong.Flag, args []string, forExtensions bool) (ordered []string, unknown []feature.Flag) {
	var positional []string
	for len(args) > 0 && args[0] != "--" {
		if !isFlag(args[0]) {
			positional = append(positional, args[0])
			args = args[1:]
			continue
		}
		var flag givenFlag
		flag, args = cutFlag(known, args)
		if !forExtensions || !flag.mayBeOfExtension() {
			ordered = append(ordered, flag.word())
			continue
		}
		other := feature.Flag{Name: strings.TrimPrefix(flag.name, "--"), Value: flag.value}
		wordFollows := len(args) > 0 && !strings.HasPrefix(args[0], "-") && !strings.HasPrefix(args[0], "@")
		if other.Value == nil && wordFollows {
			other.Value = &args[0]
			other.MayBeAMessage = true
			args = args[1:]
		}
		unknown = append(unknown, other)
	}
	if len(args) > 0 {
		positional = append(positional, args[1:]...)
	}
	return slices.Concat(ordered, []string{"--"}, positional), unknown
}

// cutLeadingFlags returns the flags at the start of args, and what follows them.
// It returns nothing if the flags say that no subcommand follows.
func cutLeadingFlags(root *kong.Node, args []string) (leading []givenFlag, rest []string) {
	known := commandFlags(root.DefaultCmd)
	for len(args) > 0 && args[0] != "--" && isFlag(args[0]) {
		var flag givenFlag
		flag, args = cutFlag(known, args)
		unknownShortFlag := !flag.known && !flag.mayBeOfExtension()
		if unknownShortFlag || rulesOutSubcommand(flag.name) {
			return nil, nil
		}
		// Only its extension knows whether such a flag takes a value.
		wordFollows := len(args) > 0 && !strings.HasPrefix(args[0], "-")
		if flag.mayBeOfExtension() && flag.value == nil && wordFollows && !isPlainlyACommand(root, args) {
			flag.value = &args[0]
			args = args[1:]
		}
		leading = append(leading, flag)
	}
	return leading, args
}

// rulesOutSubcommand reports whether every word after this flag is a message, or the flag's own value.
func rulesOutSubcommand(name string) bool {
	return slices.Contains([]string{"--print", "--mode", "--list-models", "--export", "--version"}, name)
}

// namesSession reports whether a flag names a conversation. A subcommand's name after it may be meant as a message.
func namesSession(name string) bool {
	return slices.Contains([]string{"--continue", "--resume", "--session", "--session-id", "--fork"}, name)
}

// isPlainlyACommand reports whether args are a subcommand, and not a flag's value that happens to be named like one.
func isPlainlyACommand(root *kong.Node, args []string) bool {
	if args[0] == "doctor" || args[0] == "acp" {
		return true
	}
	group := subcommand(root, args[0])
	return group != nil && len(args) > 1 && subcommand(group, args[1]) != nil
}

// givenFlag is a flag on the command line.
type givenFlag struct {
	// name has its hyphens, and is the long form if the flag is known.
	name  string
	value *string
	known bool
}

// isFlag reports whether an argument is a flag. One with a space in its name is a message, such as "- a list".
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(name, " \n")
}

// cutFlag takes the flag at the start of args, with its value if it is known to have one.
func cutFlag(known []*kong.Flag, args []string) (flag givenFlag, rest []string) {
	name, value, joined := strings.Cut(args[0], "=")
	rest = args[1:]
	flag.name = cmp.Or(longForms[name], name)
	if joined {
		flag.value = &value
	}
	definition := findFlag(known, flag.name)
	if definition == nil {
		return flag, rest
	}
	flag.name = "--" + definition.Name
	flag.known = true
	if !joined && !definition.IsBool() && len(rest) > 0 {
		flag.value = &rest[0]
		rest = rest[1:]
	}
	return flag, rest
}

// longForms has Pi's short flags of several letters.
var longForms = map[string]string{
	"-xt":  "--exclude-tools",
	"-nbt": "--no-builtin-tools",
	"-nt":  "--no-tools",
	"-ne":  "--no-extensions",
	"-ns":  "--no-skills",
	"-np":  "--no-prompt-templates",
	"-nc":  "--no-context-files",
	"-na":  "--no-approve",
}

// findFlag returns the flag with this long or short name, or nil.
func findFlag(known []*kong.Flag, name string) *kong.Flag {
	for _, flag := range known {
		if name == "--"+flag.Name || name == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

func (f givenFlag) mayBeOfExtension() bool {
	return !f.known && strings.HasPrefix(f.name, "--")
}

// word returns the flag and its value as one argument.
func (f givenFlag) word() string {
	if f.value == nil {
		return f.name
	}
	return f.name + "=" + *f.value
}

func flagWords(flags []givenFlag) []string {
	var words []string
	for _, flag := range flags {
		words = append(words, flag.word())
	}
	return words
}
