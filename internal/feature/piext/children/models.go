package children

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// listingTime bounds the wait for the models of the user's servers.
const listingTime = 5 * time.Second

// modelRequest is the request of a child that is a pith.
type modelRequest struct {
	Provider  string            `json:"provider"`
	ID        string            `json:"id"`
	MaxTokens int               `json:"maxTokens"`
	Thinking  llm.ThinkingLevel `json:"thinking"`
	System    string            `json:"system"`
	Tools     []llm.ToolSpec    `json:"tools"`
	NoCalls   bool              `json:"noCalls"`
	Messages  []*llm.Message    `json:"messages"`
}

// modelOutcome keeps the kind of a failure, by which the child retries or compacts.
type modelOutcome struct {
	Reply      *llm.Message  `json:"reply"`
	Failure    string        `json:"failure"`
	Kind       llm.ErrorKind `json:"kind"`
	Status     int           `json:"status"`
	RetryAfter int64         `json:"retryAfterMs"`
}

// piece is an [llm.Delta] as it crosses the link.
type piece struct {
	Type  llm.DeltaType `json:"type"`
	Index int           `json:"index"`
	Text  string        `json:"text,omitzero"`
	Block *llm.Block    `json:"block,omitzero"`
}

// lendModels lists the models that a child can use. The session's is the first, and may be one that no list has.
func (s *Server) lendModels(ctx context.Context, agent *feature.Agent) []llm.Model {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	open := agent.Model()
	current := open.Model
	current.ContextWindow = current.Window(open.Provider)
	all := []llm.Model{current}
	for _, entry := range s.host.Models.Catalog().Listing(ctx, "", false) {
		if model := entry.Model(); model.String() != current.String() {
			all = append(all, model)
		}
	}
	return all
}

func (s *Server) openModel(ctx context.Context, agent *feature.Agent, wanted llm.Model) (*models.Open, error) {
	if open := agent.Model(); open.Model.String() == wanted.String() {
		return open, nil
	}
	entries := s.host.Models.Catalog().Listing(ctx, wanted.Provider, false)
	at := slices.IndexFunc(entries, func(e *catalog.Entry) bool { return e.Model().ID == wanted.ID })
	if at < 0 {
		return nil, fmt.Errorf("the model %s is not available; pith --list-models shows those that are", wanted)
	}
	return s.host.Models.Borrow(ctx, entries[at], s.host.Settings())
}

// request asks a model for a child. The session masks its secrets in the request, and counts the tokens.
func (s *Server) request(ctx context.Context, caller *link.Caller, r modelRequest) (*modelOutcome, error) {
	agent, err := s.session()
	if err != nil {
		return nil, err
	}
	open, err := s.openModel(ctx, agent, llm.Model{Provider: r.Provider, ID: r.ID})
	if err != nil {
		return nil, s.host.MaskError(err)
	}
	model := open.Model
	model.MaxTokens = cmp.Or(r.MaxTokens, model.MaxTokens)
	reply, err := agent.Session.Complete(ctx, pith.SideRequest{
		Label:    "subagent",
		Model:    model,
		Provider: open.Provider,
		Thinking: r.Thinking,
		System:   r.System,
		Tools:    r.Tools,
		NoCalls:  r.NoCalls,
		Messages: r.Messages,
		OnDelta: func(d llm.Delta) {
			caller.Tell("piece", piece{Type: d.Type, Index: d.Index, Text: d.Text, Block: d.Block})
		},
	})
	outcome := &modelOutcome{Reply: reply}
	if err != nil {
		outcome.Failure = s.host.Mask(err.Error())
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		outcome.Kind = failure.Kind
		outcome.Status = failure.Status
		outcome.RetryAfter = failure.RetryAfter.Milliseconds()
	}
	return outcome, nil
}

// parentProvider has the parent make a child's requests.
type parentProvider struct{ parent *feature.Parent }

// Stream implements [llm.Provider].
func (p parentProvider) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if req.Prefill != nil {
		return nil, llm.ErrNoPrefill
	}
	params := modelRequest{
		Provider:  req.Model.Provider,
		ID:        req.Model.ID,
		MaxTokens: req.Model.MaxTokens,
		Thinking:  req.Thinking,
		System:    req.System,
		Tools:     req.Tools,
		NoCalls:   req.NoCalls,
		Messages:  req.Messages,
	}
	onPiece := func(_ string, raw json.RawMessage) (any, error) {
		var d piece
		if err := jsonio.Unmarshal(raw, &d); err != nil {
			return nil, err
		}
		emit(llm.Delta{Type: d.Type, Index: d.Index, Text: d.Text, Block: cmp.Or(d.Block, new(llm.Block))})
		return true, nil
	}
	var outcome modelOutcome
	if err := callParent(ctx, p.parent, "request", params, &outcome, onPiece); err != nil {
		return nil, err
	}
	if outcome.Failure == "" {
		return outcome.Reply, nil
	}
	retryAfter := time.Duration(outcome.RetryAfter) * time.Millisecond
	return outcome.Reply, &llm.Error{Kind: outcome.Kind, Status: outcome.Status, Message: outcome.Failure, RetryAfter: retryAfter}
}

// borrowModels returns the parent's models for a child's catalogue.
func borrowModels(parent *feature.Parent) []catalog.Lent {
	var all []catalog.Lent
	for _, model := range parent.Models {
		credentials := func(ctx context.Context) (string, http.Header, error) { return credentialsOf(ctx, parent, model) }
		all = append(all, catalog.Lent{Model: model, Client: parentProvider{parent}, Credentials: credentials})
	}
	return all
}

// credentialsOf serves a child's extension that makes a request of its own.
func credentialsOf(ctx context.Context, parent *feature.Parent, model llm.Model) (string, http.Header, error) {
	var answer struct {
		APIKey  string            `json:"apiKey"`
		Headers map[string]string `json:"headers"`
		Error   string            `json:"error"`
	}
	if err := callParent(ctx, parent, "credentials", object{"provider": model.Provider, "id": model.ID}, &answer, nil); err != nil {
		return "", nil, err
	}
	if answer.Error != "" {
		return "", nil, errors.New(answer.Error)
	}
	header := http.Header{}
	for name, value := range answer.Headers {
		header.Set(name, value)
	}
	return answer.APIKey, header, nil
}
