package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/template"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

func clientOf(s *Script) llm.Provider {
	return provider.ChatCompletions(provider.Endpoint{BaseURL: s.URL + "/v1"})
}

func unheard(llm.Delta) {}

// parametersOf returns what a request holds beside the conversation, without the
// closing message's text and the switches that keep old thinking.
func parametersOf(t *testing.T, r *Request) string {
	var fields map[string]any
	NoError(t, json.Unmarshal(r.Body, &fields))
	for _, usual := range []string{"model", "messages", "tools", "stream", "stream_options"} {
		delete(fields, usual)
	}
	if variables, ok := fields["chat_template_kwargs"].(map[string]any); ok {
		for name := range template.Switches() {
			delete(variables, name)
		}
		if len(variables) == 0 {
			delete(fields, "chat_template_kwargs")
		}
	}
	if fields["reasoning_budget_message"] != nil {
		fields["reasoning_budget_message"] = "…"
	}
	return strings.NewReplacer(`"`, "", "chat_template_kwargs", "variables").Replace(JSON(fields))
}

func TestEachServerGetsItsOwnParametersFromTheFirstRequestOn(t *testing.T) {
	for name, c := range map[string]struct {
		program func(*Script)
		// model is what the user has written beside "reasoning".
		model  string
		level  llm.ThinkingLevel
		want   string
		window int
	}{
		"Ollama":                     {ollamaStandIn, ``, "low", `{reasoning_effort:low,temperature:0.6,top_p:0.95}`, 32768},
		"Ollama, off":                {ollamaStandIn, ``, "off", `{reasoning_effort:none,temperature:0.6,top_p:0.95}`, 32768},
		"Ollama, a missing level":    {ollamaStandIn, ``, "high", `{reasoning_effort:xhigh,temperature:0.6,top_p:0.95}`, 32768},
		"Ollama, the user's setting": {ollamaStandIn, `"reasoning":false,"samplingParams":{"temperature":1.2}`, "off", `{temperature:1.2,top_p:0.95}`, 32768},
		"LM Studio":                  {lmStudioStandIn, ``, "high", `{reasoning_effort:medium}`, 16384},
		"LM Studio, off":             {lmStudioStandIn, ``, "off", `{reasoning_effort:none}`, 16384},

		"vLLM":                  {vllmStandIn, ``, "low", `{variables:{enable_thinking:true,reasoning_effort:low},reasoning_effort:low,thinking_token_budget:2048}`, 65536},
		"vLLM, off":             {vllmStandIn, ``, "off", `{variables:{enable_thinking:false}}`, 65536},
		"vLLM, a missing level": {vllmStandIn, ``, "high", `{variables:{enable_thinking:true,reasoning_effort:xhigh},thinking_token_budget:16384}`, 65536},
		"vLLM, xhigh":           {vllmStandIn, `"thinkingLevelMap":{"xhigh":"xhigh"}`, "xhigh", `{variables:{enable_thinking:true,reasoning_effort:xhigh}}`, 65536},
		"vLLM, the user's word": {vllmStandIn, `"thinkingLevelMap":{"high":"deep"},"compat":{"supportsThinkingTokenBudget":false}`, "high",
			`{variables:{enable_thinking:true,reasoning_effort:deep}}`, 65536},
		"vLLM, the user's effort": {vllmStandIn, `"samplingParams":{"chat_template_kwargs":{"reasoning_effort":"low"},"thinking_token_budget":5}`, "medium",
			`{variables:{enable_thinking:true,reasoning_effort:low},thinking_token_budget:5}`, 65536},
		"vLLM, the user's format": {vllmStandIn, `"compat":{"thinkingFormat":"qwen"}`, "low", `{enable_thinking:true,reasoning_effort:low,thinking_token_budget:2048}`, 65536},
		"vLLM, a small limit": {vllmStandIn, `"maxTokens":3000`, "high",
			`{variables:{enable_thinking:true,reasoning_effort:xhigh},max_tokens:3000,thinking_token_budget:1976}`, 65536},
		"SGLang": {sglangStandIn, ``, "medium",
			`{variables:{enable_thinking:true,reasoning_effort:medium},custom_params:{thinking_budget:8192},reasoning_effort:medium}`, 65536},

		"mlx-lm":                     {mlxStandIn, ``, "off", `{variables:{enable_thinking:false},max_tokens:32768,temperature:0.7,top_p:0.95}`, 0},
		"mlx-lm, the user's setting": {mlxStandIn, `"reasoning":false,"maxTokens":900,"samplingParams":{"temperature":0}`, "off", `{max_tokens:900,temperature:0,top_p:0.95}`, 0},
		"mlx-lm, a limit too large": {mlxStandIn, `"reasoning":false,"maxTokens":8000,"contextWindow":8000`, "off",
			`{max_tokens:8000,temperature:0.7,top_p:0.95}`, 8000},
		"llama-swap": {llamaSwapStandIn, ``, "low",
			`{variables:{enable_thinking:true},reasoning_budget_message:…,return_progress:true,thinking_budget_tokens:2048}`, 24576},
		"llama-swap, an alias":       {llamaSwapStandIn, `"id":"nick"`, "off", `{variables:{enable_thinking:false},return_progress:true}`, 24576},
		"LiteLLM":                    {liteLLMStandIn, ``, "high", `{reasoning_effort:high}`, 200000},
		"LiteLLM, off":               {liteLLMStandIn, ``, "off", `{reasoning_effort:none}`, 200000},
		"LiteLLM, the user's window": {liteLLMStandIn, `"contextWindow":1000000`, "low", `{reasoning_effort:low}`, 1000000},
		"KoboldCpp":                  {koboldStandIn, ``, "low", `{variables:{enable_thinking:true},max_tokens:8192,reasoning_effort:low}`, 24576},
		"KoboldCpp, off":             {koboldStandIn, ``, "off", `{variables:{enable_thinking:false},max_tokens:8192,reasoning_effort:none}`, 24576},
		"ik_llama.cpp":               {ikStandIn, ``, "low", `{variables:{enable_thinking:true},thinking_budget_tokens:2048}`, 24576},
	} {
		t.Run(name, func(t *testing.T) {
			s := standIn(t, c.program, Say("one"), Say("two"))
			req := thinkingRequest("m", c.level)
			NoError(t, jsonio.Unmarshal([]byte("{"+c.model+"}"), &req.Model))
			client := clientOf(s)
			for range 2 {
				_, err := client.Stream(t.Context(), req, func(d llm.Delta) { Equal(t, d.Type == llm.Warning, false) })
				NoError(t, err)
				Equal(t, parametersOf(t, s.Last()), c.want)
			}
			Equal(t, req.Model.Window(client), c.window)
		})
	}
}

