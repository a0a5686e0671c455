package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// completions are what may follow the words of one command.
type completions struct {
	path  string
	verbs []verb
	flags []*kong.Flag
}

func (c *cli) completion(ctx context.Context, args []string) error {
	var f struct {
		Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	}
	if err := c.parse(&f, "pith completion", "Print a script that completes pith's commands and flags.", args); err != nil {
		return err
	}
	all := c.survey(ctx, c.root(), "pith")
	if f.Shell == "fish" {
		return c.say(fishScript(all))
	}
	var cases strings.Builder
	for _, at := range all {
		var verbs, flags, pairs []string
		for _, v := range at.verbs {
			verbs = append(verbs, v.name)
		}
		for _, flag := range at.flags {
			flags = append(flags, "--"+flag.Name)
			for _, value := range valuesOf(flag) {
				pairs = append(pairs, "--"+flag.Name+"="+value)
			}
		}
		fmt.Fprintf(&cases, "      %q) verbs=(%s) flags=(%s) pairs=(%s) ;;\n", at.path, strings.Join(verbs, " "), strings.Join(flags, " "), strings.Join(pairs, " "))
	}
	return c.say(fmt.Sprintf(map[string]string{"bash": bashScript, "zsh": zshScript}[f.Shell], &cases))
}

// valuesOf returns a flag's few values. The tag "values" is for those that the parser does not check.
func valuesOf(flag *kong.Flag) []string {
	return strings.Fields(strings.ReplaceAll(flag.Enum+","+flag.Tag.Get("values"), ",", " "))
}

// survey learns the flags of each command by starting it with a parser that only reports them.
func (c *cli) survey(ctx context.Context, v verb, path string) []completions {
	here := completions{path: path, verbs: v.listed()}
	c.inspect = func(flags []*kong.Flag) {
		for _, flag := range flags {
			if !flag.Hidden {
				here.flags = append(here.flags, flag)
			}
		}
	}
	if v.run != nil {
		_ = v.run(ctx, nil) // errDone
	}
	all := []completions{here}
	for _, sub := range here.verbs {
		all = append(all, c.survey(ctx, sub, path+" "+sub.name)...)
	}
	return all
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
		for _, v := range at.verbs {
			_, summary, _ := strings.Cut(v.usage, "\t")
			fmt.Fprintf(&rules, "complete -c pith -f -n '__pith_at \"%s\" bare' -a %s -d '%s'\n", at.path, v.name, quote(summary))
		}
		for _, flag := range at.flags {
			takesValue := map[bool]string{false: " -r"}[flag.IsBool()]
			if values := valuesOf(flag); len(values) > 0 {
				takesValue = " -x -a '" + strings.Join(values, " ") + "'"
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
