package codemode

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/tool/output"
)

const (
	mcpResultType  = "{content: [{type, text}], structuredContent?, isError?}"
	bashResultType = "{output: string, exit_code: number, truncated: boolean, full_output_path?: string}"

	// maxTypeDepth and maxTypeNodes bound a type, since a schema may refer to itself.
	maxTypeDepth = 6
	maxTypeNodes = 500
	// maxNote is the size of the longest note on a parameter.
	maxNote = 120
)

// These shorten a description for a signature.

func wholeDescription(text string) string { return text }

func firstParagraphs(text string) string { return output.Clip(strings.TrimSpace(text), 600) }

func firstSentence(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if sentence, _, hasMore := strings.Cut(text, ". "); hasMore {
		text = sentence + ". …"
	}
	return output.Clip(text, 200)
}

// comment returns the lines of a text that are not empty, as comments.
func comment(text string) string {
	var commented strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			commented.WriteString("// " + line + "\n")
		}
	}
	return commented.String()
}

// signature shows in TypeScript how a script calls a tool.
func signature(t feature.ExposedTool, shorten func(string) string) string {
	return comment(shorten(t.Description)) + "tools." + identifier(t.Name) + "(" + typeOf(t.Parameters) + "): Promise<" + resultType(t) + ">"
}

func signatures(tools []feature.ExposedTool, shorten func(string) string) string {
	lines := make([]string, len(tools))
	for i, t := range tools {
		lines[i] = signature(t, shorten)
	}
	return strings.Join(lines, "\n")
}

func resultType(t feature.ExposedTool) string {
	switch {
	case isMCP(t.Name) && t.OutputSchema != nil:
		return "{content, structuredContent: " + typeOf(t.OutputSchema) + "}"
	case isMCP(t.Name):
		return "{content}"
	case t.OutputSchema != nil:
		return typeOf(t.OutputSchema)
	case t.Name == "bash":
		return bashResultType
	}
	return "string"
}

// typeOf writes a JSON Schema as a type.
func typeOf(schema json.RawMessage) string {
	w := typeWriter{root: schema}
	return w.write(schema, 0)
}

type typeWriter struct {
	root  json.RawMessage
	nodes int
}

// schema gives the keywords of a JSON Schema. One of the wrong type counts as absent, since servers send all kinds.
type schema struct{ jsonio.Object }

func readSchema(raw json.RawMessage) (s schema) {
	_ = jsonio.Unmarshal(raw, &s.Object)
	return s
}

func keyword[T any](s schema, name string) (value T) {
	_ = jsonio.Unmarshal(s.Get(name), &value)
	return value
}

func (w *typeWriter) write(raw json.RawMessage, depth int) string {
	w.nodes++
	if depth > maxTypeDepth || w.nodes > maxTypeNodes {
		return "unknown"
	}
	s := readSchema(raw)
	if reference := keyword[string](s, "$ref"); reference != "" {
		return w.write(w.follow(reference), depth+1)
	}
	if value := s.Get("const"); value != nil {
		return string(value)
	}
	var options []string
	for _, value := range keyword[[]json.RawMessage](s, "enum") {
		options = append(options, string(value))
	}
	if options == nil && s.Get("properties") == nil {
		options = w.writeAll(slices.Concat(keyword[[]json.RawMessage](s, "anyOf"), keyword[[]json.RawMessage](s, "oneOf")), depth)
		if parts := keyword[[]json.RawMessage](s, "allOf"); options == nil && parts != nil {
			return strings.Join(w.writeAll(parts, depth), " & ")
		}
	}
	if options != nil {
		return strings.Join(slices.Compact(options), " | ")
	}
	kinds := keyword[[]string](s, "type")
	if len(kinds) == 0 {
		kinds = []string{keyword[string](s, "type")}
	}
	for _, kind := range kinds {
		options = append(options, w.writeKind(s, kind, depth))
	}
	return strings.Join(options, " | ")
}

func (w *typeWriter) writeAll(schemas []json.RawMessage, depth int) (types []string) {
	for _, raw := range schemas {
		types = append(types, w.write(raw, depth+1))
	}
	return types
}

// follow returns the part of the root that a reference such as "#/$defs/name" points to, or nil.
func (w *typeWriter) follow(reference string) json.RawMessage {
	path, isLocal := strings.CutPrefix(reference, "#")
	if !isLocal {
		return nil
	}
	part := w.root
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		part = json.RawMessage(readSchema(part).Get(key))
	}
	return part
}

func (w *typeWriter) writeKind(s schema, kind string, depth int) string {
	switch {
	case kind == "integer":
		return "number"
	case kind == "array":
		item := w.write(json.RawMessage(s.Get("items")), depth+1)
		if strings.Contains(item, " | ") && !strings.HasPrefix(item, "{") {
			item = "(" + item + ")"
		}
		return item + "[]"
	case kind == "object", kind == "" && s.Get("properties") != nil:
		return w.writeObject(s, depth)
	}
	return cmp.Or(kind, "unknown")
}

func (w *typeWriter) writeObject(s schema, depth int) string {
	if s.Get("properties") == nil {
		return "Record<string, " + w.write(json.RawMessage(s.Get("additionalProperties")), depth+1) + ">"
	}
	required := keyword[[]string](s, "required")
	var fields []string
	for _, property := range keyword[jsonio.Object](s, "properties") {
		field := property.Key
		if identifier(field) != field {
			field = string(jsonio.MustMarshal(field))
		}
		if !slices.Contains(required, property.Key) {
			field += "?"
		}
		raw := json.RawMessage(property.Value)
		fields = append(fields, field+": "+w.write(raw, depth+1)+noteOn(readSchema(raw)))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// noteOn returns a property's description and default as a comment, or "".
func noteOn(s schema) string {
	note := output.Clip(strings.Join(strings.Fields(keyword[string](s, "description")), " "), maxNote)
	if value := s.Get("default"); value != nil && string(value) != "null" {
		note = strings.TrimSpace(note + " (default " + output.Clip(string(value), maxNote) + ")")
	}
	if note == "" {
		return ""
	}
	return " /* " + strings.ReplaceAll(note, "*/", "* /") + " */"
}