func TestKoboldCppIsLeftNoReasonToCutThePrompt(t *testing.T) {
	s := standIn(t, koboldStandIn, Say("ok"))
	req := thinkingRequest("m", "off")
	req.Tokens = 20000
	_, err := clientOf(s).Stream(t.Context(), req, unheard)
	NoError(t, err)
	Equal(t, s.Last().Field("max_tokens"), "2076")
}

func TestEachServersFailuresAreUnderstood(t *testing.T) {
	const noStart = `{"src":"llama-swap","error":{"message":"unspecific error: upstream command exited prematurely","type":"server_error","code":"internal_error"}}`
	inLiteLLM := func(cause string) Reply {
		return Raw(Deltas(Text("Hal")) + `data: {"error":{"message":"litellm.APIConnectionError: APIConnectionError: OpenAIException - ` + cause + `","code":"500"}}` + "\n\n")
	}
	withStatus := func(status int, body string) Reply {
		return func(w http.ResponseWriter, _ *Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	cut := func(w http.ResponseWriter, r *Request) {
		Raw(Deltas(Text("Hal")))(w, r)
		panic(http.ErrAbortHandler)
	}
	for name, c := range map[string]struct {
		program func(*Script)
		reply   Reply
		kind    llm.ErrorKind
		says    string
	}{
		"Ollama hides an error":          {ollamaStandIn, Raw(Deltas(Text("Hal"), `{"content":""}`)), llm.Erratic, "its log"},
		"Ollama, a full window":          {ollamaStandIn, Fail(400, "the request exceeds the available context size"), llm.Overflow, "OLLAMA_CONTEXT_LENGTH"},
		"Ollama is killed":               {ollamaStandIn, cut, llm.Transient, "closed"},
		"llama-swap, a full window":      {llamaSwapStandIn, Raw(swapBanner() + `{"error":{"code":400,"message":"request exceeds the available context size"}}`), llm.Overflow, "exceeds"},
		"llama-swap, a bad request":      {llamaSwapStandIn, Raw(swapBanner() + `{"error":{"code":400,"message":"no such thing"}}`), llm.Permanent, "no such thing"},
		"llama-swap cannot start":        {llamaSwapStandIn, withStatus(500, noStart), llm.Erratic, "could not start"},
		"the same, after its banner":     {llamaSwapStandIn, Raw(swapBanner() + noStart), llm.Erratic, "could not start"},
		"LiteLLM, an error of the model": {liteLLMStandIn, inLiteLLM("The model produced rubbish"), llm.Erratic, "rubbish"},
		"LiteLLM, a server that is down": {liteLLMStandIn, inLiteLLM("Connection error."), llm.Transient, "Connection error"},
		"mlx-lm without a model":         {mlxStandIn, withStatus(404, `{"error":"expected str, not NoneType"}`), llm.Permanent, "without --model"},
	} {
		t.Run(name, func(t *testing.T) {
			partial, err := clientOf(standIn(t, c.program, c.reply)).Stream(t.Context(), thinkingRequest("m", "low"), unheard)
			ErrorContains(t, err, c.says)
			Lacks(t, err.Error(), "baseUrl")
			failure, _ := errors.AsType[*llm.Error](err)
			Equal(t, failure.Kind, c.kind)
			Equal(t, partial.Content.Thinking(), "")
		})
	}
}

func TestLlamaSwapsBannerIsNoThinking(t *testing.T) {
	for name, c := range map[string]struct{ stream, thinking string }{
		"before a thought":          {swapBanner() + Deltas(Thought(" \n"), Thought("hm")), " \nhm"},
		"before an answer":          {swapBanner(), ""},
		"through another proxy":     {Deltas(Thought("━━━━━\n"), Thought("llama-swap loading model: m\n━━━━━\n"), Thought(" \n"), Thought("hm")), "hm"},
		"a thought that quotes one": {Deltas(Thought("It said "), Thought("━━━━━\nllama-swap")), "It said ━━━━━\nllama-swap"},
	} {
		t.Run(name, func(t *testing.T) {
			s := standIn(t, llamaSwapStandIn, Raw(c.stream+Deltas(Text("Hi"))+Finish("stop")))
			reply, err := clientOf(s).Stream(t.Context(), thinkingRequest("m", "low"), unheard)
			NoError(t, err)
			Equal(t, reply.Content.Thinking(), c.thinking)
			Equal(t, reply.Content.Text(), "Hi")
		})
	}
}

func TestLlamaSwapLoadsOnlyTheChosenModel(t *testing.T) {
	swap := &swapStandIn{loads: []string{"other"}}
	client := clientOf(standIn(t, swap.serve, Say("ok")))
	_, err := client.(llm.Warmer).Warm(t.Context(), thinkingRequest("m", "low"), func(llm.Progress) {})
	NoError(t, err)
	Equal(t, swap.running(), "other")
	_, err = client.Stream(t.Context(), thinkingRequest("m", "low"), unheard)
	NoError(t, err)
	Equal(t, fmt.Sprint(swap.loads), "[other m]")
}

func TestARefusedThinkingSettingIsNotSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		program func(*Script)
		refuses string
		refusal Reply
		want    string
		asked   int
	}{
		"vLLM without a reasoning parser": {vllmStandIn, "thinking_token_budget", Fail(400, "thinking_token_budget is set but reasoning_config is not configured."),
			`{variables:{enable_thinking:true,reasoning_effort:xhigh}}`, 3},
		"a template that mlx-lm does not show": {mlxStandIn, `"high"`, Fail(404, "Unexpected reasoning effort high."),
			`{variables:{enable_thinking:true,reasoning_effort:xhigh},max_tokens:32768,temperature:0.7,top_p:0.95}`, 3},
		"a model behind LiteLLM without efforts": {liteLLMStandIn, "reasoning_effort", Fail(400, "x does not support parameters: ['reasoning_effort']"), `{}`, 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := standIn(t, c.program).Always(func(w http.ResponseWriter, r *Request) {
				if strings.Contains(string(r.Body), c.refuses) {
					c.refusal(w, r)
					return
				}
				Say("ok")(w, r)
			})
			client := clientOf(s)
			warned := false
			for range 2 {
				_, err := client.Stream(t.Context(), thinkingRequest("m", "high"), func(d llm.Delta) { warned = warned || d.Type == llm.Warning })
				NoError(t, err)
			}
			Equal(t, parametersOf(t, s.Last()), c.want)
			Equal(t, len(s.Requests()), c.asked)
			Equal(t, warned, true)
		})
	}
	t.Run("the user's own word", func(t *testing.T) {
		req := thinkingRequest("m", "high")
		req.Model.ThinkingLevelMap = map[llm.ThinkingLevel]*string{"high": new("deep")}
		_, err := clientOf(standIn(t, mlxStandIn, Fail(404, "Unexpected reasoning effort deep."))).Stream(t.Context(), req, unheard)
		ErrorContains(t, err, "effort deep")
	})
}

