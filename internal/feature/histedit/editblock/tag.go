package editblock

import (
	"fmt"
	"slices"
	"strings"
)

// maxAttributes is more than any tag takes, and bounds the search for repeats.
const maxAttributes = 8

type attribute struct{ name, value string }

type attributes []attribute

// with adds an attribute, unless its value is empty.
func (a attributes) with(name, value string) attributes {
	if value == "" {
		return a
	}
	return append(a, attribute{name, value})
}

func (a attributes) lookup(name string) (string, bool) {
	for _, attr := range a {
		if attr.name == name {
			return attr.value, true
		}
	}
	return "", false
}

func (a attributes) get(name string) string {
	value, _ := a.lookup(name)
	return value
}

// allowOnly refuses any other attribute, since a misspelt one would be lost.
func (a attributes) allowOnly(tag string, names ...string) error {
	for _, attr := range a {
		if !slices.Contains(names, attr.name) {
			return fmt.Errorf("<%s> has no attribute %.40q; it takes %s", tag, attr.name, strings.Join(names, ", "))
		}
	}
	return nil
}

// entities are the only escapes, and count only in the values of attributes.
var entities = [...]struct{ char, escape string }{
	{"&", "&amp;"}, {`"`, "&quot;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\n", "&#10;"}, {"\r", "&#13;"}, {"\t", "&#9;"},
}

func escape(value string) string {
	for _, e := range entities {
		value = strings.ReplaceAll(value, e.char, e.escape)
	}
	return value
}

func unescape(value string) string {
	for _, e := range slices.Backward(entities[:]) {
		value = strings.ReplaceAll(value, e.escape, e.char)
	}
	return value
}

// marked returns the name that a tag has in a block with this mark, if any.
func marked(tag, mark string) string {
	if mark == "" {
		return tag
	}
	return tag + ":" + mark
}

func opening(tag string, attrs attributes) string {
	var out strings.Builder
	out.WriteString("<" + tag)
	for _, attr := range attrs {
		out.WriteString(" " + attr.name + `="` + escape(attr.value) + `"`)
	}
	return out.String() + ">"
}

func closing(tag string) string { return "</" + tag + ">" }

// opens reports whether s starts with this tag, and not with a longer name.
func opens(s, tag string) bool {
	end := len("<") + len(tag)
	if len(s) <= end || s[0] != '<' || s[1:end] != tag {
		return false
	}
	return strings.IndexByte("> \t\r\n", s[end]) >= 0
}

// readOpening reads the tag that [opens] found, and returns what follows it.
func readOpening(s, tag string) (attrs attributes, rest string, err error) {
	rest = s[1+len(tag):]
	for {
		rest = trimStart(rest)
		if after, ok := strings.CutPrefix(rest, ">"); ok {
			return attrs, after, nil
		}
		name, after, named := strings.Cut(rest, `="`)
		value, after, quoted := strings.Cut(after, `"`)
		if !named || !quoted || !isWord(name) || len(attrs) == maxAttributes {
			return nil, "", fmt.Errorf(`<%s> cannot be read at %.30q; write each attribute as name="value", then >`, tag, rest)
		}
		if _, repeated := attrs.lookup(name); repeated {
			return nil, "", fmt.Errorf("<%s> has %.40q twice; remove one", tag, name)
		}
		attrs = append(attrs, attribute{name, unescape(value)})
		rest = after
	}
}

// isWord reports whether s is one or more ASCII letters and digits.
func isWord(s string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return s != "" && strings.TrimLeft(s, alphanumeric) == ""
}
