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

// mender rewrites a server's answers before the SDK decodes them. The SDK fails a
// whole answer for one value of the wrong type, and reads all numbers as floats.
type mender struct{ log *bounded.Tail }

// mend changes a response or a question in place, and leaves other messages alone.
func (m mender) mend(message jsonrpc.Message) {
	switch message := message.(type) {
	case *jsonrpc.Response:
		message.Result = m.mendResult(message.Result)
	case *jsonrpc.Request:
		message.Params = withExactForm(message.Params)
	}
}

// mendResult goes by a result's fields, since a response does not name its method.
func (m mender) mendResult(data []byte) []byte {
	var result jsonio.Object
	if jsonio.Unmarshal(data, &result) != nil || result == nil {
		return data
	}
	for i, field := range result {
		switch field.Key {
		case "tools":
			result[i].Value = m.mendList(field, mendTool)
		case "prompts":
			result[i].Value = m.mendList(field, mendPrompt)
		case "resources":
			result[i].Value = m.mendList(field, salvager[sdk.Resource]("uri"))
		case "resourceTemplates":
			result[i].Value = m.mendList(field, salvager[sdk.ResourceTemplate]("uriTemplate"))
		case "content":
			result[i].Value = mendEach(field.Value, mendBlock)
		case "contents":
			result[i].Value = mendEach(field.Value, mendContents)
		case "messages":
			result[i].Value = mendMessages(field.Value)
		case "inputRequests":
			result[i].Value = withExactForms(field.Value)
		case "isError":
			result[i].Value = jsonio.MustMarshal(!slices.Contains([]string{"false", "null", "0", `"false"`, `""`}, string(field.Value)))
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
		return !fits[sdk.Meta](field.Value)
	case "nextCursor", "description", "cacheScope":
		return !fits[string](field.Value)
	case "ttlMs":
		return !fits[int](field.Value)
	}
	return false
}

// fits reports whether the SDK can decode data as a T.
func fits[T any](data []byte) bool { return json.Unmarshal(data, new(T)) == nil }

// entries returns the items of a list but for nulls. Any other value counts as a list of one.
func entries(value []byte) []json.RawMessage {
	var list []json.RawMessage
	if jsonio.Unmarshal(value, &list) != nil {
		return []json.RawMessage{value}
	}
	return slices.DeleteFunc(list, func(entry json.RawMessage) bool { return string(entry) == "null" })
}

// salvager returns a function that removes the fields of an entry that a T cannot hold.
// That function returns nil for an entry that is then without the string that names it.
func salvager[T any](name string) func([]byte) jsonio.Object {
	return func(entry []byte) jsonio.Object {
		var object jsonio.Object
		if jsonio.Unmarshal(entry, &object) != nil {
			return nil
		}
		if !fits[T](entry) {
			object = slices.DeleteFunc(object, func(field jsonio.Member) bool {
				return !fits[T](jsonio.MustMarshal(jsonio.Object{field}))
			})
		}
		if stringField(object, name) == "" {
			return nil
		}
		return object
	}
}

func stringField(object jsonio.Object, key string) string {
	var text string
	_ = jsonio.Unmarshal(object.Get(key), &text) // any other value counts as none
	return text
}

// mendList drops the entries of a list that cannot be mended, and notes each in the server's log.
func (m mender) mendList(list jsonio.Member, mendEntry func([]byte) jsonio.Object) []byte {
	kept := []jsonio.Object{}
	for _, entry := range entries(list.Value) {
		if mended := mendEntry(entry); mended != nil {
			kept = append(kept, mended)
		} else {
			logLine(m.log, fmt.Sprintf("an entry of its %s breaks MCP's schema, and is left out: %.200s", list.Key, string(entry)))
		}
	}
	return jsonio.MustMarshal(kept)
}

func mendTool(entry []byte) jsonio.Object {
	tool := salvager[sdk.Tool]("name")(entry)
	if schema := tool.Get("inputSchema"); schema != nil {
		keepExact(&tool, schema)
	}
	return tool
}

func mendPrompt(entry []byte) jsonio.Object {
	var prompt jsonio.Object
	if jsonio.Unmarshal(entry, &prompt) != nil {
		return nil
	}
	if given := prompt.Get("arguments"); given != nil {
		var arguments []jsonio.Object
		for _, argument := range entries(given) {
			if mended := salvager[sdk.PromptArgument]("name")(argument); mended != nil {
				arguments = append(arguments, mended)
			}
		}
		prompt.Set("arguments", jsonio.MustMarshal(arguments))
	}
	return salvager[sdk.Prompt]("name")(jsonio.MustMarshal(prompt))
}
