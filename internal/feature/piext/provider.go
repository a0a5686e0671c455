package piext

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// providerList is what the extensions have registered of providers.
type providerList struct {
	// Configs is an object with the providers as models.json would have them.
	Configs json.RawMessage `json:"configs"`
	// Streamers are the providers that make their own requests.
	Streamers []string `json:"streamers"`
}

// useProviders puts the providers of a set into the catalogue, and reports whether they differ from those before.
func (b *bridge) useProviders(set *Set) (changed bool, err error) {
	var list providerList
	_ = jsonio.Unmarshal(set.Registered().Providers, &list) // There may be none.
	b.streaming.Store(set)
	streamer := func(id string, credentials func(context.Context) (string, http.Header, error)) llm.Provider {
		if !slices.Contains(list.Streamers, id) {
			return nil
		}
		return Streamer{Set: b.streaming.Load, Credentials: credentials}
	}
	return b.host.Models.Register(bytes.TrimPrefix(list.Configs, []byte("{}")), streamer)
}

// Streamer is a provider whose requests an extension makes.
type Streamer struct {
	// Set returns the extensions in force, and Credentials the key and the headers.
	Set         func() *Set
	Credentials func(context.Context) (string, http.Header, error)
}

// Stream implements [llm.Provider].
func (p Streamer) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (reply *llm.Message, err error) {
	if req.Prefill != nil {
		return nil, llm.ErrNoPrefill
	}
	key, header, err := p.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	options := object{"apiKey": key, "headers": lowerCased(header)}
	if req.Thinking != llm.ThinkingOff {
		options["reasoning"] = req.Thinking
	}
	params := object{
		"model":    req.Model,
		"messages": slices.Concat([]*llm.Message{systemMessage(req)}, req.Messages),
		"options":  options,
	}
	err = p.Set().call(ctx, request{
		method: "stream",
		params: params,
		result: &reply,
		onUpdate: func(update json.RawMessage) {
			var d piece
			if jsonio.Unmarshal(update, &d) == nil {
				emit(llm.Delta{Type: d.Type, Index: d.Index, Text: d.Text, Block: cmp.Or(d.Block, new(llm.Block))})
			}
		},
	})
	if err == nil && (reply == nil || reply.Failed()) {
		err = &llm.Error{
			Kind:    llm.Erratic,
			Message: cmp.Or(cmp.Or(reply, new(llm.Message)).ErrorMessage, "the extension's provider has failed"),
		}
	}
	return reply, err
}
