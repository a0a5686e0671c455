package chat

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/future"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// shapes holds what a client has found out about the chat templates of its models.
type shapes struct {
	mu sync.Mutex
	// searches holds the latest search for the shape in each situation.
	searches map[shapeKey]*future.Future[searchResult]
	// needs are those that the server has named in errors, by the model's id.
	needs map[string]template.Needs
	// prompts are those rendered before, by the hash of the request. A conversation
	// whose turns are joined needs each of its turns again for a summary or a warm-up.
	prompts     map[[sha256.Size]byte]string
	promptBytes int
}

// shapeKey is all in a request that can change how a template treats a history.
type shapeKey struct {
	model            string
	thinking         llm.ThinkingLevel
	templateThinking bool
}

// searchResult is the outcome of one search for a shape.
type searchResult struct {
	shape template.Shape
	// key names the template that was probed. It is empty if the search failed.
	key string
	// final says that another search would fail in the same way, or take too long.
	final bool
}

func newShapes() *shapes {
	return &shapes{
		searches: map[shapeKey]*future.Future[searchResult]{},
		needs:    map[string]template.Needs{},
	}
}

// Shape returns how the model's chat template is dealt with. It is the zero
// Shape for a hosted service, and for a model that asking would load.
func (c *Client) Shape(ctx context.Context, req *llm.Request) template.Shape {
	if !c.keepsCache(ctx, req.Model) {
		return template.Shape{}
	}
	// The only error is the end of ctx, which the caller sees for itself.
	result, _ := c.search(req, false).Wait(ctx)
	return result.shape
}

// shapeFor returns the shape for a request. The first request of a conversation looks
// the same in every shape, so it only starts the search. Later ones wait for the outcome.
func (c *Client) shapeFor(ctx context.Context, req *llm.Request, compat compat) (template.Shape, error) {
	var result searchResult
	var err error
	if c.probes(req, compat) {
		// The server may have been given another template while the user wrote.
		startsTurn := len(req.Messages) > 0 && req.Messages[len(req.Messages)-1].Role == llm.RoleUser
		search := c.search(req, startsTurn)
		if slices.ContainsFunc(req.Messages, isReply) {
			result, err = search.Wait(ctx)
		}
	}
	c.shapes.mu.Lock()
	defer c.shapes.mu.Unlock()
	shape := result.shape
	shape.Needs = shape.With(c.shapes.needs[req.Model.ID])
	return shape, err
}

// probes reports whether the template is worth knowing for a request. A server that
// queues a rendering with its real work is asked only once a turn has ended.
func (c *Client) probes(req *llm.Request, compat compat) bool {
	if c.hosted(compat) || c.server.Known().Kind == "" {
		return false
	}
	if !c.traits(req.Model).RenderLoads {
		return true
	}
	first := slices.IndexFunc(req.Messages, isReply)
	return first >= 0 && slices.ContainsFunc(req.Messages[first:], func(m *llm.Message) bool { return m.Role == llm.RoleUser })
}

func isReply(m *llm.Message) bool { return m.Role == llm.RoleAssistant }

// search returns the latest search for the shape of a request, or starts one if that has
// failed. With recheck, it also makes sure that the template is still the same.
func (c *Client) search(req *llm.Request, recheck bool) *future.Future[searchResult] {
	c.shapes.mu.Lock()
	defer c.shapes.mu.Unlock()
	current := shapeKey{model: req.Model.ID, thinking: req.Thinking, templateThinking: req.TemplateThinking}
	var earlier searchResult
	if latest := c.shapes.searches[current]; latest != nil {
		if !latest.Done() {
			return latest
		}
		earlier, _ = latest.Result() // A search has its failure in its result.
		succeeded := earlier.key != ""
		if earlier.final || succeeded && !recheck {
			return latest
		}
	}
	sample := template.SampleRequest(req)
	next := future.Start(func(ctx context.Context) (searchResult, error) {
		return c.runSearch(ctx, sample, earlier), nil
	})
	c.shapes.searches[current] = next
	return next
}

// runSearch probes the template. If that fails, the earlier shape stays in use.
func (c *Client) runSearch(ctx context.Context, sample *llm.Request, earlier searchResult) searchResult {
	shape, key, err := c.probe(ctx, sample, earlier)
	if err == nil {
		return searchResult{shape: shape, key: key}
	}
	failed := searchResult{
		shape: earlier.shape,
		final: errors.Is(err, server.ErrNoRender) || errors.Is(err, context.DeadlineExceeded),
	}
	if failed.shape.Turns == "" && c.traits(sample.Model).Warms {
		failed.shape.Turns = template.Unknown
	}
	return failed
}

