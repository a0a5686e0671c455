package client

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/jsonio"
)

// repairer rewrites a server's answers before the SDK decodes them. The SDK fails a
// whole answer for one value of the wrong type, and reads all numbers as floats.
type repairer struct{ log *bounded.Tail }

// repair changes a response or a question in place, and leaves other messages alone.
func (m repairer) repair(message jsonrpc.Message) {
	switch message := message.(type) {
	case *jsonrpc.Response:
		message.Result = m.repairResult(message.Result)
	case *jsonrpc.Request:
		message.Params = withExactForm(message.Params)
	}
}

// repairResult chooses the repairs by the result's fields, because a response does not name its method.
func (m repairer) repairResult(data []byte) []byte {
	var result jsonio.Object
	if jsonio.Unmarshal(data, &result) != nil || result == nil {
		return data
	}
	for i, field := range result {
		switch field.Key {
		case "tools":
			result[i].Value = m.repairList(field, repairTool)
		case "prompts":
			result[i].Value = m.repairList(field, repairPrompt)
		case "resources":
			result[i].Value = m.repairList(field, dropBadFields[sdk.Resource]("uri"))
		case "resourceTemplates":
			result[i].Value = m.repairList(field, dropBadFields[sdk.ResourceTemplate]("uriTemplate"))
		case "content":
			result[i].Value = repairEach(field.Value, repairBlock)
		case "contents":
			result[i].Value = repairEach(field.Value, repairContents)
		case "messages":
			result[i].Value = repairMessages(field.Value)
		case "inputRequests":
			result[i].Value = withExactForms(field.Value)
		case "isError":
			isFalse := slices.Contains([]string{"false", "null", "0", `"false"`, `""`}, string(field.Value))
			result[i].Value = jsonio.MustMarshal(!isFalse)
		case "nextCursor":
			if jsontext.Value(field.Value).Kind() == '0' {
				result[i].Value = jsonio.MustMarshal(string(field.Value))
			}
		}
	}
	result = slices.DeleteFunc(result, isBadExtra)
	if structured := result.Get("structuredContent"); structured != nil {
		result.Delete("structuredContent")
		keepExact(&result, structured)
	}
	return jsonio.MustMarshal(result)
}

// isBadExtra reports whether a field of a result is of the wrong type, and can be done without.
func isBadExtra(field jsonio.Member) bool {
	switch field.Key {
	case "_meta":
		return !decodesAs[sdk.Meta](field.Value)
	case "nextCursor", "description", "cacheScope":
		return !decodesAs[string](field.Value)
	case "ttlMs":
		return !decodesAs[int](field.Value)
	}
	return false
}

// decodesAs reports whether the SDK can decode data as a T.
func decodesAs[T any](data []byte) bool { return json.Unmarshal(data, new(T)) == nil }

// entries returns the items of a list, without nulls. Any other value counts as a list of one.
func entries(value []byte) []json.RawMessage {
	var list []json.RawMessage
	if jsonio.Unmarshal(value, &list) != nil {
		return []json.RawMessage{value}
	}
	return slices.DeleteFunc(list, func(entry json.RawMessage) bool { return string(entry) == "null" })
}

// dropBadFields returns a function that removes the fields of an entry that a T cannot hold.
// That function returns nil if the entry then has no string under requiredKey.
func dropBadFields[T any](requiredKey string) func([]byte) jsonio.Object {
	return func(entry []byte) jsonio.Object {
		var object jsonio.Object
		if jsonio.Unmarshal(entry, &object) != nil {
			return nil
		}
		if !decodesAs[T](entry) {
			object = slices.DeleteFunc(object, func(field jsonio.Member) bool {
				return !decodesAs[T](jsonio.MustMarshal(jsonio.Object{field}))
			})
		}
		if stringField(object, requiredKey) == "" {
			return nil
		}
		return object
	}
}

func stringField(object jsonio.Object, key string) string {
	var text string
	// A value that is not a string counts as empty.
	_ = jsonio.Unmarshal(object.Get(key), &text)
	return text
}

// repairList drops the entries of a list that cannot be repaired, and notes each in the server's log.
func (m repairer) repairList(list jsonio.Member, repairEntry func([]byte) jsonio.Object) []byte {
	kept := []jsonio.Object{}
	for _, entry := range entries(list.Value) {
		if repaired := repairEntry(entry); repaired != nil {
			kept = append(kept, repaired)
		} else {
			logLine(m.log, fmt.Sprintf("an entry of its %s breaks MCP's schema, and is left out: %.200s", list.Key, string(entry)))
		}
	}
	return jsonio.MustMarshal(kept)
}

func repairTool(entry []byte) jsonio.Object {
	tool := dropBadFields[sdk.Tool]("name")(entry)
	if schema := tool.Get("inputSchema"); schema != nil {
		keepExact(&tool, schema)
	}
	return tool
}

func repairPrompt(entry []byte) jsonio.Object {
	var prompt jsonio.Object
	if jsonio.Unmarshal(entry, &prompt) != nil {
		return nil
	}
	if given := prompt.Get("arguments"); given != nil {
		var arguments []jsonio.Object
		for _, argument := range entries(given) {
			if repaired := dropBadFields[sdk.PromptArgument]("name")(argument); repaired != nil {
				arguments = append(arguments, repaired)
			}
		}
		prompt.Set("arguments", jsonio.MustMarshal(arguments))
	}
	return dropBadFields[sdk.Prompt]("name")(jsonio.MustMarshal(prompt))
}
