package shell

import (
	"slices"
	"strings"
)

// option is one flag of a command, as "-r" or "--include", with its value if it has one.
type option struct {
	name  string
	value Word
}

// commandLine is the arguments of a program that reads them as getopt does.
type commandLine struct {
	options  []option
	operands []Word
	// dashes is the number of operands before "--", or -1 without that.
	dashes int
	// optionsEnd is the [Word.End] of the last word that belongs to an option, or else of the program's name.
	optionsEnd int
}

// parseOptions splits the words of a command into options and operands. ValueOptions lists
// the options that take a value, separated by spaces.
func parseOptions(words []Word, valueOptions string) commandLine {
	line := commandLine{dashes: -1, optionsEnd: words[0].End}
	for i := 1; i < len(words); i++ {
		word := words[i]
		if word.Known && word.Text == "--" {
			line.dashes = len(line.operands)
			line.operands = append(line.operands, words[i+1:]...)
			break
		}
		looksLikeOption := len(word.Text) >= 2 && word.Text[0] == '-'
		if !looksLikeOption || (!word.Known && word.Glob == "") {
			line.operands = append(line.operands, word)
			continue
		}
		options, needsValue := splitOption(word, valueOptions)
		if needsValue && i+1 < len(words) {
			i++
			options[len(options)-1].value = words[i]
		}
		line.options = append(line.options, options...)
		line.optionsEnd = words[i].End
	}
	return line
}

// splitOption takes apart a word such as "-rnA3" or "--include=*.go". The last option may need the next word as its value.
func splitOption(word Word, valueOptions string) (options []option, needsValue bool) {
	if strings.HasPrefix(word.Text, "--") {
		name, value, joined := strings.Cut(word.Text, "=")
		return []option{{name, Word{Text: value, Known: word.Known}}}, !joined && among(name, valueOptions)
	}
	for i := 1; i < len(word.Text); i++ {
		name := "-" + word.Text[i:i+1]
		if among(name, valueOptions) {
			value := word.Text[i+1:]
			return append(options, option{name, Word{Text: value, Known: word.Known}}), value == ""
		}
		options = append(options, option{name: name})
	}
	return options, false
}

// is reports whether the option is among the names. A long one may be shortened.
func (o option) is(names string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		isAbbreviation := len(o.name) > len("--x") && strings.HasPrefix(name, o.name)
		return o.name == name || isAbbreviation
	})
}

func (l commandLine) has(names string) bool {
	return slices.ContainsFunc(l.options, func(o option) bool { return o.is(names) })
}

// values returns the values of the options that have exactly one of these names.
func (l commandLine) values(names string) (values []Word) {
	for _, o := range l.options {
		if among(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

// unknownValues returns the values that may turn into several words, of which all but the first would be operands.
func (l commandLine) unknownValues() (values []Word) {
	for _, o := range l.options {
		if !o.value.Known && o.value.Text != "" && !strings.HasPrefix(o.value.Text, `"`) {
			values = append(values, o.value)
		}
	}
	return values
}

// hasOperandsAfterDashes reports whether any operand follows a "--".
func (l commandLine) hasOperandsAfterDashes() bool {
	return l.dashes >= 0 && l.dashes < len(l.operands)
}
