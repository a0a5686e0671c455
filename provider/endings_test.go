package provider_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pith/pith/internal/provider/fault"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// The tables in this file have every value that these SDKs list: openai 3.76.1, anthropic 2.25.0 and google-genai 3.12.0.

// outcomeOf returns the stop reason of the next reply, or the kind of its error.
func outcomeOf(k *talk) string {
	reply, err := k.try(k.t.Context())
	if err == nil {
		return string(reply.StopReason)
	}
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err.Error()
	}
	return map[llm.ErrorKind]string{
		llm.Permanent: "permanent", llm.Transient: "transient", llm.Erratic: "erratic",
		llm.Overflow: "overflow", llm.Quota: "quota", llm.Refusal: "refusal",
	}[failure.Kind]
}

func TestEveryEndingThatTheMakersList(t *testing.T) {
	const responsesText = `{"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"m","content":[{"text":"Hi"}]}}`
	const messagesText = `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Hi"}}`
	const geminiText = `{"candidates":[{"content":{"parts":[{"text":"Hi"}]}}]}`
	const chatText = `{"choices":[{"delta":{"content":"Hi"}}]}`
	for _, test := range []struct {
		name        string
		format      *format
		text, event string
		// outcomes has the values, parted by commas, for each outcome.
		outcomes map[string]string
	}{
		{"Gemini's finish reason", &geminiFormat, geminiText, `{"candidates":[{"finishReason":%q}]}`, map[string]string{
			"stop":   "STOP",
			"length": "MAX_TOKENS,CONTINUATION",
			"refusal": "SAFETY,RECITATION,LANGUAGE,BLOCKLIST,PROHIBITED_CONTENT,SPII,IMAGE_SAFETY,IMAGE_PROHIBITED_CONTENT,IMAGE_RECITATION," +
				"ESCALATION,PUP_LIMITED_DISABLED,MODEL_ARMOR",
			"erratic":   "OTHER,MALFORMED_FUNCTION_CALL,IMAGE_OTHER,NO_IMAGE,UNEXPECTED_TOOL_CALL,TOO_MANY_TOOL_CALLS,MALFORMED_RESPONSE",
			"permanent": "MISSING_THOUGHT_SIGNATURE",
			"transient": "FINISH_REASON_UNSPECIFIED",
		}},
		{"Gemini's block reason", &geminiFormat, geminiText, `{"promptFeedback":{"blockReason":%q},"candidates":[{"finishReason":"STOP"}]}`, map[string]string{
			"refusal": "SAFETY,OTHER,BLOCKLIST,PROHIBITED_CONTENT,IMAGE_SAFETY,MODEL_ARMOR,JAILBREAK",
			"stop":    "BLOCKED_REASON_UNSPECIFIED",
		}},
		{"Anthropic's stop reason", &messagesFormat, messagesText, `{"type":"message_delta","delta":{"stop_reason":%q}}`, map[string]string{
			"stop":     "end_turn,stop_sequence,tool_use",
			"length":   "max_tokens,pause_turn,compaction",
			"refusal":  "refusal",
			"overflow": "model_context_window_exceeded",
			"erratic":  "schema_enforcement_failed,server_timeout",
		}},
		{"Anthropic's error", &messagesFormat, messagesText, `{"type":"error","error":{"type":%q,"message":"No."}}`, map[string]string{
			"permanent": "invalid_request_error,authentication_error,permission_error,not_found_error",
			"quota":     "billing_error",
			"transient": "rate_limit_error,timeout_error,overloaded_error",
			"erratic":   "api_error,conflict_error,memory_precondition_failed_error,memory_path_conflict_error",
		}},
		{"OpenAI's incomplete reply", &responsesFormat, responsesText,
			`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":%q}}}`, map[string]string{
				"length":  "max_output_tokens,max_messages,reasoning_deadline_exceeded",
				"refusal": "content_filter",
				"erratic": "steered",
			}},
		{"OpenAI's status", &responsesFormat, responsesText, `{"type":"response.done","response":{"status":%q}}`, map[string]string{
			"stop":    "completed",
			"length":  "incomplete",
			"erratic": "failed,cancelled,queued,in_progress",
		}},
		{"OpenAI's error", &responsesFormat, responsesText,
			`{"type":"response.failed","response":{"status":"failed","error":{"code":%q,"message":"No."}}}`, map[string]string{
				"refusal": "invalid_prompt,bio_policy,cyber_policy,misalignment_policy_violation,image_content_policy_violation",
				"permanent": "data_residency_mismatch,invalid_image,invalid_image_format,invalid_base64_image,invalid_image_url,image_too_large," +
					"image_too_small,image_parse_error,invalid_image_mode,image_file_too_large,unsupported_image_media_type,empty_image_file," +
					"failed_to_download_image,image_file_not_found,authentication_error,invalid_request,resource_not_found",
				"quota": "session_budget_exceeded,usage_limit_exceeded,project_spend_limit_exceeded,organization_spend_limit_exceeded," +
					"organization_usage_limit_exceeded,billing_not_active,credit_balance_exhausted",
				"transient": "rate_limit_exceeded,vector_store_timeout,flex_unavailable,server_overloaded,connection_failed,request_timeout",
				"overflow":  "context_length_exceeded",
				"erratic":   "server_error,internal_error",
			}},
		{"Chat Completions' finish reason", &chatFormat, chatText, `{"choices":[{"delta":{},"finish_reason":%q}]}`, map[string]string{
			"stop":    "stop,tool_calls,function_call",
			"length":  "length",
			"refusal": "content_filter,content_filter: PROHIBITED_CONTENT",
			"erratic": "function_call_filter: MALFORMED_FUNCTION_CALL",
		}},
	} {
		for want, values := range test.outcomes {
			for value := range strings.SplitSeq(values, ",") {
				t.Run(test.name+" "+value, func(t *testing.T) {
					k, _ := canned(t, test.format, test.text, fmt.Sprintf(test.event, value))
					Equal(t, outcomeOf(k), want)
				})
			}
		}
	}
}

