package provider_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/clients"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

func variant(f format, api, provider, model, base, path, keyHeader string) *format {
	f.api = api
	f.provider = provider
	f.model = model
	f.base = base
	f.path = path
	f.keyHeader = keyHeader
	return &f
}

func TestVariantsTakeOverASession(t *testing.T) {
	const project, bearer = "/v1/projects/p/locations/global", "Authorization"
	for _, f := range []*format{
		variant(responsesFormat, llm.APIAzureResponses, "azure", "gpt-5.4", "", "/openai/v1/responses", "Api-Key"),
		variant(responsesFormat, llm.APICodexResponses, "openai-codex", "gpt-5.4", "/backend-api", "/backend-api/codex/responses", bearer),
		variant(geminiFormat, llm.APIGemini, "google", "gemini-2.5-pro", "", "/v1beta/models/gemini-2.5-pro:streamGenerateContent", "X-Goog-Api-Key"),
		variant(geminiFormat, llm.APIVertex, "google-vertex", "gemini-3.5-flash", "", "/v1/publishers/google/models/gemini-3.5-flash:streamGenerateContent", "X-Goog-Api-Key"),
		variant(messagesFormat, llm.APIVertex, "google-vertex", "claude-opus-5", project, project+"/publishers/anthropic/models/claude-opus-5:streamRawPredict", "X-Goog-Api-Key"),
		variant(messagesFormat, llm.APIMessages, "anthropic", "claude-fable-5", "/v1/", "/v1/messages", "X-Api-Key"),
		variant(converseFormat, llm.APIBedrock, "amazon-bedrock", "us.anthropic.claude-opus-5", "/anthropic", "/model/us.anthropic.claude-opus-5/converse-stream", bearer),
		variant(converseFormat, llm.APIBedrock, "amazon-bedrock", "openai.gpt-oss-120b-1:0", "", "/model/openai.gpt-oss-120b-1:0/converse-stream", bearer),
		variant(converseFormat, llm.APIBedrock, "amazon-bedrock", "us.meta.llama4", "/gateway", "/gateway/model/us.meta.llama4/converse-stream", bearer),
		variant(chatFormat, llm.APIMistral, "mistral", "mistral-medium-latest", "", "/v1/chat/completions", bearer),
		variant(chatFormat, llm.APIChatCompletions, "deepseek", "deepseek-v4", "", "/chat/completions", bearer),
		variant(chatFormat, llm.APIChatCompletions, "opencode", "gemini-3.5-flash", "/v1beta/openai", "/v1beta/openai/chat/completions", bearer),
	} {
		t.Run(f.provider+" "+f.model, func(t *testing.T) {
			k := startCloud(t, &responsesFormat, twoCalls).talk().say("Hi")
			k.Model.Provider = "elsewhere"
			k.ask()
			c := startCloud(t, f, twoCalls, done)
			k.answer().use(c.describe(), c.endpoint()).ask()
			k.answer(picture("BBBB")).say("Steer.").ask()
			extends(t, c.all()...)
			Equal(t, strings.Count(c.last().prompt(), "thought: Plan it.\n"), 1)
			Contains(t, c.last().prompt(), "image: image/png BBBB\n")
			if strings.Contains(f.model, "gemini") {
				Contains(t, string(c.last().body), c.sign("part"))
			}
		})
	}
}

// roundTripper stands in for the network.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// sent returns the request for a model, given as in models.json, without any network.
func sent(t *testing.T, modelJSON string, change func(*talk, *provider.Endpoint)) (got *request) {
	t.Helper()
	var model llm.Model
	NoError(t, jsonio.Unmarshal([]byte(modelJSON), &model))
	caught := errors.New("caught")
	e := provider.Endpoint{BaseURL: model.BaseURL, APIKey: apiKey, Client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			got = &request{Request: r, body: body}
		}
		return nil, caught
	})}}
	k := newTalk(t, model, e).say("Hi")
	if change != nil {
		change(k, &e)
	}
	if _, err := k.use(k.Model, e).try(t.Context()); !errors.Is(err, caught) {
		t.Fatal(err)
	}
	Equal(t, json.Valid(got.body), true)
	return got
}

const (
	atAnthropic  = `{"api":"anthropic-messages","baseUrl":"https://api.anthropic.com","reasoning":true,`
	atOpenAI     = `{"api":"openai-responses","baseUrl":"https://api.openai.com/v1","reasoning":true,`
	atGoogle     = `{"api":"google-generative-ai","baseUrl":"https://generativelanguage.googleapis.com","reasoning":true,`
	atOpenRouter = `{"api":"openai-completions","baseUrl":"https://openrouter.ai/api/v1","reasoning":true,`
)

