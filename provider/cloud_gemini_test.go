package provider_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func googleQuota(id string) failure {
	return failure{429, `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota, please check your plan and billing details.",
		"details":[{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"` + id + `"}]},
		{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"26s"}]}}`}
}

var geminiFormat = format{
	api: llm.APIGemini, provider: "google", model: "gemini-3.5-flash", base: "/v1beta",
	path: "/v1beta/models/gemini-3.5-flash:streamGenerateContent", keyHeader: "X-Goog-Api-Key",
	read: readGemini, write: writeGemini,
	invalid:   `{"error":{"code":400,"message":%s,"status":"INVALID_ARGUMENT"}}`,
	overflow:  failure{400, `[{"error":{"code":400,"message":"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).","status":"INVALID_ARGUMENT"}}]`},
	throttled: googleQuota("GenerateContentInputTokensPerModelPerMinute-FreeTier"),
	quota:     googleQuota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
	midStream: `{"error":{"code":503,"message":"The model is overloaded. Please try again later.","status":"UNAVAILABLE"}}`,
}

type geminiPart struct {
	Text             *string
	Thought          bool
	ThoughtSignature string
	InlineData       *struct{ MimeType, Data string }
	FunctionCall     *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response struct{ Output, Error string }
		Parts    []geminiPart
	}
}

func readGemini(c *cloud, r *request) {
	type content struct {
		Role  string
		Parts []geminiPart
	}
	var body struct {
		SystemInstruction content
		Contents          []content
		Tools             []struct {
			FunctionDeclarations []struct {
				Name, Description    string
				ParametersJSONSchema map[string]any
			}
		}
		ToolConfig       struct{ FunctionCallingConfig struct{ Mode string } }
		GenerationConfig struct {
			MaxOutputTokens int
			ThinkingConfig  struct {
				IncludeThoughts bool
				ThinkingLevel   string
				ThinkingBudget  *int
			}
		}
	}
	c.decode(r, r.body, &body)
	r.require(r.URL.Query().Get("alt") == "sse", "without alt=sse the answer is one JSON list")
	modern := !strings.Contains(r.URL.Path, "gemini-2")
	thinking := body.GenerationConfig.ThinkingConfig
	r.require(thinking.ThinkingLevel == "" || modern && thinking.ThinkingBudget == nil, "Thinking level is not supported for this model, or beside a budget")
	r.require(slices.Contains([]string{"", "MINIMAL", "LOW", "MEDIUM", "HIGH"}, thinking.ThinkingLevel), "Invalid value at thinking_level")
	r.require(!strings.Contains(r.URL.Path, "pro") || *cmp.Or(thinking.ThinkingBudget, new(128)) >= 128, "Budget 0 is invalid. This model only works in thinking mode.")
	for _, tool := range body.Tools {
		for _, function := range tool.FunctionDeclarations {
			r.see("tool: %s", function.Name)
		}
	}
	for _, p := range body.SystemInstruction.Parts {
		r.see("system: %s", *p.Text)
	}
	var open []string
	for _, turn := range body.Contents {
		r.require(len(turn.Parts) > 0 && (turn.Role == "user" || turn.Role == "model"), "contents.parts must not be empty, and the role is user or model")
		r.require(len(open) == 0 || len(open) == len(turn.Parts), "Please ensure that the number of function response parts is equal to the number of function call parts")
		awaited := open
		open = nil
		for i, p := range turn.Parts {
			skipped := p.ThoughtSignature == "skip_thought_signature_validator"
			r.require(p.ThoughtSignature == "" || skipped || p.ThoughtSignature == c.sign("part"), "Corrupted thought signature.")
			r.require(len(awaited) == 0 || p.FunctionResponse != nil, "a function response turn must come immediately after a function call turn")
			switch call, result := p.FunctionCall, p.FunctionResponse; {
			case call != nil:
				r.require(len(open) > 0 || !modern || p.ThoughtSignature != "", "Function call is missing a thought_signature in functionCall parts.")
				r.require(bytes.HasPrefix(call.Args, []byte("{")), "Invalid value at function_call.args")
				open = append(open, call.ID+call.Name)
				r.see("call: %s %s", call.Name, compact(call.Args))
			case result != nil:
				r.require(i < len(awaited) && awaited[i] == result.ID+result.Name, "a function response does not match its call")
				r.require(modern || result.Parts == nil, "Multimodal function responses are not supported for this model.")
				r.see("result: %s", result.Response.Output+result.Response.Error)
				for _, inner := range result.Parts {
					r.see("image: %s %s", inner.InlineData.MimeType, inner.InlineData.Data)
				}
			case p.InlineData != nil:
				r.see("image: %s %s", p.InlineData.MimeType, p.InlineData.Data)
			case p.Text == nil || *p.Text == "" && p.ThoughtSignature == "":
				r.require(false, "required oneof field 'data' must have one initialized field")
			case p.Thought:
				r.see("thought: %s", *p.Text)
			default:
				r.see("%s: %s", strings.Replace(turn.Role, "model", "assistant", 1), *p.Text)
			}
		}
	}
	r.require(len(open) == 0, "Requests ending with a model turn are not supported.")
}

func writeGemini(c *cloud, t turn) []string {
	var events []string
	part := func(format string, args ...any) {
		events = append(events, `{"responseId":"reply","candidates":[{"content":{"role":"model","parts":[`+fmt.Sprintf(format, args...)+`]}}]}`)
	}
	if t.thinking != "" {
		for _, half := range halves(t.thinking) {
			part(`{"text":%s,"thought":true}`, JSON(half))
		}
	}
	if t.text != "" {
		for _, half := range halves(t.text) {
			part(`{"text":%s}`, JSON(half))
		}
	}
	// The signature is on the first call, or else on an empty part at the end.
	signature := `,"thoughtSignature":"` + c.sign("part") + `"`
	for _, arguments := range t.calls {
		part(`{"functionCall":{"name":"read","args":%s}%s}`, arguments, signature)
		signature = ""
	}
	part(`{"text":""%s}`, signature)
	reason := cmp.Or(map[string]string{"length": "MAX_TOKENS", "refusal": "SAFETY"}[t.stop], "STOP")
	return append(events, `{"candidates":[{"content":{"role":"model"},"finishReason":"`+reason+`"}],
		"usageMetadata":{"promptTokenCount":1000,"cachedContentTokenCount":900,"candidatesTokenCount":30,"thoughtsTokenCount":20,"totalTokenCount":1050}}`)
}
