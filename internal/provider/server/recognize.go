package server

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/provider/future"
	"github.com/pith/pith/llm"
)

// briefWait is how long a request waits for the server to be recognized, or a model to be described. After that it is sent anyway.
const briefWait = 2500 * time.Millisecond

// Info is what a server says of itself. The zero Info is "not known".
type Info struct {
	Kind Kind
	// Models are those for chat, the loaded ones first.
	Models []Offer

	// unlisted are other names that the server answers to.
	unlisted []Offer
	// anyName says that the server has one model, and does not look at a request's name for it.
	anyName bool
	// profiles are those of the models that have been described, by the name that was asked for.
	profiles map[string]Profile
	// details holds what only the code for this server program understands.
	details any
}

// Offer is a model that a server has.
type Offer struct {
	ID     string
	Loaded bool
	// Window is the context that is loaded, in tokens; zero if not known.
	Window int
	Vision bool
}

// Offer returns the model that answers to id, or the zero Offer.
func (i Info) Offer(id string) Offer {
	var found Offer
	for _, offer := range slices.Concat(i.Models, i.unlisted) {
		// Ollama adds the tag "latest" to a name that has none.
		if offer.ID == id || offer.ID == id+":latest" || i.anyName {
			found = offer
			break
		}
	}
	if window := i.profiles[id].window; window > 0 {
		found.Window = window
	}
	return found
}

// Known returns what has been learned so far, at once.
func (s *Server) Known() Info {
	s.mu.Lock()
	info := s.info
	s.mu.Unlock()
	return s.current(info)
}

// current adds what has happened since the survey that found info.
func (s *Server) current(info Info) Info {
	s.mu.Lock()
	info.profiles = maps.Clone(s.profiles)
	s.mu.Unlock()
	if adjust := info.Kind.Traits().adjust; adjust != nil {
		info.Models = slices.Clone(info.Models)
		adjust(s, &info)
	}
	return info
}

// Window returns a model's usable window as far as the server has told, or zero.
// A window that the server only guesses gives way to one that the user has stated.
func (s *Server) Window(modelID string) int {
	info := s.Known()
	if _, stated := s.statedWindows.Load(modelID); stated && info.Traits(modelID).windowIsGuess {
		return 0
	}
	return info.Offer(modelID).Window
}

// Survey starts to recognize the server in the background, unless that has
// been tried since the last [Server.Forget].
func (s *Server) Survey() { s.currentSurvey() }

// Recognize is [Server.Survey], and waits for the outcome.
func (s *Server) Recognize(ctx context.Context) (Info, error) {
	info, err := s.currentSurvey().Wait(ctx)
	if err != nil {
		return Info{}, err
	}
	return s.current(info), nil
}

// Await is [Server.Survey], and returns what is known after a brief wait for the outcome.
func (s *Server) Await(ctx context.Context) Info {
	s.currentSurvey().WaitAtMost(ctx, briefWait)
	return s.Known()
}

// Admit is [Server.Recognize], and also fails if the server refuses the credentials.
func (s *Server) Admit(ctx context.Context) (Info, error) {
	info, err := s.Recognize(ctx)
	if err == nil && info.Kind.Traits().listsWithoutKey {
		if _, refusal := s.Routed(ctx); Refused(refusal) {
			err = refusal
		}
	}
	return info, err
}

// Refused reports whether a server has turned down the credentials.
func Refused(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden)
}

// Forget makes the next survey ask again, because the server may have restarted or loaded a model. What is known stays in use until
// then.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.survey = nil
	clear(s.descriptions)
}

func (s *Server) currentSurvey() *future.Future[Info] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.survey == nil {
		s.survey = future.Start(s.inspect)
	}
	return s.survey
}

// surveyFoundServerDown reports whether the latest survey has failed because the server was down or still loading.
// A survey that ran out of time does not count, since another would hold up each request.
func (s *Server) surveyFoundServerDown() bool {
	survey := s.currentSurvey()
	if !survey.Done() {
		return false
	}
	_, err := survey.Result()
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Kind == llm.Transient && survey.Took() < briefWait
}

// inspect finds out what the server is, and stores that.
func (s *Server) inspect(ctx context.Context) (Info, error) {
	list, err := s.list(ctx)
	if err != nil {
		return Info{}, s.explainListFailure(ctx, err)
	}
	s.keyRefused.Store(false)
	info := Info{Kind: Other, Models: list.offers()}
	for _, program := range programs() {
		if program.recognize(ctx, s, list, &info) {
			info.Kind = program.Kind
			break
		}
	}
	info.Models = slices.DeleteFunc(info.Models, func(o Offer) bool {
		return o.ID == "" || len(list.Data) > 1 && strings.Contains(strings.ToLower(o.ID), "embed")
	})
	info.Models = loadedFirst(s.current(info).Models)

	s.mu.Lock()
	defer s.mu.Unlock()
	if info.Kind != s.info.Kind {
		// The profiles describe the models of another program.
		clear(s.profiles)
	}
	s.info = info
	return info, nil
}

func loadedFirst(offers []Offer) []Offer {
	var loaded, others []Offer
	for _, offer := range offers {
		if offer.Loaded {
			loaded = append(loaded, offer)
		} else {
			others = append(others, offer)
		}
	}
	return append(loaded, others...)
}
