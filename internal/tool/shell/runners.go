package shell

import (
	"path"
	"slices"
	"strings"
)

// maxGuesses bounds the arguments of a runner at which a command is supposed to start.
const maxGuesses = 64

func among(name, list string) bool { return name != "" && slices.Contains(strings.Fields(list), name) }

// Program returns the name of the program without its folder, or "" if that is not known.
func (c Command) Program() string {
	if !c.Words[0].Known {
		return ""
	}
	return path.Base(c.Words[0].Text)
}

// RunsAnything reports whether c is one of the programs that seem harmless by their
// name, and run whatever they are given.
func (c Command) RunsAnything() bool {
	return among(c.Program(), "watch setsid flock ionice") || c.Program() == "find" && slices.ContainsFunc(c.Words, func(w Word) bool {
		return !w.Known || among(w.Text, "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls")
	})
}

// add lists a command, and those that it runs.
func (p *parser) add(c Command) {
	if !c.Words[0].Known {
		p.hide("the name of its command " + c.Words[0].Text + " is not known before it runs")
	}
	if inner := unwrap(c.Words); len(inner) > 0 {
		p.Commands = append(p.Commands, Command{Source: c.Source, Words: c.Words, Indirect: true})
		c.Words = inner
		p.add(c)
		return
	}
	p.Commands = append(p.Commands, c)
	p.inspect(c)
	if c.RunsAnything() || among(c.Program(), "sudo doas su env exec xargs parallel chroot unshare nsenter strace taskset chrt busybox "+wrappers) {
		first := len(p.Commands)
		p.guess(c)
		if c.Program() == "find" {
			supply(p.Commands[first:], c)
		}
	}
}

const wrappers = "timeout time nice nohup stdbuf command builtin"

// unwrap returns the command that a wrapper runs as it is, or nil.
func unwrap(words []Word) []Word {
	name := words[0].Text
	args := words[1:]
	if !words[0].Known || !among(name, wrappers+" xargs") {
		return nil
	}
	for len(args) > 1 && args[0].Known && strings.HasPrefix(args[0].Text, "-") {
		switch flag := args[0].Text; {
		case name == "timeout" && among(flag, "-s -k") && args[1].Known, name == "nice" && flag == "-n" && args[1].Known:
			args = args[2:]
		case name == "timeout" && among(flag, "--foreground --preserve-status"), name == "time" && flag == "-p",
			name == "nice" && isNumber(flag[1:]), name == "stdbuf" && len(flag) > 2 && among(flag[:2], "-i -o -e"):
			args = args[1:]
		default:
			return nil
		}
	}
	if name == "timeout" && len(args) > 0 && args[0].Known {
		args = args[1:]
	}
	if len(args) == 0 || strings.HasPrefix(args[0].Text, "-") {
		return nil
	}
	if name == "xargs" {
		return append(slices.Clip(args), Word{Text: placeholder})
	}
	return args
}

// guess takes each argument of a runner for the start of a command, since their options differ.
func (p *parser) guess(c Command) {
	words := c.Words
	if c.Program() == "xargs" {
		words = append(slices.Clip(words), Word{Text: placeholder})
	}
	if len(words) > maxGuesses {
		p.hide(c.Program() + " has too many arguments to tell what it runs")
		return
	}
	named := c.Program() == "find"
	for i := 1; i < len(c.Words); i++ {
		word := words[i]
		if c.Program() == "find" {
			if !among(words[i-1].Text, findRunners) {
				continue
			}
			named = false
		}
		switch {
		case strings.HasPrefix(word.Text, "-"), strings.Contains(word.Text, "=") && !strings.Contains(word.Text, " "):
		case !word.Known && !named:
			p.hide("what " + c.Program() + " runs is not known before it does")
		case word.Known && strings.Contains(word.Text, " "):
			inner := parser{Script: new(Script), depth: p.depth + 1} // it may be no script at all
			inner.parse(word.Text)
			p.Commands = append(p.Commands, inner.Commands...)
		case word.Known:
			inner := Command{Words: words[i:], Indirect: true}
			if c.Program() == "find" {
				inner.Words = inner.Words[:max(endOfRunner(inner.Words), 1)]
			}
			isOwn := strings.HasPrefix(words[i-1].Text, "-") && c.Program() != "find" || i == 1 && among(c.Program(), "chroot flock taskset chrt su")
			p.Commands = append(p.Commands, inner)
			named = named || !isOwn && !isNumber(word.Text[:min(len(word.Text), 1)])
			p.inspect(inner)
			if inner.Program() == "find" && c.Program() != "find" { // The later words are its own.
				first := len(p.Commands)
				p.guess(inner)
				supply(p.Commands[first:], inner)
				return
			}
		}
	}
}