func TestSGLangKeepsItsToolsForASummary(t *testing.T) {
	s := standIn(t, sglangStandIn, Use("read", `{}`), Say("summary"))
	req := thinkingRequest("m", "off")
	req.Tools = []llm.ToolSpec{{Name: "read"}}
	req.NoCalls = true
	reply, err := clientOf(s).Stream(t.Context(), req, unheard)
	NoError(t, err)
	Equal(t, reply.Content.Text(), "summary")
	Equal(t, s.Requests()[0].Field("tool_choice"), "")
	Equal(t, s.Last().Field("tool_choice"), `"none"`)
}

func TestServersThatContinueOnlyText(t *testing.T) {
	thought := llm.Block{Type: llm.BlockThinking, Text: "hm", Signature: "reasoning_content"}
	for name, program := range map[string]func(*Script){"SGLang": sglangStandIn, "ik_llama.cpp": ikStandIn} {
		t.Run(name, func(t *testing.T) {
			client := clientOf(standIn(t, program, Say("C")))
			req := thinkingRequest("m", "off")
			req.Prefill = &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("AB")}}
			reply, err := client.Stream(t.Context(), req, unheard)
			NoError(t, err)
			Equal(t, reply.Content.Text(), "ABC")

			for _, content := range []llm.Content{{thought}, {thought, llm.Text("AB")}} {
				req.Prefill.Content = content
				_, err = client.Stream(t.Context(), req, unheard)
				Equal(t, err, llm.ErrNoPrefill)
			}
		})
	}
}

