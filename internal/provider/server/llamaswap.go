package server

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// llamaSwap is llama-swap, which starts a server for the model that is asked for,
// and stops the others. Any question for a model's server does that too.
func llamaSwap() Traits {
	// llama-server's traits apply until the model's own server is known.
	traits := behindSwap(llamaCpp())
	traits.Kind = "llama-swap"
	traits.Provider = string(Other)
	traits.listsWithoutKey = false
	traits.recognize = recognizeSwap
	traits.describe = describeSwap
	traits.load = loadOnSwap
	traits.render = renderOnSwap
	traits.tokenize = nil
	traits.parsesText = nil
	return traits
}

// behindSwap returns the traits of a program that llama-swap runs.
func behindSwap(traits Traits) Traits {
	// Asking for the template would load the model, so the one in the profile stays in use.
	traits.template = nil
	traits.LoadsOnDemand = true
	traits.check = checkAt("/health")
	explain := traits.explain
	traits.explain = func(s *Server, failure *llm.Error) {
		if explain != nil {
			explain(s, failure)
		}
		explainSwap(failure)
	}
	return traits
}

// swapNames has the name of the model behind each alias.
type swapNames map[string]string

func recognizeSwap(ctx context.Context, s *Server, list listing, info *Info) bool {
	if !list.ownedBy("llama-swap") {
		return false
	}
	names := swapNames{}
	for i, m := range list.Data {
		if m.Meta.Swap.AliasOf != "" {
			names[m.ID] = m.Meta.Swap.AliasOf
		}
		for _, alias := range m.Meta.Swap.Aliases {
			names[alias] = m.ID
			offer := info.Models[i]
			offer.ID = alias
			info.unlisted = append(info.unlisted, offer)
		}
	}
	info.details = names
	running, err := s.swapRunning(ctx)
	if err != nil {
		// The status in the list of models stays in use.
		return true
	}
	// Older versions have no status in the list, and newer ones count a model that is still starting.
	for _, offers := range [][]Offer{info.Models, info.unlisted} {
		for i, offer := range offers {
			offers[i].Loaded = slices.Contains(running, cmp.Or(names[offer.ID], offer.ID))
		}
	}
	// llama-swap may run a model that it does not list.
	for _, name := range running {
		info.unlisted = append(info.unlisted, Offer{ID: name, Loaded: true})
	}
	return true
}

// swapRunning returns the names of the models whose servers are ready now.
func (s *Server) swapRunning(ctx context.Context) ([]string, error) {
	var answer struct {
		Running []struct {
			Model string `json:"model"`
			State string `json:"state"`
		} `json:"running"`
	}
	err := s.ask(ctx, "/running", nil, &answer)
	var names []string
	for _, row := range answer.Running {
		if row.State == "ready" {
			names = append(names, row.Model)
		}
	}
	return names, err
}

// swapRuns reports whether a model's server can be asked without starting it.
func (s *Server) swapRuns(ctx context.Context, modelID string) bool {
	loaded := s.justLoaded.Load()
	if loaded != nil && *loaded == modelID && s.justLoaded.CompareAndSwap(loaded, nil) {
		// The id may be an alias that the list does not show.
		return true
	}
	running, err := s.swapRunning(ctx)
	if err != nil {
		return s.Known().Offer(modelID).Loaded
	}
	names, _ := s.Known().details.(swapNames)
	return slices.Contains(running, cmp.Or(names[modelID], modelID))
}

// upstream returns the server that llama-swap runs for a model.
func (s *Server) upstream(modelID string) *Server {
	address, err := url.Parse(s.baseURL)
	if err != nil {
		// The first request to s will report the invalid address.
		return s
	}
	address.Path = strings.TrimSuffix(address.Path, "/v1") + "/upstream/" + modelID + "/v1"
	return s.derive(address.String(), s.credentials)
}

// loadOnSwap asks for /props, which starts the model's server even if that has no such path.
func loadOnSwap(ctx context.Context, s *Server, modelID string) error {
	err := s.askAndLoad(ctx, "/props?model="+url.QueryEscape(modelID), nil, new(any))
	// Older versions pass on only the paths below /upstream.
	if lacksRoute(err) {
		err = s.upstream(modelID).askAndLoad(ctx, "models", nil, new(any))
	}
	if err == nil {
		s.justLoaded.Store(&modelID)
	}
	return err
}

func describeSwap(ctx context.Context, s *Server, offer Offer, p *Profile) {
	if !s.swapRuns(ctx, offer.ID) {
		return
	}
	upstream := s.upstream(offer.ID)
	info, err := upstream.Recognize(ctx)
	// A proxy in between may not pass on the upstream path.
	if err != nil {
		props := s.llamaProps(ctx, offer.ID)
		p.Traits.render = nil
		props.describe(ctx, s, offer.ID, p)
		p.window = props.Settings.Window
		return
	}
	own := info.named(offer.ID)
	// llama-swap may know the server's only model by another name.
	if len(info.Models) == 1 {
		own = info.Models[0]
	}
	*p = upstream.profileOf(ctx, info.Kind, own)
	p.described = true
	p.vision = p.vision || offer.Vision
	p.window = max(p.window, own.Window)
	p.Traits = behindSwap(p.Traits)
	p.Traits.render = askUpstream(upstream, own.ID, p.Traits.render)
	p.Traits.tokenize = askUpstream(upstream, own.ID, p.Traits.tokenize)
	p.Traits.parsesText = askUpstream(upstream, own.ID, p.Traits.parsesText)
}

// askUpstream readdresses a question about a request, which may be nil, to a model's own server.
func askUpstream[T any](upstream *Server, modelID string, ask question[T]) question[T] {
	if ask == nil {
		return nil
	}
	return func(ctx context.Context, _ *Server, _ string, request []byte) (answer T, err error) {
		body, err := withFields(request, map[string]any{"model": modelID})
		if err != nil {
			return answer, err
		}
		return ask(ctx, upstream, modelID, jsonio.MustMarshal(body))
	}
}

// renderOnSwap is for a model whose server is not known yet, and so has to be loaded first.
func renderOnSwap(ctx context.Context, s *Server, modelID string, request []byte) (string, error) {
	if err := loadOnSwap(ctx, s, modelID); err != nil {
		return "", err
	}
	s.Forget()
	profile := s.AwaitProfile(ctx, modelID)
	if !profile.described || profile.Traits.render == nil {
		return "", ErrNoRender
	}
	return profile.Traits.render(ctx, s, modelID, request)
}

// explainSwap recognizes the errors of a model's server that cannot start, which otherwise look transient.
func explainSwap(failure *llm.Error) {
	for _, phrase := range []string{"exited prematurely", "failed to start command", "health check timed out"} {
		if strings.Contains(failure.Message, phrase) {
			failure.Kind = llm.Erratic
			failure.Message += " (llama-swap could not start the model's server; its log tells why)"
			return
		}
	}
}
