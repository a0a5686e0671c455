// Package bash implements the bash tool: it reads a call's arguments, runs the command and describes the result. The plain tool and
// the one with background commands share it.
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
	env = append(env, "GIT_EDITOR=true")
	// VISUAL outranks EDITOR, so it must not fail where the script has asked for an editor that succeeds.
	if slices.ContainsFunc(editorsIn(script, "EDITOR="), changesNothing) {
		env = append(env, "VISUAL=true")
	} else {
		env = append(env, "VISUAL=false")
	}
	if namesEditor(script, "sequence.editor=") {
		return env
	}
	return append(env, "GIT_SEQUENCE_EDITOR=true")
}

// namesEditor reports whether the script sets one of the settings to a program that may edit without a person.
func namesEditor(script string, settings ...string) bool {
	interactive := []string{"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "code", "subl", "hx", "micro", "editor"}
	return slices.ContainsFunc(editorsIn(script, settings...), func(program string) bool {
		return !slices.Contains(interactive, program) && !changesNothing(program)
	})
}

func changesNothing(editor string) bool { return editor == "true" || editor == ":" }

// editorsIn returns the names of the programs to which the script sets the settings.
func editorsIn(script string, settings ...string) []string {
	var programs []string
	for word := range strings.FieldsFuncSeq(script, isSeparator) {
		word = strings.TrimLeft(word, `'"`)
		for _, setting := range settings {
			if program, found := strings.CutPrefix(word, setting); found {
				programs = append(programs, strings.Trim(program[strings.LastIndexByte(program, '/')+1:], `'"`))
			}
		}
	}
	return programs
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()`", r) }

// safeElsewhere reports whether a script may start in a folder above the one that it was written for.
// "rm -rf *" must not, unless the script first goes to a folder of its own choice.
func safeElsewhere(script string) bool {
	if entersAbsoluteDir(script) {
		return true
	}
	checksOut := false
	for word := range strings.FieldsFuncSeq(script, isSeparator) {
		// Checking out a branch is safe, and may bring the folder back. Checking out "." discards the changes in the folders beside it.
		if checksOut && slices.Contains([]string{"--", ".", "./", "*"}, word) {
			return false
		}
		switch word[strings.LastIndexByte(word, '/')+1:] {
		case "rm", "mv", "shred", "clean", "restore", "-delete", "--delete", "--hard":
			return false
		case "checkout":
			checksOut = true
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