func chatAt(host string) string {
	return `{"api":"openai-completions","baseUrl":"https://` + host + `/v1","reasoning":true,"maxTokens":9,"id":"m"}`
}

func TestThinkingLevelsAndCompat(t *testing.T) {
	const adaptive = `{"display":"summarized","type":"adaptive"}`
	for _, c := range []struct {
		model        string
		level        llm.ThinkingLevel
		fields, want string
	}{
		{atAnthropic + `"id":"claude-haiku-4-5-20251001"}`, "low", "thinking max_tokens", `{"budget_tokens":2048,"type":"enabled"} 16384`},
		{atAnthropic + `"id":"claude-sonnet-4-20250514","maxTokens":64000}`, "high", "thinking max_tokens", `{"budget_tokens":16384,"type":"enabled"} 64000`},
		{atAnthropic + `"id":"claude-3-7-sonnet-latest","maxTokens":64000,"contextWindow":20000}`, "low", "max_tokens", `18875`},
		{atAnthropic + `"id":"minimax-m3","maxTokens":4096}`, "high", "thinking max_tokens", `{"budget_tokens":3072,"type":"enabled"} 4096`},
		{atAnthropic + `"id":"minimax-m3","maxTokens":2000}`, "high", "thinking", `{"type":"disabled"}`},
		{atAnthropic + `"id":"claude-opus-4.6"}`, "minimal", "thinking output_config", adaptive + ` {"effort":"low"}`},
		{atAnthropic + `"id":"claude-opus-5","thinkingLevelMap":{"max":"max"}}`, "max", "output_config", `{"effort":"max"}`},
		{atAnthropic + `"id":"claude-opus-5"}`, "off", "thinking output_config", `{"type":"disabled"} null`},
		{atAnthropic + `"id":"claude-haiku-5-5"}`, "off", "thinking output_config", `{"type":"disabled"} null`},
		{atAnthropic + `"id":"claude-sonnet-5-6"}`, "off", "thinking output_config", adaptive + ` {"effort":"low"}`},
		{atAnthropic + `"id":"claude-fable-5"}`, "off", "thinking output_config", adaptive + ` {"effort":"low"}`},
		{atAnthropic + `"id":"kimi","compat":{"forceAdaptiveThinking":true}}`, "high", "thinking", `{"type":"adaptive"}`},
		{atAnthropic + `"id":"claude-opus-5","samplingParams":{"temperature":0,"top_k":1},"compat":{"supportsTemperature":false}}`, "off", "temperature top_k", `null 1`},

		{atOpenAI + `"id":"gpt-5","maxTokens":1}`, "high", "reasoning max_output_tokens", `{"effort":"high","summary":"auto"} 16`},
		{atOpenAI + `"id":"gpt-5"}`, "off", "reasoning include", `null ["reasoning.encrypted_content"]`},
		{atOpenAI + `"id":"gpt-5.4","thinkingLevelMap":{"off":"none"}}`, "off", "reasoning", `{"effort":"none"}`},
		{atOpenAI + `"id":"m","maxTokens":99,"compat":{"supportsMaxOutputTokens":false,"promptCacheKeyMode":"disabled"}}`, "off", "max_output_tokens prompt_cache_key", `null null`},

		{atGoogle + `"id":"gemini-3.5-flash"}`, "medium", "generationConfig", `{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"MEDIUM"}}`},
		{atGoogle + `"id":"gemini-pro-latest"}`, "off", "generationConfig", `{"thinkingConfig":{"includeThoughts":false,"thinkingLevel":"LOW"}}`},
		{atGoogle + `"id":"gemini-2.5-flash"}`, "off", "generationConfig", `{"thinkingConfig":{"includeThoughts":false,"thinkingBudget":0}}`},
		{atGoogle + `"id":"gemini-2.5-pro"}`, "off", "generationConfig", `{"thinkingConfig":{"includeThoughts":false,"thinkingBudget":128}}`},
		{atGoogle + `"id":"gemini-2.5-pro","maxTokens":9,"samplingParams":{"topK":1}}`, "high", "generationConfig",
			`{"maxOutputTokens":9,"thinkingConfig":{"includeThoughts":true,"thinkingBudget":16384},"topK":1}`},

		{chatAt("api.openai.com"), "low", "max_completion_tokens store reasoning_effort", `9 false "low"`},
		{chatAt("api.deepseek.com"), "off", "thinking max_tokens", `{"type":"disabled"} 9`},
		{chatAt("api.x.ai"), "low", "reasoning_effort", `null`},
		{strings.Replace(chatAt("api.x.ai"), `"id"`, `"thinkingLevelMap":{"low":"low"},"id"`, 1), "low", "reasoning_effort", `"low"`},
		{chatAt("api.z.ai"), "low", "thinking tool_stream", `{"type":"enabled"} true`},
		{chatAt("api.mistral.ai"), "low", "reasoning_effort stream_options", `"high" null`},
		{chatAt("api.together.ai"), "low", "reasoning", `{"enabled":true}`},
		{chatAt("notx.ai"), "low", "reasoning_effort", `"low"`},
		{atOpenRouter + `"id":"m","compat":{"openRouterRouting":{"only":["a"]}}}`, "low", "reasoning provider", `{"effort":"low"} {"only":["a"]}`},
		{atOpenRouter + `"id":"m","compat":{"thinkingFormat":"qwen","vercelGatewayRouting":{"order":["a"]}}}`, "low", "reasoning providerOptions", `null {"gateway":{"order":["a"]}}`},
	} {
		r := sent(t, c.model, func(k *talk, _ *provider.Endpoint) { k.Thinking = c.level })
		var got []string
		for name := range strings.FieldsSeq(c.fields) {
			got = append(got, r.field(name))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s at %s has %s:\n%s\nwant:\n%s", c.model, c.level, c.fields, got, c.want)
		}
	}
}

