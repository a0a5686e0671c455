package callhelp

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/phrase"
)

const fence = "```"

// rewrite asks a model for whole files in blocks of code. A small model is far better at that than at edits in JSON.
type rewrite struct {
	request *request
	// opening, if set, starts a line in which the model reasons first.
	opening string
	// files are those that it may give, as they are now.
	files []file
}

type file struct {
	name, text string
	// isExcerpt says that the text is only the part of the file that the model has read.
	isExcerpt bool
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
	return reachesLimit || hasNew(inBlock) || hasNew(fence) && path.Ext(f.name) != ".md"
}

// These are the openings of a line of reasoning.
const (
	causeOpening = "The problem is"
	testOpening  = "The test expects"
)

// inBlock ends the instruction.
const inBlock = " in a code block."

// instruction repeats a short request, since a small model heeds what it has read last.
func (w *rewrite) instruction(complaint string) string {
	const maxRepeated = 1000
	task := "Now do what the user asked."
	if len(w.request.text) <= maxRepeated {
		task = strings.TrimSpace(w.request.text)
	}
	how := "Make the smallest change that does this, and reply with "
	switch {
	case w.opening == causeOpening:
		how = "Name the line that is the problem, and say how to correct it. Then give "
	case w.opening == testOpening:
		how = "Say what the test expects, and what the code does instead. Then give "
	case !slices.ContainsFunc(w.files, func(f file) bool { return f.text != "" }):
		how = "Reply with "
	}
	var wanted []string
	for _, f := range w.files {
		wanted = append(wanted, f.description())
	}
	what := wanted[0]
	if len(wanted) > 1 {
		what = "those of these that must change: " + strings.Join(wanted, "; ") + ". Name each, and give it"
	}
	return "\n" + w.blocks() + complaint + task + "\n\n" + how + what + inBlock
}

// blocks shows excerpts and tiny files once more, in the form that is wanted, since the result of a read has neither a name nor an end.
func (w *rewrite) blocks() string {
	const maxShown = 1000
	size := 0
	for _, f := range w.files {
		size += len(f.text)
	}
	var blocks strings.Builder
	for _, f := range w.files {
		if f.text != "" && !f.mayHaveFences() && (f.isExcerpt || size <= maxShown) {
			fmt.Fprintf(&blocks, "%s:\n%s%s\n%s\n%[2]s\n\n", f.name, fence, f.language(), strings.TrimSuffix(f.text, "\n"))
		}
	}
	return blocks.String()
}

// language is the label of the file's block. Left to choose, a model may write json, and then a call in place of the file.
func (f file) language() string {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(f.name), "."))
	names := map[string]string{"py": "python", "js": "javascript", "ts": "typescript", "md": "markdown", "yml": "yaml", "txt": "text"}
	return cmp.Or(names[extension], extension, "text")
}

// isReplacedByJSON reports whether a new content for the file is a call, or other JSON where none belongs.
func (f file) isReplacedByJSON(text string) bool {
	var object jsonio.Object
	if jsonio.Unmarshal([]byte(text), &object) != nil || len(object) == 0 {
		return false
	}
	hasNew := func(key string) bool { return object.Get(key) != nil && !strings.Contains(f.text, `"`+key+`"`) }
	wasOther := !isBlank(f.text) && !strings.Contains(f.text, "{")
	return wasOther || hasNew("arguments") || hasNew("path") && (hasNew("content") || hasNew("edits"))
}

func (f file) description() string {
	switch {
	case f.isExcerpt:
		return "the updated lines of " + f.name + " that you have read"
	case f.text == "":
		return "the complete " + f.name
	}
	return "the complete updated " + f.name
}

// heading leads into the file's block. A model that has said that the change is made is far likelier to make it.
func (f file) heading() string {
	switch {
	case f.isExcerpt:
		return headingOpening + "the updated part of " + f.name + ", with the change made:"
	case f.text == "":
		return headingOpening + f.name + ":"
	}
	return headingOpening + "the updated " + f.name + ", with the change made:"
}

const headingOpening = "Here is "

// grammar describes the reply that the instruction asks for.
func (w *rewrite) grammar() string {
	quote := func(text string) string { return string(jsonio.MustMarshal(text)) }
	var headings []string
	mostLines := 0
	// A line of the file does not start like a fence.
	line := "\"`\"? ([^`\\n] [^\\n]*)?"
	for _, f := range w.files {
		headings = append(headings, quote(f.heading()+"\n\n"+fence+f.language()+"\n"))
		mostLines = max(mostLines, f.maxLines())
		if f.mayHaveFences() {
			line = `[^\n]*`
		}
	}
	reasoning := ""
	if w.opening != "" {
		reasoning = quote(w.opening) + ` [^\n]{1,500} ".\n\n" `
	}
	// Models have tokens for the end of a fence together with the line breaks after it, so those must be allowed.
	return strings.Join([]string{
		"reply ::= " + reasoning + "file" + strings.Repeat(` ("\n" "\n"? file)?`, len(w.files)-1) + ` "\n"{0,2}`,
		fmt.Sprintf(`file ::= heading line{0,%d} "%s"`, mostLines, fence),
		"heading ::= " + strings.Join(headings, " | "),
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
		if !isNamed && len(w.files) == 1 && strings.Count("\n"+reply, "\n"+fence) == 2 && w.files[0].resembles(lines[at:]) {
			// The only block needs no name if only one file was asked for.
			old = w.files[0]
			heading = at
			isNamed = true
		}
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

// resembles reports whether the block that opens the lines is a version of the file, and no snippet or command.
func (f file) resembles(lines []string) bool {
	if f.text == "" {
		label := strings.Trim(lines[0], "` \r\n")
		return label == f.language() || "."+label == path.Ext(f.name)
	}
	old := filledLines(f.text)
	kept := slices.DeleteFunc(slices.Clone(old), func(line string) bool { return !slices.Contains(lines, line+"\n") })
	return 2*len(kept) > len(old)
}

// fileBefore returns the file that the last of the lines names, blank ones aside, and the index at which its heading starts.
func (w *rewrite) fileBefore(lines []string) (named file, heading int, ok bool) {
	for at, line := range slices.Backward(lines) {
		words := wordsOf(line)
		if isBlank(line) {
			continue
		}
		names := slices.DeleteFunc(slices.Clone(w.files), func(f file) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return word == f.name || strings.HasSuffix(word, "/"+f.name) })
		})
		switch {
		case len(names) != 1:
			return file{}, 0, false
		case len(words) == 1 || strings.TrimSpace(line) == names[0].heading():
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
		line := strings.TrimSpace(lines[at])
		isBeforeFence := at+1 < len(lines) && strings.HasPrefix(lines[at+1], fence)
		startsFile := slices.ContainsFunc(w.files, func(f file) bool { return line == f.heading() || line == f.name && isBeforeFence })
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
// file's name at either end, and "the rest remains the same" at the end.
func withoutLabels(old file, text string) string {
	const commentSigns = "#/;<!->*. "
	first, rest, _ := strings.Cut(text, "\n")
	if strings.Trim(first, commentSigns) == old.name && !strings.HasPrefix(old.text, first) {
		text = strings.TrimLeft(rest, "\n")
	}
	body := strings.TrimRight(text, "\n")
	start := strings.LastIndexByte(body, '\n') + 1
	if body[start:] == old.name+":" && !strings.Contains(old.text, body[start:]) {
		return strings.TrimRight(body[:start], "\n") + "\n"
	}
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
