package refused

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/pith/pith/internal/core/history"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// picky is a server that refuses each request whose messages or schemas hold a certain text.
type picky struct {
	dislikes, complaint string

	requests []*llm.Request
	warnings string
}

func (p *picky) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	p.requests = append(p.requests, req)
	content := []string{JSON(req.Messages)}
	for _, spec := range req.Tools {
		content = append(content, string(spec.Parameters))
	}
	if strings.Contains(strings.Join(content, ""), p.dislikes) {
		return nil, &llm.Error{Status: http.StatusBadRequest, Message: p.complaint}
	}
	return &llm.Message{Content: llm.Content{llm.Text("ok")}}, nil
}

func (p *picky) ask(t *testing.T, filter *Filter, log *history.Log, req *llm.Request) error {
	_, err := filter.Stream(t.Context(), log, p, req, func(d llm.Delta) { p.warnings += d.Text })
	return err
}

func (p *picky) last() *llm.Request { return p.requests[len(p.requests)-1] }

func requestWithImages(model string, images ...string) *llm.Request {
	m := &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text("Look.")}, Timestamp: 1}
	for _, data := range images {
		m.Content = append(m.Content, llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: data})
	}
	return &llm.Request{Model: llm.Model{ID: model, Input: []string{"text", "image"}}, Messages: []*llm.Message{m}}
}

func TestARefusedImageStaysOutForThatModel(t *testing.T) {
	server := &picky{dislikes: "BROKEN", complaint: "could not decode the image"}
	log := history.New("", history.NewHeader("", "/project"))
	req := requestWithImages("m", "BROKEN")
	NoError(t, log.Append(history.MessageEntry(req.Messages[0])))
	NoError(t, server.ask(t, new(Filter), log, req))
	Equal(t, len(server.requests), 2)
	Contains(t, server.last().Messages[0].Content.Text(), "Look.", imageRefused)
	Contains(t, server.warnings, "could not decode the image", "in place of 1 image")
	Contains(t, JSON(req.Messages), "BROKEN")

	for _, c := range []struct {
		name        string
		req         *llm.Request
		wantLeftOut bool
	}{
		{"after a restart", req, true},
		{"for another model", requestWithImages("other", "BROKEN"), false},
		{"after an edit has replaced the image", requestWithImages("m", "MENDED"), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			sent := new(Filter).Apply(log, c.req)
			Equal(t, strings.Contains(JSON(sent.Messages), imageRefused), c.wantLeftOut)
		})
	}
}

func TestNothingStaysOutIfThatDoesNotHelp(t *testing.T) {
	server := &picky{dislikes: "Look.", complaint: "no such model"}
	filter := new(Filter)
	req := requestWithImages("m", "SOUND")
	ErrorContains(t, server.ask(t, filter, nil, req), "no such model")
	Contains(t, JSON(filter.Apply(nil, req).Messages), "SOUND")
	Equal(t, server.warnings, "")
}

func TestARefusedSchemaIsSimplifiedOrItsToolWithheld(t *testing.T) {
	const schema = `{"type":"object","properties":{"day":{"type":"string","format":"date"}}}`
	for _, c := range []struct {
		name, dislikes, wantTools, wantWarning string
	}{
		{"a keyword that can go", "format", "plain,fancy", "a simpler schema for fancy"},
		{"a property that cannot", "day", "plain", "does not get fancy"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := &picky{dislikes: c.dislikes, complaint: "Invalid schema for function 'fancy'"}
			filter := new(Filter)
			req := requestWithImages("m")
			req.Tools = []llm.ToolSpec{
				{Name: "plain", Parameters: []byte(`{"type":"object"}`)},
				{Name: "fancy", Parameters: []byte(schema)},
			}
			NoError(t, server.ask(t, filter, nil, req))
			Contains(t, server.warnings, c.wantWarning)
			var names []string
			for _, spec := range server.last().Tools {
				names = append(names, spec.Name)
			}
			Equal(t, strings.Join(names, ","), c.wantTools)

			before := len(server.requests)
			NoError(t, server.ask(t, filter, nil, req))
			Equal(t, len(server.requests), before+1)
		})
	}
}

func TestPlainSchema(t *testing.T) {
	object := func(property string) string { return `{"type":"object","properties":{"p":` + property + `}}` }
	for _, c := range []struct{ name, given, want string }{
		{"no object", `true`, `{"type":"object"}`},
		{"a plain one", object(`{"type":"string","enum":["a"]}`), object(`{"type":"string","enum":["a"]}`)},
		{"an unknown keyword", object(`{"type":"string","pattern":"a+"}`), object(`{"type":"string"}`)},
		{"a list of types", object(`{"type":["null","integer"]}`), object(`{"type":"integer"}`)},
		{"an array without items", object(`{"type":"array"}`), object(`{"type":"array","items":{}}`)},
		{"a large bound", object(`{"minLength":1,"maxLength":5000}`), object(`{"minLength":1}`)},
		{"a required property that is missing", `{"type":"object","required":["p"]}`, `{"type":"object"}`},
	} {
		t.Run(c.name, func(t *testing.T) { Equal(t, string(plainSchema([]byte(c.given), 0)), c.want) })
	}
}