func TestCacheBreakpoints(t *testing.T) {
	const mark, hour = `,"cache_control":{"type":"ephemeral"}}`, `"cache_control":{"type":"ephemeral","ttl":"1h"}`
	history := func(k *talk, _ *provider.Endpoint) {
		k.add(llm.RoleAssistant, llm.Text("Yes?")).say("Read.").add(llm.RoleAssistant, call("a", "read", "{}")).answer()
	}
	long := func(k *talk, e *provider.Endpoint) { e.LongCache = true }
	direct := atAnthropic + `"id":"claude-opus-5"}`
	routed := atOpenRouter + `"id":"anthropic/claude-opus-5"}`

	body := string(sent(t, direct, history).body)
	Contains(t, body, `"eager_input_streaming":true`+mark+`],"system"`, `"Be brief."`+mark, `"Read."`+mark, `"file 0"}]`+mark)
	Equal(t, strings.Count(body, mark), 4)
	body = string(sent(t, routed, history).body)
	Contains(t, body, `"Be brief."`+mark, `"Read."`+mark, `"file 0"`+mark)
	Equal(t, strings.Count(body, mark), 3)
	Lacks(t, string(sent(t, atOpenRouter+`"id":"openai/gpt-5"}`, history).body), "cache_control")

	Contains(t, string(sent(t, direct, long).body), hour)
	Contains(t, string(sent(t, routed, long).body), hour)
	Equal(t, sent(t, atOpenAI+`"id":"gpt-5"}`, long).field("prompt_cache_retention"), `"24h"`)
	Equal(t, sent(t, atOpenAI+`"id":"gpt-6","compat":{"supportsExplicitPromptCacheMode":true}}`, long).field("prompt_cache_options"), `{"ttl":"12h"}`)

	key := sent(t, chatAt("api.openai.com"), nil).field("prompt_cache_key")
	Equal(t, JSON(sent(t, routed, history).Header.Get("X-Session-Id")), key)
	Lacks(t, sent(t, chatAt("api.openai.com"), func(k *talk, _ *provider.Endpoint) { k.Messages = nil; k.say("Other") }).field("prompt_cache_key"), key)
}

