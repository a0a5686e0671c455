package provider_test

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// These are servers that tell less than the stand-ins do, or that resemble another.

func TestAPlainServerIsNotTakenForMLX(t *testing.T) {
	for name, c := range map[string]struct{ header, id, want string }{
		"a plain name":            {"nginx", "m", ``},
		"a plain name, on Python": {"BaseHTTP/0.6 Python/3.13.1", "m", ``},
		"a repository on uvicorn": {"uvicorn", "org/m", ``},
		"mlx-lm behind a proxy":   {"nginx", "org/m", `32768`},
	} {
		t.Run(name, func(t *testing.T) {
			s := StartScript(t, Say("ok")).Route("/health", `{"status":"ok"}`)
			s.Handle("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Server", c.header)
				_, _ = io.WriteString(w, `{"data":[{"id":"`+c.id+`","object":"model","created":1}]}`)
			})
			_, err := clientOf(s).Stream(t.Context(), thinkingRequest(c.id, "off"), unheard)
			NoError(t, err)
			Equal(t, s.Last().Field("max_tokens"), c.want)
		})
	}
}

func TestLiteLLMIsKnownByItsDeploymentsAlone(t *testing.T) {
	client := clientOf(standIn(t, func(s *Script) {
		s.Route("/v1/models", `{"data":[{"id":"m","owned_by":"openai"}]}`)
		s.Route("/model/info", `{"data":[{"model_name":"m","model_info":{"max_input_tokens":50000}}]}`)
	}, Say("ok")))
	req := thinkingRequest("m", "off")
	_, err := client.Stream(t.Context(), req, unheard)
	NoError(t, err)
	Equal(t, req.Model.Window(client), 50000)
}

func TestListedEffortsCountWhereNothingIsRendered(t *testing.T) {
	for name, c := range map[string]struct {
		listed string
		level  llm.ThinkingLevel
		want   string
	}{
		"one that is left out": {`["low","medium","xhigh"]`, "high", "reasoning_effort:xhigh"},
		"only the highest":     {`["max"]`, "low", "reasoning_effort:low"},
		"the highest itself":   {`["max"]`, "max", "reasoning_effort:max"},
		"all of them":          {`["none","minimal","low","medium","high","xhigh","max"]`, "minimal", "reasoning_effort:low"},
	} {
		t.Run(name, func(t *testing.T) {
			s := StartScript(t, Say("ok")).Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`)
			s.Route("/props", `{"chat_template":"{{ reasoning_effort }}","chat_template_caps":{"reasoning_effort_levels":`+c.listed+`}}`)
			_, err := clientOf(s).Stream(t.Context(), thinkingRequest("m", c.level), unheard)
			NoError(t, err)
			Contains(t, parametersOf(t, s.Last()), c.want)
		})
	}
}

func TestOllamasHiddenErrorIsSeenThroughAProxyThatEndsTheStream(t *testing.T) {
	s := standIn(t, ollamaStandIn, Raw(Deltas(Text("Hal"), `{"content":""}`)+"data: [DONE]\n\n"))
	_, err := clientOf(s).Stream(t.Context(), thinkingRequest("m", "low"), unheard)
	ErrorContains(t, err, "its log")
}

func TestALlamaServerWithoutAnEchoGoesOn(t *testing.T) {
	const progress = `data: {"prompt_progress":{"total":9,"processed":9}}` + "\n\n"
	for name, c := range map[string]struct {
		reply Reply
		// want is empty if the reply is to be refused.
		want string
	}{
		"with text":              {Say(" three"), "one two three"},
		"after blank space":      {Stream(Text("\n"), Text("\n"), Text("three")), "one two\n\nthree"},
		"with a call":            {Use("read", `{}`), "one two"},
		"with nothing":           {Stream(), "one two"},
		"with an echo":           {Stream(Text("one"), Text(" two three")), "one two three"},
		"with a new thought":     {Stream(Thought("hm"), Text("Hello")), ""},
		"a build that must echo": {Raw(progress + Deltas(Text("Hello")) + Finish("stop")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := StartScript(t, c.reply).Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`)
			req := thinkingRequest("m", "off")
			req.Prefill = &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("one two")}}
			reply, err := clientOf(s).Stream(t.Context(), req, unheard)
			if c.want == "" {
				Equal(t, errors.Is(err, llm.ErrEchoMismatch), true)
				return
			}
			NoError(t, err)
			Equal(t, reply.Content.Text(), c.want)
		})
	}
}

func TestAServerThatComesUpLateIsStillRecognized(t *testing.T) {
	s := standIn(t, ollamaStandIn, Say("one"), Say("two"))
	var up atomic.Bool
	s.Handle("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			Fail(http.StatusServiceUnavailable, "Loading model")(w, nil)
			return
		}
		_, _ = io.WriteString(w, `{"data":[{"id":"m:latest"}]}`)
	})
	client := clientOf(s)
	req := thinkingRequest("m", "off")
	_, err := client.Stream(t.Context(), req, unheard)
	NoError(t, err)
	up.Store(true)
	_, err = client.Stream(t.Context(), req, unheard)
	NoError(t, err)
	Equal(t, s.Last().Field("temperature"), "0.6")
	Equal(t, req.Model.Window(client), 32768)
}

func TestLlamaSwapsModelGetsItsWindowWhateverTheListSaid(t *testing.T) {
	const bothLoaded = `{"data":[{"id":"m","owned_by":"llama-swap","status":{"value":"loaded"}},{"id":"other","status":{"value":"loaded"}}]}`
	t.Run("it has been unloaded since", func(t *testing.T) {
		s := standIn(t, llamaSwapStandIn, Say("one"), Say("two"))
		s.Route("/running", `{"running":[{"model":"m","state":"ready"},{"model":"other","state":"ready"}]}`)
		client := clientOf(s)
		_, err := client.Stream(t.Context(), thinkingRequest("other", "off"), unheard)
		NoError(t, err)
		s.Route("/running", `{"running":[{"model":"other","state":"ready"}]}`)
		req := thinkingRequest("m", "off")
		_, err = client.Stream(t.Context(), req, unheard)
		NoError(t, err)
		Equal(t, req.Model.Window(client), 24576)
	})
	t.Run("only the list tells that it runs", func(t *testing.T) {
		client := clientOf(StartScript(t, Say("ok")).Route("/v1/models", bothLoaded).Route("/props", switchProps))
		req := thinkingRequest("m", "off")
		_, err := client.Stream(t.Context(), req, unheard)
		NoError(t, err)
		Equal(t, req.Model.Window(client), 24576)
	})
}