// probe returns the shape for the server's template and its key. It renders only what has not been seen before.
func (c *Client) probe(ctx context.Context, sample *llm.Request, earlier searchResult) (template.Shape, string, error) {
	sample.Messages = []*llm.Message{{Role: llm.RoleUser, Content: llm.Content{llm.Text("Hello.")}}}
	identity := c.server.Template(ctx, sample.Model.ID)
	request, err := c.bodyOf(sample, template.Shape{}, sample.Messages)
	if err != nil {
		return template.Shape{}, "", err
	}
	if identity == "" {
		prompt, err := c.server.Render(ctx, sample.Model.ID, request)
		if err != nil {
			return template.Shape{}, "", err
		}
		// The digits may be those of the date.
		identity = c.server.BaseURL() + strings.Join(strings.FieldsFunc(prompt, unicode.IsDigit), "")
	}
	key := template.Key(identity, request)
	if key == earlier.key {
		return earlier.shape, key, nil
	}
	c.shapes.forgetPrompts()
	limits := template.Limits{
		TemplateThinking: sample.TemplateThinking || turnsSwitchOff(request),
		TakesTokens: func(ctx context.Context, shape template.Shape, messages []*llm.Message) bool {
			request, err := c.bodyOf(sample, shape, messages)
			return err == nil && c.server.ReadsAsRendered(ctx, sample.Model.ID, request)
		},
	}
	shape, found := c.Templates.Load(key)
	if found && limits.Allow(ctx, c.renderer(sample), shape) {
		return shape, key, nil
	}
	shape, err = template.Probe(ctx, c.renderer(sample), limits)
	if err != nil {
		return template.Shape{}, "", err
	}
	// A passing fault of the server can make every strategy fail. That result is not stored, so the next run tries again.
	if shape.Turns != template.Rewritten || sample.TemplateThinking {
		c.Templates.Store(key, shape)
	}
	return shape, key, nil
}

// turnsSwitchOff reports whether the user's own variables in a request tell the template to drop old thinking.
func turnsSwitchOff(request []byte) bool {
	var sent struct {
		Variables map[string]any `json:"chat_template_kwargs"`
	}
	_ = jsonio.Unmarshal(request, &sent) // Variables that are no object turn nothing off.
	for name, on := range template.Switches() {
		if value, ok := sent.Variables[name]; ok && fmt.Sprint(value) != fmt.Sprint(on) {
			return true
		}
	}
	return sent.Variables["preserve_reasoning"] == false
}

// renderer returns the function that has messages rendered with the rest of req.
func (c *Client) renderer(req *llm.Request) template.Render {
	return func(ctx context.Context, shape template.Shape, messages []*llm.Message) (string, error) {
		plain := *req
		plain.NoCalls = false
		plain.Tokens = 0
		plain.Model.MaxTokens = 0
		request, err := c.bodyOf(&plain, shape, messages)
		if err != nil {
			return "", err
		}
		hash := sha256.Sum256(request)
		if prompt, ok := c.shapes.prompt(hash); ok {
			return prompt, nil
		}
		prompt, err := c.server.Render(ctx, req.Model.ID, request)
		if err == nil {
			c.shapes.keepPrompt(hash, prompt)
		}
		return prompt, err
	}
}

// bodyOf returns the body of req with other messages, which are in their shape already.
func (c *Client) bodyOf(req *llm.Request, shape template.Shape, messages []*llm.Message) ([]byte, error) {
	conv, err := c.conversationIn(new(llm.Memo), req)
	if err != nil {
		return nil, err
	}
	conv.needs = shape.Needs
	conv.variables = shape.Variables(req)
	conv.reasoningField = c.traits(req.Model).ReasoningField
	if err := conv.restart(req); err != nil {
		return nil, err
	}
	conv.extend(messages)
	tail, err := c.tail(req, conv, nil, nil)
	return append(conv.body, tail...), err
}

// learn takes a need from a server's error, and reports whether it is new.
func (s *shapes) learn(model llm.Model, err error) bool {
	if err == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	needs := s.needs[model.ID]
	learned := needs.AddFromError(err.Error())
	s.needs[model.ID] = needs
	return learned
}

// invalidate makes the next request check the templates again, because the server may have restarted.
func (s *shapes) invalidate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, search := range s.searches {
		if search.Done() {
			result, _ := search.Result() // A search has its failure in its result.
			s.searches[key] = future.Of(searchResult{shape: result.shape})
		}
	}
}

func (s *shapes) prompt(hash [sha256.Size]byte) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	prompt, ok := s.prompts[hash]
	return prompt, ok
}

func (s *shapes) keepPrompt(hash [sha256.Size]byte, prompt string) {
	const maxBytes = 16 << 20
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prompts == nil || s.promptBytes > maxBytes {
		s.prompts = map[[sha256.Size]byte]string{}
		s.promptBytes = 0
	}
	s.prompts[hash] = prompt
	s.promptBytes += len(prompt)
}

func (s *shapes) forgetPrompts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts = nil
}
