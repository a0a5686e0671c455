package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return "Print a script that completes pith's commands and flags."
}

func (f *completionCommand) Run(c *cli, parsed *kong.Context) error {
	all := listCompletions(parsed.Model.Node)
	switch f.Shell {
	case "bash":
		return c.say(fmt.Sprintf(bashScript, shellCases(all)))
	case "zsh":
		return c.say(fmt.Sprintf(zshScript, shellCases(all)))
	default:
		return c.say(fishScript(all))
	}
}

// completions are what may follow the words of one command.
type completions struct {
	path     string
	commands []*kong.Node
	flags    []*kong.Flag
}

// listCompletions returns the completions of a command, and of all that are below it.
func listCompletions(command *kong.Node) []completions {
	here := completions{path: commandName(command), commands: listedCommands(command)}
	// A group has the flags of its default command, or none.
	runs := cmp.Or(command.DefaultCmd, command)
	if len(runs.Children) == 0 {
		here.flags = slices.DeleteFunc(commandFlags(runs), func(flag *kong.Flag) bool { return flag.Hidden })
	}
	all := []completions{here}
	for _, child := range here.commands {
		all = append(all, listCompletions(child)...)
	}
	return all
}

// shellCases returns the branches of the case statement in the scripts for bash and zsh.
func shellCases(all []completions) string {
	var cases strings.Builder
	for _, at := range all {
		var verbs, flags, pairs []string
		for _, command := range at.commands {
			verbs = append(verbs, command.Name)
		}
		for _, flag := range at.flags {
			flags = append(flags, "--"+flag.Name)
			for _, value := range valuesOf(flag) {
				pairs = append(pairs, "--"+flag.Name+"="+value)
			}
		}
		fmt.Fprintf(&cases, "      %q) verbs=(%s) flags=(%s) pairs=(%s) ;;\n",
			at.path, strings.Join(verbs, " "), strings.Join(flags, " "), strings.Join(pairs, " "))
	}
	return cases.String()
}

// valuesOf returns a flag's few values. The tag "values" is for those that the parser does not check.
func valuesOf(flag *kong.Flag) []string {
	return strings.Fields(strings.ReplaceAll(flag.Enum+","+flag.Tag.Get("values"), ",", " "))
}

const bashScript = `_pith() {
  local word given= verbs flags pairs values=() current=${COMP_WORDS[COMP_CWORD]}
  for word in pith "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    given="$given $word"
    case ${given# } in
%s      *) verbs=(); break ;;
    esac
  done
  for word in "${pairs[@]}"; do
    [[ $word == "${COMP_WORDS[COMP_CWORD-1]}="* ]] && values+=("${word#*=}") && verbs=("${values[@]}")
  done
  [[ $current == -* ]] && verbs=("${flags[@]}")
  COMPREPLY=($(compgen -W "${verbs[*]}" -- "$current"))
}
complete -o default -F _pith pith`

const zshScript = `#compdef pith
_pith() {
  local word given= verbs flags pairs values=()
  for word in pith "${(@)words[2,CURRENT-1]}"; do
    given="$given $word"
    case ${given# } in
%s      *) verbs=(); break ;;
    esac
  done
  for word in $pairs; do
    [[ $word == "$words[CURRENT-1]="* ]] && values+=("${word#*=}") && verbs=($values)
  done
  [[ $PREFIX == -* ]] && verbs=($flags)
  compadd -a verbs || _files
}
if [[ $funcstack[1] == _pith ]]; then _pith; else compdef _pith pith; fi`

func fishScript(all []completions) string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	var paths, rules strings.Builder
	for _, at := range all {
		fmt.Fprintf(&paths, " '%s'", at.path)
		for _, command := range at.commands {
			fmt.Fprintf(&rules, "complete -c pith -f -n '__pith_at \"%s\" bare' -a %s -d '%s'\n", at.path, command.Name, quote(command.Help))
		}
		for _, flag := range at.flags {
			var takesValue string
			if values := valuesOf(flag); len(values) > 0 {
				takesValue = " -x -a '" + strings.Join(values, " ") + "'"
			} else if !flag.IsBool() {
				takesValue = " -r"
			}
			fmt.Fprintf(&rules, "complete -c pith -n '__pith_at \"%s\"' -l %s%s -d '%s'\n", at.path, flag.Name, takesValue, quote(flag.Help))
		}
	}
	return `function __pith_at -a wanted bare
    set -l given pith
    for word in (commandline -opc)[2..]
        if not contains -- "$given $word"` + paths.String() + `
            test -n "$bare"; and return 1
            break
        end
        set given "$given $word"
    end
    test "$given" = "$wanted"
end
` + rules.String()
}
