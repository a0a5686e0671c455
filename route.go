package pith

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
)

// Router is the provider of a virtual model, which has a physical model chosen for each request. The
// session keeps the virtual model as its selection, and each reply names the model that has written it.
// Windows, prices, compaction and the cache all go by the physical model.
type Router struct {
	// Route chooses the model for a request. An error fails the request. It may be called concurrently.
	Route func(ctx context.Context, req RouteRequest) (Route, error)
	// Find, if set, returns the model that an earlier reply names. It lets a session
	// that is resumed know its window, and be warmed, before the first request.
	Find func(provider, id string) (Route, bool)
}

// RouteReason says why a request is made.
type RouteReason string

// A router keeps the server's cache by staying with RouteRequest.Previous.
const (
	// RouteUser is for the first request after a message of the user's.
	RouteUser RouteReason = "user"
	// RouteContinuation is for any other request of a run, such as one after tool results.
	RouteContinuation RouteReason = "continuation"
	// RouteRetry is for another try after a failure, which may be an overflow that has led to a compaction.
	RouteRetry RouteReason = "retry"
	// RouteDirect is for a request beside the run, such as a summary. It has no state.
	RouteDirect RouteReason = "direct"
)

// RouteRequest is a request that needs a physical model. A router must not change it.
type RouteRequest struct {
	// Request has the virtual model and its thinking level. It has not been through [Hooks.AroundRequest].
	*llm.Request
	Reason RouteReason
	// Previous is the latest reply that has not failed, and Failed is the attempt before a retry. Either may be nil.
	Previous, Failed *llm.Message
	// State is the latest that the router has returned on this branch of the history, or nil.
	State json.RawMessage
}

// Route is a router's choice.
type Route struct {
	Model    llm.Model
	Provider llm.Provider
	// Thinking is clamped to what the model offers. The default is off.
	Thinking llm.ThinkingLevel
	// State, unless it is nil or the same as before, is stored in the history before the request is sent.
	State json.RawMessage
}

// Stream implements [llm.Provider], for a caller that has no session.
func (r *Router) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	routed, provider, err := r.redirect(ctx, req)
	if err != nil {
		return nil, err
	}
	return provider.Stream(ctx, routed, emit)
}

// redirect returns a request that is no part of a conversation as it goes to the physical model.
func (r *Router) redirect(ctx context.Context, req *llm.Request) (*llm.Request, llm.Provider, error) {
	route, err := r.choose(ctx, RouteRequest{Request: req, Reason: RouteDirect, Previous: latestReply(req.Messages)})
	if err != nil {
		return nil, nil, err
	}
	routed := *req
	routed.Model = route.Model
	routed.Thinking = route.Thinking
	routed.Memo = nil
	if limit := req.Model.MaxTokens; limit > 0 {
		routed.Model.MaxTokens = min(limit, cmp.Or(route.Model.MaxTokens, limit))
	}
	if len(req.Model.SamplingParams) > 0 {
		routed.Model.SamplingParams = map[string]json.RawMessage{}
		maps.Copy(routed.Model.SamplingParams, route.Model.SamplingParams)
		maps.Copy(routed.Model.SamplingParams, req.Model.SamplingParams)
	}
	return &routed, route.Provider, nil
}

// choose asks the router, and checks its answer.
func (r *Router) choose(ctx context.Context, req RouteRequest) (route Route, err error) {
	err = agent.Contain(func() (err error) {
		route, err = r.Route(ctx, req)
		return err
	})
	if err != nil {
		return route, err
	}
	if _, isVirtual := route.Provider.(*Router); isVirtual || route.Provider == nil || route.Model.ID == "" {
		return route, errors.New("a route needs a physical Model, and its Provider")
	}
	route.Thinking = route.Model.ClampThinking(cmp.Or(route.Thinking, llm.ThinkingOff))
	return route, nil
}

func latestReply(messages []*llm.Message) *llm.Message {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.RoleAssistant && m.Model != "" && !m.Failed() {
			return m
		}
	}
	return nil
}

// Routed returns where the session's requests go, without a State. Under a virtual model, that is where the latest
// request went, or the virtual model itself until that is known. The window is as in [Session.Model].
func (s *Session) Routed() Route {
	config := s.physical()
	model := config.model
	model.ContextWindow = model.Window(config.provider)
	return Route{Model: model, Provider: config.provider, Thinking: config.thinking}
}

// destination is a physical model in use, with the encoding of the history that its provider keeps.
type destination struct {
	Route
	memo *promptMemo
}