func TestHeadersAndAddresses(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":{"chatgpt_account_id":"acct"}}`)) + ".sig"
	signIn := func(_ *talk, e *provider.Endpoint) {
		e.Credentials = func(context.Context) (provider.Credentials, error) {
			return provider.Credentials{APIKey: token, Bearer: true}, nil
		}
	}
	r := sent(t, `{"api":"openai-codex-responses","baseUrl":"https://chatgpt.com/backend-api/codex/responses","id":"m"}`, signIn)
	Equal(t, r.URL.Path+" "+r.Header.Get("Chatgpt-Account-Id")+" "+r.Header.Get("Originator"), "/backend-api/codex/responses acct pith")
	Equal(t, sent(t, atOpenAI+`"id":"m","maxTokens":99}`, signIn).field("max_output_tokens"), "null")

	r = sent(t, atAnthropic+`"id":"claude-haiku-4-5"}`, func(k *talk, e *provider.Endpoint) {
		signIn(k, e)
		e.Header = http.Header{"anthropic-beta": {"mine"}, "anthropic-version": {"2099-01-01"}}
	})
	Equal(t, r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), "Bearer "+token)
	Equal(t, r.Header.Get("Anthropic-Beta")+" "+r.Header.Get("Anthropic-Version"), "interleaved-thinking-2025-05-14,mine 2099-01-01")

	r = sent(t, `{"api":"azure-openai-responses","baseUrl":"https://r.openai.azure.com/openai?api-version=2025-04-01-preview","id":"m"}`,
		func(_ *talk, e *provider.Endpoint) { e.Deployments = map[string]string{"m": "mine"} })
	Equal(t, r.URL.RequestURI()+" "+r.field("model"), `/openai/responses?api-version=2025-04-01-preview "mine"`)
	Equal(t, sent(t, `{"api":"bedrock-converse-stream","baseUrl":"https://bedrock-mantle.us-east-1.api.aws","id":"m"}`, nil).URL.Path, "/v1/chat/completions")

	for _, api := range []string{llm.APIChatCompletions, llm.APIResponses, llm.APIMessages} {
		copilot := `{"api":"` + api + `","baseUrl":"https://api.githubcopilot.com","id":"m","input":["image"]}`
		said := func(r *request) string {
			return r.Header.Get("X-Initiator") + " " + r.Header.Get("Copilot-Vision-Request") + " " + r.Header.Get("Authorization")
		}
		Equal(t, said(sent(t, copilot, nil)), "user  Bearer "+apiKey)
		Equal(t, said(sent(t, copilot, func(k *talk, _ *provider.Endpoint) {
			k.add(llm.RoleAssistant, call("a", "read", "{}")).answer(picture("AAAA"))
		})), "agent true Bearer "+apiKey)
	}
}

func TestCredentialsAreFetchedForEachRequestAndShownInNoError(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		quoting := `{"error":{"code":400,"message":"bad: ` + apiKey + ` gateway-secret"}}`
		if f.api == llm.APIBedrock {
			quoting = "validationException " + quoting
		}
		c := startCloud(t, f, done, turn{cut: true, last: quoting})
		keys, e := []string{"sk-has-expired", apiKey, apiKey}, c.endpoint()
		e.Header = http.Header{"X-Team": {"red"}}
		e.Credentials = func(context.Context) (provider.Credentials, error) {
			if len(keys) == 0 {
				return provider.Credentials{}, errors.New("sign in again")
			}
			key := keys[0]
			keys = keys[1:]
			return provider.Credentials{APIKey: key, Header: http.Header{"Cf-Aig-Authorization": {"Bearer gateway-secret"}}}, nil
		}
		k := newTalk(t, c.describe(), e).say("Hi")
		Contains(t, k.fails(llm.Permanent).Message, "401: Incorrect API key provided: [API key]")
		k.ask()
		Equal(t, c.last().Header.Get("X-Team"), "red")
		Equal(t, k.say("More").fails(llm.Permanent).Message, "400: bad: [API key] [API key]")
		_, err := k.try(t.Context())
		ErrorContains(t, err, "sign in again")
	})
}

func TestKeyFollowsNoRedirectToAnotherHost(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		e := provider.Endpoint{BaseURL: "https://first.test", APIKey: apiKey, Client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			Equal(t, r.URL.Host, "first.test")
			return &http.Response{StatusCode: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"https://second.test/"}}, Body: http.NoBody}, nil
		})}}
		Contains(t, newTalk(t, (&cloud{format: f}).describe(), e).say("Hi").fails(llm.Permanent).Message, "redirects to https://second.test")
	})
}

func TestProxyOfTheCallersClient(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := newCloud(t, f, done)
		proxy := httptest.NewServer(c)
		defer proxy.Close()
		address, err := url.Parse(proxy.URL)
		NoError(t, err)
		client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(address)}}
		newTalk(t, c.describe(), provider.Endpoint{BaseURL: "http://model.test" + f.base, APIKey: apiKey, Client: client}).say("Hi").ask()
		Equal(t, c.last().URL.Host, "model.test")
	})
}

func TestUnknownAPIAndCompatAreNamed(t *testing.T) {
	_, err := provider.New("pi-messages", provider.Endpoint{})
	ErrorContains(t, err, `"pi-messages"`)
	on := map[string]json.RawMessage{"forceAdaptiveThinking": []byte("true"), "sessionAffinityFormat": []byte(`"openrouter"`), "supportsStore": []byte("true")}
	for api, want := range map[string]string{
		llm.APIMessages: "supportsStore", llm.APIChatCompletions: "forceAdaptiveThinking", llm.APIResponses: "forceAdaptiveThinking supportsStore",
		llm.APIGemini: "forceAdaptiveThinking sessionAffinityFormat supportsStore",
	} {
		Equal(t, strings.Join(clients.IgnoredCompat(llm.Model{API: api, Compat: on}), " "), want)
	}
}
