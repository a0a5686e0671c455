package syntax

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
)

// jsonParserFor allows comments and trailing commas, where the file's name or its text suggests that its reader does.
func jsonParserFor(change callctx.Change) parser {
	name := strings.ToLower(filepath.ToSlash(change.Path))
	if slices.Contains([]string{"package.json", "package-lock.json", "composer.json"}, path.Base(name)) {
		return parseJSON
	}
	signs := []string{".jsonc", "tsconfig", "jsconfig", ".vscode/", ".zed/", "devcontainer", "rc.json", "settings", "deno.json", "turbo.json"}
	isLenient := slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(name, sign) })
	hasComments := strings.Contains(change.After, "// ") || strings.Contains(change.After, "/* ")
	wasLenient := !isBlank(change.Before) && !jsonio.Valid([]byte(change.Before))
	allowsComments := isLenient || hasComments || wasLenient
	return func(ctx context.Context, text string) (*fault, bool) {
		found, sure := parseJSON(ctx, text)
		if found == nil {
			return nil, sure
		}
		stopsAtComment := strings.Contains(found.message, "'/'")
		if allowsComments || stopsAtComment {
			return parseJSONWithComments(text)
		}
		return found, sure
	}
}

func parseJSON(_ context.Context, text string) (*fault, bool) {
	if jsonio.Valid([]byte(text)) || isJSONLines(text) {
		return nil, true
	}
	// The errors of the standard library have the words that models know.
	failure, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !ok {
		return nil, false
	}
	return unlessTemplate(text, faultAt(text, max(int(failure.Offset)-1, 0), failure.Error()))
}

func isJSONLines(text string) bool {
	for line := range strings.Lines(text) {
		if !isBlank(line) && !jsonio.Valid([]byte(line)) {
			return false
		}
	}
	return true
}

func parseJSONWithComments(text string) (*fault, bool) {
	// hujson wants a line end after a last comment.
	data := []byte(text + "\n")
	_, err := hujson.Parse(data)
	if err == nil || hujson.Extra(data).IsValid() {
		return nil, true
	}
	var found fault
	if _, err := fmt.Sscanf(err.Error(), "hujson: line %d,", &found.line); err != nil {
		return nil, false
	}
	found.message = errors.Unwrap(err).Error()
	return unlessTemplate(text, &found)
}

// unlessTemplate drops a fault in a line that has a place for a value to be filled in.
func unlessTemplate(text string, found *fault) (*fault, bool) {
	_, line := lineAt(text, found.line)
	if strings.Contains(line, "{{") && strings.Contains(line, "}}") || strings.Contains(line, "${") {
		return nil, false
	}
	return found, true
}

func parseTOML(_ context.Context, text string) (*fault, bool) {
	var document map[string]any
	err := toml.Unmarshal([]byte(text), &document)
	failure, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return nil, err == nil
	}
	line, _ := failure.Position()
	return unlessTemplate(text, &fault{line: line, message: strings.TrimPrefix(failure.Error(), "toml: ")})
}

// parseYAML builds only nodes, so it takes any tag and expands no alias.
func parseYAML(_ context.Context, text string) (*fault, bool) {
	documents := yaml.NewDecoder(strings.NewReader(text))
	var err error
	for err == nil {
		err = documents.Decode(new(yaml.Node))
	}
	if errors.Is(err, io.EOF) {
		return nil, true
	}
	// In a template, the fault can show far from its cause. GitHub's ${{ }} is plain YAML.
	isTemplate := strings.Count(text, "{{") > strings.Count(text, "${{") || strings.Contains(text, "{%") || strings.Contains(text, "<%")
	failure, ok := errors.AsType[*yaml.LoadError](err)
	// An anchor may be in a file that includes this one.
	if !ok || isTemplate || failure.Mark.Line == 0 || strings.Contains(failure.Message, "unknown anchor") {
		return nil, false
	}
	found := &fault{line: failure.Mark.Line, message: failure.Message}
	start := failure.ContextMark.Line
	if start > 0 && start != found.line && failure.ContextMsg != "" {
		found.message += fmt.Sprintf(" (%s from line %d)", failure.ContextMsg, start)
	}
	return found, true
}

func parseXML(_ context.Context, text string) (*fault, bool) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	var err error
	for err == nil {
		_, err = decoder.Token()
	}
	failure, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return nil, errors.Is(err, io.EOF)
	}
	// A document type can declare more entities.
	if strings.Contains(text, "{%") || strings.Contains(text, "<!DOCTYPE") && strings.Contains(failure.Msg, "entity") {
		return nil, false
	}
	return unlessTemplate(text, &fault{line: failure.Line, message: failure.Msg})
}
