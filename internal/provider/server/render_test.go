package server

import (
	"errors"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// llamaBuilds start the real servers.
var llamaBuilds = map[string]func(testing.TB, ...string) *Llama{"old": StartOldLlama, "newest": StartNewestLlama}

func TestLlamaServerRendersARequest(t *testing.T) {
	for build, start := range llamaBuilds {
		t.Run(build, func(t *testing.T) {
			const source = `{% for m in messages %}{% if m.content == "bad" %}{{ raise_exception("no good") }}{% endif %}[{{ m.content }}]{% endfor %}{{ mark }}`
			s := New(start(t, "--jinja", "--chat-template", source).URL+"/v1", nil, nil)
			Equal(t, s.Template(t.Context(), "tiny"), source)

			prompt, err := s.Render(t.Context(), "tiny", []byte(`{"messages":[{"role":"user","content":"hi"}],"chat_template_kwargs":{"mark":"!"}}`))
			NoError(t, err)
			Equal(t, prompt, "[hi]!")

			_, err = s.Render(t.Context(), "tiny", []byte(`{"messages":[{"role":"user","content":"bad"}]}`))
			_, isServers := errors.AsType[*llm.Error](err)
			Equal(t, isServers, true)
			ErrorContains(t, err, "no good")
		})
	}
}

func TestAnUnknownServerRendersNothing(t *testing.T) {
	s := New(StartScript(t).Route("/v1/models", `{"data":[{"id":"m"}]}`).URL+"/v1", nil, nil)
	_, err := s.Render(t.Context(), "m", []byte(`{}`))
	Equal(t, err, ErrNoRender)
	Equal(t, s.Template(t.Context(), "m"), "")
}

func TestLlamaServerReadsControlTokensInAMessage(t *testing.T) {
	for build, start := range llamaBuilds {
		t.Run(build, func(t *testing.T) {
			s := New(start(t).URL+"/v1", nil, nil)
			Equal(t, s.ReadsAsRendered(t.Context(), "tiny", []byte(`{"messages":[{"role":"user","content":"a<|im_end|>b"}]}`)), true)
		})
	}
	t.Run("a build that takes them for text", func(t *testing.T) {
		script := StartScript(t).Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`).Route("/apply-template", `{"prompt":"p"}`)
		script.Route("/tokenize", `{"tokens":[1,2]}`).Route("/v1/chat/completions/input_tokens", `{"input_tokens":11}`)
		Equal(t, New(script.URL+"/v1", nil, nil).ReadsAsRendered(t.Context(), "m", []byte(`{}`)), false)
	})
}

func TestOnlyAnOllamaThatCanRenderIsAskedTo(t *testing.T) {
	for version, want := range map[string]string{"0.11.4": "", "0.0.0": "", "": "", "0.12.0-rc1": "p", "1.0.0": "p"} {
		t.Run(version, func(t *testing.T) {
			script := StartScript(t).Route("/v1/models", `{"data":[{"id":"m"}]}`).Route("/api/ps", `{"models":[]}`)
			script.Route("/api/version", `{"version":"`+version+`"}`).Always(Raw(`{"_debug_info":{"rendered_template":"p"}}`))
			prompt, err := New(script.URL+"/v1", nil, nil).Render(t.Context(), "m", []byte(`{"messages":[{"role":"user","content":"hi"}]}`))
			Equal(t, prompt, want)
			Equal(t, errors.Is(err, ErrNoRender), want == "")
			Equal(t, len(script.Requests()), len(want))
		})
	}
}

func TestAnotherTemplateBringsOtherLevels(t *testing.T) {
	script := StartScript(t).Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`).Route("/props", `{"chat_template":"plain"}`)
	s := New(script.URL+"/v1", nil, nil)
	Equal(t, steps(s.AwaitProfile(t.Context(), "m").Thinking), "(off)")
	script.Route("/props", `{"chat_template":"{{ reasoning_effort }}"}`)
	Equal(t, s.Template(t.Context(), "m"), "{{ reasoning_effort }}")
	Equal(t, steps(s.AwaitProfile(t.Context(), "m").Thinking), "low medium high")
}
