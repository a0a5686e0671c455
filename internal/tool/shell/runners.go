package shell

import (
	"path"
	"slices"
	"strings"
)

// maxGuesses limits how many arguments of a runner are each tried as the start of a command.
// A runner is a program, such as sudo or env, that runs a command given in its arguments.
const maxGuesses = 64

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
	if c.Program() == "find" {
		return !allKnown(c.Words) || hasWord(c.Words, "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls")
	}
	return among(c.Program(), "watch setsid flock ionice")
}

// add lists a command, and those that it runs.
func (p *parser) add(c Command) {
	if !c.Words[0].Known {
		p.markHidden("the name of its command " + c.Words[0].Text + " is not known before it runs")
	}
	if inner := unwrap(c.Words); len(inner) > 0 {
		p.Commands = append(p.Commands, Command{Source: c.Source, Words: c.Words, Indirect: true})
		c.Words = inner
		p.add(c)
		return
	}
	p.Commands = append(p.Commands, c)
	p.checkCodeArguments(c)
	if c.RunsAnything() || among(c.Program(), "sudo doas su env exec xargs parallel chroot unshare nsenter strace taskset chrt busybox "+wrappers) {
		first := len(p.Commands)
		p.guessCommands(c)
		if c.Program() == "find" {
			setSupplier(p.Commands[first:], c)
		}
	}
}

// wrappers are the programs that run a command unchanged, and whose options are known.
const wrappers = "timeout time nice nohup stdbuf command builtin"

// unwrap returns the command that a wrapper runs as it is, or nil.
func unwrap(words []Word) []Word {
	name := words[0].Text
	args := words[1:]
	if !words[0].Known || !among(name, wrappers+" xargs") {
		return nil
	}
	for len(args) > 1 && args[0].Known && strings.HasPrefix(args[0].Text, "-") {
		length := wrapperOptionLength(name, args[0].Text, args[1])
		if length == 0 {
			return nil
		}
		args = args[length:]
	}
	if name == "timeout" && len(args) > 0 && args[0].Known {
		args = args[1:] // This is the duration.
	}
	if len(args) == 0 || strings.HasPrefix(args[0].Text, "-") {
		return nil
	}
	if name == "xargs" {
		return append(slices.Clip(args), Word{Text: placeholder})
	}
	return args
}

// wrapperOptionLength returns how many words an option of a wrapper takes up, or 0 if it is not understood.
func wrapperOptionLength(wrapper, flag string, next Word) int {
	switch {
	case wrapper == "timeout" && among(flag, "-s -k") && next.Known,
		wrapper == "nice" && flag == "-n" && next.Known:
		return 2
	case wrapper == "timeout" && among(flag, "--foreground --preserve-status"),
		wrapper == "time" && flag == "-p",
		wrapper == "nice" && isNumber(flag[1:]),
		wrapper == "stdbuf" && len(flag) > 2 && among(flag[:2], "-i -o -e"):
		return 1
	}
	return 0
}

// guessCommands takes each argument of a runner for the start of a command, since runners' options differ.
func (p *parser) guessCommands(c Command) {
	runner := c.Program()
	words := c.Words
	if runner == "xargs" {
		words = append(slices.Clip(words), Word{Text: placeholder})
	}
	if len(words) > maxGuesses {
		p.markHidden(runner + " has too many arguments to tell what it runs")
		return
	}
	// sawProgram is set after a word that is surely a program's name. Unknown words are then its arguments.
	sawProgram := false
	for i := 1; i < len(c.Words); i++ {
		word := words[i]
		if runner == "find" {
			if !among(words[i-1].Text, findExecActions) {
				continue
			}
			sawProgram = false
		}
		isAssignment := strings.Contains(word.Text, "=") && !strings.Contains(word.Text, " ")
		switch {
		case strings.HasPrefix(word.Text, "-"), isAssignment:
			// No command starts here.
		case !word.Known && !sawProgram:
			p.markHidden("what " + runner + " runs is not known before it does")
		case word.Known && strings.Contains(word.Text, " "):
			// The word may not be a script at all, so only its commands are taken, and not its doubts.
			inner := parser{Script: new(Script), depth: p.depth + 1}
			inner.parse(word.Text)
			p.Commands = append(p.Commands, inner.Commands...)
		case word.Known:
			inner := Command{Words: words[i:], Indirect: true}
			if runner == "find" {
				inner.Words = inner.Words[:max(endOfExec(inner.Words), 1)]
			}
			p.Commands = append(p.Commands, inner)
			if !mayBeRunnerArgument(runner, words, i) {
				sawProgram = true
			}
			p.checkCodeArguments(inner)
			if inner.Program() == "find" && runner != "find" { // The later words belong to find.
				first := len(p.Commands)
				p.guessCommands(inner)
				setSupplier(p.Commands[first:], inner)
				return
			}
		}
	}
}

// mayBeRunnerArgument reports whether words[i] may be meant for the runner itself, and so not be a program.
func mayBeRunnerArgument(runner string, words []Word, i int) bool {
	text := words[i].Text
	followsOption := runner != "find" && strings.HasPrefix(words[i-1].Text, "-")
	isFirstOperand := i == 1 && among(runner, "chroot flock taskset chrt su")
	startsWithDigit := text != "" && isNumber(text[:1])
	return followsOption || isFirstOperand || startsWithDigit
}
