package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A command learns of a refusal only as an error number. These are the words,
// in lower case, in which programs pass them on.
var (
	writeErrors   = []string{"read-only file system", "resource busy"}
	accessErrors  = []string{"permission denied", "operation not permitted"}
	missingErrors = []string{"no such file"}
	networkErrors = []string{
		"network is unreachable", "network unreachable", "enetunreach", "could not resolve host", "failure in name resolution", "eai_again",
		"enotfound", "no such host", "bad address '", "socket: permission denied", "dial tcp: lookup",
	}
)

const (
	maxExplanations = 3
	maxWords        = 30
)

// Explain returns the rules that a command seems to have met, going by its output.
func (g *Guard) Explain(output string, failed bool) (notes []string) {
	add := func(note string) {
		if len(notes) < maxExplanations && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		says := func(errors []string) bool {
			return slices.ContainsFunc(errors, func(words string) bool { return strings.Contains(lower, words) })
		}
		var err error
		switch {
		case says(networkErrors):
			if failed {
				add("the sandbox has no network but HTTP and HTTPS to allowed hosts. The user can add a host to the setting sandbox.allowedHosts")
			}
		case says(accessErrors) && g.Kind == Paths: // the words are the same for a read and a write
			err = cmp.Or(g.refusalIn(line, g.CheckRead), g.refusalIn(line, g.CheckWrite))
		case says(writeErrors):
			if err = g.refusalIn(line, g.CheckWrite); err == nil && failed && says(writeErrors[:1]) {
				add("the sandbox lets commands write only to the project and " + g.tempAt +
					", and not to protected files. The user can add a path to the setting sandbox.writable")
			}
		case says(accessErrors):
			err = g.refusalIn(line, g.CheckRead)
		case says(missingErrors):
			err = g.refusalIn(line, g.CheckMissing)
		}
		if err != nil {
			add(err.Error())
		}
	}
	return notes
}

// refusalIn takes the words of a message for paths, except for the
// first, which is the program that speaks.
func (g *Guard) refusalIn(line string, check func(string) error) error {
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:,'"‘’“”()`+"`", r) })
	for _, word := range slices.Backward(words[1:min(len(words), maxWords)]) {
		if slices.Contains(strings.Fields(strings.Join(slices.Concat(writeErrors, accessErrors, missingErrors), " ")), strings.ToLower(word)) {
			continue
		}
		path := filepath.Clean(g.expand(word))
		if g.rules.at(path) != scratch {
			path = resolve(path)
		}
		if err := check(path); err != nil {
			return err
		}
	}
	return nil
}
