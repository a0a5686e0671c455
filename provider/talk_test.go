package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// talk is a conversation with a client, kept as a session keeps it.
type talk struct {
	llm.Request
	t      *testing.T
	client llm.Provider
	deltas []llm.Delta
}

func newTalk(t *testing.T, model llm.Model, e provider.Endpoint) *talk {
	k := &talk{t: t}
	k.System = "Be brief."
	k.Thinking = llm.ThinkingMedium
	k.Tokens = 1000
	k.Tools = []llm.ToolSpec{
		{Name: "read", Description: "Reads.", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)},
		{Name: "wait"},
	}
	return k.use(model, e)
}

func (c *cloud) talk() *talk { return newTalk(c.t, c.describe(), c.endpoint()) }

// use is a switch of models, or a restart.
func (k *talk) use(model llm.Model, e provider.Endpoint) *talk {
	client, err := provider.New(model.API, e)
	NoError(k.t, err)
	k.client, k.Model, k.Memo = client, model, new(llm.Memo)
	return k
}

func (k *talk) add(role llm.Role, content ...llm.Block) *talk {
	m := &llm.Message{Role: role, Content: content}
	if role == llm.RoleAssistant {
		m.API = k.Model.API
		m.Provider = k.Model.Provider
		m.Model = k.Model.ID
	}
	k.Messages = append(k.Messages, m)
	return k
}

func (k *talk) say(text string) *talk { return k.add(llm.RoleUser, llm.Text(text)) }

// answer gives each call of the last reply a result: its number, and more.
func (k *talk) answer(more ...llm.Block) *talk {
	for i, call := range k.Messages[len(k.Messages)-1].Content.ToolCalls() {
		content := append(llm.Content{llm.Text(fmt.Sprint("file ", i))}, more...)
		k.Messages = append(k.Messages, &llm.Message{Role: llm.RoleToolResult, ToolCallID: call.ID, ToolName: call.Name, Content: content})
	}
	return k
}

func (k *talk) try(ctx context.Context) (*llm.Message, error) {
	k.deltas = nil
	return k.client.Stream(ctx, &k.Request, func(d llm.Delta) { k.deltas = append(k.deltas, d) })
}

// ask adds the next reply to the history, by way of its stored form.
func (k *talk) ask() *llm.Message {
	k.t.Helper()
	reply, err := k.try(k.t.Context())
	NoError(k.t, err)
	reply.API = k.Model.API
	reply.Provider = k.Model.Provider
	reply.Model = k.Model.ID
	stored := new(llm.Message)
	NoError(k.t, jsonio.Unmarshal(jsonio.MustMarshal(reply), stored))
	k.Messages = append(k.Messages, stored)
	return stored
}

func (k *talk) fails(kind llm.ErrorKind) llm.Error {
	k.t.Helper()
	_, err := k.try(k.t.Context())
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != kind {
		k.t.Fatalf("got the error %#v; want one of the kind %d", err, kind)
	}
	return *failure
}

// streamed returns what a front end would have drawn from the deltas.
func (k *talk) streamed() string {
	var m llm.Message
	ended := 0
	for _, d := range k.deltas {
		switch d.Type {
		case llm.TextStart, llm.ThinkingStart, llm.ToolCallStart:
			Equal(k.t, d.Index, len(m.Content))
			m.Content = append(m.Content, *d.Block)
		case llm.TextDelta, llm.ThinkingDelta:
			m.Content[d.Index].Text += d.Text
		case llm.ToolCallDelta:
			m.Content[d.Index].Arguments = append(m.Content[d.Index].Arguments, d.Text...)
		case llm.TextEnd, llm.ThinkingEnd, llm.ToolCallEnd:
			ended++
		}
	}
	Equal(k.t, ended, len(m.Content))
	return show(&m)
}

func show(m *llm.Message) string {
	var b strings.Builder
	for _, block := range m.Content {
		switch block.Type {
		case llm.BlockThinking:
			fmt.Fprintf(&b, "(%s)", block.Text)
		case llm.BlockToolCall:
			fmt.Fprintf(&b, "[%s %s]", block.Name, block.Arguments)
		default:
			b.WriteString(block.Text)
		}
	}
	return b.String()
}

func picture(data string) llm.Block {
	return llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: data}
}

func call(id, name, arguments string) llm.Block {
	return llm.Block{Type: llm.BlockToolCall, ID: id, Name: name, Arguments: json.RawMessage(arguments)}
}

// extends fails the test unless each request's prompt starts with the one before.
func extends(t *testing.T, requests ...*request) {
	t.Helper()
	for i, r := range requests[1:] {
		if before := requests[i].prompt(); !strings.HasPrefix(r.prompt(), before) {
			t.Errorf("this prompt:\n%s\ndoes not start with the one before:\n%s", r.prompt(), before)
		}
	}
}
