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
			elements = append(elements, textElement(b))
		case llm.BlockThinking:
			elements = append(elements, thinkingElement(b))
		case llm.BlockImage:
			elements = append(elements, imageElement(b))
		case llm.BlockToolCall:
			elements = append(elements, callElement(b))
		}
	}
	return elements
}

func textElement(b llm.Block) element {
	attrs := attributes{}.with("signature", b.Signature)
	return element{tag: textTag, attrs: attrs, body: b.Text}
}

func thinkingElement(b llm.Block) element {
	attrs := attributes{}.with("signature", b.Signature)
	if b.Redacted {
		attrs = attrs.with("redacted", "true")
	}
	attrs = attrs.with("openTag", b.OpenTag)
	attrs = attrs.with("closeTag", b.CloseTag)
	return element{tag: reasoningTag, attrs: attrs, body: b.Text}
}

func imageElement(b llm.Block) element {
	return element{tag: imageTag, attrs: attributes{{"mimeType", b.MimeType}}, body: b.Data}
}

func callElement(b llm.Block) element {
	attrs := attributes{}.with("id", b.ID)
	attrs = append(attrs, attribute{"name", b.Name}) // The name is written even if it is empty.
	attrs = attrs.with("thoughtSignature", b.Signature)
	attrs = attrs.with("fault", b.Fault)
	body := string(b.Arguments)
	if b.Fault == "" {
		body = cmp.Or(body, "{}")
	}
	return element{tag: callTag, attrs: attrs, body: body}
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
	text := llm.Block{Type: llm.BlockText, Text: e.body, Signature: e.attrs.get("signature")}
	return text, e.attrs.allowOnly(e.tag, "signature")
}

func (e element) toThinking() (llm.Block, error) {
	redacted, ok := e.attrs.lookup("redacted")
	if ok && redacted != "true" && redacted != "false" {
		return llm.Block{}, fmt.Errorf(`redacted is %.40q; write "true" or leave it out`, redacted)
	}
	thinking := llm.Block{
		Type:      llm.BlockThinking,
		Text:      e.body,
		Signature: e.attrs.get("signature"),
		Redacted:  redacted == "true",
		OpenTag:   e.attrs.get("openTag"),
		CloseTag:  e.attrs.get("closeTag"),
	}
	return thinking, e.attrs.allowOnly(e.tag, "signature", "redacted", "openTag", "closeTag")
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
	return llm.Block{Type: llm.BlockImage, MimeType: mimeType, Data: data}, e.attrs.allowOnly(e.tag, "mimeType")
}

func (e element) toCall() (llm.Block, error) {
	if err := e.attrs.allowOnly(e.tag, "id", "name", "thoughtSignature", "fault"); err != nil {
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