// inspect looks at the commands that take code, or the name of a variable.
func (p *parser) inspect(c Command) {
	args := c.Words[1:]
	unknown := func(w Word) bool { return !w.Known }
	switch name := c.Program(); {
	case name == "eval":
		p.nest(name, args)
	case name == "trap" && len(args) > 0:
		p.nest(name, args[:1])
	case among(name, "sh bash dash zsh ksh"):
		p.subshell(name, args)
	case among(name, "source .") && slices.ContainsFunc(args[:min(len(args), 2)], isMadeLate):
		p.hide(name + " gets its commands only when it runs")
	case among(name, "alias hash enable fc"):
		p.hide(name + " changes what other commands are")
	case name == "printf" && len(args) > 0 && (!args[0].Known || strings.HasPrefix(args[0].Text, "-v")),
		among(name, "test [") && slices.ContainsFunc(args, func(w Word) bool { return !w.Known || w.Text == "-v" }),
		name == "wait" && slices.ContainsFunc(args, func(w Word) bool {
			return unknown(w) && w.Text != "$!" || strings.HasPrefix(w.Text, "-")
		}),
		name == "set" && slices.ContainsFunc(args, func(w Word) bool {
			return w.Text != "pipefail" && strings.Trim(w.Text, "+-euox") != ""
		}),
		among(name, "let unset getopts mapfile readarray shopt compgen jobs declare typeset export local readonly"):
		p.doubt(name + " can set variables or run code")
	case name == "read":
		for _, arg := range args {
			p.assign(arg.Text)
			if arg.Text != "-r" && (unknown(arg) || strings.Trim(arg.Text, "abcdefghijklmnopqrstuvwxyz_") != "") {
				p.doubt("read can run code that is in a name")
			}
		}
	}
}

// isMadeLate reports whether a script of that name may be the output of another command.
func isMadeLate(script Word) bool {
	name := path.Clean(script.Text)
	return !script.Known || strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/")
}

func (p *parser) subshell(name string, args []Word) {
	takesCode := func(w Word) bool {
		return strings.HasPrefix(w.Text, "-") && !strings.HasPrefix(w.Text, "--") && strings.Contains(w.Text, "c")
	}
	flag := slices.IndexFunc(args, takesCode)
	operand := flag + 1
	for operand < len(args) && strings.IndexAny(args[operand].Text, "-+") == 0 {
		if strings.HasSuffix(strings.ToLower(args[operand].Text), "o") {
			operand++
		}
		operand++
	}
	switch {
	case operand >= len(args) && slices.ContainsFunc(args, func(w Word) bool { return w.Text == "--version" }):
	case operand >= len(args), !args[operand].Known, slices.ContainsFunc(args[:operand], func(w Word) bool { return w.Text == "-s" }),
		isMadeLate(args[operand]) && flag < 0:
		p.hide(name + " gets its commands only when it runs")
	case flag >= 0:
		p.nest(name, args[operand:operand+1])
	}
}

// nest parses code that a command is given.
func (p *parser) nest(name string, code []Word) {
	p.doubt(name + " runs a script of its own")
	var texts []string
	for _, word := range code {
		texts = append(texts, word.Text)
		if !word.Known {
			p.hide("what " + name + " runs is not known before it does")
			return
		}
	}
	parser{Script: p.Script, depth: p.depth + 1}.parse(strings.Join(texts, " "))
}
