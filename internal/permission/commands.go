package permission

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/tool/shell"
)

// spell joins words. With quoted, one that holds a space cannot pass for two.
func spell(all []shell.Word, quoted bool) string {
	texts := make([]string, len(all))
	for i, word := range all {
		texts[i] = word.Text
		if quoted && word.Known && (word.Text == "" || strings.ContainsFunc(word.Text, unicode.IsSpace)) {
			texts[i] = words.Quote(word.Text)
		}
	}
	return strings.Join(texts, " ")
}

// allowsCommand reports whether a rule's pattern vouches for a command.
func allowsCommand(pattern string, c *shell.Command) bool {
	if c.RunsAnything() && strings.Contains(pattern, "*") {
		return false
	}
	program := c.Words[0].Text
	if c.Assigns {
		// The rule must spell the variables out.
		head, _, _ := strings.Cut(pattern, "*")
		spellsVariables := strings.Contains(head, "=") && strings.Contains(head, " "+program)
		return spellsVariables && matchCommand(pattern, c.Source)
	}
	takesAnyEnd := strings.HasSuffix(pattern, "*")
	if slices.ContainsFunc(c.Words, isUnknown) && !takesAnyEnd && pattern != c.Source {
		return false
	}
	if matchCommand(pattern, spell(c.Words, true)) {
		return true
	}
	return strings.HasPrefix(c.Source, program+" ") && matchCommand(pattern, c.Source)
}

func isUnknown(w shell.Word) bool { return !w.Known }

// barsCommand reports whether a rule's pattern matches a command however that is
// written, or else whether it may once the unknown words are known.
func barsCommand(pattern string, c *shell.Command) (surely, maybe bool) {
	bare := slices.Clone(c.Words)
	if bare[0].Known {
		bare[0].Text = c.Program()
	}
	for _, text := range []string{c.Source, spell(c.Words, false), spell(bare, false), spell(withoutGitOptions(bare), false)} {
		if matchCommand(pattern, text) {
			return true, true
		}
	}
	return false, mayMatch(pattern, bare) || mayMatch(pattern, withoutGitOptions(bare))
}

// mayMatch reports whether the words before the first unknown one agree with a pattern.
func mayMatch(pattern string, bare []shell.Word) bool {
	unknown := slices.IndexFunc(bare, isUnknown)
	if unknown <= 0 {
		return false // A program that is unknown makes the whole script so, which is judged elsewhere.
	}
	stem, _ := stemOf(pattern)
	head, _, starred := strings.Cut(stem, "*")
	known := spell(bare[:unknown], false) + " "
	// A pattern stands for names that start as it does.
	glob := bare[unknown].Glob
	known += glob[:strings.IndexAny(glob+"*", `*?[\`)]
	return strings.HasPrefix(head+" ", known) || (starred && strings.HasPrefix(known, head))
}

// withoutGitOptions turns "git -C dir push" into "git push".
func withoutGitOptions(all []shell.Word) []shell.Word {
	rest := all[1:]
	for all[0].Text == "git" && len(rest) > 1 && strings.HasPrefix(rest[0].Text, "-") {
		if slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace"}, rest[0].Text) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return append(all[:1:1], rest...)
}

// suggestFor returns the pattern of a rule that would allow a command and its like, or "".
func suggestFor(c *shell.Command) string {
	if stem := subcommandOf(c); stem != nil {
		return spell(stem, true) + " *"
	}
	const maxLength = 200
	if strings.ContainsAny(c.Source, "*\n") || len(c.Source) > maxLength || !allowsCommand(c.Source, c) {
		return ""
	}
	return c.Source
}

// subcommandOf returns the words that say what a command does, such as "git push" or "npm run lint", or nil.
func subcommandOf(c *shell.Command) []shell.Word {
	const programs = "git go npm pnpm yarn bun cargo make just docker podman kubectl gh pip uv poetry mvn gradle dotnet npx"
	if c.Assigns || c.RunsAnything() || !slices.Contains(strings.Fields(programs), c.Words[0].Text) {
		return nil
	}
	if len(c.Words) < 2 || !isName(c.Words[1]) {
		return nil
	}
	runsAnother := slices.Contains([]string{"run", "exec", "x", "dlx"}, c.Words[1].Text)
	if !runsAnother {
		return c.Words[:2]
	}
	if len(c.Words) > 2 && isName(c.Words[2]) {
		return c.Words[:3]
	}
	return nil
}

// isName reports whether a word can be the name of a subcommand.
func isName(w shell.Word) bool {
	if !w.Known || w.Text == "" || w.Text[0] == '-' {
		return false
	}
	return strings.Trim(w.Text, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == ""
}
