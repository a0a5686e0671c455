package frontmatter

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/pith/pith/internal/base/jsonio"
)

// Header holds the keys of front matter that were asked for.
type Header map[string]Value

// Value is what follows a key. The zero Value is that of a key which is absent or empty.
type Value struct {
	// typed is the text from the colon up to the next known key.
	typed string
	// ownLines is the start of typed that clearly belongs to this key: the first
	// line, and the indented lines or list items after it.
	ownLines string
	// node is nil if the text is not valid YAML.
	node *yaml.Node
}

// ParseKnown is [Parse] for files whose front matter is often not valid YAML. It is cut
// before each of the keys, so that a bad line spoils only the value that it is in.
func ParseKnown(text string, keys ...string) (header Header, body string, err error) {
	head, body, closed := split(text)
	if !closed {
		first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
		if strings.TrimSpace(first) == "---" && keyOf(rest, keys) != "" {
			return nil, "", errors.New(`its front matter has no end; close it with a line "---"`)
		}
		return nil, text, nil
	}
	if err := checkSize(head); err != nil {
		return nil, "", err
	}
	header = Header{}
	for rest := head; rest != ""; {
		key := keyOf(rest, keys)
		end := nextLineWhere(rest, func(line string) bool { return keyOf(line, keys) != "" })
		piece := rest[:end]
		if key != "" {
			header[key] = parsePiece(key, piece)
		}
		rest = rest[end:]
	}
	// Anchors and indented keys can be resolved only by parsing the whole block.
	var whole map[string]yaml.Node
	if yaml.Unmarshal([]byte(head), &whole) == nil {
		for _, key := range keys {
			if node, ok := whole[key]; ok && header[key].node == nil {
				value := header[key]
				value.node = &node
				header[key] = value
			}
		}
	}
	return header, strings.TrimSpace(body), nil
}

// keyOf returns the key with which text starts, if it is one of these.
func keyOf(text string, keys []string) string {
	line, _, _ := strings.Cut(text, "\n")
	key, _, ok := strings.Cut(line, ":")
	key = strings.Trim(strings.TrimRight(key, " \t"), `"'`)
	if ok && slices.Contains(keys, key) {
		return key
	}
	return ""
}

// nextLineWhere returns the offset of the first line that passes test, skipping the
// first line of text. If none passes, it returns the length of text.
func nextLineWhere(text string, test func(line string) bool) (offset int) {
	for line := range strings.Lines(text) {
		if offset > 0 && test(line) {
			break
		}
		offset += len(line)
	}
	return offset
}

// parsePiece parses the text of one key. If all of it is not valid YAML, only the key's own lines are used.
func parsePiece(key, piece string) Value {
	isUnindented := func(line string) bool { return !strings.ContainsAny(line[:1], " \t\n-#]") }
	ownLines := piece[:nextLineWhere(piece, isUnindented)]
	valueOf := func(text string) string {
		_, value, _ := strings.Cut(text, ":")
		return strings.TrimSpace(value)
	}
	v := Value{typed: valueOf(piece), ownLines: valueOf(ownLines)}
	for _, text := range []string{piece, ownLines} {
		var nodes map[string]yaml.Node
		if yaml.Unmarshal([]byte(text), &nodes) == nil {
			v.node = new(nodes[key])
			break
		}
		if key == "description" { // A description may continue on lines that are not indented.
			break
		}
		v.typed = v.ownLines
	}
	return v
}

func (v Value) resolved() *yaml.Node {
	if v.node != nil && v.node.Alias != nil {
		return v.node.Alias
	}
	return v.node
}

// IsSet reports whether the key has a value.
func (v Value) IsSet() bool {
	if node := v.resolved(); node != nil {
		return node.Kind != 0 && node.ShortTag() != "!!null"
	}
	return v.typed != ""
}

// Text returns the value as a string. A list or a mapping is returned as it was typed.
func (v Value) Text() string {
	switch node := v.resolved(); {
	case !v.IsSet():
		return ""
	case node == nil:
		return strings.ReplaceAll(v.typed, `\n`, "\n")
	case node.Kind == yaml.ScalarNode:
		return strings.TrimSpace(node.Value)
	}
	return v.ownLines
}

// Bool returns the value as a boolean, or fallback if the key has no value.
func (v Value) Bool(fallback bool) (bool, error) { return parseBool(v.Text(), fallback) }

func parseBool(text string, fallback bool) (bool, error) {
	switch strings.ToLower(text) {
	case "":
		return fallback, nil
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return fallback, errors.New("must be true or false")
}

// List returns a YAML list, or a text split at the separators that are outside brackets. It is nil only without a value.
func (v Value) List(separators string) ([]string, error) {
	if !v.IsSet() {
		return nil, nil
	}
	text := v.Text()
	switch node := v.resolved(); {
	case node == nil && strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		text = text[1 : len(text)-1]
	case node == nil:
		text = "\n" + strings.Join(trimmedLines(text), "\n")
		text = strings.ReplaceAll(text, "\n- ", "\n")
	case node.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range node.Content {
			if item.Kind != yaml.ScalarNode {
				// YAML takes an item such as "- Bash(echo: *)" for a mapping, so the text is split as typed.
				// Where there is no such text, a lone bracket makes that fail.
				asTyped := Value{typed: cmp.Or(v.ownLines, "(")}
				return asTyped.List(separators)
			}
			items = append(items, item.Value)
		}
		text = strings.Join(items, ",") // YAML may have split one item at a comma inside brackets.
	case node.Kind != yaml.ScalarNode && !strings.HasPrefix(text, "{"):
		return nil, errors.New("must be a list")
	}
	return splitList(text, separators+"\n")
}

// trimmedLines returns the lines of text without indentation, and leaves out comments.
func trimmedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

func splitList(text, separators string) ([]string, error) {
	items := []string{}
	depth := 0
	start := 0
	for i, r := range text + "\n" {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case depth == 0 && strings.ContainsRune(separators, r):
			if item := strings.Trim(text[start:i], " \t\"'"); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
		if depth < 0 {
			break
		}
	}
	if depth != 0 {
		return nil, errors.New("has a bracket that is not matched")
	}
	return items, nil
}

// JSON returns the value converted to JSON, for keys that hold nested data.
func (v Value) JSON() ([]byte, error) {
	var value any
	if v.node == nil {
		return nil, errors.New("is not valid YAML")
	}
	if err := v.node.Decode(&value); err != nil {
		return nil, err
	}
	return jsonio.Marshal(value)
}
