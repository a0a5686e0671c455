// Package salvage reads a list of edits from a text that a model meant as JSON. It can forgive more than a
// general repair, since it knows that the list is flat. It gives up wherever a text has two readings.
package salvage

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
)

// punctuation may stand between two members, in any amount and order.
const punctuation = " \t\r\n,[]{}"

// keyPattern matches a key with its separator. A server that reads calls as XML leaves `"path>`.
var keyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:["']([\w-]{1,40})(?:["']\s*[:=]|["']?>)|([A-Za-z]\w{0,39})\s*[:=])\s*`)
})

// Edits returns the JSON that text stands for. The functions tell the keys that
// hold an old or a new text, and those that hold a path.
func Edits(text string, isText, isPath func(key string) bool) (value []byte, ok bool) {
	text = withoutFence(strings.TrimSpace(text))
	if jsonio.Valid([]byte(text)) {
		return []byte(text), true
	}
	edits, ok := readBlocks(text)
	if !ok {
		r := reader{rest: text, isText: isText, isPath: isPath}
		edits, ok = r.readList()
	}
	if ok {
		return jsonio.MustMarshal(edits), true
	}
	value, err := jsonio.Repair([]byte(text))
	return value, err == nil
}

// withoutFence removes a Markdown code fence from around a text.
func withoutFence(text string) string {
	opening, rest, _ := strings.Cut(text, "\n")
	inside, closed := strings.CutSuffix(rest, "```")
	if closed && strings.HasPrefix(opening, "```") {
		return strings.TrimSpace(inside)
	}
	return text
}

type reader struct {
	rest           string
	isText, isPath func(key string) bool
}

// readList reads members until the text ends. Of the brackets, it needs only the one that opens an edit.
func (r *reader) readList() (edits []jsonio.Object, ok bool) {
	for {
		gap, rest := cutPunctuation(r.rest)
		if rest == "" {
			// After a comma or an opening bracket, more was to come.
			end := strings.TrimSpace(gap)
			isCutOff := strings.ContainsAny(end, "[{") || end != "" && !strings.Contains(end, "]") && strings.HasSuffix(end, ",")
			return edits, len(edits) > 0 && !isCutOff
		}
		key, rest := cutKey(rest)
		if key == "" || strings.Contains(gap, "]") && !strings.Contains(gap, "{") && !r.isPath(key) {
			return nil, false
		}
		if len(edits) == 0 || strings.Contains(gap, "{") {
			edits = append(edits, nil)
		}
		r.rest = rest
		value, ok := r.readValue(key)
		if !ok {
			return nil, false
		}
		last := len(edits) - 1
		edits[last] = append(edits[last], jsonio.Member{Key: key, Value: value})
	}
}

func cutPunctuation(text string) (gap, rest string) {
	rest = strings.TrimLeft(text, punctuation)
	return text[:len(text)-len(rest)], rest
}

// cutKey returns the key with which a text starts, or "".
func cutKey(text string) (key, rest string) {
	found := keyPattern().FindStringSubmatch(text)
	if found == nil {
		return "", text
	}
	return found[1] + found[2], text[len(found[0]):]
}

func (r *reader) readValue(key string) (value []byte, ok bool) {
	if r.isPath(key) {
		// A path that was meant as the call's next parameter runs to the end, without its quotes.
		name := strings.TrimSpace(strings.TrimSuffix(r.rest, "</parameter>"))
		name = strings.TrimPrefix(name, `"`)
		if !strings.ContainsAny(name, "\"'\n\\,") && !strings.HasSuffix(name, "]") && !strings.HasSuffix(name, "}") {
			r.rest = ""
			return jsonio.MustMarshal(name), true
		}
	}
	if strings.HasPrefix(r.rest, `"`) || strings.HasPrefix(r.rest, "'") {
		text, ok := r.readString()
		return jsonio.MustMarshal(text), ok
	}
	end := strings.IndexAny(r.rest, punctuation)
	if end < 0 {
		end = len(r.rest)
	}
	word := strings.ToLower(r.rest[:end])
	r.rest = r.rest[end:]
	if word == "none" {
		word = "null"
	}
	return []byte(word), !r.isText(key) && jsonio.Valid([]byte(word))
}
