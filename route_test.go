package pith_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// switchboard is a router over two models of one server. It writes down what it is asked.
type switchboard struct {
	provider llm.Provider
	pick     func(pith.RouteRequest) (id, state string, err error)
	asked    []string
}

func (b *switchboard) find(_, id string) (pith.Route, bool) {
	model := llm.Model{Provider: "p", ID: id, ContextWindow: 100000, Reasoning: true, Cost: llm.Rates{Output: 1e6}}
	if id == "small" {
		model = llm.Model{Provider: "p", ID: id, ContextWindow: 4000}
	}
	return pith.Route{Model: model, Provider: b.provider, Thinking: llm.ThinkingHigh}, true
}

func (b *switchboard) route(_ context.Context, req pith.RouteRequest) (pith.Route, error) {
	nameOf := func(m *llm.Message) string {
		if m == nil {
			return "-"
		}
		return m.Model
	}
	b.asked = append(b.asked, fmt.Sprintf("%s previous=%s failed=%s state=%s", req.Reason, nameOf(req.Previous), nameOf(req.Failed), req.State))
	id, state, err := b.pick(req)
	route, _ := b.find("p", id)
	if state != "" {
		route.State = json.RawMessage(state)
	}
	return route, err
}

func startRouted(t *testing.T, script *Script, opts pith.Options) (*pith.Session, *switchboard) {
	board := &switchboard{provider: provider.ChatCompletions(provider.Endpoint{BaseURL: script.URL + "/v1"})}
	board.pick = func(pith.RouteRequest) (string, string, error) { return "large", "", nil }
	opts.Provider = &pith.Router{Route: board.route, Find: board.find}
	opts.Behavior.Retry.BaseDelay = time.Millisecond
	return start(t, nil, opts), board
}

func modelsAsked(script *Script) string {
	var names []string
	for _, request := range script.Requests() {
		names = append(names, request.Model)
	}
	return strings.Join(names, " ")
}

func TestARouterChoosesTheModelOfEachRequest(t *testing.T) {
	script := StartScript(t, Use("missing", `{}`), Fail(503, "overloaded"), Say("Done."), Say("Aside."))
	s, board := startRouted(t, script, pith.Options{})
	board.pick = func(req pith.RouteRequest) (string, string, error) {
		switch req.Reason {
		case pith.RouteUser:
			return "small", `{"phase":1}`, nil
		case pith.RouteContinuation:
			return req.Previous.Model, "", nil
		}
		return "large", `{"phase":2}`, nil
	}
	reply := prompt(t, s)
	_, err := s.SideQuestion(t.Context(), "why?", nil)
	NoError(t, err)

	Equal(t, modelsAsked(script), "small small large large")
	Equal(t, strings.Join(board.asked, "\n"), `user previous=- failed=- state=
continuation previous=small failed=- state={"phase":1}
retry previous=small failed=small state={"phase":1}
direct previous=large failed=- state=`)
	Equal(t, reply.Model, "large")
	Equal(t, reply.ThinkingLevel, llm.ThinkingHigh)
	Equal(t, reply.Usage.Cost.Total, 12.0)
	Equal(t, s.Model().ID, "m")
	Equal(t, s.Model().ContextWindow, 100000)
	Equal(t, s.Routed().Model.ID, "large")
}

func TestTheEncodedHistoryIsKeptWhileTheRouteStays(t *testing.T) {
	var memos []*llm.Memo
	watch := pith.Extension{Name: "watch", Setup: func(context.Context, *pith.Session) (pith.Hooks, error) {
		return pith.Hooks{AroundRequest: func(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
			memos = append(memos, req.Memo)
			return send(ctx, req)
		}}, nil
	}}
	script := StartScript(t).Always(Stream(Thought("Hm."), Text("Done.")))
	s, board := startRouted(t, script, pith.Options{Extensions: []pith.Extension{watch}})
	prompt(t, s)
	prompt(t, s)
	board.pick = func(pith.RouteRequest) (string, string, error) { return "small", "", nil }
	prompt(t, s)

	requests := script.Requests()
	Equal(t, strings.HasPrefix(requests[1].Prompt(), requests[0].Prompt()), true)
	Contains(t, string(requests[1].Body), `"reasoning_content":"Hm."`)
	Equal(t, memos[0] != nil && memos[1] == memos[0], true)
	Equal(t, memos[2] == memos[0], false)
}

func TestARouteToASmallerWindowCompactsFirst(t *testing.T) {
	long := Raw(Deltas(Text(strings.Repeat("word ", 3000))) + strings.Replace(Finish("stop"), `"prompt_tokens":120`, `"prompt_tokens":5000`, 1))
	script := StartScript(t, long, Say("The gist."), Say("Done."))
	s, board := startRouted(t, script, pith.Options{})
	prompt(t, s)
	board.pick = func(req pith.RouteRequest) (string, string, error) {
		if req.Reason == pith.RouteDirect {
			return "large", "", nil
		}
		return "small", "", nil
	}
	prompt(t, s)
	Equal(t, modelsAsked(script), "large large small")
	Contains(t, script.Last().Chat(), "The gist.")
	Equal(t, len(board.asked), 3)
}

func TestARouteThatFailsEndsTheRun(t *testing.T) {
	script := StartScript(t, Say("Done."))
	s, board := startRouted(t, script, pith.Options{})
	prompt(t, s)
	board.pick = func(pith.RouteRequest) (string, string, error) { return "", "", errors.New("no way") }
	reply, err := s.Prompt(t.Context(), "again")
	Contains(t, fmt.Sprint(err), "no way")
	Equal(t, reply.StopReason, llm.StopError)
	Equal(t, reply.Model, "m")
}

func TestOneModelCanBeRoutedToProvidersOfDifferentAPIs(t *testing.T) {
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			paths = append(paths, r.URL.Path)
		}
		http.Error(w, "no", http.StatusForbidden)
	}))
	defer server.Close()
	s, board := startRouted(t, StartScript(t), pith.Options{})
	for _, api := range []string{llm.APIMessages, llm.APIBedrock} {
		var err error
		board.provider, err = provider.New(api, provider.Endpoint{BaseURL: server.URL})
		NoError(t, err)
		_, err = s.Prompt(t.Context(), "hi")
		ErrorContains(t, err, "403")
	}
	Equal(t, strings.Join(paths, " "), "/v1/messages /model/large/converse-stream")
}

func TestARoutersStateIsStoredOnlyWhenItChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	history, err := pith.OpenHistory(path, t.TempDir())
	NoError(t, err)
	t.Cleanup(func() { NoError(t, history.Close()) })
	s, board := startRouted(t, StartScript(t).Always(Say("Done.")), pith.Options{History: history})
	for _, state := range []string{`{"phase":1}`, `{"phase":1}`, `{"phase":2}`} {
		board.pick = func(pith.RouteRequest) (string, string, error) { return "large", state, nil }
		prompt(t, s)
	}
	Equal(t, strings.Count(ReadFile(t, path), "pi.virtual-model-state"), 2)
}
