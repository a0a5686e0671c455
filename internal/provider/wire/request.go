package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// Options are the caller's wishes that are the same for every request.
type Options struct {
	// LongCache asks for prompts to stay cached for longer.
	LongCache bool
	// Deployments gives the server's name for a model id, where the two differ.
	Deployments map[string]string
}

// ModelName returns what the server calls a model.
func (o Options) ModelName(model llm.Model) string { return cmp.Or(o.Deployments[model.ID], model.ID) }

// NewPost prepares an authorized request, with what GitHub Copilot wants to be
// told in any API: who caused it, and whether it holds images.
func NewPost(ctx context.Context, s *server.Server, path string, req *llm.Request) (*http.Request, error) {
	post, err := s.NewRequest(ctx, http.MethodPost, path)
	if err != nil {
		return nil, err
	}
	if req.Model.Provider != "github-copilot" && !At(s.BaseURL(), "githubcopilot.com") {
		return post, nil
	}
	initiator := "user"
	if n := len(req.Messages); n > 0 && req.Messages[n-1].Role != llm.RoleUser {
		initiator = "agent"
	}
	SetDefault(post.Header, "X-Initiator", initiator)
	SetDefault(post.Header, "Openai-Intent", "conversation-edits")
	hasImage := func(m *llm.Message) bool {
		return slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Type == llm.BlockImage })
	}
	if req.Model.Vision() && slices.ContainsFunc(req.Messages, hasImage) {
		SetDefault(post.Header, "Copilot-Vision-Request", "true")
	}
	return post, nil
}

// SetDefault sets a header unless the user has.
func SetDefault(header http.Header, name, value string) {
	if header.Get(name) == "" {
		header.Set(name, value)
	}
}

// At reports whether a URL's host is one of these domains, or below one.
func At(address string, domains ...string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.ContainsFunc(domains, func(domain string) bool {
		return strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+domain)
	})
}

// CacheKey names a conversation by how it starts, so that its requests reach the
// machine that has it cached: after a restart, in a fork and for a summary too.
func CacheKey(req *llm.Request) string {
	first := ""
	if len(req.Messages) > 0 {
		first = req.Messages[0].Content.Text()
	}
	return digest(req.System, first)[:32]
}

// Affinity holds the compat keys that send a [CacheKey] in headers.
type Affinity struct {
	SendAffinity   bool   `json:"sendSessionAffinityHeaders"`
	AffinityFormat string `json:"sessionAffinityFormat"`
}

// SetHeaders adds the headers that carry key. If the format is OpenRouter's, that is its one header. Otherwise they are the usual
// headers, and in the format "openai" the header session too.
func (a Affinity) SetHeaders(header http.Header, key, session string, usual ...string) {
	switch {
	case !a.SendAffinity:
		return
	case a.AffinityFormat == "openrouter":
		usual = []string{"X-Session-Id"}
	case a.AffinityFormat != "openai-nosession" && session != "":
		SetDefault(header, session, key)
	}
	for _, name := range usual {
		SetDefault(header, name, key)
	}
}

// CacheMark returns the member that makes a block a breakpoint of Anthropic's cache.
func CacheMark(long bool) []byte {
	if long {
		return []byte(`,"cache_control":{"type":"ephemeral","ttl":"1h"}`)
	}
	return []byte(`,"cache_control":{"type":"ephemeral"}`)
}

// Splice returns body in pieces, with mark at each of the rising offsets that is
// not zero. So a breakpoint moves on while the bytes around it are kept.
func Splice(body, mark []byte, offsets ...int) [][]byte {
	var pieces [][]byte
	from := 0
	for _, at := range offsets {
		if at > from {
			pieces = append(pieces, body[from:at], mark)
			from = at
		}
	}
	return append(pieces, body[from:])
}

// Params are the fields of a request beside the conversation.
type Params map[string]any

// Sample adds the model's sampling parameters, and those of the thinking level.
func (p Params) Sample(req *llm.Request) {
	for key, value := range req.Model.SamplingParams {
		p[key] = value
	}
	for key, value := range req.Model.SamplingParamsByLevel[req.Thinking] {
		p[key] = value
	}
}

// Close returns the end of a body: ending, which closes the conversation, and then the parameters, except those that the
// conversation owns.
func (p Params) Close(model llm.Model, ending string, owned ...string) ([]byte, error) {
	for _, key := range owned {
		delete(p, key)
	}
	encoded, err := jsonio.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("the samplingParams of %s are not valid JSON: %w", model, err)
	}
	return append([]byte(ending+","), encoded[1:]...), nil
}

// Tools encodes tools as a list, each in the shape that declare gives it.
func Tools[T any](specs []llm.ToolSpec, declare func(llm.ToolSpec) T) ([]byte, error) {
	tools := make([]T, len(specs))
	for i, spec := range specs {
		if len(spec.Parameters) == 0 {
			spec.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools[i] = declare(spec)
	}
	encoded, err := jsonio.Marshal(tools)
	if err != nil {
		return nil, fmt.Errorf("a tool's parameters are not valid JSON: %w", err)
	}
	return encoded, nil
}

// Thinks reports whether a request asks for thinking.
func Thinks(req *llm.Request) bool {
	return req.Model.Reasoning && req.Thinking != llm.ThinkingOff && req.Thinking != ""
}

// Effort returns the model's word for the request's thinking level, or else usual.
func Effort(req *llm.Request, usual string) string {
	if word := req.Model.ThinkingLevelMap[cmp.Or(req.Thinking, llm.ThinkingOff)]; word != nil {
		return *word
	}
	return usual
}

// Budget returns the tokens to think with, for an API that must be told.
func Budget(req *llm.Request) int {
	usual := map[llm.ThinkingLevel]int{llm.ThinkingMinimal: 1024, llm.ThinkingLow: 2048, llm.ThinkingMedium: 8192}
	return cmp.Or(req.ThinkingBudget, usual[req.Thinking], 16384)
}

// ReadCompat lays a model's compat object over the defaults in compat.
func ReadCompat(model llm.Model, compat any) error {
	data, err := jsonio.Marshal(model.Compat)
	if err == nil {
		err = jsonio.Unmarshal(data, compat)
	}
	if err != nil {
		return fmt.Errorf("the compat settings of %s are not valid: %w", model, err)
	}
	return nil
}

// IgnoredCompat returns the keys that are turned on in a model's compat object,
// and that Compat has no field for.
func IgnoredCompat[Compat any](model llm.Model) []string {
	var known, ignored []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Compat]()) {
		known = append(known, field.Tag.Get("json"))
	}
	for key, value := range model.Compat {
		if !slices.Contains(known, key) && string(value) != "false" {
			ignored = append(ignored, key)
		}
	}
	slices.Sort(ignored)
	return ignored
}

// OutputLimit returns the model's limit, or zero if it may not fit beside the
// prompt. vLLM and others refuse such a limit, and without one they stop at the
// end of the window. The margin is for the estimate.
func OutputLimit(req *llm.Request, window int) int {
	if limit := req.Model.MaxTokens; window == 0 || req.Tokens*4/3+limit < window {
		return limit
	}
	return 0
}
