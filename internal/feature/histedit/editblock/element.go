package editblock

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// element is one piece of a message as it is written. Its tag has no mark.
type element struct {
	tag   string
	attrs attributes
	body  string
}

// toElements leaves out blocks of a type that pith does not know.
func toElements(content llm.Content) []element {
	var elements []element
	for _, b := range content {
		switch b.Type {
		case llm.BlockText:
			elements = append(elements, element{textTag, attributes{}.with("signature", b.Signature), b.Text})
		case llm.BlockThinking:
			attrs := attributes{}.with("signature", b.Signature)
			if b.Redacted {
				attrs = attrs.with("redacted", "true")
			}
			elements = append(elements, element{reasoningTag, attrs.with("openTag", b.OpenTag).with("closeTag", b.CloseTag), b.Text})
		case llm.BlockImage:
			elements = append(elements, element{imageTag, attributes{{"mimeType", b.MimeType}}, b.Data})
		case llm.BlockToolCall:
			attrs := append(attributes{}.with("id", b.ID), attribute{"name", b.Name})
			body := string(b.Arguments)
			if b.Fault == "" {
				body = cmp.Or(body, "{}")
			}
			elements = append(elements, element{callTag, attrs.with("thoughtSignature", b.Signature).with("fault", b.Fault), body})
		}
	}
	return elements
}

func (e element) toBlock() (llm.Block, error) {
	switch e.tag {
	case reasoningTag:
		return e.toThinking()
	case imageTag:
		return e.toImage()
	case callTag:
		return e.toCall()
	}
	return llm.Block{
		Type:      llm.BlockText,
		Text:      e.body,
		Signature: e.attrs.get("signature"),
	}, e.attrs.only(e.tag, "signature")
}

func (e element) toThinking() (llm.Block, error) {
	redacted, ok := e.attrs.lookup("redacted")
	if ok && redacted != "true" && redacted != "false" {
		return llm.Block{}, fmt.Errorf(`redacted is %.40q; write "true" or leave it out`, redacted)
	}
	return llm.Block{
		Type:      llm.BlockThinking,
		Text:      e.body,
		Signature: e.attrs.get("signature"),
		Redacted:  redacted == "true",
		OpenTag:   e.attrs.get("openTag"),
		CloseTag:  e.attrs.get("closeTag"),
	}, e.attrs.only(e.tag, "signature", "redacted", "openTag", "closeTag")
}

func (e element) toImage() (llm.Block, error) {
	mimeType, ok := e.attrs.lookup("mimeType")
	if !ok {
		return llm.Block{}, errors.New(`an image has no type; add one, such as mimeType="image/png"`)
	}
	// Encoders wrap their lines, which providers refuse.
	data := strings.Join(strings.Fields(e.body), "")
	if _, err := base64.StdEncoding.DecodeString(data); err != nil {
		return llm.Block{}, fmt.Errorf("an image is damaged (%w); restore its base64 or remove the whole <%s>", err, e.tag)
	}
	return llm.Block{Type: llm.BlockImage, MimeType: mimeType, Data: data}, e.attrs.only(e.tag, "mimeType")
}

func (e element) toCall() (llm.Block, error) {
	if err := e.attrs.only(e.tag, "id", "name", "thoughtSignature", "fault"); err != nil {
		return llm.Block{}, err
	}
	name, ok := e.attrs.lookup("name")
	if !ok {
		return llm.Block{}, errors.New(`a call names no tool; add one, such as name="read"`)
	}
	call := llm.Block{
		Type:      llm.BlockToolCall,
		ID:        e.attrs.get("id"),
		Name:      name,
		Signature: e.attrs.get("thoughtSignature"),
		Fault:     e.attrs.get("fault"),
	}
	if call.Fault != "" && e.body == "" {
		return call, nil
	}
	arguments, err := jsonio.Normalize([]byte(e.body))
	if err != nil {
		return llm.Block{}, fmt.Errorf("the arguments of the call to %.40q are not JSON (%w); correct them, or write {} for none", name, err)
	}
	if arguments[0] != '{' {
		return llm.Block{}, fmt.Errorf(`the arguments of the call to %.40q are not an object; write them as {"name":value}`, name)
	}
	call.Arguments = arguments
	return call, nil
}
