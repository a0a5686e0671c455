// Package frontmatter reads the YAML block at the top of a Markdown file.
package frontmatter

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxHead limits the size of front matter, because the time to parse YAML grows
// with the square of the number of keys.
const maxHead = 64 << 10

func checkSize(head string) error {
	if len(head) > maxHead {
		return fmt.Errorf("its front matter is over the limit of %d KB; move text into the body", maxHead>>10)
	}
	return nil
}

// Fields are the top-level keys of front matter that have text for a value.
type Fields map[string]string

// Bool reports whether key is switched on.
func (f Fields) Bool(key string) bool {
	on, _ := parseBool(f[key], false) // Any other word means off.
	return on
}

// Parse splits text, which has LF line ends, into front matter and body.
// Without front matter, all of text is the body.
//
// People write values that are not valid YAML, such as "Use when: x", or that
// are a list by accident, such as "[file]". Those are taken as typed.
func Parse(text string) (fields Fields, body string, err error) {
	head, body, ok := split(text)
	if !ok {
		return nil, text, nil
	}
	if err := checkSize(head); err != nil {
		return nil, "", err
	}
	fields, ok = parseYAML(head)
	if !ok {
		fields, err = parseEntries(head)
	}
	return fields, strings.TrimSpace(body), err
}

// split keeps the opening fence in head as a blank line, so that lines have
// the numbers that they have in the file.
func split(text string) (head, body string, ok bool) {
	opened := false
	offset := 0
	for line := range strings.Lines(text) {
		fence := strings.TrimRight(line, " \t\n") == "---"
		switch {
		case fence && opened:
			return strings.Replace(text[:offset], "---", "", 1), text[offset+len(line):], true
		case fence:
			opened = true
		case !opened && strings.TrimSpace(line) != "":
			return "", "", false
		}
		offset += len(line)
	}
	return "", "", false
}

func parseYAML(text string) (fields Fields, ok bool) {
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(text), &nodes); err != nil {
		return nil, false
	}
	fields = Fields{}
	for key, node := range nodes {
		if node.Alias != nil {
			node = *node.Alias
		}
		switch {
		case node.Kind == yaml.ScalarNode && node.ShortTag() != "!!null":
			fields[key] = strings.TrimSpace(node.Value)
		case node.Style&yaml.FlowStyle != 0:
			if lines := strings.Split(text, "\n"); node.Line <= len(lines) {
				fields[key] = strings.TrimSpace(strings.TrimPrefix(lines[node.Line-1], key+":"))
			}
		}
	}
	return fields, true
}

// parseEntries parses each top-level key on its own, so that a value that is
// not YAML does not change how the others are read.
func parseEntries(head string) (Fields, error) {
	var entries []string
	for i, line := range strings.Split(head, "\n") {
		key, _, hasColon := strings.Cut(line, ":")
		continues := line == "" || strings.ContainsAny(line[:1], " \t-")
		switch {
		case strings.HasPrefix(line, "#"), len(entries) == 0 && strings.TrimSpace(line) == "":
		case continues && len(entries) > 0:
			entries[len(entries)-1] += "\n" + line
		case hasColon && len(strings.Fields(key)) == 1:
			entries = append(entries, line)
		default:
			return nil, fmt.Errorf(`line %d is not "key: value": indent it if it continues the line above`, i+1)
		}
	}
	fields := Fields{}
	for _, entry := range entries {
		key, typed, _ := strings.Cut(entry, ":")
		key = strings.Trim(key, " \t\"'")
		parsed, isYAML := parseYAML(entry)
		if !isYAML {
			fields[key] = strings.Join(strings.Fields(typed), " ")
			continue
		}
		if value, ok := parsed[key]; ok {
			fields[key] = value
		}
	}
	return fields, nil
}