func TestAPolicyCodeIsARefusalWhateverElseTheErrorSays(t *testing.T) {
	for _, code := range []string{"bio_policy", "cyber_policy", "misalignment_policy_violation"} {
		for _, status := range []int{0, 400, 403, 429, 500} {
			t.Run(fmt.Sprint(code, " ", status), func(t *testing.T) {
				body := `{"error":{"type":"invalid_request_error","code":"` + code + `","message":"See our billing page, and try again."}}`
				Equal(t, fault.FromBody(status, []byte(body)).Kind, llm.Refusal)
			})
		}
	}
}

func TestARefusalOfConductOrAccountIsNotTriedWithOtherContent(t *testing.T) {
	for _, test := range []struct {
		name        string
		format      *format
		event, want string
	}{
		{"misalignment", &responsesFormat, `{"type":"response.failed","response":{"error":{"code":"misalignment_policy_violation","message":"Blocked.",` +
			`"misalignment":{"detailed_explanation":"It deleted an image."}}}}`, "Blocked. It deleted an image."},
		{"a limited account", &geminiFormat, `{"candidates":[{"finishReason":"PUP_LIMITED_DISABLED"}]}`, "limited or disabled the account"},
	} {
		t.Run(test.name, func(t *testing.T) {
			k, _ := canned(t, test.format, test.event)
			failure := k.fails(llm.Refusal)
			Contains(t, failure.Message, test.want)
			Equal(t, fault.SuspectOf(&failure), fault.NotContent)
		})
	}
}

// geminiInParts is a talk whose requests get these streams in turn. The last one repeats.
func geminiInParts(t *testing.T, streams ...string) (k *talk, bodies *[]string) {
	bodies = new([]string)
	client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		stream := streams[min(len(*bodies), len(streams)-1)]
		*bodies = append(*bodies, string(body))
		stream = strings.ReplaceAll(stream, "COUNT", fmt.Sprint(len(*bodies)))
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("data: " + stream))}, nil
	})}
	return newTalk(t, (&cloud{format: &geminiFormat}).describe(), provider.Endpoint{BaseURL: "https://model.test", Client: client}).say("Hi"), bodies
}

