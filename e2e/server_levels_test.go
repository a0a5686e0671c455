//go:build linux

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pith/pith/internal/provider/server"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// threeEffortProps are those of the newest llama-server for the template of Qwen3.8.
const threeEffortProps = `{"default_generation_settings":{"n_ctx":32768},"chat_template":"{{ enable_thinking }}{{ reasoning_effort }}",
	"chat_template_caps":{"reasoning_effort_levels":["low","medium","xhigh"],"reasoning_effort_rejected":["minimal","high","max"]}}`

func (p *process) thinkingLevels() string {
	return JSON(p.call("get_available_thinking_levels", "")["data"].(map[string]any)["levels"])
}

// thinkingVariables returns those of a request's template variables that set the thinking.
func thinkingVariables(t *testing.T, r *Request) string {
	var sent struct {
		Variables struct {
			On     *bool  `json:"enable_thinking,omitempty"`
			Effort string `json:"reasoning_effort,omitempty"`
		} `json:"chat_template_kwargs"`
	}
	NoError(t, json.Unmarshal(r.Body, &sent))
	return JSON(sent.Variables)
}

func TestTheServersLevelsAreOfferedBelowWhatTheUserWrote(t *testing.T) {
	const (
		own   = `["off","low","medium","xhigh"]`
		xhigh = `{"enable_thinking":true,"reasoning_effort":"xhigh"}`
	)
	for name, c := range map[string]struct{ provider, levels, sent string }{
		"found":                 {`"name":"box"`, own, xhigh},
		"named":                 {`"models":[{"id":"m"}]`, own, xhigh},
		"named as thinking":     {`"models":[{"id":"m","reasoning":true}]`, own, xhigh},
		"named as not thinking": {`"models":[{"id":"m","reasoning":false}]`, `["off"]`, `{}`},
		"overridden":            {`"modelOverrides":{"m":{"reasoning":false}}`, `["off"]`, `{}`},
		"with a map": {`"models":[{"id":"m","thinkingLevelMap":{"low":null,"xhigh":"utmost"}}]`, `["off","medium","xhigh"]`,
			`{"enable_thinking":true,"reasoning_effort":"utmost"}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`).Route("/props", threeEffortProps)
			w.model.Always(Say("ok"))
			w.write("~/.pith/models.json", `{"providers":{"box":{"baseUrl":"`+w.model.URL+`/v1",`+c.provider+`}}}`)
			p := w.start("--mode", "rpc", "--thinking", "xhigh")
			Equal(t, p.thinkingLevels(), c.levels)
			p.prompt("hi")
			Equal(t, thinkingVariables(t, w.model.Requests()[0]), c.sent)
		})
	}
}

func TestFoundVLLMCanStopThinking(t *testing.T) {
	NeedIsolation(t)
	vllm := StartScriptAt(t, "127.0.0.1:8000", Say("Hi")).Route("/v1/models", vllmModels)
	emptyWorld(t).pith("--thinking", "off", "-p", "hi")
	Equal(t, thinkingVariables(t, vllm.Last()), `{"enable_thinking":false}`)
}

func TestFoundKoboldCppIsNotTakenForOllama(t *testing.T) {
	NeedIsolation(t)
	kobold := StartScriptAt(t, "127.0.0.1:5001", Say("Hi")).Route("/v1/models", `{"data":[{"id":"koboldcpp/m","owned_by":"koboldcpp"}]}`)
	kobold.Route("/api/ps", `{"models":[]}`).Route("/props", `{"default_generation_settings":{"n_ctx":4096}}`)
	said := emptyWorld(t).pith("-p", "hi").stderr
	Contains(t, said, "Using koboldcpp/koboldcpp/m", "4096 tokens", "--contextsize")
	Lacks(t, said, "Ollama")
}

func TestOllamaThatKeepsFailingInMidReplyIsGivenUp(t *testing.T) {
	w := newWorld(t)
	w.model.Route("/v1/models", `{"data":[{"id":"m1"}]}`).Route("/api/ps", `{"models":[]}`).Always(Raw(Deltas(Text("Hal"), `{"content":""}`)))
	w.fails("Ollama failed in the middle of the reply", "-p", "hi")
	Equal(t, len(w.model.Requests()), 4)
}

