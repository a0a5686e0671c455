package shell

import (
	"path"
	"slices"
	"strings"
)

// checkCodeArguments looks at the commands that take code, or the name of a variable, as an argument.
func (p *parser) checkCodeArguments(c Command) {
	name := c.Program()
	args := c.Words[1:]
	switch {
	case name == "eval":
		p.parseNested(name, args)
	case name == "trap" && len(args) > 0:
		p.parseNested(name, args[:1])
	case among(name, "sh bash dash zsh ksh"):
		p.checkShell(name, args)
	case among(name, "source .") && slices.ContainsFunc(args[:min(len(args), 2)], mayBeGenerated):
		p.markHidden(name + " gets its commands only when it runs")
	case among(name, "alias hash enable fc"):
		p.markHidden(name + " changes what other commands are")
	case maySetVariables(name, args):
		p.markUnsure(name + " can set variables or run code")
	case name == "read":
		for _, arg := range args {
			p.checkAssignment(arg.Text)
			isPlainName := arg.Known && strings.Trim(arg.Text, "abcdefghijklmnopqrstuvwxyz_") == ""
			if arg.Text != "-r" && !isPlainName {
				p.markUnsure("read can run code that is in a name")
			}
		}
	}
}

// maySetVariables reports whether a builtin with these arguments can set variables or run code.
func maySetVariables(builtin string, args []Word) bool {
	switch builtin {
	case "printf":
		return len(args) > 0 && (!args[0].Known || strings.HasPrefix(args[0].Text, "-v"))
	case "test", "[":
		return !allKnown(args) || hasWord(args, "-v")
	case "wait":
		return slices.ContainsFunc(args, func(w Word) bool {
			return (!w.Known && w.Text != "$!") || strings.HasPrefix(w.Text, "-")
		})
	case "set":
		return slices.ContainsFunc(args, func(w Word) bool {
			return w.Text != "pipefail" && strings.Trim(w.Text, "+-euox") != ""
		})
	}
	return among(builtin, "let unset getopts mapfile readarray shopt compgen jobs declare typeset export local readonly")
}

// mayBeGenerated reports whether a script of that name may be the output of another command.
func mayBeGenerated(script Word) bool {
	name := path.Clean(script.Text)
	return !script.Known || strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/")
}

// checkShell parses the script that a shell gets with -c, and marks one that cannot be seen.
func (p *parser) checkShell(name string, args []Word) {
	takesCode := func(w Word) bool {
		return strings.HasPrefix(w.Text, "-") && !strings.HasPrefix(w.Text, "--") && strings.Contains(w.Text, "c")
	}
	flag := slices.IndexFunc(args, takesCode)
	operand := flag + 1
	for operand < len(args) && strings.IndexAny(args[operand].Text, "-+") == 0 {
		if strings.HasSuffix(strings.ToLower(args[operand].Text), "o") {
			operand++ // The options -o and -O take a value.
		}
		operand++
	}
	if operand >= len(args) && hasWord(args, "--version") {
		return
	}
	readsStdin := operand >= len(args) || hasWord(args[:operand], "-s")
	switch {
	case readsStdin, !args[operand].Known, flag < 0 && mayBeGenerated(args[operand]):
		p.markHidden(name + " gets its commands only when it runs")
	case flag >= 0:
		p.parseNested(name, args[operand:operand+1])
	}
}

// parseNested parses code that a command is given.
func (p *parser) parseNested(name string, code []Word) {
	p.markUnsure(name + " runs a script of its own")
	if !allKnown(code) {
		p.markHidden("what " + name + " runs is not known before it does")
		return
	}
	inner := parser{Script: p.Script, depth: p.depth + 1}
	inner.parse(strings.Join(texts(code), " "))
}
