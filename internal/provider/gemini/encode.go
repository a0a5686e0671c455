package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// conversation implements [wire.Conversation].
type conversation struct {
	compat compat
	model  llm.Model
	// modern says that the model is Gemini 3 or later, where calls have ids and signatures, and results hold images.
	modern bool

	turns wire.Turns
	ids   wire.CallIDs
	// names are those of the calls that await their results.
	names map[string]string
	// images wait for the end of a run of results, for a model that is not modern.
	images llm.Content
}

// part is a part of any type, in a request or a stream.
type part struct {
	Text      *string `json:"text,omitzero"`
	Thought   bool    `json:"thought,omitzero"`
	Image     *blob   `json:"inlineData,omitzero"`
	Call      *call   `json:"functionCall,omitzero"`
	Result    *result `json:"functionResponse,omitzero"`
	Signature string  `json:"thoughtSignature,omitzero"`
}

type blob struct {
	MimeType string `json:"mimeType"`
	Data     string `json:"data"`
}

type call struct {
	ID        string          `json:"id,omitzero"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"args"`
}

type result struct {
	ID       string            `json:"id,omitzero"`
	Name     string            `json:"name"`
	Response map[string]string `json:"response"`
	Parts    []part            `json:"parts,omitzero"`
}

type tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// The field "parameters" takes only a subset of OpenAPI.
	Schema json.RawMessage `json:"parametersJsonSchema"`
}

const userTurn = `{"role":"user","parts":[`

func open(req *llm.Request) (wire.Conversation, error) {
	compat, err := compatOf(req.Model)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		model:  req.Model,
		compat: compat,
		modern: wire.SignsCalls(req.Model.ID),
		ids:    wire.CallIDs{Max: 64},
		names:  map[string]string{},
	}
	body := []byte("{")
	if req.System != "" {
		body = fmt.Appendf(body, `"systemInstruction":{"parts":[%s]},`, jsonio.MustMarshal(part{Text: &req.System}))
	}
	if len(req.Tools) > 0 {
		tools, err := wire.Tools(req.Tools, func(spec llm.ToolSpec) tool { return tool{spec.Name, spec.Description, spec.Parameters} })
		if err != nil {
			return nil, err
		}
		body = fmt.Appendf(body, `"tools":[{"functionDeclarations":%s}],`, tools)
	}
	c.turns.Bytes = fmt.Append(body, `"contents":[`)
	return c, nil
}

func (c *conversation) Add(m *llm.Message, own bool) {
	if m.Role == llm.RoleToolResult {
		c.addResult(m)
		return
	}
	c.flushImages()
	if m.Role == llm.RoleAssistant {
		c.addReply(m.Content, own)
	} else {
		c.addUser(wire.Readable(c.model, m.Content))
	}
}

func (c *conversation) addUser(content llm.Content) {
	for _, p := range parts(content) {
		c.turns.Add("user", userTurn, p)
	}
}

func parts(content llm.Content) (list []part) {
	for _, b := range content {
		if b.Type == llm.BlockImage {
			list = append(list, part{Image: &blob{b.MimeType, b.Data}})
		} else {
			list = append(list, part{Text: &b.Text})
		}
	}
	return list
}

func (c *conversation) flushImages() {
	if len(c.images) > 0 {
		c.addUser(append(llm.Content{llm.Text(wire.ImagesFollow)}, c.images...))
		c.images = nil
	}
}

// addResult keeps the results of one reply in a turn that holds nothing else.
func (c *conversation) addResult(m *llm.Message) {
	id := c.ids.Result(m)
	key := "output"
	shown := wire.Readable(c.model, m.Content)
	if m.IsError {
		key = "error"
	}
	r := result{
		Name:     cmp.Or(c.names[id], m.ToolName),
		Response: map[string]string{key: cmp.Or(shown.Text(), wire.NoText)},
	}
	delete(c.names, id)
	if c.modern {
		r.ID = id
		r.Parts = parts(wire.Images(shown))
	} else {
		c.images = append(c.images, wire.Images(shown)...)
	}
	c.turns.Add("results", userTurn, part{Result: &r})
}

// addReply puts each signature back on the part that it came with, even an empty one.
func (c *conversation) addReply(content llm.Content, own bool) {
	add := func(p part) { c.turns.Add("model", `{"role":"model","parts":[`, p) }
	said := false
	called := false
	for _, b := range content {
		p := part{Text: &b.Text, Thought: b.Type == llm.BlockThinking}
		if own {
			p.Signature = b.Signature
		}
		switch {
		case b.Type == llm.BlockToolCall:
			id := c.ids.Call(b.ID)
			c.names[id] = wire.CallName(b.Name)
			p.Text = nil
			p.Call = &call{Name: c.names[id], Arguments: wire.Arguments(b.Arguments)}
			if c.modern {
				p.Call.ID = id
			}
			// Of parallel calls, only the first is signed.
			if c.modern && !called {
				p.Signature = cmp.Or(p.Signature, wire.Unsigned)
			}
			called = true
		case b.Type == llm.BlockImage, p.Thought && !own, strings.TrimSpace(b.Text) == "" && p.Signature == "":
			continue
		}
		add(p)
		said = true
	}
	if !said {
		add(part{Text: new(wire.NoText)})
	}
}
