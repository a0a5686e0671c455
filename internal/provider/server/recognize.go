package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/llm"
)

// Kind is a server program. It also names the provider of a server that was
// found rather than configured.
type Kind string

// The kinds of server.
const (
	LlamaCpp Kind = "llama.cpp"
	Ollama   Kind = "ollama"
	VLLM     Kind = "vllm"
	LMStudio Kind = "lmstudio"
	SGLang   Kind = "sglang"
	Other    Kind = "local"
)

// Info is what a server says of itself. The zero Info is "not known".
type Info struct {
	Kind Kind
	// Models are those for chat, the loaded ones first.
	Models   []Offer
	inMemory []ollamaLoaded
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
	for _, offer := range i.Models {
		// Ollama adds a default tag; a llama-server with one model takes any name.
		if offer.ID == id || offer.ID == id+":latest" || i.Kind == LlamaCpp && len(i.Models) == 1 {
			return offer
		}
	}
	return Offer{}
}

// survey is one attempt to recognize the server.
type survey struct {
	started time.Time
	done    chan struct{}
	info    Info
	err     error
}

// Known returns what has been learned so far, at once.
func (s *Server) Known() Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withWindows(s.info)
}

// Survey starts to recognize the server in the background, unless that has
// been tried since the last [Server.Forget].
func (s *Server) Survey() { s.currentSurvey() }

// Recognize is [Server.Survey], and waits for the outcome.
func (s *Server) Recognize(ctx context.Context) (Info, error) {
	current := s.currentSurvey()
	select {
	case <-ctx.Done():
		return Info{}, ctx.Err()
	case <-current.done:
		return s.withWindows(current.info), current.err
	}
}

// Admit is [Server.Recognize], and also fails if the server refuses the credentials.
func (s *Server) Admit(ctx context.Context) (Info, error) {
	info, err := s.Recognize(ctx)
	if err == nil && info.Kind == LlamaCpp { // it lists its models to anyone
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

// Forget makes the next survey ask again, for a server that may have restarted
// or loaded a model. What is known stands until then.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.survey = nil
}

func (s *Server) currentSurvey() *survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.survey != nil {
		return s.survey
	}
	current := &survey{started: time.Now(), done: make(chan struct{})}
	s.survey = current
	go func() {
		defer close(current.done)
		// Many callers share the outcome, so none may cancel it. Each request has a timeout.
		if current.info, current.err = s.inspect(context.Background()); current.err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.info = current.info
		}
	}()
	return current
}

func (s *Server) inspect(ctx context.Context) (Info, error) {
	var list struct {
		Data []struct {
			ID          string `json:"id"`
			OwnedBy     any    `json:"owned_by"`
			MaxModelLen int    `json:"max_model_len"`
			Meta        struct {
				Window int `json:"n_ctx"`
			} `json:"meta"`
			Status       any `json:"status"`
			Architecture struct {
				Input []string `json:"input_modalities"`
			} `json:"architecture"`
		} `json:"data"`
	}
	if err := s.ask(ctx, "models", nil, &list); err != nil {
		return Info{}, err
	}
	info := Info{Kind: Other}
	for _, m := range list.Data {
		switch m.OwnedBy {
		case "llamacpp":
			info.Kind = LlamaCpp
		case "vllm":
			info.Kind = VLLM
		case "sglang":
			info.Kind = SGLang
		}
		offer := Offer{ID: m.ID, Window: cmp.Or(m.Meta.Window, m.MaxModelLen), Vision: slices.Contains(m.Architecture.Input, "image")}
		status, routed := m.Status.(map[string]any)
		offer.Loaded = !routed && info.Kind != Other || status["value"] == "loaded" || status["value"] == "sleeping"
		info.Models = append(info.Models, offer)
	}
	if info.Kind == Other && !s.inspectOllama(ctx, &info) {
		s.inspectLMStudio(ctx, &info)
	}
	if info.Kind == Other && len(info.Models) == 1 && s.llamaProps(ctx, info.Models[0].ID).Settings.Window > 0 {
		info.Kind, info.Models[0].Loaded = LlamaCpp, true
	}
	if info.Kind == LlamaCpp && len(info.Models) == 1 && info.Models[0].Window == 0 {
		// Older builds tell the window only here.
		info.Models[0].Window = s.llamaProps(ctx, info.Models[0].ID).Settings.Window
	}
	info.Models = slices.DeleteFunc(info.Models, func(o Offer) bool {
		return o.ID == "" || len(list.Data) > 1 && strings.Contains(strings.ToLower(o.ID), "embed")
	})
	slices.SortStableFunc(info.Models, func(a, b Offer) int {
		if a.Loaded == b.Loaded {
			return 0
		} else if a.Loaded {
			return -1
		}
		return 1
	})
	return info, nil
}

func (s *Server) inspectLMStudio(ctx context.Context, info *Info) {
	var library struct {
		Models []struct {
			Key       string `json:"key"`
			Type      string `json:"type"`
			Instances []struct {
				ID     string `json:"id"`
				Config struct {
					Window int `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
			Capabilities struct {
				Vision bool `json:"vision"`
			} `json:"capabilities"`
		} `json:"models"`
	}
	if s.ask(ctx, "/api/v1/models", nil, &library) != nil || len(library.Models) == 0 || library.Models[0].Key == "" {
		return
	}
	*info = Info{Kind: LMStudio}
	for _, m := range library.Models {
		if m.Type == "embedding" {
			continue
		}
		for _, instance := range m.Instances {
			info.Models = append(info.Models, Offer{cmp.Or(instance.ID, m.Key), true, instance.Config.Window, m.Capabilities.Vision})
		}
		if len(m.Instances) == 0 {
			info.Models = append(info.Models, Offer{ID: m.Key, Vision: m.Capabilities.Vision})
		}
	}
}

// briefWait is how long a request waits for a server that is slow to say what it is.
const briefWait = 2 * time.Second

// Await returns what is known of the server. If that is nothing, it first waits
// briefly for the survey, so that the first request is like the later ones.
func (s *Server) Await(ctx context.Context) Info {
	current := s.currentSurvey()
	if info := s.Known(); info.Kind != "" {
		return info
	}
	ctx, cancel := context.WithDeadline(ctx, current.started.Add(briefWait))
	defer cancel()
	select {
	case <-ctx.Done():
	case <-current.done:
	}
	return s.Known()
}
