package tool

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/tool/internal/replace"
)

// hasExtension reports whether a file's name ends in one of the extensions, which are separated by spaces.
func hasExtension(name, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(name)))
}

// isCode reports whether a file is a program in a language where a backslash means nothing outside a string.
func isCode(name string) bool {
	return hasExtension(name, ".c .cc .cjs .cpp .cs .dart .go .h .hpp .java .js .kt .lua .mjs .py .rs .scala .swift .ts")
}

// contentAsText returns the text that a write's content stands for in a file of that name.
// It reports false if the content is to stay as it is.
func contentAsText(name string, content []byte) (string, bool) {
	var text string
	if jsonio.Unmarshal(content, &text) == nil {
		if !isCode(name) {
			return "", false
		}
		return replace.WithLineBreaks(text)
	}
	content, err := jsonio.Normalize(content)
	if err != nil || content[0] != '{' && content[0] != '[' || jsonio.TooDeep(string(content)) >= 0 {
		return "", false
	}
	const jsonExtensions = ".json .jsonc .json5 .ipynb .geojson .webmanifest .har .avsc .code-workspace .babelrc .eslintrc .prettierrc .swcrc"
	var lines []string
	isLines := jsonio.Unmarshal(content, &lines) == nil && len(lines) > 0
	text = joinLines(lines)
	switch {
	case hasExtension(name, jsonExtensions):
		if isLines && strings.ContainsAny(lines[0], "{[") && jsonio.Valid([]byte(text)) {
			return text, true
		}
		return indentedJSON(content)
	case hasExtension(name, ".jsonl .ndjson"):
		return jsonLines(content), true
	case hasExtension(name, ".yaml .yml"):
		// Strings could be the items of a list, or the lines of the file.
		return strings.Join(yamlLines(content), "\n") + "\n", !isLines
	case isLines:
		return text, true
	case path.Ext(name) == "" || hasExtension(name, ".txt"):
		// A server that parses each argument turns a text that happens to be JSON into a value.
		return indentedJSON(content)
	}
	return "", false
}

func indentedJSON(value []byte) (string, bool) {
	var text bytes.Buffer
	err := json.Indent(&text, value, "", "  ")
	return text.String() + "\n", err == nil
}

// jsonLines puts each item of an array on a line of its own.
func jsonLines(value []byte) string {
	var items []json.RawMessage
	if jsonio.Unmarshal(value, &items) != nil {
		return string(value) + "\n"
	}
	var text strings.Builder
	for _, item := range items {
		var line string
		if jsonio.Unmarshal(item, &line) != nil || !strings.HasPrefix(line, "{") || !jsonio.Valid([]byte(line)) {
			line = string(item)
		}
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return text.String()
}

func joinLines(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return text.String()
}

// yamlLines returns a JSON value in YAML's block style, with its keys in their order.
func yamlLines(value []byte) []string {
	var lines []string
	var object jsonio.Object
	var items []json.RawMessage
	switch {
	case jsonio.Unmarshal(value, &object) == nil && len(object) > 0:
		for _, member := range object {
			key := yamlScalar(jsonio.MustMarshal(member.Key)) + ":"
			isBlock := len(member.Value) > len("{}") && (member.Value[0] == '{' || member.Value[0] == '[')
			if !isBlock {
				lines = append(lines, key+" "+yamlScalar(member.Value))
				continue
			}
			lines = append(lines, key)
			lines = appendIndented(lines, "  ", yamlLines(member.Value))
		}
	case jsonio.Unmarshal(value, &items) == nil && len(items) > 0:
		for _, item := range items {
			lines = appendIndented(lines, "- ", yamlLines(item))
		}
	default:
		lines = append(lines, yamlScalar(value))
	}
	return lines
}

// appendIndented adds a block whose first line starts with lead, and whose others are indented to match.
func appendIndented(lines []string, lead string, block []string) []string {
	for _, line := range block {
		lines = append(lines, lead+line)
		lead = "  "
	}
	return lines
}

var plainYAML = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"[A-Za-z_/]([\w./@ -]*[\w./])?"$`) })

// yamlScalar drops the quotes of a string that no version of YAML could take for anything else.
func yamlScalar(value []byte) string {
	bare := strings.Trim(string(value), `"`)
	keywords := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	if plainYAML().Match(value) && !slices.Contains(keywords, strings.ToLower(bare)) {
		return bare
	}
	return string(value)
}
