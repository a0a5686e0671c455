package complete

import (
	"path"
	"strings"
	"unicode"
)

// openers may stand before a word without being part of it.
const openers = "([{<'\"`"

// A word is the path that is being typed.
type word struct {
	// path is the word without its @ and quotes.
	path string
	// size is the length of the word as it was typed.
	size int
	// mention is set if the word starts with @.
	mention bool
	quoted  bool
}

// lastWord returns the word that text ends in.
func lastWord(text string) word {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	beforeLast := strings.TrimRightFunc(line, func(r rune) bool { return !unicode.IsSpace(r) })
	last := line[len(beforeLast):]
	if len(last) == len(text) {
		last = strings.TrimLeft(last, "!") // A leading ! starts a shell command.
	}
	last = strings.TrimLeft(last, openers)
	if name, ok := strings.CutPrefix(last, "@"); ok && !strings.HasPrefix(name, `"`) {
		return word{path: name, size: len(last), mention: true}
	}
	if w, ok := quotedWord(line); ok {
		return w
	}
	if _, value, ok := strings.Cut(last, "="); ok && !strings.Contains(last[:len(last)-len(value)], "/") {
		last = value // The word is an option such as --file=path.
	}
	return word{path: last, size: len(last)}
}

// quotedWord finds a word whose quote is still open, or that goes on after a
// quoted folder, as in @"my notes/"to.
func quotedWord(line string) (word, bool) {
	open := strings.LastIndexByte(line, '"')
	if open < 0 {
		return word{}, false
	}
	if strings.HasSuffix(line[:open], "/") && !strings.ContainsFunc(line[open:], unicode.IsSpace) {
		open = strings.LastIndexByte(line[:open], '"')
		if open < 0 {
			return word{}, false
		}
	}
	before, mention := strings.CutSuffix(line[:open], "@")
	if before != "" && !strings.ContainsAny(before[len(before)-1:], " \t="+openers) {
		return word{}, false
	}
	return word{
		path:    strings.ReplaceAll(line[open:], `"`, ""),
		size:    len(line) - len(before),
		mention: mention,
		quoted:  true,
	}, true
}

// item proposes to complete w to a path, which ends in a slash if it is a folder.
func (w word) item(to string) Item {
	item := Item{Label: path.Base(to), Insert: to}
	if w.quoted || strings.ContainsFunc(to, unicode.IsSpace) {
		item.Insert = `"` + to + `"`
	}
	if w.mention {
		item.Insert = "@" + item.Insert
	}
	if strings.HasSuffix(to, "/") {
		item.Label += "/"
	} else {
		item.Insert += " "
	}
	if item.Label != to {
		item.Detail = oneLine(to)
	}
	item.Label = oneLine(item.Label)
	return item
}

// isAnchored reports whether a path says which folder it starts from.
func isAnchored(name string) bool {
	first, _, hasSlash := strings.Cut(name, "/")
	switch first {
	case "~", "..":
		return true
	case "", ".":
		return hasSlash
	}
	return false
}
