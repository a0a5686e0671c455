package provider_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pith/pith/internal/provider/wire"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

const (
	atBedrock    = `{"api":"bedrock-converse-stream","baseUrl":"https://bedrock-runtime.us-east-1.amazonaws.com","reasoning":true,`
	profileARN   = "arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/a1b2c3"
	sessionToken = "the-session-token"
)

func withAWS(_ *talk, e *provider.Endpoint) {
	e.APIKey = ""
	e.AWS = func(context.Context) (provider.AWSCredentials, error) {
		return provider.AWSCredentials{AccessKeyID: "AKID", SecretAccessKey: "secret", SessionToken: sessionToken, Region: "ca-central-1"}, nil
	}
}

func TestConverseTakesEachFamilysThinkingAndCache(t *testing.T) {
	const adaptive = `{"output_config":{"effort":"high"},"thinking":{"display":"summarized","type":"adaptive"}}`
	for _, c := range []struct {
		name, model string
		level       llm.ThinkingLevel
		fields      string
		cachePoints int
	}{
		{"a budget", `"id":"us.anthropic.claude-sonnet-4-5-20250929-v1:0"`, llm.ThinkingLow,
			`{"anthropic_beta":["interleaved-thinking-2025-05-14"],"thinking":{"budget_tokens":2048,"type":"enabled"}}`, 3},
		{"an effort", `"id":"global.anthropic.claude-opus-5-5"`, llm.ThinkingHigh, adaptive, 3},
		{"GovCloud", `"id":"us-gov.anthropic.claude-opus-5"`, llm.ThinkingHigh, strings.Replace(adaptive, `"display":"summarized",`, "", 1), 3},
		{"an ARN with a name", `"id":"` + profileARN + `","name":"Team Claude Opus 4.8"`, llm.ThinkingHigh, adaptive, 3},
		{"an ARN without one", `"id":"` + profileARN + `"`, llm.ThinkingHigh, "null", 0},
		{"an ARN with a cache", `"id":"` + profileARN + `","compat":{"cacheControlFormat":"anthropic"}`, llm.ThinkingHigh, "null", 2},
		{"an old Claude", `"id":"anthropic.claude-3-haiku-20240307-v1:0"`, llm.ThinkingOff, `{"thinking":{"type":"disabled"}}`, 0},
		{"GPT", `"id":"us.openai.gpt-6-sol"`, llm.ThinkingMinimal, `{"reasoning":{"effort":"low"}}`, 0},
		{"gpt-oss", `"id":"openai.gpt-oss-120b-1:0"`, llm.ThinkingHigh, `{"reasoning_effort":"high"}`, 0},
		{"a word for off", `"id":"us.moonshotai.kimi-k3.1","thinkingLevelMap":{"off":"none"}`, llm.ThinkingOff, `{"reasoning_effort":"none"}`, 0},
		{"no known field", `"id":"us.amazon.nova-2-lite-v1:0"`, llm.ThinkingHigh, "null", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := sent(t, atBedrock+c.model+"}", func(k *talk, e *provider.Endpoint) {
				k.Thinking = c.level
				e.LongCache = true
			})
			Equal(t, r.field("additionalModelRequestFields"), c.fields)
			Equal(t, bytes.Count(r.body, []byte(`{"cachePoint":{"type":"default","ttl":"1h"}}`)), c.cachePoints)
		})
	}
}

func TestSamplingParametersGoWhereConverseTakesThem(t *testing.T) {
	r := sent(t, atBedrock+`"id":"qwen.q","maxTokens":9,"samplingParams":{
		"temperature":0.5,"top_p":0.9,"top_k":20,"stop":"END","guardrailConfig":{"guardrailIdentifier":"g"}}}`, nil)
	Equal(t, r.field("inferenceConfig"), `{"maxTokens":9,"stopSequences":["END"],"temperature":0.5,"topP":0.9}`)
	Equal(t, r.field("additionalModelRequestFields")+r.field("guardrailConfig"), `{"top_k":20}{"guardrailIdentifier":"g"}`)
}

func TestRequestsToBedrockAreSignedForTheirRegion(t *testing.T) {
	for _, c := range []struct{ name, baseURL, id, region string }{
		{"the host's", "https://bedrock-runtime-fips.us-west-2.amazonaws.com", "m", "us-west-2"},
		{"a VPC endpoint's", "https://vpce-1.bedrock-runtime.eu-north-1.vpce.amazonaws.com", "m", "eu-north-1"},
		{"the ARN's", "https://bedrock-runtime.corp.example", profileARN, "eu-west-3"},
		{"the given one", "https://bedrock-runtime.corp.example", "m", "ca-central-1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := sent(t, JSON(llm.Model{API: llm.APIBedrock, BaseURL: c.baseURL, ID: c.id}), withAWS)
			Contains(t, r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=AKID/", "/"+c.region+"/bedrock/aws4_request")
			Equal(t, r.Header.Get("X-Amz-Security-Token"), sessionToken)
			Equal(t, r.URL.EscapedPath(), "/model/"+strings.NewReplacer(":", "%3A", "/", "%2F").Replace(c.id)+"/converse-stream")
		})
	}
	keyed := sent(t, atBedrock+`"id":"m"}`, func(k *talk, e *provider.Endpoint) {
		withAWS(k, e)
		e.APIKey = apiKey
	})
	Equal(t, keyed.Header.Get("Authorization")+keyed.Header.Get("X-Amz-Security-Token"), "Bearer "+apiKey)
	mantle := sent(t, `{"api":"bedrock-converse-stream","baseUrl":"https://bedrock-mantle.us-east-1.api.aws","id":"anthropic.claude-opus-5"}`, nil)
	Equal(t, mantle.URL.Path, "/anthropic/v1/messages")
}

