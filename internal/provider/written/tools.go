package written

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/foreign"
	"github.com/pith/pith/llm"
)

// Tools are those that a request offers.
type Tools []llm.ToolSpec

// Resolve returns the offered tool that a name stands for, despite its
// case, a namespace or a stray control token. Otherwise the name stays.
func (t Tools) Resolve(name string) string {
	if t.Offers(name) {
		return name
	}
	bare, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(name), "functions."), "<|")
	for _, spec := range t {
		if strings.EqualFold(spec.Name, bare) {
			return spec.Name
		}
	}
	return name
}

// Offers reports whether one of the tools has exactly this name.
func (t Tools) Offers(name string) bool {
	return slices.ContainsFunc(t, func(spec llm.ToolSpec) bool { return spec.Name == name })
}

// has reports whether the model may call a tool: one that is offered, or an
// MCP tool while those are deferred, and so never in the request's list.
func (t Tools) has(name string) bool {
	isMCP := strings.HasPrefix(name, "mcp__") || strings.Contains(name, "_mcp_resource")
	return t.Offers(t.Resolve(name)) || isMCP && t.Offers("tool_call")
}

// fits reports whether a call is for one of the tools, perhaps under another agent's name, such as read_file.
func (t Tools) fits(call Call) bool {
	if t.has(call.Name) {
		return true
	}
	var arguments jsonio.Object
	_ = jsonio.Unmarshal(call.Arguments, &arguments) // Without arguments, nothing fits.
	for _, spec := range t {
		required := jsonio.ReadObjectSchema(spec.Parameters).Required
		if len(required) > 0 && arguments.Get(required[0]) != nil {
			return true
		}
	}
	return false
}

// takes reports whether a tool has a parameter for each of the arguments.
func (t Tools) takes(name string, arguments jsonio.Object) bool {
	properties := t.parameters(t.Resolve(name)).Properties
	return !slices.ContainsFunc(arguments, func(m jsonio.Member) bool { return properties.Get(m.Key) == nil })
}

func (t Tools) needsPath(name string) bool {
	return slices.Contains(t.parameters(name).Required, "path")
}

func (t Tools) parameters(name string) jsonio.ObjectSchema {
	for _, spec := range t {
		if spec.Name == name {
			return jsonio.ReadObjectSchema(spec.Parameters)
		}
	}
	return jsonio.ObjectSchema{}
}

// headLength is how far into a call its name is looked for.
const headLength = 200

// firstIn returns the first tool that the start of a broken call names, or "".
func (t Tools) firstIn(text string) string {
	for _, word := range headWords(text) {
		if t.has(word) {
			return t.Resolve(word)
		}
	}
	return ""
}

// namedByStart returns the tool of a text that starts like a call without a marker, or "".
func (t Tools) namedByStart(text string) string {
	body, _ := skipFraming(text)
	return cmp.Or(t.namedByJSON(body), t.namedByWord(body), t.namedByTag(body))
}

func (t Tools) namedByJSON(text string) string {
	words := headWords(text)
	isCall := len(words) > 2 && slices.Contains(nameKeys, words[0]) && t.has(words[1]) && slices.Contains(argumentKeys, words[2])
	if !isCall || !strings.HasPrefix(strings.TrimLeft(text, "["+whitespace), "{") || slices.Contains(words, "properties") {
		return ""
	}
	return t.Resolve(words[1])
}

// namedByWord is for a tool's name before its arguments, as in write {"path": … or read("a").
func (t Tools) namedByWord(text string) string {
	word, rest := cutWord(text)
	name := t.Resolve(nameIn(word))
	line, _, _ := strings.Cut(rest, "\n")
	words := headWords(rest)
	opens := strings.IndexAny(strings.TrimLeft(rest, whitespace), "{(") == 0
	hasParameter := opens && len(words) > 0 && t.parameters(name).Properties.Get(words[0]) != nil && strings.ContainsAny(rest, `"'`)
	hasString := strings.HasPrefix(line, `("`) || strings.HasPrefix(line, "('")
	isWholeLine := strings.HasSuffix(strings.TrimRight(line, whitespace), ")")
	isAnnotated := strings.HasPrefix(line, "(") && strings.Contains(line, ") ") && !isWholeLine
	if t.has(name) && (hasParameter && !isAnnotated || hasString && isWholeLine) {
		return name
	}
	return ""
}

// namedByTag is for a tag that has a tool's name, as in <read_file><path>a</path></read_file>.
func (t Tools) namedByTag(text string) string {
	opening, rest, ok := cutTag(text)
	if !ok || opening.closes {
		return ""
	}
	name := opening.head
	// Short names such as "view" are tags of documents too.
	if strings.Contains(name, "_") {
		name, _ = foreign.Translate(name, []byte("{}"))
	}
	isSubject := strings.HasPrefix(rest, " ")
	if !t.Offers(name) || opening.wrapsCalls() || isSubject {
		return ""
	}
	return name
}

func headWords(text string) []string {
	return strings.FieldsFunc(text[:min(len(text), headLength)], func(r rune) bool { return !isNameRune(r) })
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
