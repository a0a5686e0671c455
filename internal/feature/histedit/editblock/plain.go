package editblock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

func readPlain(s string, role llm.Role, attrs attributes) (elements []element, rest string, err error) {
	if err := attrs.only(editTag, "id", "role", "textSignature"); err != nil {
		return nil, "", err
	}
	body, rest, ok := cutPlain(s)
	if !ok {
		return nil, "", fmt.Errorf("it is not closed; end it with %s, and let nothing but another block follow", closing(editTag))
	}
	elements, err = splitPlain(body, role)
	for i, e := range elements {
		if e.tag == textTag {
			elements[i].attrs = e.attrs.with("signature", attrs.get("textSignature"))
		}
	}
	return elements, rest, err
}

// cutPlain cuts s at the first closing tag that is followed by nothing, or by
// another block.
func cutPlain(s string) (body, rest string, ok bool) {
	end := closing(editTag)
	for _, rest, ok = strings.Cut(s, end); ok; _, rest, ok = strings.Cut(rest, end) {
		if blank(rest) || Starts(rest) {
			return s[:len(s)-len(rest)-len(end)], rest, true
		}
	}
	return "", "", false
}

// splitPlain reads a body by position. Whitespace before the reasoning and
// after a call or image is layout; all that touches the text belongs to it.
func splitPlain(body string, role llm.Role) (elements []element, err error) {
	trailingTag := imageTag
	if role == llm.RoleAssistant {
		trailingTag = callTag
		start := trimStart(body)
		end := closing(reasoningTag)
		if at := strings.LastIndex(start, end); at >= 0 && opens(start, reasoningTag) {
			e := element{tag: reasoningTag}
			e.attrs, e.body, err = readOpening(start[:at], reasoningTag)
			if err != nil {
				return nil, err
			}
			elements = append(elements, e)
			body = start[at+len(end):]
		}
	}
	trailing, text, err := peel(body, trailingTag)
	if err != nil {
		return nil, err
	}
	if !blank(text) {
		elements = append(elements, element{tag: textTag, body: text})
	}
	return append(elements, trailing...), nil
}

// peel takes the elements with this tag off the end of body.
func peel(body, tag string) (elements []element, rest string, err error) {
	for {
		inner, ok := strings.CutSuffix(trimEnd(body), closing(tag))
		if !ok {
			break
		}
		e, at, err := lastOpened(inner, tag)
		if err != nil {
			return nil, "", err
		}
		if at < 0 {
			break
		}
		elements = append(elements, e)
		body = body[:at]
	}
	slices.Reverse(elements)
	return elements, body, nil
}

// lastOpened returns the element that runs from the last well-formed opening
// tag to the end of s, and where it starts, or -1. It passes over malformed
// ones, such as a tag quoted in JSON, and fails if there are no others.
func lastOpened(s, tag string) (element, int, error) {
	var failure error
	// Each try stops where the one before began, which keeps the cost linear.
	for end := len(s); ; {
		at := strings.LastIndex(s[:end], "<"+tag)
		if at < 0 {
			return element{}, -1, failure
		}
		if opens(s[at:end], tag) {
			attrs, rest, err := readOpening(s[at:end], tag)
			if err == nil {
				return element{tag, attrs, s[end-len(rest):]}, at, nil
			}
			failure = err
		}
		end = at
	}
}