// physical returns the config in force, with the latest route in the place of a virtual model.
func (s *Session) physical() *turnConfig {
	config := s.config.Load()
	if latest := s.destination.Load(); latest != nil && config.router() != nil {
		return config.sentTo(latest)
	}
	return config
}

// router returns nil unless the model is virtual.
func (c *turnConfig) router() *Router {
	router, _ := c.provider.(*Router)
	return router
}

func (c *turnConfig) sentTo(d *destination) *turnConfig {
	routed := *c
	routed.model = d.Model
	routed.provider = d.Provider
	routed.thinking = d.Thinking
	routed.memo = d.memo
	return &routed
}

// followRoute makes a route the latest. While the model and its provider stay the same, the history need not be encoded again.
func (s *Session) followRoute(route Route) {
	next := &destination{Route: route, memo: new(promptMemo)}
	if before := s.destination.Load(); before != nil && before.isSameAs(route) {
		next.memo = before.memo
	}
	s.destination.Store(next)
}

// isSameAs takes a provider that cannot be compared, such as a function, for another one.
func (d *destination) isSameAs(route Route) bool {
	isSameProvider := reflect.ValueOf(route.Provider).Comparable() && d.Provider == route.Provider
	return isSameProvider && reflect.DeepEqual(d.Model, route.Model)
}

// recallRoute takes the latest route from the history, after that or the model has changed.
func (s *Session) recallRoute() {
	router := s.config.Load().router()
	reply := latestReply(s.log.Messages())
	if router != nil && router.Find != nil && reply != nil {
		if route, ok := router.Find(reply.Provider, reply.Model); ok {
			route.Thinking = route.Model.ClampThinking(cmp.Or(reply.ThinkingLevel, llm.ThinkingOff))
			s.followRoute(route)
			return
		}
	}
	s.destination.Store(nil)
}

// routeDirectly returns the config for a request about the conversation that is no part of a run.
func (s *Session) routeDirectly(ctx context.Context) (*turnConfig, error) {
	config := s.config.Load()
	router := config.router()
	if router == nil {
		return config, nil
	}
	route, err := router.choose(ctx, RouteRequest{
		Request:  s.newRequest(config),
		Reason:   RouteDirect,
		Previous: latestReply(s.log.Messages()),
	})
	if err != nil {
		return nil, s.keys.MaskError(err)
	}
	return config.sentTo(&destination{Route: route, memo: new(promptMemo)}), nil
}

// routerStateKey names the custom entries with a router's state, as Pi does.
const routerStateKey = "pi.virtual-model-state"

type storedRouterState struct {
	Provider string          `json:"provider"`
	ModelID  string          `json:"modelId"`
	State    json.RawMessage `json:"state"`
}

func (s *Session) routerState(virtual llm.Model) json.RawMessage {
	var stored storedRouterState
	found := s.log.FindData(routerStateKey, func(data json.RawMessage) bool {
		stored = storedRouterState{}
		return jsonio.Unmarshal(data, &stored) == nil && stored.Provider == virtual.Provider && stored.ModelID == virtual.ID
	})
	if !found {
		return nil
	}
	return stored.State
}

// route chooses the physical model for the run's next attempt, if the model is virtual. Failed is the attempt before it, or nil.
func (r *Run) route(ctx context.Context, failed *llm.Message) {
	s := r.session
	config := s.config.Load()
	router := config.router()
	r.routedFor = config.memo
	r.routeErr = nil
	if router == nil || r.isStopping(ctx) {
		return
	}
	req := RouteRequest{
		Request:  s.newRequest(config),
		Reason:   RouteRetry,
		Previous: latestReply(s.log.Messages()),
		Failed:   failed,
		State:    s.routerState(config.model),
	}
	if r.isReplacing() {
		req.Messages = s.log.Before(r.opening.replaces.EntryID)
	}
	if failed == nil {
		req.Reason = reasonToRoute(req.Messages)
	}
	route, err := router.choose(ctx, req)
	if err == nil && route.State != nil && !bytes.Equal(route.State, req.State) {
		err = s.log.StoreData(routerStateKey, storedRouterState{Provider: config.model.Provider, ModelID: config.model.ID, State: route.State})
	}
	r.routeErr = s.keys.MaskError(err)
	if err == nil {
		s.followRoute(route)
	}
}

func reasonToRoute(messages []*llm.Message) RouteReason {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.RoleAssistant {
			break
		}
		if m.Role == llm.RoleUser && m.CustomType == "" {
			return RouteUser
		}
	}
	return RouteContinuation
}
