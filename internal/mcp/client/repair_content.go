package client

import (
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/jsonio"
)

// contentBlock has the fields of MCP's blocks of content that pith uses.
type contentBlock struct {
	Type        string `json:"type"`
	Text        string `json:"text"`
	Data        []byte `json:"data"`
	MIMEType    string `json:"mimeType"`
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

func repairEach(list []byte, repair func([]byte) jsonio.Object) []byte {
	repaired := []jsonio.Object{}
	for _, entry := range entries(list) {
		repaired = append(repaired, repair(entry))
	}
	return jsonio.MustMarshal(repaired)
}

// repairBlock returns a block that the SDK can read. One that is not of MCP's kinds becomes text.
func repairBlock(entry []byte) jsonio.Object {
	block := dropBadFields[contentBlock]("type")(entry)
	switch stringField(block, "type") {
	case "text":
		if block.Get("text") != nil {
			return keepKeys(block, "type", "text")
		}
	case "image", "audio":
		if stringField(block, "data") != "" {
			return keepKeys(block, "type", "data", "mimeType")
		}
		return textBlock(unreadable(entry))
	case "resource_link":
		if block.Get("uri") != nil {
			return keepKeys(block, "type", "uri", "name", "description")
		}
	case "resource":
		if resource := block.Get("resource"); resource != nil {
			block.Set("resource", jsonio.MustMarshal(repairContents(resource)))
			return keepKeys(block, "type", "resource")
		}
	}
	return textBlock(asText(entry))
}

// repairContents returns the contents of a resource so that the SDK can read them.
func repairContents(entry []byte) jsonio.Object {
	var contents jsonio.Object
	_ = jsonio.Unmarshal(entry, &contents) // A value that is not an object becomes text below.
	contents = slices.DeleteFunc(keepKeys(contents, "uri", "mimeType", "text", "blob"), func(field jsonio.Member) bool {
		return string(field.Value) == "null" || (field.Key != "blob" && !decodesAs[string](field.Value))
	})
	text := asText(entry)
	switch {
	case !decodesAs[sdk.ResourceContents](jsonio.MustMarshal(contents)):
		text = unreadable(entry)
	case contents.Get("text") != nil, contents.Get("blob") != nil:
		return contents
	}
	return jsonio.Object{{Key: "text", Value: jsonio.MustMarshal(text)}}
}

// repairMessages gives each message of a prompt one block, as the SDK wants.
func repairMessages(list []byte) []byte {
	type promptMessage struct {
		Role    string        `json:"role"`
		Content jsonio.Object `json:"content"`
	}
	var repaired []promptMessage
	for _, entry := range entries(list) {
		var message jsonio.Object
		content := []byte(entry)
		if jsonio.Unmarshal(entry, &message) == nil && message.Get("content") != nil {
			content = message.Get("content")
		}
		role := stringField(message, "role")
		if role == "" {
			role = "user"
		}
		for _, block := range entries(content) {
			repaired = append(repaired, promptMessage{role, repairBlock(block)})
		}
	}
	return jsonio.MustMarshal(repaired)
}

func keepKeys(object jsonio.Object, keys ...string) jsonio.Object {
	return slices.DeleteFunc(object, func(field jsonio.Member) bool { return !slices.Contains(keys, field.Key) })
}

func textBlock(text string) jsonio.Object {
	return jsonio.Object{{Key: "type", Value: []byte(`"text"`)}, {Key: "text", Value: jsonio.MustMarshal(text)}}
}

// asText returns what a JSON string says, and any other value as it is written.
func asText(value []byte) string {
	var text string
	if jsonio.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func unreadable(entry []byte) string {
	return fmt.Sprintf("[A file is left out, since its data is missing or not base64: %.200s]", string(entry))
}
