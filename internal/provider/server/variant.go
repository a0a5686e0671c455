package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/llm"
)

// variantMark stands between a model's name and the window, in the name of a variant.
const variantMark = "-pith-"

// wantedWindow is a window that the user wants for a model. Ollama's OpenAI API takes
// none with a request, so requests go to a variant of the model: a few bytes on
// the server that set num_ctx, and share the weights.
type wantedWindow struct {
	window int
	// expected says that the server is probably Ollama, and so worth the wait to be sure.
	expected bool
	notify   func(string)
	// refused is set if there can be no variant.
	refused atomic.Bool

	mu sync.Mutex
	// name is the model that requests go to, once that is decided.
	name string
}

// WantWindow has the model loaded with its ContextWindow, if the server turns out to be Ollama.
func (s *Server) WantWindow(model llm.Model, notify func(string)) {
	if model.ContextWindow == 0 {
		return
	}
	s.noteWindow(model)
	expected := strings.Contains(strings.ToLower(model.Provider+s.baseURL), "ollama") || s.hasOllamaPort()
	s.wantedWindows.LoadOrStore(tagged(model.ID), &wantedWindow{window: model.ContextWindow, expected: expected, notify: notify})
}

// tagged returns a name as Ollama lists it.
func tagged(id string) string {
	if strings.Contains(id[strings.LastIndexByte(id, '/')+1:], ":") {
		return id
	}
	return id + ":latest"
}

// original returns the name of the model that a variant was made from; any other name as it is.
func original(name string) string {
	if i := strings.LastIndex(name, variantMark); i > 0 {
		if _, err := strconv.Atoi(name[i+len(variantMark):]); err == nil {
			return name[:i]
		}
	}
	return name
}

func (s *Server) wantedWindowOf(id string) *wantedWindow {
	stored, _ := s.wantedWindows.Load(tagged(id))
	w, _ := stored.(*wantedWindow)
	return w
}

func (w *wantedWindow) variant(id string) string {
	return fmt.Sprint(tagged(id), variantMark, w.window)
}

// toVariant readdresses a request to the variant of its model, if there is to be
// one. The model must be the first member of the body.
func (s *Server) toVariant(req *http.Request) (*http.Request, error) {
	if req.GetBody == nil {
		return req, nil
	}
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	const opening = `{"model":"`
	const longestName = 400
	// The body is in memory, so the read cannot fail.
	head, _ := io.ReadAll(io.LimitReader(body, longestName))
	rest, named := bytes.CutPrefix(head, []byte(opening))
	id, _, _ := strings.Cut(string(rest), `"`)
	w := s.wantedWindowOf(id)
	if !named || w == nil {
		return req, nil
	}
	name, err := s.resolveVariant(req.Context(), id, w)
	if err != nil || name == id {
		return req, err
	}
	readdressed := req.Clone(req.Context())
	readdressed.ContentLength += int64(len(name) - len(id))
	readdressed.GetBody = func() (io.ReadCloser, error) {
		body, err := req.GetBody()
		if err == nil {
			_, err = io.CopyN(io.Discard, body, int64(len(opening+id)))
		}
		return io.NopCloser(io.MultiReader(strings.NewReader(opening+name), body)), err
	}
	readdressed.Body, err = readdressed.GetBody()
	return readdressed, err
}

// resolveVariant returns the name under which a model has the wanted window, and creates the variant if need be. If there can be no variant,
// it returns id.
func (s *Server) resolveVariant(ctx context.Context, id string, w *wantedWindow) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.name != "" {
		return w.name, nil
	}
	if w.expected {
		// If the server is down, the request itself will report that.
		_, _ = s.Recognize(ctx)
	}
	info := s.Known()
	inMemory, isOllama := info.details.([]ollamaLoaded)
	if !isOllama || info.Offer(id).ID == "" || strings.HasSuffix(id, "cloud") {
		return id, nil
	}
	if slices.ContainsFunc(inMemory, func(l ollamaLoaded) bool { return l.Name == tagged(id) && l.Window >= w.window }) {
		w.name = id
		return id, nil
	}
	// It is made again in each run, since the model may have been pulled anew.
	create := map[string]any{
		"model":      w.variant(id),
		"from":       id,
		"parameters": map[string]int{"num_ctx": w.window},
		"stream":     false,
	}
	err := s.ask(ctx, "/api/create", create, new(any))
	// A request that got no answer was not refused, so it is tried again next time.
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Status == 0 {
		return "", err
	}
	if err != nil {
		w.name = id
		w.refused.Store(true)
		w.notify(fmt.Sprintf("Ollama would not give %s a window of %d tokens (%v). Restart it with OLLAMA_CONTEXT_LENGTH=%[2]d.", id, w.window, err))
		return id, nil
	}
	w.name = w.variant(id)
	w.notify(fmt.Sprintf("For its window of %d tokens, Ollama runs %s as %s.", w.window, id, w.name))
	return w.name, nil
}
