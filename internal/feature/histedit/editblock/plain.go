package editblock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// readPlain is [readContent] for the plain form.
func readPlain(s string, role llm.Role, attrs attributes) (elements []element, rest string, err error) {
	if err := attrs.allowOnly(editTag, "id", "role", "textSignature"); err != nil {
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
	rest = s
	for {
		_, rest, ok = strings.Cut(rest, end)
		if !ok {
			return "", "", false
		}
		if isBlank(rest) || Starts(rest) {
			return s[:len(s)-len(rest)-len(end)], rest, true
		}
	}
}

// splitPlain reads a body by position. Whitespace before the reasoning and
// after a call or image is layout; all that touches the text belongs to it.
func splitPlain(body string, role llm.Role) (elements []element, err error) {
	trailingTag := imageTag
	if role == llm.RoleAssistant {
		trailingTag = callTag
		elements, body, err = cutReasoning(body)
		if err != nil {
			return nil, err
		}
	}
	trailing, text, err := cutTrailing(body, trailingTag)
	if err != nil {
		return nil, err
	}
	if !isBlank(text) {
		elements = append(elements, element{tag: textTag, body: text})
	}
	return append(elements, trailing...), nil
}

// cutReasoning takes the reasoning off the start of body, if it has any.
func cutReasoning(body string) (elements []element, rest string, err error) {
	trimmed := trimStart(body)
	end := closing(reasoningTag)
	at := strings.LastIndex(trimmed, end)
	if at < 0 || !opens(trimmed, reasoningTag) {
		return nil, body, nil
	}
	attrs, thinking, err := readOpening(trimmed[:at], reasoningTag)
	if err != nil {
		return nil, "", err
	}
	return []element{{tag: reasoningTag, attrs: attrs, body: thinking}}, trimmed[at+len(end):], nil
}

// cutTrailing takes the elements with this tag off the end of body.
func cutTrailing(body, tag string) (elements []element, rest string, err error) {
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
				return element{tag: tag, attrs: attrs, body: s[end-len(rest):]}, at, nil
			}
			failure = err
		}
		end = at
	}
}
