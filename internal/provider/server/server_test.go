package server

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestServersAreRecognized(t *testing.T) {
	file := func(name string) string { return ReadFile(t, "testdata/"+name) }
	for name, c := range map[string]struct {
		routes map[string]string
		want   string
		// levels are those of the first model.
		levels string
	}{
		"llama-server": {
			map[string]string{"/v1/models": file("llama-server/models.json"), "/props": file("llama-server/props.json")},
			"{llama.cpp [{tiny true 32768 false}]}", "[off minimal low medium high xhigh]"},
		"an older llama-server": {
			map[string]string{"/v1/models": `{"data":[{"id":"m","owned_by":"llamacpp","meta":{"n_ctx_train":9}}]}`,
				"/props": `{"default_generation_settings":{"n_ctx":4096},"chat_template":"{{ reasoning_effort }}"}`},
			"{llama.cpp [{m true 4096 false}]}", "[low medium high]"},
		"a llama.cpp router": {
			map[string]string{"/v1/models": file("llama-router/models-loaded.json"), "/props": file("llama-router/props-model.json")},
			"{llama.cpp [{tiny true 2048 false} {other false 0 false}]}", "[off minimal low medium high xhigh]"},
		"Ollama": {
			map[string]string{"/v1/models": file("ollama/models.json"), "/api/ps": file("ollama/ps-loaded.json"), "/api/show": file("ollama/show.json")},
			"{ollama [{tiny:latest true 2048 false}]}", "[off low medium high]"},
		"Ollama with nothing loaded": {
			map[string]string{"/v1/models": file("ollama/models.json"), "/api/ps": file("ollama/ps-empty.json")},
			"{ollama [{tiny:latest false 0 false}]}", "[off]"},
		"vLLM": {
			map[string]string{"/v1/models": `{"data":[{"id":"a/b","owned_by":"vllm","max_model_len":8192}]}`}, "{vllm [{a/b true 8192 false}]}", "[off low medium high xhigh]"},
		"SGLang": {
			map[string]string{"/v1/models": `{"data":[{"id":"m","owned_by":"sglang","max_model_len":99}]}`}, "{sglang [{m true 99 false}]}", "[off low medium high xhigh]"},
		"LM Studio": {
			map[string]string{
				"/v1/models": `{"data":[{"id":"a","owned_by":"organization_owner"}]}`,
				"/api/ps":    `{"error":"Unexpected endpoint or method."}`,
				"/api/v1/models": `{"models":[{"type":"embedding","key":"e"},{"type":"llm","key":"a","max_context_length":131072,"loaded_instances":[]},
					{"type":"llm","key":"b","max_context_length":131072,"loaded_instances":[{"id":"b","config":{"context_length":4096}}],"capabilities":{"vision":true}}]}`},
			"{lmstudio [{b true 4096 true} {a false 0 false}]}", "[off]"},
		"another": {
			map[string]string{"/v1/models": `{"data":[{"id":"nomic-embed-text"},{"id":"m","owned_by":null}]}`}, "{local [{m false 0 false}]}", "[off]"},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t)
			for path, body := range c.routes {
				script.Route(path, body)
			}
			s := New(script.URL+"/v1/", nil, nil)
			info, err := s.Recognize(t.Context())
			NoError(t, err)
			Equal(t, fmt.Sprintf("{%s %v}", info.Kind, info.Models), c.want)
			model, callsTools := s.Describe(t.Context(), info.Kind, info.Models[0])
			Equal(t, fmt.Sprint(model.ThinkingLevels()), c.levels)
			Equal(t, model.Vision(), info.Models[0].Vision)
			Equal(t, callsTools, true)
		})
	}
}

func TestDescribingAModelDoesNotLoadIt(t *testing.T) {
	var query string
	script := StartScript(t).Handle("/props", func(w http.ResponseWriter, r *http.Request) {
		query = r.URL.RawQuery
		http.Error(w, ReadFile(t, "testdata/llama-router/props-model-unloaded.json"), http.StatusBadRequest)
	})
	model, _ := New(script.URL+"/v1", nil, nil).Describe(t.Context(), LlamaCpp, Offer{ID: "a b"})
	Equal(t, query, "autoload=false&model=a+b")
	Equal(t, fmt.Sprint(model.ThinkingLevels()), "[off low medium high xhigh]")
}

func portOf(t *testing.T, s *Script) int {
	_, port, err := net.SplitHostPort(strings.TrimPrefix(s.URL, "http://"))
	NoError(t, err)
	number, err := strconv.Atoi(port)
	NoError(t, err)
	return number
}

func TestSearchFindsOnlyModelServers(t *testing.T) {
	closed := StartScript(t)
	closed.Close()
	website := StartScript(t).Route("/v1/models", "<html>")
	otherAPI := StartScript(t).Route("/v1/models", `{"ok":true}`)
	vllm := StartScript(t).Route("/v1/models", `{"data":[{"id":"m","owned_by":"vllm"}]}`)
	loading := StartScript(t).Handle("/v1/models", func(w http.ResponseWriter, _ *http.Request) { Fail(503, "Loading model")(w, nil) })

	var kinds []Kind
	for _, found := range Search(t.Context(), []int{portOf(t, closed), portOf(t, website), portOf(t, otherAPI), portOf(t, vllm), portOf(t, loading)}) {
		kinds = append(kinds, found.Kind)
		Equal(t, found.Mine(), runtime.GOOS == "linux")
	}
	Equal(t, fmt.Sprint(kinds), "[vllm llama.cpp]")
}

func TestPortThatPassedToAnotherUserIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells who owns a port")
	}
	script := StartScript(t)
	port := portOf(t, script)
	dial := dialSameOwner(port, func() int { return os.Getuid() + 1 })
	conn, err := dial(t.Context(), "tcp", strings.TrimPrefix(script.URL, "http://"))
	NoError(t, err)
	NoError(t, conn.Close())
	_, err = dial(t.Context(), "tcp", strings.TrimPrefix(script.URL, "http://"))
	ErrorContains(t, err, "another user")
}

func TestASilentServerIsNotAskedForItsHealthUnlessThatIsFree(t *testing.T) {
	for name, models := range map[string]string{
		"LiteLLM":                   `{"data":[{"id":"m","object":"model","created":1677610602,"owned_by":"openai"}]}`,
		"an unknown server":         `{"data":[{"id":"m","owned_by":"openai"}]}`,
		"one that has not answered": `<html>`,
		"SGLang":                    `{"data":[{"id":"m","owned_by":"sglang"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t).Route("/v1/models", models)
			script.Handle("/health", func(http.ResponseWriter, *http.Request) { t.Error("/health may run a model") })
			s := New(script.URL+"/v1", nil, nil)
			_, _ = s.Recognize(t.Context())
			Equal(t, s.Check(t.Context(), "m"), Working)
			script.Close()
			Equal(t, s.Check(t.Context(), "m"), Gone)
		})
	}
}

func TestLiteLLMWithoutItsKeySaysSo(t *testing.T) {
	script := StartScript(t).Route("/health/liveliness", `"I'm alive!"`)
	script.Handle("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Internal Server Error", http.StatusInternalServerError)
	})
	_, err := New(script.URL+"/v1", nil, nil).Recognize(t.Context())
	Equal(t, Refused(err), true)
}
