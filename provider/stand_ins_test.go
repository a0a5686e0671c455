package provider_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// These stand in for servers that cannot run in a test. Each answers as its program's source does.

func ollamaStandIn(s *Script) {
	s.Route("/v1/models", `{"data":[{"id":"m:latest","object":"model","created":1,"owned_by":"library"}]}`)
	s.Route("/api/ps", `{"models":[{"name":"m:latest","context_length":32768}]}`)
	s.Route("/api/show", `{"capabilities":["tools","thinking"],"thinking":{"values":[false,"low","medium","xhigh"]},
		"parameters":"stop                           \"temperature 9\"\ntemperature                    0.6\ntop_k                          20",
		"model_info":{"general.sampling.temp":0.2,"general.sampling.top_p":0.95}}`)
}

func lmStudioStandIn(s *Script) {
	s.Route("/v1/models", `{"data":[{"id":"m","object":"model","owned_by":"organization_owner"}]}`)
	s.Route("/api/v1/models", `{"models":[{"type":"llm","key":"m","loaded_instances":[{"id":"m","config":{"context_length":16384}}],
		"capabilities":{"reasoning":{"allowed_options":["off","on"]}}}]}`)
}

// batchingStandIn is vLLM or SGLang with the template of Qwen3.8. A token is a character.
func batchingStandIn(owner, textField string) func(*Script) {
	return func(s *Script) {
		s.Route("/v1/models", `{"data":[{"id":"m","owned_by":"`+owner+`","max_model_len":65536}]}`)
		s.Handle("/tokenize", func(w http.ResponseWriter, r *http.Request) {
			var request struct {
				Variables map[string]any `json:"chat_template_kwargs"`
			}
			_ = json.NewDecoder(r.Body).Decode(&request)
			effort, _ := request.Variables["reasoning_effort"].(string)
			if !slices.Contains([]string{"", "low", "medium", "xhigh"}, effort) {
				Fail(400, "Unexpected reasoning effort "+effort)(w, nil)
				return
			}
			prompt := fmt.Sprint("<|im_start|>", effort, request.Variables["enable_thinking"] != false)
			_, _ = io.WriteString(w, JSON(map[string]any{"tokens": []rune(prompt)}))
		})
		s.Handle("/detokenize", func(w http.ResponseWriter, r *http.Request) {
			var request struct{ Tokens []rune }
			_ = json.NewDecoder(r.Body).Decode(&request)
			_, _ = io.WriteString(w, JSON(map[string]any{textField: string(request.Tokens)}))
		})
	}
}

var (
	vllmStandIn   = batchingStandIn("vllm", "prompt")
	sglangStandIn = batchingStandIn("sglang", "text")
)

const switchProps = `{"default_generation_settings":{"n_ctx":24576},"total_slots":1,"chat_template":"{% if enable_thinking %}"}`

func koboldStandIn(s *Script) {
	s.Route("/v1/models", `{"data":[{"id":"koboldcpp/m","object":"model","created":1,"owned_by":"koboldcpp","root":"koboldcpp"}]}`)
	s.Route("/api/ps", `{"models":[{"name":"koboldcpp"}]}`)
	s.Route("/props", switchProps)
}

// ikStandIn has two slots, and lists the sum of their windows.
func ikStandIn(s *Script) {
	s.Route("/v1/models", `{"data":[{"id":"m.gguf","object":"model","owned_by":"llamacpp","meta":{"n_ctx_train":9},"max_model_len":49152}]}`)
	s.Route("/props", switchProps)
}

func mlxStandIn(s *Script) {
	s.Handle("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Server", "BaseHTTP/0.6 Python/3.13.1")
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"org/other","object":"model","created":1},{"id":"m","object":"model","created":1}]}`)
	})
}

func liteLLMStandIn(s *Script) {
	s.Route("/v1/models", `{"data":[{"id":"m","object":"model","created":1677610602,"owned_by":"openai","max_input_tokens":200000}]}`)
	s.Route("/model/info", `{"data":[{"model_name":"m","litellm_params":{"model":"anthropic/x"},"model_info":{"supports_reasoning":true,"max_input_tokens":200000.0}}]}`)
	s.Route("/health/liveliness", `"I'm alive!"`)
}

// swapStandIn is llama-swap with the models "m" and "other", each on a llama-server.
type swapStandIn struct {
	mu sync.Mutex
	// loads has the models in the order in which they were started.
	loads []string
}

func (p *swapStandIn) running() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.loads) == 0 {
		return ""
	}
	return p.loads[len(p.loads)-1]
}

func (p *swapStandIn) load(model string) {
	if p.running() != model {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.loads = append(p.loads, model)
	}
}

func (p *swapStandIn) serve(s *Script) {
	s.Route("/v1/models", `{"data":[{"id":"m","owned_by":"llama-swap","meta":{"llamaswap":{"aliases":["nick"]}}},{"id":"other","owned_by":"llama-swap"}]}`)
	s.Handle("/running", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"running":[{"model":%q,"state":"ready"}]}`, p.running())
	})
	s.Handle("/props", func(w http.ResponseWriter, r *http.Request) {
		p.load(strings.ReplaceAll(r.URL.Query().Get("model"), "nick", "m"))
		_, _ = io.WriteString(w, switchProps)
	})
	for name, model := range map[string]string{"m": "m", "nick": "m", "other": "other"} {
		for path, body := range map[string]string{"/props": switchProps, "/v1/models": `{"data":[{"id":"file.gguf","owned_by":"llamacpp"}]}`} {
			s.Handle("/upstream/"+name+path, func(w http.ResponseWriter, _ *http.Request) {
				p.load(model)
				_, _ = io.WriteString(w, body)
			})
		}
	}
}

func llamaSwapStandIn(s *Script) { new(swapStandIn).serve(s) }

// swapBanner returns what llama-swap streams while it loads a model, in its pieces of five characters.
func swapBanner() string {
	var events strings.Builder
	for _, line := range []string{"━━━━━", "\n", "llama-swap loading model: m", "\n", "..", "\nDone! (0.40s)", "\n", "━━━━━", "\n", " ", "\n"} {
		for piece := range slices.Chunk([]rune(line), 5) {
			fmt.Fprintf(&events, "data: {\"choices\":[{\"delta\":{\"reasoning_content\":%s}}]}\n\n", JSON(string(piece)))
		}
	}
	return events.String()
}

// standIn starts a server that answers as a program does, with these replies.
func standIn(t *testing.T, program func(*Script), replies ...Reply) *Script {
	s := StartScript(t, replies...)
	s.Handle("/health", func(w http.ResponseWriter, _ *http.Request) {
		t.Error("/health was asked for, which costs money at LiteLLM")
	})
	program(s)
	return s
}