func TestMLXIsAskedForItsRunningModelWithThatModelsSettings(t *testing.T) {
	for name, c := range map[string]struct {
		// listed follows the cache's repository in the list, and args choose the model.
		listed string
		args   []string
		want   string
	}{
		"started with a folder":       {`,{"id":"FOLDER","object":"model","created":1}`, nil, "default_model 0.6 20 40960"},
		"one model in the cache":      {``, nil, "default_model 1 64 16384"},
		"a repository by its name":    {`,{"id":"FOLDER","object":"model","created":1}`, []string{"--model", "org/cached"}, "org/cached 1 64 16384"},
		"several, and none is marked": {`,{"id":"org/else","object":"model","created":1}`, nil, "default_model 0.7  128000"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("~/own/config.json", `{"text_config":{"max_position_embeddings":40960}}`)
			w.write("~/own/generation_config.json", `{"temperature":0.6,"top_k":20}`)
			const repository = "~/.cache/huggingface/hub/models--org--cached/"
			w.write(repository+"refs/main", "abc")
			w.write(repository+"snapshots/abc/config.json", `{"max_position_embeddings":16384}`)
			w.write(repository+"snapshots/abc/generation_config.json", `{"temperature":1.0,"top_k":64}`)
			w.model.Always(Say("ok")).Handle("/v1/models", func(rw http.ResponseWriter, _ *http.Request) {
				rw.Header().Set("Server", "BaseHTTP/0.6 Python/3.13.1")
				listed := strings.ReplaceAll(c.listed, "FOLDER", w.path("~/own"))
				_, _ = io.WriteString(rw, `{"data":[{"id":"org/cached","object":"model","created":1}`+listed+`]}`)
			})
			w.write("~/.pith/models.json", `{"providers":{"mac":{"baseUrl":"`+w.model.URL+`/v1"}}}`)
			p := w.start(append(c.args, "--mode", "rpc")...)
			p.prompt("hi")
			sent := w.model.Requests()[0]
			window := p.call("get_state", "").get("data.model.contextWindow")
			Equal(t, strings.Join([]string{sent.Model, sent.Field("temperature"), sent.Field("top_k"), window}, " "), c.want)
		})
	}
}

func TestListingTheModelsOfLlamaSwapLoadsNone(t *testing.T) {
	w := newWorld(t)
	w.model.Route("/v1/models", `{"data":[{"id":"a","owned_by":"llama-swap","status":{"value":"loaded"}},{"id":"b","owned_by":"llama-swap"}]}`)
	w.model.Route("/running", `{"running":[{"model":"a","state":"stopping"}]}`)
	for _, path := range []string{"/props", "/upstream/a/v1/models", "/upstream/b/v1/models"} {
		w.model.Handle(path, func(http.ResponseWriter, *http.Request) { t.Errorf("%s would load a model", path) })
	}
	w.write("~/.pith/models.json", `{"providers":{"swap":{"baseUrl":"`+w.model.URL+`/v1"}}}`)
	Contains(t, w.pith("--list-models").stdout, " a ", " b ")
}

// startLoadingRouter starts a router that loads its models "one" and "two" on demand, with this template.
func (w *world) startLoadingRouter(program, template string) (address string) {
	w.write("~/models/one.gguf", string(TinyModel()))
	w.write("~/models/two.gguf", string(TinyModel()))
	const port = "9931"
	router := w.command(program, "--models-dir", w.path("~/models"), "--chat-template-file", template, "--port", port, "-c", "8192", "-t", "1", "--offline")
	router.Dir = os.TempDir()
	router.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	router.Cancel = func() error { return syscall.Kill(-router.Process.Pid, syscall.SIGKILL) }
	NoError(w.t, router.Start())
	w.t.Cleanup(func() { _ = router.Wait() })
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			NoError(w.t, conn.Close())
			return "http://127.0.0.1:" + port
		}
	}
	w.t.Fatal("the router did not start")
	return ""
}

func TestARouterLoadsTheChosenModelBeforeItsFirstRequestIsMade(t *testing.T) {
	NeedIsolation(t)
	old, err := exec.LookPath("llama-server")
	Need(t, "llama-server", err)
	for build, program := range map[string]string{"old": old, "newest": filepath.Join(NewestLlama(t), "bin", "llama-server")} {
		t.Run(build, func(t *testing.T) {
			w := emptyWorld(t)
			w.write("~/strict.jinja", `{% if reasoning_effort is defined and reasoning_effort not in ['low', 'xhigh'] %}{{ raise_exception('No.') }}{% endif %}`+
				"{{ reasoning_effort }}{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}<|im_start|>assistant\n")
			address := w.startLoadingRouter(program, w.path("~/strict.jinja"))
			w.write("~/.pith/models.json", `{"providers":{"box":{"baseUrl":"`+address+`/v1","models":[{"id":"two","maxTokens":3}]}}}`)
			said, _ := w.command(binary, "-nt", "--thinking", "high", "--mode", "json", "hi").CombinedOutput() // the reply is cut short
			Contains(t, string(said), `"stopReason":"length"`)
			Lacks(t, string(said), "does not take")

			models, err := server.New(address+"/v1", nil, nil).Routed(t.Context())
			NoError(t, err)
			for _, m := range models {
				Equal(t, m.Running(), m.ID == "two")
			}
		})
	}
}