func TestMLXTellsItsProgressAndGetsItsThinkingBack(t *testing.T) {
	s := standIn(t, mlxStandIn, Raw(": keepalive 2048/5000\n\n"+Deltas(`{"reasoning":"hm"}`, Call(0, "read", `{}`))+Finish("tool_calls")), Say("ok"))
	client := clientOf(s)
	req := thinkingRequest("m", "low")
	var progress llm.Progress
	reply, err := client.Stream(t.Context(), req, func(d llm.Delta) {
		if d.Progress.Total > 0 {
			progress = d.Progress
		}
	})
	NoError(t, err)
	Equal(t, [2]int{progress.Processed, progress.Total}, [2]int{2048, 5000})

	reply.Model = "m"
	req.Messages = append(req.Messages, reply, &llm.Message{Role: llm.RoleToolResult, ToolCallID: "call_0", Content: llm.Content{llm.Text("x")}})
	_, err = client.Stream(t.Context(), req, unheard)
	NoError(t, err)
	Equal(t, s.Last().Messages[1].ReasoningContent, "hm")
}

func TestAServerThatHangsOnAQuestionStillGetsTheRequest(t *testing.T) {
	for _, path := range []string{"/v1/models", "/props"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			s := standIn(t, ikStandIn, Say("ok"))
			gaveUp := make(chan bool, 8)
			s.Handle(path, func(_ http.ResponseWriter, r *http.Request) {
				<-r.Context().Done()
				gaveUp <- true
			})
			_, err := clientOf(s).Stream(t.Context(), thinkingRequest("m", "off"), unheard)
			NoError(t, err)
			Equal(t, len(gaveUp), 0) // the request did not wait for the question's own time limit
			Contains(t, parametersOf(t, s.Last()), "enable_thinking:false")
		})
	}
}

func TestOnlyASelfHostedServerIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		baseURL string
		price   float64
		waits   bool
	}{
		"a known service":       {"https://api.groq.com/openai/v1", 0, false},
		"a service with prices": {"https://llm.example/v1", 3, false},
		"a server behind TLS":   {"https://llm.example/v1", 0, true},
		"a server with prices":  {"http://llm.example/v1", 3, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				network := roundTripper(func(r *http.Request) (*http.Response, error) {
					if r.Method == http.MethodGet {
						<-r.Context().Done()
						return nil, r.Context().Err()
					}
					return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(Deltas(Text("ok")) + Finish("stop")))}, nil
				})
				req := thinkingRequest("m", "low")
				req.Model.Cost.Input = c.price
				start := time.Now()
				_, err := provider.ChatCompletions(provider.Endpoint{BaseURL: c.baseURL, Client: &http.Client{Transport: network}}).Stream(t.Context(), req, unheard)
				NoError(t, err)
				Equal(t, time.Since(start) > 0, c.waits)
				Equal(t, time.Since(start) < 3*time.Second, true)
				time.Sleep(time.Minute) // the question runs out of time
			})
		})
	}
}
