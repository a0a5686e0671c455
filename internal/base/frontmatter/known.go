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
	// typed is the text up to the next known key, and own the part of it that is plainly this key's.
	typed, own string
	// node is nil if the text is no YAML.
	node *yaml.Node
}

// ParseKnown is [Parse] for files whose front matter is often no YAML. It is cut
// before each of the keys, so that a bad line costs no other key its value.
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
		end := lineAfter(rest, func(line string) bool { return keyOf(line, keys) != "" })
		piece := rest[:end]
		if key != "" {
			header[key] = parsePiece(key, piece)
		}
		rest = rest[end:]
	}
	var whole map[string]yaml.Node // with anchors and indented keys, which pieces lack
	if yaml.Unmarshal([]byte(head), &whole) == nil {
		for _, key := range keys {
			if node, ok := whole[key]; ok && header[key].node == nil {
				header[key] = Value{header[key].typed, header[key].own, &node}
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

// lineAfter returns the offset of the first line but the very first that passes a test, or the length of text.
func lineAfter(text string, test func(line string) bool) (offset int) {
	for line := range strings.Lines(text) {
		if offset > 0 && test(line) {
			break
		}
		offset += len(line)
	}
	return offset
}

func parsePiece(key, piece string) Value {
	own := piece[:lineAfter(piece, func(line string) bool { return !strings.ContainsAny(line[:1], " \t\n-#]") })]
	valueOf := func(text string) string {
		_, value, _ := strings.Cut(text, ":")
		return strings.TrimSpace(value)
	}
	v := Value{typed: valueOf(piece), own: valueOf(own)}
	for _, text := range []string{piece, own} {
		var nodes map[string]yaml.Node
		if yaml.Unmarshal([]byte(text), &nodes) == nil {
			v.node = new(nodes[key])
			break
		}
		if key == "description" { // it runs on, over lines that are not indented
			break
		}
		v.typed = v.own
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

// Text returns a string; what YAML takes for anything else is as it was typed.
func (v Value) Text() string {
	switch node := v.resolved(); {
	case !v.IsSet():
		return ""
	case node == nil:
		return strings.ReplaceAll(v.typed, `\n`, "\n")
	case node.Kind == yaml.ScalarNode:
		return strings.TrimSpace(node.Value)
	}
	return v.own
}

// Bool returns otherwise for a key that has no value.
func (v Value) Bool(otherwise bool) (bool, error) { return parseBool(v.Text(), otherwise) }

func parseBool(text string, otherwise bool) (bool, error) {
	switch strings.ToLower(text) {
	case "":
		return otherwise, nil
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return otherwise, errors.New("must be true or false")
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
		text = strings.Join(strings.Split("\n"+strings.Join(trimmedLines(text), "\n"), "\n- "), "\n")
	case node.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range node.Content {
			if item.Kind != yaml.ScalarNode {
				return Value{typed: cmp.Or(v.own, "(")}.List(separators) // as in "- Bash(echo: *)"
			}
			items = append(items, item.Value)
		}
		text = strings.Join(items, ",") // YAML may have split one at a comma
	case node.Kind != yaml.ScalarNode && !strings.HasPrefix(text, "{"):
		return nil, errors.New("must be a list")
	}
	return splitList(text, separators+"\n")
}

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

// JSON returns a value that has a structure.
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