func geminiChunk(text, fields string) string {
	return `{"candidates":[{"content":{"parts":[{"text":"` + text + `"}]},` + fields + `}],"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":10}}`
}

func TestGeminisReplyInSeveralParts(t *testing.T) {
	t.Run("is joined", func(t *testing.T) {
		k, bodies := geminiInParts(t,
			geminiChunk("One ", `"finishReason":"CONTINUATION","continuationToken":"YQ=="`),
			geminiChunk("two ", `"continuationToken":"Yg=="`)+"\n\ndata: "+`{"candidates":[{"finishReason":"CONTINUATION"}]}`,
			geminiChunk("three.", `"finishReason":"STOP"`))
		reply := k.ask()
		Equal(t, show(reply), "One two three.")
		Equal(t, k.streamed(), "One two three.")
		Equal(t, reply.StopReason, llm.StopDone)
		Equal(t, reply.Usage, llm.Usage{Input: 100, Output: 30, TotalTokens: 130})
		Equal(t, strings.Replace((*bodies)[1], `"continuationToken":"YQ==",`, "", 1), (*bodies)[0])
		Contains(t, (*bodies)[2], `"continuationToken":"Yg=="`)
		k.say("More").ask()
		Lacks(t, (*bodies)[3], "continuationToken")
	})
	for token, requests := range map[string]int{"same": 2, "COUNT": 64} {
		t.Run("ends though the server has more, with the token "+token, func(t *testing.T) {
			k, bodies := geminiInParts(t, geminiChunk("On ", `"finishReason":"CONTINUATION","continuationToken":"`+token+`"`))
			Equal(t, k.ask().StopReason, llm.StopLength)
			Equal(t, len(*bodies), requests)
		})
	}
	t.Run("fails if a later part breaks off", func(t *testing.T) {
		k, _ := geminiInParts(t, geminiChunk("One ", `"finishReason":"CONTINUATION","continuationToken":"YQ=="`), geminiChunk("tw", `"index":0`))
		k.fails(llm.Transient)
	})
}

func TestOpenAIsLongCache(t *testing.T) {
	long := func(_ *talk, e *provider.Endpoint) { e.LongCache = true }
	for _, test := range []struct{ name, model, options, retention string }{
		{"gpt-5.5", atOpenAI + `"id":"gpt-5.5"}`, "null", `"24h"`},
		{"gpt-5.6", atOpenAI + `"id":"gpt-5.6-sol"}`, `{"ttl":"12h"}`, "null"},
		{"gpt-6", atOpenAI + `"id":"gpt-6-astra"}`, `{"ttl":"12h"}`, "null"},
		{"switched off", atOpenAI + `"id":"gpt-6","compat":{"supportsExplicitPromptCacheMode":false}}`, "null", `"24h"`},
		{"Chat Completions, which has no long ttl", strings.Replace(chatAt("api.openai.com"), `"m"`, `"gpt-6-sol"`, 1), "null", `"24h"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			request := sent(t, test.model, long)
			Equal(t, request.field("prompt_cache_options"), test.options)
			Equal(t, request.field("prompt_cache_retention"), test.retention)
			Lacks(t, string(sent(t, test.model, nil).body), "prompt_cache_options", "prompt_cache_retention")
		})
	}
	t.Run("has its own price", func(t *testing.T) {
		k, _ := canned(t, &responsesFormat, `{"type":"response.completed","response":{"status":"completed",`+
			`"output":[{"type":"message","content":[{"text":"Hi"}]}],"usage":{"input_tokens":3000000,`+
			`"input_tokens_details":{"cache_write_tokens":3000000,"cache_write_tokens_details":{"ttl_12h_tokens":2000000,"ttl_30m_tokens":1000000}}}}}`)
		k.Model.ContextWindow = 0
		Equal(t, llm.Rates{Input: 2, CacheWrite: 2.5}.Price(k.ask().Usage).Total, 12.5)
	})
}
