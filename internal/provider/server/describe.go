package server

import (
	"cmp"
	"context"
	"strings"

	"github.com/pith/pith/internal/provider/future"
	"github.com/pith/pith/llm"
)

// Profile is what a server says of one model.
type Profile struct {
	// Traits are those of the program that runs the model.
	Traits   Traits
	Thinking Thinking
	// Sampling are the parameters that the model needs, and that the server would not apply by itself.
	Sampling map[string]any
	// CallsUnparsed says that the server offers the model tools, but has no parser and no grammar for its calls.
	CallsUnparsed bool

	// described says that the server has answered. Otherwise the other fields hold only what pith assumes.
	described bool
	vision    bool
	toolless  bool
	slots     int
	template  string
	// window is set if the list of models does not have it.
	window int
}

// ThinksInTags reports whether the model's template is known to put the thinking between <think> and </think>.
func (p Profile) ThinksInTags() bool { return strings.Contains(p.template, "</think>") }

// assumedProfile returns the profile of a model of which the server has said nothing.
func assumedProfile(traits Traits) Profile {
	return Profile{Traits: traits, Thinking: traits.thinking, slots: max(traits.slots, 1)}
}

// profileOf asks the server, which is of this kind, about a model.
func (s *Server) profileOf(ctx context.Context, kind Kind, offer Offer) Profile {
	profile := assumedProfile(kind.Traits())
	profile.vision = offer.Vision
	if describe := profile.Traits.describe; describe != nil {
		describe(ctx, s, offer, &profile)
	}
	return profile
}

// description returns the latest attempt to describe a model. It starts one unless there
// has been one since the last [Server.Forget].
func (s *Server) description(kind Kind, offer Offer) *future.Future[Profile] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if attempt := s.descriptions[offer.ID]; attempt != nil {
		return attempt
	}
	attempt := future.Start(func(ctx context.Context) (Profile, error) {
		profile := s.profileOf(ctx, kind, offer)
		s.mu.Lock()
		defer s.mu.Unlock()
		// Without an answer the earlier profile stays in use, so that the prompt stays the same.
		if profile.described {
			s.profiles[offer.ID] = profile
		}
		return profile, nil
	})
	s.descriptions[offer.ID] = attempt
	return attempt
}

// named returns the model that answers to id, with id as its ID.
func (i Info) named(id string) Offer {
	offer := i.Offer(id)
	offer.ID = id
	return offer
}

// Profile returns what is known of a model so far, at once.
func (s *Server) Profile(modelID string) Profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	profile, ok := s.profiles[modelID]
	if !ok {
		profile = assumedProfile(s.info.Kind.Traits())
	}
	profile.Thinking.refused = s.refused[modelID]
	return profile
}

// AwaitProfile is [Server.Profile] after a brief wait for the server's answers. It loads nothing.
func (s *Server) AwaitProfile(ctx context.Context, modelID string) Profile {
	if info := s.Await(ctx); info.Kind != "" {
		s.description(info.Kind, info.named(modelID)).WaitAtMost(ctx, briefWait)
	}
	return s.Profile(modelID)
}

// Prepare learns what is needed to make a model's first request like its later
// ones. It is only for a model that is about to get a request, since it loads one
// that cannot be described otherwise. Apart from that load, it waits only briefly.
func (s *Server) Prepare(ctx context.Context, model llm.Model) {
	s.noteWindow(model)
	if s.outdatedFor(model.ID) {
		s.Forget()
	}
	s.latest.Store(&model.ID)
	info := s.Await(ctx)
	load := info.Kind.Traits().load
	// If the load fails, the request will find out why.
	if load != nil && !info.Offer(model.ID).Loaded && !s.Profile(model.ID).described && load(ctx, s, model.ID) == nil {
		s.Forget()
	}
	s.AwaitProfile(ctx, model.ID)
}

// outdatedFor reports whether the latest survey is no guide for a model's request: the
// server may have come up since, or have unloaded the model while another was in use.
func (s *Server) outdatedFor(modelID string) bool {
	if s.surveyFoundServerDown() {
		return true
	}
	switched := s.latest.Load() != nil && !s.isLatest(modelID)
	return switched && s.Known().Kind.Traits().load != nil && !s.Profile(modelID).described
}

// isLatest reports whether the latest request was for this model.
func (s *Server) isLatest(modelID string) bool {
	latest := s.latest.Load()
	return latest != nil && *latest == modelID
}

func (s *Server) noteWindow(model llm.Model) {
	if model.ContextWindow > 0 {
		s.statedWindows.Store(model.ID, true)
	}
}

// Describe asks what a model can do, without loading it or waiting long. The result's
// ContextWindow stays zero: the window is the server's, and can change.
// CallsTools is false only if the server says so.
func (s *Server) Describe(ctx context.Context, kind Kind, offer Offer) (model llm.Model, callsTools bool) {
	profile, ok := s.description(kind, offer).WaitAtMost(ctx, briefWait)
	if !ok {
		profile = assumedProfile(kind.Traits())
	}
	model = llm.Model{ID: offer.ID, Input: []string{"text"}}
	if profile.vision || offer.Vision {
		model.Input = append(model.Input, "image")
	}
	return profile.Thinking.Offer(model), !profile.toolless
}

// Slots returns how many conversations the server can work on at once, and keep in its cache.
func (s *Server) Slots(ctx context.Context, modelID string) int {
	return s.AwaitProfile(ctx, modelID).slots
}

// SharesCache reports whether the server batches any number of requests on one cache, rather than giving each a slot.
func (s *Server) SharesCache(ctx context.Context, modelID string) bool {
	return s.AwaitProfile(ctx, modelID).Traits.slots == batchingSlots
}

// Template returns the source of a model's chat template, or other text that
// changes with it. It is empty if the server does not tell. It loads nothing.
func (s *Server) Template(ctx context.Context, modelID string) string {
	profile := s.AwaitProfile(ctx, modelID)
	if profile.Traits.template == nil || !profile.described {
		return profile.template
	}
	current := profile.Traits.template(ctx, s, modelID)
	if current != "" && current != profile.template {
		// The server has been restarted, and everything else may have changed too.
		s.Forget()
	}
	return cmp.Or(current, profile.template)
}