// signedTalk is with a Bedrock that gives this answer to each request, and returns the latest request's header.
func signedTalk(t *testing.T, status int, body func() io.Reader) (*talk, *http.Header) {
	header := new(http.Header)
	e := provider.Endpoint{BaseURL: "https://bedrock.test", Client: &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		*header = r.Header
		return &http.Response{StatusCode: status, Body: io.NopCloser(body()), Request: r}, nil
	})}}
	withAWS(nil, &e)
	return newTalk(t, (&cloud{format: &converseFormat}).describe(), e).say("Hi"), header
}

func TestWhatAnInterceptorChangesIsSigned(t *testing.T) {
	k, header := signedTalk(t, http.StatusBadRequest, func() io.Reader { return strings.NewReader("no") })
	_, err := k.try(wire.WithInterceptor(t.Context(), func(r *http.Request, next wire.Do) (*http.Response, error) {
		r.Header.Set("X-Added", "1")
		return next(r)
	}))
	ErrorContains(t, err, "400: no")
	Contains(t, header.Get("Authorization"), ";x-added;")
}

func TestBedrocksRefusalsNameTheirRemedy(t *testing.T) {
	for _, c := range []struct {
		name          string
		status        int
		message, want string
		kind          llm.ErrorKind
	}{
		{"the token is quoted", 403, "The Canonical String was x-amz-security-token:" + sessionToken, "token:[API key] (check the AWS credentials", llm.Permanent},
		{"expired", 403, "The security token included in the request is expired", "expired (renew the AWS credentials)", llm.Permanent},
		{"a wrong clock", 403, "Signature expired: 20270101T000000Z is now earlier than", "clock", llm.Permanent},
		{"no profile", 400, "Invocation of model ID m with on-demand throughput isn’t supported.", "such as us., eu. or global.", llm.Permanent},
		{"no model", 404, "Model not found.", "found. (check the model's id, and that the region has it)", llm.Permanent},
		{"the model has failed", 424, "The model produced an invalid sequence", "424", llm.Erratic},
		{"the service has failed", 500, "Unexpected error during processing.", "500", llm.Transient},
	} {
		t.Run(c.name, func(t *testing.T) {
			k, _ := signedTalk(t, c.status, func() io.Reader { return strings.NewReader(`{"message":` + JSON(c.message) + `}`) })
			Contains(t, k.fails(c.kind).Message, c.want)
		})
	}
}

func TestEndingsOfAConverseStream(t *testing.T) {
	text := AWSEvent("contentBlockDelta", `{"contentBlockIndex":0,"delta":{"text":"Half"}}`)
	stop := func(reason string) []byte { return AWSEvent("messageStop", `{"stopReason":"`+reason+`"}`) }
	for _, c := range []struct {
		name   string
		ending []byte
		kind   llm.ErrorKind
	}{
		{"throttled", AWSEvent("throttlingException", `{"message":"Too many tokens, please wait before trying again."}`), llm.Transient},
		{"too long", AWSEvent("validationException", `{"message":"prompt is too long: 213462 tokens > 200000 maximum"}`), llm.Overflow},
		{"invalid", AWSEvent("validationException", `{"message":"Malformed input request"}`), llm.Permanent},
		{"the model has failed", AWSEvent("modelStreamErrorException", `{"message":"Model produced invalid sequence"}`), llm.Erratic},
		{"a full window", stop("model_context_window_exceeded"), llm.Overflow},
		{"a guardrail", stop("guardrail_intervened"), llm.Refusal},
		{"a malformed call", stop("malformed_tool_use"), llm.Erratic},
		{"half a frame", stop("end_turn")[:30], llm.Transient},
		{"a wrong checksum", slices.Concat(bytes.Replace(text, []byte("Half"), []byte("Hulf"), 1), stop("end_turn")), llm.Transient},
	} {
		t.Run(c.name, func(t *testing.T) {
			k, _ := signedTalk(t, http.StatusOK, func() io.Reader { return iotest.OneByteReader(bytes.NewReader(slices.Concat(text, c.ending))) })
			k.fails(c.kind)
			partial, _ := k.try(t.Context())
			Equal(t, show(partial), "Half")
		})
	}
}

