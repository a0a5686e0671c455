package hub

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/mcp/client"
)

// shortestFile is the size in bytes below which a file's base64 could stand in other data by chance.
const shortestFile = 32

// Structured returns a result's structuredContent as text for the model, or "" if
// its texts already say the same. Files that it repeats from the content are left out.
func Structured(answer *sdk.CallToolResult, texts []string) string {
	structured := client.StructuredContent(answer)
	if structured == nil || Says(texts, structured) {
		return ""
	}
	// Frameworks wrap a result that is no object in one with a single key.
	var wrapper jsonio.Object
	if jsonio.Unmarshal(structured, &wrapper) == nil && len(answer.Content) > 0 {
		if len(wrapper) == 0 || (len(wrapper) == 1 && Says(texts, wrapper[0].Value)) {
			return ""
		}
	}
	text := string(structured)
	for _, block := range answer.Content {
		if data := fileOf(block); len(data) >= shortestFile {
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(data), "(the file of this result)")
		}
	}
	return text
}

func fileOf(block sdk.Content) []byte {
	switch block := block.(type) {
	case *sdk.ImageContent:
		return block.Data
	case *sdk.AudioContent:
		return block.Data
	case *sdk.EmbeddedResource:
		if block.Resource != nil {
			return block.Resource.Blob
		}
	}
	return nil
}

// Says reports whether texts hold a JSON value: as one of them, inside one of them, or
// as a list with one of them for each item.
func Says(texts []string, value json.RawMessage) bool {
	if slices.ContainsFunc(texts, func(text string) bool { return equalsValue(text, value) || containsValue(text, value) }) {
		return true
	}
	var items []json.RawMessage
	return len(texts) > 0 && jsonio.Unmarshal(value, &items) == nil && slices.EqualFunc(texts, items, equalsValue)
}

// equalsValue reports whether text is the value in JSON, or, for a JSON string, its content.
func equalsValue(text string, value json.RawMessage) bool {
	var plain string
	if jsontext.Value(value).Kind() == '"' && jsonio.Unmarshal(value, &plain) == nil && plain == text {
		return true
	}
	written := sortedKeys([]byte(text))
	return written != nil && bytes.Equal(written, sortedKeys(value))
}

// containsValue reports whether text has an object or a list between other words, as in a code fence.
func containsValue(text string, value json.RawMessage) bool {
	if kind := jsontext.Value(value).Kind(); kind != '{' && kind != '[' {
		return false
	}
	start := strings.IndexByte(text, value[0])
	end := strings.LastIndexByte(text, value[len(value)-1])
	return start >= 0 && end > start && equalsValue(text[start:end+1], value)
}

// sortedKeys returns JSON on one line with its keys in order and its numbers as they
// are written, or nil if it is not valid.
func sortedKeys(value []byte) []byte {
	normal, err := jsonio.Normalize(value)
	if err != nil {
		return nil
	}
	sorted, err := jsontext.AppendFormat(nil, normal, jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil
	}
	return sorted
}