func TestOllamaRendersAPromptOnTheVariantThatRequestsGoTo(t *testing.T) {
	ollama := StartOllama(t, OldOllama)
	ollama.Create("tiny", TinyModel(), `TEMPLATE "{{ range .Messages }}[{{ .Content }}]{{ end }}"`+"\nPARAMETER temperature 0.25")
	s := server.New(ollama.URL+"/v1", nil, nil)
	s.WantWindow(llm.Model{ID: "tiny", ContextWindow: 9216}, func(string) {})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	prompt, err := s.Render(ctx, "tiny", []byte(`{"model":"tiny","messages":[{"role":"user","content":"hi"}],"stream":true}`))
	NoError(t, err)
	Equal(t, prompt, "[hi]")
	Contains(t, s.Template(ctx, "tiny"), "range .Messages")
	Equal(t, fmt.Sprint(s.Profile("tiny").Sampling), "map[temperature:0.25 top_p:0.9]")

	s.Forget()
	info, err := s.Recognize(ctx)
	NoError(t, err)
	Equal(t, info.Offer("tiny").Window, 9216)
}

func TestOllamaKeepsItsCacheThoughItsTemplateDropsOldThinking(t *testing.T) {
	const template = `{{ $asked := 0 }}{{ range $i, $m := .Messages }}{{ if eq $m.Role "user" }}{{ $asked = $i }}{{ end }}{{ end }}` +
		`{{ .Tools }}{{ range $i, $m := .Messages }}<|im_start|>{{ .Role }}
{{ if and .Thinking (gt $i $asked) }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ .ToolCalls }}<|im_end|>
{{ end }}<|im_start|>assistant
<think>`
	ollama := StartOllama(t, OldOllama, "OLLAMA_CONTEXT_LENGTH=16384")
	ollama.Create("tiny", TinyModel(), `TEMPLATE """`+template+`"""`)
	s := server.New(ollama.URL+"/v1", nil, nil)

	// This release counts no cached tokens, so the prompts that it makes of pith's requests are compared.
	var mu sync.Mutex
	var asked [][]byte
	target, err := url.Parse(ollama.URL)
	NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	recorder := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"stream":true`)) && !bytes.Contains(body, []byte(`"max_tokens":1,`)) {
			mu.Lock()
			asked = append(asked, body)
			mu.Unlock()
		}
		forward.ServeHTTP(rw, r)
	}))
	defer recorder.Close()
	w := emptyWorld(t)
	w.write("~/.pith/models.json", `{"providers":{"box":{"baseUrl":"`+recorder.URL+`/v1"}}}`)
	said, err := w.command(binary, "-p", "first", "second").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}

	mu.Lock()
	defer mu.Unlock()
	Equal(t, len(asked), 2)
	first, err := s.Render(t.Context(), "tiny", asked[0])
	NoError(t, err)
	second, err := s.Render(t.Context(), "tiny", asked[1])
	NoError(t, err)
	if read := first + TinyReasoning + "</think>" + TinyText; !strings.HasPrefix(second, read) {
		t.Errorf("the second prompt does not go on from what the model has read and written:\n%s\n\n%s", read[len(read)-200:], second[len(second)-300:])
	}
}

func TestASessionOfAModelWithoutLevelsGoesOnThinking(t *testing.T) {
	for name, c := range map[string]struct {
		reply Reply
		sent  string
	}{
		"it has thought":     {Stream(Thought("Hm."), Text("ok")), `{"enable_thinking":true,"reasoning_effort":"medium"}`},
		"it has not thought": {Say("ok"), `{"enable_thinking":false}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.reply, Say("ok"))
			w.model.Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`).Route("/props", threeEffortProps)
			models := `{"providers":{"box":{"baseUrl":"` + w.model.URL + `/v1","models":[{"id":"m"%s}]}}}`
			w.with("~/.pith/models.json", fmt.Sprintf(models, `,"reasoning":false`)).pith("-p", "one")
			w.with("~/.pith/models.json", fmt.Sprintf(models, "")).pith("-c", "-p", "two")
			Equal(t, thinkingVariables(t, w.model.Last()), c.sent)
		})
	}
}
