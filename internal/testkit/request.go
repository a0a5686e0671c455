package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Request is a chat request as a [Script] got it.
type Request struct {
	HTTP     *http.Request   `json:"-"`
	Body     []byte          `json:"-"`
	Model    string          `json:"model"`
	Tools    json.RawMessage `json:"tools"`
	Messages []Message       `json:"messages"`
}

// Message is a message on the wire.
type Message struct {
	Role             string `json:"role"`
	Content          Parts  `json:"content"`
	ReasoningContent string `json:"reasoning_content"`
	Reasoning        string `json:"reasoning"`
	ToolCallID       string `json:"tool_call_id"`
	ToolCalls        []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

// Parts are the texts and image URLs of a message's content.
type Parts []string

// UnmarshalJSON takes a string, a list of parts or null.
func (p *Parts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*p = Parts{""}
		return json.Unmarshal(data, &(*p)[0])
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*p = append(*p, part.Text+part.Image.URL)
	}
	return err
}

func (p Parts) String() string { return strings.Join(p, "\n") }

// String shows a message much as a template would.
func (m Message) String() string {
	text := m.Role + ": "
	if m.ToolCallID != "" {
		text = "tool " + m.ToolCallID + ": "
	}
	if m.ReasoningContent != "" {
		text += "(" + m.ReasoningContent + ") "
	}
	if m.Reasoning != "" {
		text += "(reasoning: " + m.Reasoning + ") "
	}
	text += m.Content.String()
	for _, call := range m.ToolCalls {
		text += fmt.Sprintf("[%s %s %s]", call.ID, call.Function.Name, call.Function.Arguments)
	}
	return text
}

// Prompt renders the whole request, as a server would before looking in its cache.
func (r *Request) Prompt() string { return r.Model + string(r.Tools) + render(r.Messages) }

// System returns the system prompt.
func (r *Request) System() string { return r.Messages[0].Content.String() }

// Chat renders the messages after the system prompt, each ending in a line break.
func (r *Request) Chat() string {
	if len(r.Messages) > 0 && r.Messages[0].Role == "system" {
		return render(r.Messages[1:])
	}
	return render(r.Messages)
}

// Latest returns the content of the last message.
func (r *Request) Latest() string { return r.Messages[len(r.Messages)-1].Content.String() }

// Field returns a top-level field of the body as JSON, or "".
func (r *Request) Field(name string) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.Body, &fields) // The script has reported a body that is not JSON.
	return string(fields[name])
}

// ToolNames returns the names of the tools on offer, with commas between.
func (r *Request) ToolNames() string {
	var tools []struct{ Function struct{ Name string } }
	_ = json.Unmarshal(r.Tools, &tools) // A request may have no tools.
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Function.Name
	}
	return strings.Join(names, ",")
}

func render(messages []Message) string {
	var b strings.Builder
	for _, m := range messages {
		b.WriteString(m.String() + "\n")
	}
	return b.String()
}

// check applies the rules of the strictest common templates.
func (r *Request) check() error {
	var owed []string
	previous := ""
	for i, m := range r.Messages {
		switch {
		case m.Role == "system" && i > 0:
			return errors.New("a system message is not first")
		case m.Role == "tool" && (len(owed) == 0 || owed[0] != m.ToolCallID):
			return fmt.Errorf("result %q does not answer the next open call of %q", m.ToolCallID, owed)
		case m.Role == "tool":
			owed = owed[1:]
		case len(owed) > 0:
			return fmt.Errorf("calls %q have no result", owed)
		case m.Role == previous:
			return fmt.Errorf("two %s messages in a row", m.Role)
		case len(m.Content) == 0 && len(m.ToolCalls) == 0 && (i < len(r.Messages)-1 || r.Field("continue_final_message") == ""):
			return fmt.Errorf("message %d is empty", i)
		}
		for _, call := range m.ToolCalls {
			var arguments map[string]any
			err := json.Unmarshal([]byte(call.Function.Arguments), &arguments)
			if err != nil || arguments == nil || call.ID == "" {
				return fmt.Errorf("call %q has no id, or arguments that are no JSON object", call.ID)
			}
			owed = append(owed, call.ID)
		}
		previous = m.Role
	}
	if len(owed) > 0 {
		return fmt.Errorf("calls %q have no result", owed)
	}
	return nil
}
