// Package yamlfile reads YAML that people write by hand. Every error starts with file:line.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/pith/pith/internal/base/spelling"
)

// maxValues bounds the reading of a file, which aliases could make endless.
const maxValues = 100_000

// File is a parsed file. Reading its values returns no errors: check [File.Err] afterwards.
type File struct {
	path       string
	root       yaml.Node
	valuesRead int
	err        error
}

// Parse reads the text of the file at path.
func Parse(path, text string) (*File, error) {
	f := &File{path: path}
	documents := yaml.NewDecoder(strings.NewReader(text))
	var second yaml.Node
	err := cmp.Or(documents.Decode(&f.root), documents.Decode(&second))
	if len(second.Content) > 0 && second.Content[0].ShortTag() != "!!null" {
		return nil, fmt.Errorf("%s:%d: a second document starts here; take the --- out", path, second.Line)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line := "1"
		cause := err.Error()
		if found := regexp.MustCompile(`(?:line |\bL)(\d+)[^:]*: ([^:]*)$`).FindStringSubmatch(cause); found != nil {
			line = found[1]
			cause = found[2]
		}
		return nil, fmt.Errorf("%s:%s: this is not valid YAML: %s%s", path, line, cause, whitespaceHint(text))
	}
	return f, nil
}

// whitespaceHint points out a character that looks like a space and may have caused a syntax error.
func whitespaceHint(text string) string {
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, so use spaces", number)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space, so use a plain one", number)
		}
	}
	return ""
}

// Root returns what the file holds.
func (f *File) Root() Value {
	if len(f.root.Content) == 0 {
		return Value{file: f, line: 1}
	}
	return Value{file: f}.child("", f.root.Content[0])
}

// Err returns the first fault that was found in the file's values.
func (f *File) Err() error { return f.err }

// Value is a value in a [File]. Asking it for a type that it does not have gives
// the zero value and sets the file's error.
type Value struct {
	key  string
	line int
	file *File
	node *yaml.Node // This is nil if the value is absent or null.
}

func (v Value) child(key string, node *yaml.Node) Value {
	child := Value{key: strings.TrimPrefix(v.key+key, "."), line: node.Line, file: v.file}
	if node.Alias != nil {
		node = node.Alias
	}
	v.file.valuesRead++
	if v.file.valuesRead > maxValues {
		child.Failf("is past the limit of %d values", maxValues)
	} else if node.ShortTag() != "!!null" {
		child.node = node
	}
	return child
}

// Failf records a fault. The message continues a sentence that starts with v's key.
func (v Value) Failf(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = fmt.Errorf("%s:%d: %s %s", v.file.path, v.line, cmp.Or(v.key, "the file"), fmt.Sprintf(format, args...))
	}
}

// IsSet reports whether v is neither absent nor null.
func (v Value) IsSet() bool { return v.node != nil }

// IsText reports whether v is a scalar.
func (v Value) IsText() bool { return v.IsSet() && v.node.Kind == yaml.ScalarNode }

// expect reports whether v is of this kind, and records a fault if it is set and is not.
func (v Value) expect(kind yaml.Kind, want string) bool {
	if v.IsSet() && v.node.Kind != kind {
		v.Failf("must be %s", want)
	}
	return v.IsSet() && v.node.Kind == kind
}

// Text returns a scalar as it is written.
func (v Value) Text() string {
	if !v.expect(yaml.ScalarNode, "text; put it in quotes") {
		return ""
	}
	if strings.Contains(v.node.Value, "\x00") {
		v.Failf("holds a NUL")
	}
	return v.node.Value
}

// OneOf returns a text that must be among the choices, or "".
func (v Value) OneOf(choices ...string) string {
	text := v.Text()
	if v.IsSet() && !slices.Contains(choices, text) {
		v.Failf("must be one of %s, not %q", strings.Join(choices, ", "), text)
	}
	return text
}

// Bool returns v as a boolean, or fallback if v is not set.
func (v Value) Bool(fallback bool) bool {
	if !v.IsSet() {
		return fallback
	}
	text := strings.ToLower(v.Text())
	yes := slices.Contains([]string{"true", "yes", "on"}, text)
	if !yes && !slices.Contains([]string{"false", "no", "off"}, text) {
		v.Failf("must be true or false, not %q", v.Text())
	}
	return yes
}

// Elements returns the values of a list.
func (v Value) Elements() (values []Value) {
	if v.expect(yaml.SequenceNode, "a list") {
		for i, node := range v.node.Content {
			values = append(values, v.child(fmt.Sprintf("[%d]", i), node))
		}
	}
	return values
}

// Texts returns a list of texts.
func (v Value) Texts() (texts []string) {
	for _, element := range v.Elements() {
		texts = append(texts, element.Text())
	}
	return texts
}

// Members yields the keys and values of a mapping, in order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.expect(yaml.MappingNode, "a mapping, of lines like key: value") {
			return
		}
		seen := map[string]bool{}
		for i := 0; i+1 < len(v.node.Content); i += 2 {
			key := v.node.Content[i]
			member := v.child("."+key.Value, v.node.Content[i+1])
			member.line = key.Line
			if seen[key.Value] {
				member.Failf("stands twice")
			}
			seen[key.Value] = true
			if !yield(key.Value, member) {
				return
			}
		}
	}
}

// Fields returns a function that gives the members of a mapping, which must all be among the known.
func (v Value) Fields(known ...string) func(key string) Value {
	members := map[string]Value{}
	for key, member := range v.Members() {
		members[key] = member
		if slices.Contains(known, key) {
			continue
		}
		if guess := spelling.Nearest(key, known); guess != "" {
			member.Failf("is unknown; did you mean %s?", guess)
		}
		member.Failf("is unknown; the keys are %s", strings.Join(known, ", "))
	}
	return func(key string) Value {
		if member, ok := members[key]; ok {
			return member
		}
		return Value{key: strings.TrimPrefix(v.key+"."+key, "."), line: v.line, file: v.file}
	}
}