func TestConverseCountsAnHourOfCache(t *testing.T) {
	k, _ := canned(t, &converseFormat, `contentBlockDelta {"delta":{"text":"Hi"}}`, `messageStop {"stopReason":"end_turn"}`,
		`metadata {"usage":{"cacheWriteInputTokens":30,"cacheDetails":[{"ttl":"1h","inputTokens":10},{"ttl":"5m","inputTokens":20}]}}`)
	Equal(t, k.ask().Usage, llm.Usage{CacheWrite: 30, CacheWrite1h: 10, TotalTokens: 30})
}

func TestConverseTakesBackHiddenThinkingAndOddArguments(t *testing.T) {
	odd := turn{thinking: "(redacted)", calls: []string{`{"z":[{"":1,"b":"\"\":"}],"":2,"a":3}`}}
	c := startCloud(t, &converseFormat, odd, turn{thinking: "(omitted)", text: "Done."}, done)
	k := c.talk().say("Hi")
	Equal(t, k.ask().Content[0].Redacted, true)
	k.answer().ask()
	k.say("More").ask()
	Contains(t, c.last().prompt(), "thought: (redacted)\n"+`call: read {"z":[{"b":"\"\":"}],"a":3}`+"\nresult: file 0\nthought: \nassistant: Done.\n")
	Equal(t, len(c.all()), 3)
}

func TestConverseGetsCallsAsTextIfThereAreNoTools(t *testing.T) {
	c := startCloud(t, &converseFormat, twoCalls, done)
	k := c.talk().say("Hi")
	k.ask()
	k.Tools = nil
	k.Memo = nil
	k.answer().ask()
	Contains(t, c.last().prompt(), `assistant: (I called read with {"path":"b"}.)`+"\nuser: The result of the call to read:\nuser: file 0\n")
}

func TestThinkingIsNotSentToAModelThatRefusesIt(t *testing.T) {
	for compat, want := range map[string]bool{`{}`: true, `{"supportsReasoningReplay":false}`: false} {
		r := sent(t, atBedrock+`"id":"us.moonshotai.kimi-k3","compat":`+compat+`}`, func(k *talk, _ *provider.Endpoint) {
			k.add(llm.RoleAssistant, llm.Block{Type: llm.BlockThinking, Text: "hm"}, llm.Text("So.")).say("More")
		})
		Equal(t, bytes.Contains(r.body, []byte(`{"reasoningText":{"text":"hm"}}`)), want)
	}
}

func TestOnlyClaudeAndNovaGetAStatusOrAnImageInAResult(t *testing.T) {
	const (
		picture = `{"image":{"format":"png","source":{"bytes":"AAAA"}}}`
		inside  = `{"text":"file 1"},` + picture + `]}}`
		lifted  = `{"text":"` + wire.ImagesFollow + `"},` + picture
	)
	for _, c := range []struct {
		name, id, want string
		hasStatus      bool
	}{
		{"Claude", "us.anthropic.claude-opus-5", inside, true},
		{"Nova", "us.amazon.nova-2-lite-v1:0", inside, true},
		{"after the results", "us.openai.gpt-6-sol", `{"text":"file 2"}]}},` + lifted, false},
		{"in a turn of its own", "us.meta.llama4-scout", `{"role":"user","content":[` + lifted, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			body := func(goesOn bool) string {
				return string(sent(t, atBedrock+`"id":"`+c.id+`","input":["text","image"]}`, func(k *talk, _ *provider.Endpoint) {
					k.add(llm.RoleAssistant, call("a", "read", "{}"), call("b", "read", "{}"), call("c", "read", "{}")).answer()
					k.Messages[2].IsError = true
					k.Messages[3].Content = append(k.Messages[3].Content, llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: "AAAA"})
					if goesOn {
						k.add(llm.RoleAssistant, llm.Text("Seen.")).say("More")
					}
				}).body)
			}
			for _, got := range []string{body(false), body(true)} {
				Contains(t, got, c.want)
				Equal(t, strings.Count(got, picture), 1)
				Equal(t, strings.Contains(got, `"status"`), c.hasStatus)
			}
		})
	}
}

func TestConverseGetsTheBetasOfTheHeaderInItsBody(t *testing.T) {
	for level, want := range map[llm.ThinkingLevel]string{
		llm.ThinkingOff: `"anthropic_beta":["context-1m","other"]`,
		llm.ThinkingLow: `"anthropic_beta":["interleaved-thinking-2025-05-14","context-1m","other"]`,
	} {
		r := sent(t, atBedrock+`"id":"us.anthropic.claude-sonnet-4-5-20250929-v1:0"}`, func(k *talk, e *provider.Endpoint) {
			k.Thinking = level
			e.Header = http.Header{"Anthropic-Beta": {"context-1m, other"}}
		})
		Contains(t, r.field("additionalModelRequestFields"), want)
	}
}
