package server

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// mlxDefault is mlx-lm's name for the model that it was started with.
const mlxDefault = "default_model"

// mlx is the server of mlx-lm. It lists every model in the hub's cache, does not
// say which it runs, and unloads that one if another is asked for.
func mlx() Traits {
	return Traits{
		Kind:           "mlx-lm",
		Provider:       string(Other),
		TakesVariables: true,
		ReasoningField: "reasoning_content",
		// Its own default is 0, at which models repeat themselves.
		Params:          map[string]any{"temperature": 0.7, "top_p": 0.95},
		OutputLimit:     mlxLimit,
		Warms:           true,
		Overflow:        Reads,
		WindowRemedy:    "Choose a model with a larger window.",
		ProgressComment: "keepalive ",

		thinking:      templateThinking(),
		windowIsGuess: true,
		recognize:     recognizeMLX,
		adjust:        markMLXLoaded,
		describe:      describeMLX,
		check:         checkAt("/health"),
		explain:       explainMLX,
	}
}

// mlxLimit replaces a default of 512 tokens. It also ends a reply that would go on for ever, since no window does.
func mlxLimit(window, prompt int) int {
	const most, least = 32768, 2048
	if window == 0 {
		return most
	}
	return max(min(window-prompt, most), least)
}

func isPythonServer(header http.Header) bool {
	return strings.HasPrefix(header.Get("Server"), "BaseHTTP/")
}

// mlxStarted is the folder or repository of the default model, if the list shows which that is.
type mlxStarted string

func recognizeMLX(ctx context.Context, s *Server, list listing, info *Info) bool {
	if slices.ContainsFunc(list.Data, saysMoreThanMLX) {
		return false
	}
	if len(list.Data) > 0 && !slices.ContainsFunc(list.Data, isRepositoryOrFolder) {
		return false
	}
	if !isPythonServer(list.header) && !s.isProxiedMLX(ctx, list) {
		return false
	}
	n := len(info.Models)
	if n == 1 || (n > 1 && strings.HasPrefix(info.Models[n-1].ID, "/")) {
		info.details = mlxStarted(info.Models[n-1].ID)
	}
	info.Models = slices.Insert(info.Models, 0, Offer{ID: mlxDefault})
	return true
}

func isRepositoryOrFolder(m listed) bool { return strings.Contains(m.ID, "/") }

// isProxiedMLX is for a list whose Server header a proxy may have replaced. That
// of uvicorn marks another Python program, many of which answer /health alike.
func (s *Server) isProxiedMLX(ctx context.Context, list listing) bool {
	if len(list.Data) == 0 || list.header.Get("Server") == "uvicorn" {
		return false
	}
	var health struct {
		Status string `json:"status"`
	}
	return s.ask(ctx, "/health", nil, &health) == nil && health.Status == "ok"
}

// saysMoreThanMLX reports whether a model has other fields than "id", "object" and "created".
func saysMoreThanMLX(m listed) bool {
	bare := m.OwnedBy == nil && m.MaxModelLen == 0 && m.MaxInputTokens == 0 && len(m.Others) == 1
	return !bare || m.Created == nil || m.Others["object"] != "model"
}

// markMLXLoaded takes the model of pith's latest request for the running one, and before that the default.
func markMLXLoaded(s *Server, info *Info) {
	running := mlxDefault
	if latest := s.latest.Load(); latest != nil {
		running = *latest
	}
	for i := range info.Models {
		info.Models[i].Loaded = info.Models[i].ID == running
	}
	// mlx-lm accepts any repository or folder as a model, listed or not.
	info.unlisted = []Offer{{ID: running, Loaded: true}}
}

// describeMLX reads the model's own files, since the server tells nothing.
func describeMLX(_ context.Context, s *Server, offer Offer, p *Profile) {
	name := offer.ID
	if name == mlxDefault {
		started, _ := s.Known().details.(mlxStarted)
		name = string(started)
	}
	folder := s.modelFolder(name)
	if folder == "" {
		return
	}
	p.described = true
	p.window = trainedWindow(folder)
	p.Sampling = advisedSampling(folder)
	p.template = templateIn(folder)
	chatTemplate{source: p.template}.describe(&p.Thinking)
}

// explainMLX corrects the message of a 404, since mlx-lm reports every failure to generate with that status.
func explainMLX(s *Server, failure *llm.Error) {
	if failure.Status != http.StatusNotFound {
		return
	}
	failure.Message, _, _ = strings.Cut(failure.Message, " (from http")
	if strings.Contains(failure.Message, "NoneType") {
		failure.Message += " (if mlx-lm was started without --model, " + s.remedies.NameModel + ")"
	}
}
