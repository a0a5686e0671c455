package client

import (
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/jsonio"
)

// exactKey is the key in an object's _meta under which JSON passes through the SDK as
// a string, so that its numbers are not rounded.
const exactKey = "pith/exact"

// keepExact stores value in the object's _meta, where [exact] finds it.
func keepExact(object *jsonio.Object, value []byte) {
	var meta jsonio.Object
	// The object may have no _meta yet.
	_ = jsonio.Unmarshal(object.Get("_meta"), &meta)
	meta.Set(exactKey, jsonio.MustMarshal(string(value)))
	object.Set("_meta", jsonio.MustMarshal(meta))
}

// withExactForm keeps the form of a question exact, if these are the parameters of one.
func withExactForm(data []byte) []byte {
	var params jsonio.Object
	if jsonio.Unmarshal(data, &params) != nil || params.Get("requestedSchema") == nil {
		return data
	}
	keepExact(&params, params.Get("requestedSchema"))
	return jsonio.MustMarshal(params)
}

// withExactForms is withExactForm for the questions that a stateless server puts into a result.
func withExactForms(data []byte) []byte {
	var requests map[string]jsonio.Object
	if jsonio.Unmarshal(data, &requests) != nil || requests == nil {
		return data
	}
	for name, request := range requests {
		if params := request.Get("params"); params != nil {
			request.Set("params", withExactForm(params))
			requests[name] = request
		}
	}
	return jsonio.MustMarshal(requests)
}

// exact returns the JSON that was kept in meta, or else that of what the SDK has decoded. It is nil for null.
func exact(meta sdk.Meta, decoded any) json.RawMessage {
	kept, _ := meta[exactKey].(string)
	value, err := jsonio.Normalize([]byte(kept))
	if err != nil {
		value = jsonio.MustMarshal(decoded)
	}
	if string(value) == "null" {
		return nil
	}
	return value
}

// StructuredContent returns a result's structured content as the server wrote it, or nil.
func StructuredContent(result *sdk.CallToolResult) json.RawMessage {
	return exact(result.Meta, result.StructuredContent)
}

// RequestedSchema returns the form of a question as the server wrote it, or nil.
func RequestedSchema(params *sdk.ElicitParams) json.RawMessage {
	return exact(params.Meta, params.RequestedSchema)
}

// InputSchema returns a tool's input schema as the server wrote it, or nil.
func InputSchema(tool *sdk.Tool) json.RawMessage { return exact(tool.Meta, tool.InputSchema) }
