package piext

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// windowTime is how long a request waits for the server of its route to tell the model's window.
const windowTime = 500 * time.Millisecond

// virtualModel asks an extension where each of its requests goes.
type virtualModel struct {
	*bridge
	entry *catalog.Entry
}

// routerOf implements [catalog.Registered.Router].
func (b *bridge) routerOf(entry *catalog.Entry) llm.Provider {
	virtual := virtualModel{bridge: b, entry: entry}
	return &pith.Router{Route: virtual.route, Find: virtual.find}
}

// chosenRoute is what an extension's route function has returned.
type chosenRoute struct {
	modelName
	Thinking llm.ThinkingLevel `json:"thinkingLevel"`
	// State is nil if it stays as it is.
	State json.RawMessage `json:"state"`
}

func (v virtualModel) route(ctx context.Context, req pith.RouteRequest) (pith.Route, error) {
	name := v.entry.Model().String()
	chosen, err := v.askExtension(ctx, req)
	if err != nil {
		return pith.Route{}, fmt.Errorf("%s cannot route the request: %w", name, err)
	}
	entry, err := v.usableEntry(ctx, chosen.modelName)
	if err != nil {
		return pith.Route{}, fmt.Errorf("%s has routed to %s, but %w", name, chosen.modelName, err)
	}
	if entry.IsVirtual() {
		return pith.Route{}, fmt.Errorf("%s has routed to %s, which is virtual too; it must name a physical model", name, chosen.modelName)
	}
	open, err := v.host.Models.Borrow(ctx, entry, v.host.Settings())
	if err != nil {
		return pith.Route{}, err
	}
	if req.Reason != pith.RouteDirect {
		v.moveTo(ctx, entry)
	}
	return pith.Route{Model: open.Model, Provider: open.Provider, Thinking: chosen.Thinking, State: chosen.State}, nil
}

func (v virtualModel) askExtension(ctx context.Context, req pith.RouteRequest) (chosen chosenRoute, err error) {
	params := object{
		"model":         inPiShape(v.entry.Model()),
		"thinkingLevel": req.Thinking,
		"reason":        req.Reason,
		"failed":        req.Failed,
		"messages":      slices.Concat([]*llm.Message{systemMessage(req.Request)}, req.Messages),
	}
	if reply := req.Previous; reply != nil {
		params["previous"] = object{"provider": reply.Provider, "model": reply.Model, "thinkingLevel": reply.ThinkingLevel}
	}
	if req.State != nil {
		params["state"] = req.State
	}
	r := request{method: "route", params: params, result: &chosen}
	if set := v.streaming.Load(); set != nil {
		r.timeout = set.Timeout
	}
	err = v.callProviders(ctx, r)
	return chosen, err
}

// moveTo does for a new route what the choice of a model does for the user's.
func (v virtualModel) moveTo(ctx context.Context, physical *catalog.Entry) {
	if !v.entry.RouteTo(physical) {
		return
	}
	physical.WantWindow(v.host.Notify)
	ctx, cancel := context.WithTimeout(ctx, windowTime)
	defer cancel()
	physical.AwaitServer(ctx)
}

// find implements [pith.Router.Find]. It loads no model, since the next request may go elsewhere.
func (v virtualModel) find(provider, id string) (pith.Route, bool) {
	ctx := context.Background()
	entry, err := v.usableEntry(ctx, modelName{Provider: provider, ID: id})
	if err != nil || entry.IsVirtual() {
		return pith.Route{}, false
	}
	if _, own := entry.Own(); own && !v.host.Models.Catalog().IsOpen(entry) {
		return pith.Route{}, false
	}
	open := v.host.Models.Connect(ctx, entry, v.host.Settings())
	if v.entry.RouteTo(entry) {
		entry.WantWindow(v.host.Notify)
	}
	return pith.Route{Model: open.Model, Provider: open.Provider}, true
}
