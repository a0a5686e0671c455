package guard

import (
	"cmp"
	"errors"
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
	gitAddErrors  = []string{"unsupported file type", "can only add regular files"}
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
		says := func(phrases []string) bool {
			return slices.ContainsFunc(phrases, func(words string) bool { return strings.Contains(lower, words) })
		}
		var err error
		switch {
		case says(networkErrors):
			if failed {
				add("the sandbox has no network but HTTP and HTTPS to allowed hosts. The user can add a host to the setting sandbox.allowedHosts")
			}
		case says(accessErrors) && g.Kind == Paths:
			// Here a refused read and a refused write give the same words.
			err = cmp.Or(g.refusalIn(line, g.CheckRead), g.refusalIn(line, g.CheckWrite))
		case says(writeErrors):
			err = g.refusalIn(line, g.CheckWrite)
			if err == nil && failed && says(writeErrors[:1]) {
				add("the sandbox lets commands write only to the project and " + g.tempAt +
					", and not to protected files. The user can add a path to the setting sandbox.writable")
			}
		case says(accessErrors):
			err = g.refusalIn(line, g.CheckRead)
		case says(gitAddErrors):
			err = g.refusalIn(line, g.CheckRead)
			if err != nil {
				add("git cannot stage a file that the sandbox hides. Name the other files to git add, and commit without -a")
			}
		case says(missingErrors):
			err = g.refusalIn(line, g.CheckMissing)
		}
		if err != nil {
			add(err.Error())
		}
	}
	return notes
}

// refusalIn treats each word of a message as a path, and returns the first refusal from check. It skips the first word, which is the
// name of the program.
func (g *Guard) refusalIn(line string, check func(string) error) error {
	words := wordsOf(line)
	errorWords := strings.Fields(strings.Join(slices.Concat(writeErrors, accessErrors, missingErrors), " "))
	for _, word := range slices.Backward(words[1:min(len(words), maxWords)]) {
		if slices.Contains(errorWords, strings.ToLower(word)) {
			continue
		}
		path := filepath.Clean(g.expand(word))
		if g.find(path) != scratch {
			path = resolve(path)
		}
		err := check(path)
		var refused *RefusedError
		if errors.As(err, &refused) && refused.Reason == homeIsHidden && !g.missingOnlyInSandbox(path) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// missingOnlyInSandbox reports whether a private path is missing only in the sandbox: the host has the path, or a private folder to make
// it in.
func (g *Guard) missingOnlyInSandbox(path string) bool {
	dir := filepath.Dir(path)
	return exists(path) || exists(dir) && !Within(dir, g.dir) && dir != g.home
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`:,;=<>|&'"‘’“”()[]`+"`", r)
	})
}

// maxPaths bounds how many paths of a failed command are looked up.
const maxPaths = 200

// ExplainHome returns the refusals for the hidden files of the home folder that a failed
// command or its output names. Programs say in too many ways that a file is not there.
func (g *Guard) ExplainHome(script, output string) (notes []string) {
	text := strings.NewReplacer(`"$HOME"`, "~", "${HOME}", "~", "$HOME", "~").Replace(script + "\n" + output)
	seen := map[string]bool{}
	for _, word := range wordsOf(text) {
		if !strings.Contains(word, "/") || seen[word] {
			continue
		}
		if len(seen) == maxPaths || len(notes) == maxExplanations {
			break
		}
		seen[word] = true
		path := resolve(g.expand(word))
		if !exists(path) {
			path = resolve(g.expand(strings.TrimRight(word, ".!")))
		}
		// The folders on the way to the project are there, whatever a command misses in them.
		kind := g.find(path)
		isHidden := kind == private || kind == secret
		if !isHidden || !Within(g.home, path) || !exists(path) || Within(path, g.dir) {
			continue
		}
		if err := g.CheckRead(path); err != nil && !slices.Contains(notes, err.Error()) {
			notes = append(notes, err.Error())
		}
	}
	return notes
}
