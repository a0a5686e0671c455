package callhelp

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"

	"github.com/pith/pith/internal/base/jsonio"
)

const fence = "```"

// rewrite asks a model for whole files in blocks of code. A small model is far better at that than at edits in JSON.
type rewrite struct {
	request string
	// files are those that it may give, as they are now.
	files []file
}

type file struct {
	name, text string
}

// mayHaveFences reports whether the file's own lines could be taken for the end of its block.
func (f file) mayHaveFences() bool {
	return strings.Contains("\n"+f.text, "\n``") || f.text == "" && path.Ext(f.name) == ".md"
}

// maxLines ends the new content of a file that the model rambles on in.
func (f file) maxLines() int {
	const spare = 50
	if f.text == "" {
		return 2 * maxRewriteLines
	}
	return 2*strings.Count(f.text, "\n") + spare
}

// rambles reports whether a new content for the file has run on past its end.
func (f file) rambles(text string) bool {
	hasNew := func(part string) bool { return strings.Contains(text, part) && !strings.Contains(f.text, part) }
	reachesLimit := strings.Count(text, "\n") == f.maxLines()
	return reachesLimit || hasNew(taskOpening) || hasNew(fence) && path.Ext(f.name) != ".md"
}

const taskOpening = "Now do what the user asked"

// instruction repeats a short request, since a small model heeds what it has read last.
func (w *rewrite) instruction(complaint string) string {
	const maxRepeated = 1000
	task := taskOpening + "."
	if len(w.request) <= maxRepeated {
		task = taskOpening + ":\n" + strings.TrimSpace(w.request)
	}
	what := "each file that must change"
	if len(w.files) == 1 {
		what = w.files[0].name
	}
	form := "First say in one sentence what you will change. Then give the complete new content of " + what +
		": its name on one line, then the whole file in a code block."
	if slices.ContainsFunc(w.files, func(f file) bool { return f.text != "" }) {
		form += " Leave nothing out, and add no comments."
	}
	return "\n" + complaint + task + "\n\n" + form
}

// grammar describes the reply that the instruction asks for.
func (w *rewrite) grammar() string {
	var names []string
	mostLines := 0
	// A line of the file does not start like a fence.
	line := "\"`\"? ([^`\\n] [^\\n]*)?"
	for _, f := range w.files {
		names = append(names, string(jsonio.MustMarshal(f.name)))
		mostLines = max(mostLines, f.maxLines())
		if f.mayHaveFences() {
			line = `[^\n]*`
		}
	}
	// Models have tokens for the end of a fence together with the line breaks after it, so those must be allowed.
	return strings.Join([]string{
		`reply ::= [A-Z] [^\n]+ "\n\n" file` + strings.Repeat(` ("\n" "\n"? file)?`, len(names)-1) + ` "\n"{0,2}`,
		fmt.Sprintf(`file ::= name "\n%s" [a-z]* "\n" line{0,%d} "%[1]s"`, fence, mostLines),
		"name ::= " + strings.Join(names, " | "),
		"line ::= " + line + ` "\n"`,
	}, "\n") + "\n"
}

// parse returns the files in a reply, and what the model said before the first.
func (w *rewrite) parse(reply string) (said string, given []file) {
	lines := strings.SplitAfter(reply, "\n")
	said = reply
	for at := 0; at < len(lines); at++ {
		if !strings.HasPrefix(lines[at], fence) {
			continue
		}
		old, heading, isNamed := w.fileBefore(lines[:at])
		end := w.endOfBlock(lines, at, isNamed && old.mayHaveFences())
		if end < 0 {
			break
		}
		isNew := !slices.ContainsFunc(given, func(f file) bool { return f.name == old.name })
		if isNamed && isNew {
			if given == nil {
				said = strings.Join(lines[:heading], "")
			}
			given = append(given, file{name: old.name, text: withoutLabels(old, strings.Join(lines[at+1:end], ""))})
		}
		at = end
	}
	return strings.TrimSpace(said), given
}

// fileBefore returns the file that the last of the lines names, blank ones aside, and the index at which its heading starts.
func (w *rewrite) fileBefore(lines []string) (named file, heading int, ok bool) {
	for at, line := range slices.Backward(lines) {
		words := wordsOf(line)
		if strings.TrimSpace(line) == "" {
			continue
		}
		names := slices.DeleteFunc(slices.Clone(w.files), func(f file) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return word == f.name || strings.HasSuffix(word, "/"+f.name) })
		})
		switch {
		case len(names) != 1:
			return file{}, 0, false
		case len(words) == 1:
			return names[0], at, true
		}
		// The name stands in a sentence, which is kept.
		return names[0], at + 1, true
	}
	return file{}, 0, false
}

// endOfBlock returns the index of the line that closes the block which opens at start, or -1.
// If blocks may be nested in it, that is the last fence before the next file.
func (w *rewrite) endOfBlock(lines []string, start int, nested bool) int {
	end := -1
	for at := start + 1; at < len(lines); at++ {
		isName := slices.ContainsFunc(w.files, func(f file) bool { return f.name == strings.TrimSpace(lines[at]) })
		startsFile := isName && at+1 < len(lines) && strings.HasPrefix(lines[at+1], fence)
		if end >= 0 && (!nested || startsFile) {
			break
		}
		if strings.HasPrefix(lines[at], fence) && strings.Trim(lines[at], "` \r\n") == "" {
			end = at
		}
	}
	return end
}

// withoutLabels drops the comments that a model adds for the reader of its reply: the
// file's name at the start, and "the rest remains the same" at the end.
func withoutLabels(old file, text string) string {
	const commentSigns = "#/;<!->*. "
	first, rest, _ := strings.Cut(text, "\n")
	if strings.Trim(first, commentSigns) == old.name && !strings.HasPrefix(old.text, first) {
		text = strings.TrimLeft(rest, "\n")
	}
	body := strings.TrimRight(text, "\n")
	start := strings.LastIndexByte(body, '\n') + 1
	last := strings.ToLower(body[start:])
	isComment := strings.TrimLeft(last, commentSigns) != strings.TrimLeft(last, " ")
	isRemark := isComment && phrase.AnyIn(last, "rest of", "remain") && phrase.AnyIn(last, "same", "unchanged")
	// If the model has really left lines out, write has to see the remark.
	isWhole := len(filledLines(body[:start])) >= len(filledLines(old.text))
	if isRemark && isWhole && !strings.Contains(old.text, body[start:]) {
		return strings.TrimRight(body[:start], "\n") + "\n"
	}
	return text
}
