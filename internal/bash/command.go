// Package bash is the working of the bash tool: it reads a call's arguments, runs the command and words the result.
// The plain tool and the one with background commands share it.
package bash

import (
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/sandbox"
)

// Command returns how a script of the model's or the user's is run. Env is laid over the variables that Command sets.
func Command(script string, env []string, output io.Writer) sandbox.Command {
	return sandbox.Command{
		Script:     script,
		Env:        append(unattendedEnv(script), env...),
		Stdout:     output,
		Stderr:     output,
		NearestDir: safeElsewhere(script),
	}
}

// unattendedEnv keeps editors and pagers from waiting for a person. Git takes the text that it
// has proposed, as in "git rebase --continue". Other programs learn that their editor has failed.
func unattendedEnv(script string) []string {
	env := []string{"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat"}
	for _, name := range []string{"EDITOR", "HGEDITOR", "SVN_EDITOR", "JJ_EDITOR", "KUBE_EDITOR", "GH_EDITOR"} {
		env = append(env, name+"=false")
	}
	// A variable must not outrank an editor that the script names itself, such as sed, or its edit would be skipped in silence.
	if namesEditor(script, "EDITOR=", "VISUAL=", "GIT_EDITOR=", "core.editor=") {
		return env
	}
	env = append(env, "VISUAL=false", "GIT_EDITOR=true")
	if namesEditor(script, "sequence.editor=") {
		return env
	}
	return append(env, "GIT_SEQUENCE_EDITOR=true")
}

// namesEditor reports whether the script sets one of the settings to a program that is not known to need a person.
func namesEditor(script string, settings ...string) bool {
	interactive := []string{"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "code", "subl", "hx", "micro", "editor"}
	for word := range strings.FieldsFuncSeq(script, isSeparator) {
		word = strings.TrimLeft(word, `'"`)
		for _, setting := range settings {
			program, found := strings.CutPrefix(word, setting)
			program = strings.Trim(program[strings.LastIndexByte(program, '/')+1:], `'"`)
			if found && !slices.Contains(interactive, program) {
				return true
			}
		}
	}
	return false
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()`", r) }

// safeElsewhere reports whether a script may start in a folder above the one that it was written for.
// "rm -rf *" must not, unless the script first goes to a folder of its own choice.
func safeElsewhere(script string) bool {
	if entersAbsoluteDir(script) {
		return true
	}
	for word := range strings.FieldsFuncSeq(script, isSeparator) {
		switch word[strings.LastIndexByte(word, '/')+1:] {
		case "rm", "mv", "shred", "clean", "-delete", "--delete", "--hard":
			return false
		}
	}
	return true
}

// entersAbsoluteDir reports whether a script starts with a cd that does not depend on where it is, and heeds its failure.
func entersAbsoluteDir(script string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(script), "cd ")
	rest = strings.TrimLeft(rest, ` '"`)
	end := strings.IndexAny(rest, ";&|\n")
	if !found || end < 1 || rest[0] != '/' && rest[0] != '~' {
		return false
	}
	return strings.HasPrefix(rest[end:], "&&") || strings.HasPrefix(rest[end:], "|| exit")
}
