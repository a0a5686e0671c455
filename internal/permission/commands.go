package permission

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/tool/shell"
)

// spell joins words. Quoted, one that holds a space cannot pass for two.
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
	if c.Assigns { // the rule must spell the variables out
		head, _, _ := strings.Cut(pattern, "*")
		return strings.Contains(head, "=") && strings.Contains(head, " "+c.Words[0].Text) && matchCommand(pattern, c.Source)
	}
	if _, open := stemOf(pattern); !open && !strings.HasSuffix(pattern, "*") && pattern != c.Source &&
		slices.ContainsFunc(c.Words, func(w shell.Word) bool { return !w.Known }) {
		return false
	}
	return matchCommand(pattern, spell(c.Words, true)) || strings.HasPrefix(c.Source, c.Words[0].Text+" ") && matchCommand(pattern, c.Source)
}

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

func mayMatch(pattern string, bare []shell.Word) bool {
	unknown := slices.IndexFunc(bare, func(w shell.Word) bool { return !w.Known })
	if unknown <= 0 { // a name that is unknown makes the whole script so
		return false
	}
	stem, _ := stemOf(pattern)
	head, _, starred := strings.Cut(stem, "*")
	known := spell(bare[:unknown], false) + " "
	if word := bare[unknown]; word.Glob != "" { // it stands for names that start as it does
		known += word.Glob[:strings.IndexAny(word.Glob+"*", `*?[\`)]
	}
	return strings.HasPrefix(head+" ", known) || starred && strings.HasPrefix(known, head)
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
	isName := func(w shell.Word) bool {
		return w.Known && w.Text != "" && w.Text[0] != '-' && strings.Trim(w.Text, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == ""
	}
	takesSubcommand := slices.Contains(strings.Fields("git go npm pnpm yarn bun cargo make just docker podman kubectl gh pip uv poetry mvn gradle dotnet npx"), c.Words[0].Text)
	switch {
	case c.Assigns || c.RunsAnything() || !takesSubcommand || len(c.Words) < 2 || !isName(c.Words[1]):
	case !slices.Contains([]string{"run", "exec", "x", "dlx"}, c.Words[1].Text):
		return spell(c.Words[:2], true) + " *"
	case len(c.Words) > 2 && isName(c.Words[2]):
		return spell(c.Words[:3], true) + " *"
	}
	if strings.ContainsAny(c.Source, "*\n") || len(c.Source) > 200 || !allowsCommand(c.Source, c) {
		return ""
	}
	return c.Source
}
