package editblock

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/llm"
)

// Body returns a message for the clipboard: its blocks in order, in the plain
// form whatever they hold.
func Body(content llm.Content) string { return plainBody(toElements(content)) }

// Write returns b in a form that [Parse] reads back unchanged, alone or among
// other blocks: the plain form if that will do, or else the marked one.
func Write(b Block) string {
	elements := toElements(b.Content)
	attrs := attributes{{"id", strconv.Itoa(b.ID)}, {"role", string(b.Role)}}
	if body := plainBody(elements); readsAs(body, b.Role, elements) {
		for _, e := range elements {
			if e.tag == textTag {
				// Plain text has no tag of its own to hold this.
				attrs = attrs.with("textSignature", e.attrs.get("signature"))
			}
		}
		return opening(editTag, attrs) + body + closing(editTag)
	}
	mark := unusedMark(elements)
	var out strings.Builder
	out.WriteString(opening(editTag, attrs.with("mark", mark)))
	for _, e := range elements {
		e.write(&out, mark)
	}
	out.WriteString(closing(marked(editTag, mark)))
	return out.String()
}

func (e element) write(out *strings.Builder, mark string) {
	tag := marked(e.tag, mark)
	out.WriteString(opening(tag, e.attrs))
	out.WriteString(e.body)
	out.WriteString(closing(tag))
}

func plainBody(elements []element) string {
	var out strings.Builder
	for i, e := range elements {
		if e.tag != textTag {
			e.write(&out, "")
			continue
		}
		if i > 0 && elements[i-1].tag == textTag {
			out.WriteByte('\n')
		}
		out.WriteString(e.body)
	}
	return out.String()
}

// readsAs asks the parser itself whether a plain body comes back as elements,
// so that the two cannot disagree about when a mark is needed.
func readsAs(body string, role llm.Role, elements []element) bool {
	if _, rest, _ := cutPlain(body + closing(editTag)); rest != "" {
		return false
	}
	got, err := splitPlain(body, role)
	return err == nil && slices.EqualFunc(got, elements, func(a, b element) bool {
		// The attributes of a plain text are in the tag of its block.
		sameAttributes := a.tag == textTag || slices.Equal(a.attrs, b.attrs)
		return a.tag == b.tag && a.body == b.body && sameAttributes
	})
}

// unusedMark returns the first of x1, x2 and so on that no body has after a
// colon. Attributes need no search, as they cannot hold a tag.
func unusedMark(elements []element) string {
	used := map[string]bool{}
	for _, e := range elements {
		for _, afterMark := range strings.Split(e.body, ":x")[1:] {
			digits := len(afterMark) - len(strings.TrimLeft(afterMark, "0123456789"))
			used[afterMark[:digits]] = true
		}
	}
	n := 1
	for used[strconv.Itoa(n)] {
		n++
	}
	return "x" + strconv.Itoa(n)
}
