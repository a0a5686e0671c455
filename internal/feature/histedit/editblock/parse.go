package editblock

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pith/pith/llm"
)

const maxMarkBytes = 16

// Parse reads one or more blocks, and returns none if any is wrong. A call that
// was given no id has an empty one.
func Parse(input string) ([]Block, error) {
	var blocks []Block
	seen := map[int]bool{}
	// Empty input gets one round too, which reports that the first block is missing.
	for rest := trimStart(input); rest != "" || blocks == nil; rest = trimStart(rest) {
		name := fmt.Sprintf("edit block %d", len(blocks)+1)
		if !opens(rest, editTag) {
			return nil, fmt.Errorf("%s: found %.30q where <%s> should start; move it into a block or remove it", name, rest, editTag)
		}
		attrs, after, err := readOpening(rest, editTag)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		id, err := strconv.Atoi(attrs.get("id"))
		if err != nil {
			return nil, fmt.Errorf(`%s: id is %.30q; write a message's index, such as id="0", or id="-1" to add one`, name, attrs.get("id"))
		}
		if seen[id] {
			return nil, fmt.Errorf("%s: an earlier block has id %d too; give each its own", name, id)
		}
		seen[id] = true
		b := Block{ID: id, Role: llm.Role(attrs.get("role"))}
		b.Content, rest, err = readContent(after, b.Role, attrs)
		if err != nil {
			return nil, fmt.Errorf("%s (id %d): %w", name, id, err)
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// readContent reads from the end of a block's opening tag to the end of the
// block.
func readContent(s string, role llm.Role, attrs attributes) (content llm.Content, rest string, err error) {
	if role != llm.RoleUser && role != llm.RoleAssistant {
		return nil, "", fmt.Errorf(`role is %.30q; write role="user" or role="assistant"`, role)
	}
	var elements []element
	if _, ok := attrs.lookup("mark"); ok {
		elements, rest, err = readMarked(s, attrs)
	} else {
		elements, rest, err = readPlain(s, role, attrs)
	}
	if err != nil {
		return nil, "", err
	}
	for _, e := range elements {
		block, err := e.toBlock()
		if err != nil {
			return nil, "", err
		}
		content = append(content, block)
	}
	return content, rest, nil
}

// readMarked is [readContent] for the marked form.
func readMarked(s string, attrs attributes) (elements []element, rest string, err error) {
	if err := attrs.allowOnly(editTag, "id", "role", "mark"); err != nil {
		return nil, "", err
	}
	mark := attrs.get("mark")
	if !isWord(mark) || len(mark) > maxMarkBytes {
		return nil, "", errors.New(`the mark is not a few letters or digits; write one such as mark="x1"`)
	}
	end := closing(marked(editTag, mark))
	body, rest, ok := strings.Cut(s, end)
	if !ok {
		return nil, "", fmt.Errorf("it is not closed; end it with %s", end)
	}
	for {
		at, tag := nextMarked(body, mark)
		if !isBlank(body[:at]) {
			elements = append(elements, element{tag: textTag, body: body[:at]})
		}
		if tag == "" {
			return elements, rest, nil
		}
		e := element{tag: tag}
		name := marked(tag, mark)
		e.attrs, body, err = readOpening(body[at:], name)
		if err != nil {
			return nil, "", err
		}
		e.body, body, ok = strings.Cut(body, closing(name))
		if !ok {
			return nil, "", fmt.Errorf("<%s> is not closed; end it with %s", name, closing(name))
		}
		elements = append(elements, e)
	}
}

// nextMarked finds the first opening tag with this mark, or else the end of s.
func nextMarked(s, mark string) (at int, tag string) {
	for ; ; at++ {
		i := strings.Index(s[at:], "<pi_")
		if i < 0 {
			return len(s), ""
		}
		at += i
		for _, tag := range [...]string{textTag, reasoningTag, callTag, imageTag} {
			if opens(s[at:], marked(tag, mark)) {
				return at, tag
			}
		}
	}
}
