package claude

import (
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/permission/access"
)

// Mentions returns the names after "@" in Markdown that are outside code and comments.
func Mentions(markdown string) []string {
	_, mentions := scan(markdown)
	return mentions
}

// LooksLikeFile reports whether a name after "@" is spelled as a file's is, and not as an import path such as "@/lib/utils.ts".
// It decides whether the user is told of a name that is out of bounds. That must not depend on whether
// the file exists, or else a project could learn of files that it may not read.
func LooksLikeFile(name, home string) bool {
	name = strings.TrimRight(name, ".,;:!?)")
	isInHome := home != "" && strings.HasPrefix(name, home+"/")
	if strings.HasPrefix(name, "/") && !isInHome {
		return disk.IsMarkdown(name) || strings.HasSuffix(name, ".txt")
	}
	return path.Ext(name) != "" || slices.ContainsFunc(strings.Split(name, "/"), access.LooksSecret)
}

// scan returns Markdown without its block comments, and the names after "@" that are outside code.
func scan(markdown string) (text string, mentions []string) {
	var b strings.Builder
	fence, commented := "", false
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		if fence == "" && (commented || strings.HasPrefix(trimmed, "<!--")) {
			var closed bool
			_, line, closed = strings.Cut(line, "-->")
			commented = !closed
			trimmed = strings.TrimSpace(line)
			if trimmed == "" {
				continue
			}
		}
		b.WriteString(line)
		marks := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]
		switch {
		case fence != "" && marks == trimmed && strings.HasPrefix(marks, fence):
			fence = ""
		case fence != "":
		case len(marks) >= 3 && !strings.Contains(trimmed[len(marks):], "`"):
			fence = marks
		case len(mentions) < maxMentions && strings.Contains(line, "@"):
			mentions = append(mentions, mentionsIn(line)...)
		}
	}
	return b.String(), mentions[:min(len(mentions), maxMentions)]
}

// mentionsIn returns the names after "@" in one line, outside code spans and comments.
func mentionsIn(line string) (names []string) {
	const space = "\x00" // This stands for an escaped space, which does not end a name.
	// span is what would close the code span or the comment that is open, if any.
	span := ""
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, `\ `, space)) {
		name, hasAt := strings.CutPrefix(word, "@")
		isMention := hasAt && name != "" && !strings.Contains(name, "`")
		if isMention && span == "" {
			name, _, _ = strings.Cut(name, "#")
			names = append(names, strings.ReplaceAll(name, space, " "))
		}
		for _, ticks := range strings.FieldsFunc(word, func(r rune) bool { return r != '`' }) {
			switch span {
			case "":
				span = ticks
			case ticks:
				span = ""
			}
		}
		if strings.HasPrefix(word, "<!--") && span == "" {
			span = "-->"
		}
		if span == "-->" && strings.HasSuffix(word, span) {
			span = ""
		}
	}
	return names
}
