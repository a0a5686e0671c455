package provider_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

const openAIInvalid = `{"error":{"message":%s,"type":"invalid_request_error","param":null,"code":null}}`

var (
	openAIThrottled = failure{429, `{"error":{"message":"Rate limit reached for gpt-5 on tokens per min (TPM). Please try again in 2s. Visit https://platform.openai.com/account/billing.","type":"tokens","code":"rate_limit_exceeded"}}`}
	openAIQuota     = failure{429, `{"error":{"message":"You exceeded your current quota, please check your plan and billing details.","type":"insufficient_quota","code":"insufficient_quota"}}`}
)

var responsesFormat = format{
	api: llm.APIResponses, provider: "openai", model: "gpt-5.4", base: "/v1", path: "/v1/responses", keyHeader: "Authorization",
	read: readResponses, write: writeResponses, invalid: openAIInvalid, throttled: openAIThrottled, quota: openAIQuota,
	overflow:  failure{200, `data: {"type":"response.failed","response":{"status":"failed","error":{"code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}}}` + "\n\n"},
	midStream: `{"type":"response.failed","response":{"status":"failed","error":{"code":"server_is_overloaded","message":"Our servers are currently overloaded."}}}`,
}

type responsesPart struct {
	Type, Text, Detail string
	Annotations        []any
	ImageURL           string `json:"image_url"`
}

func readResponses(c *cloud, r *request) {
	var body struct {
		Model      string
		Stream     bool
		Store      *bool
		Include    []string
		Reasoning  struct{ Effort, Summary string }
		Limit      *int   `json:"max_output_tokens"`
		CacheKey   string `json:"prompt_cache_key"`
		Retention  string `json:"prompt_cache_retention"`
		ToolChoice string `json:"tool_choice"`
		Tools      []struct {
			Type, Name, Description string
			Parameters              map[string]any
			Strict                  *bool
		}
		Input []struct {
			Type, ID, Role, Status, Phase, Name, Arguments string
			Content, Output, Summary                       json.RawMessage
			Encrypted                                      string `json:"encrypted_content"`
			CallID                                         string `json:"call_id"`
		}
	}
	c.decode(r, r.body, &body)
	r.require(body.Stream && body.Store != nil && !*body.Store, "Store must be set to false")
	r.require(body.Limit == nil || *body.Limit >= 16, "Invalid 'max_output_tokens': integer below minimum value")
	r.require(body.Limit == nil || !strings.Contains(r.URL.Path, "codex"), "Unsupported parameter: max_output_tokens")
	r.require(len(body.CacheKey) <= 64, "Invalid 'prompt_cache_key': string too long")
	r.require(body.Reasoning.Effort == "" || slices.Contains(body.Include, "reasoning.encrypted_content") || c.lenient, "the reasoning would be lost")
	for _, tool := range body.Tools {
		r.require(tool.Type == "function" && tool.Parameters != nil && (tool.Strict != nil || c.lenient), "Invalid schema for function")
		r.see("tool: %s", tool.Name)
	}
	r.see("setting: %s", body.CacheKey)
	var open []string
	reasoning := false
	for i, item := range body.Input {
		r.require(len(item.ID) <= 64 && len(item.CallID) <= 64, "Invalid 'input[%d].id': string too long", i)
		switch cmp.Or(item.Type, "message") {
		case "reasoning":
			r.require(item.Encrypted != "", "Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID)
			r.require(item.Summary != nil, "Missing required parameter: 'input[%d].summary'", i)
			r.require(item.Encrypted == c.sign(item.ID), "The encrypted content for item %s could not be verified.", item.ID)
			r.require(i+1 < len(body.Input) && body.Input[i+1].Role != "user", "Item of type 'reasoning' was provided without its required following item.")
			eachPart(c, r, item.Summary, "", func(p responsesPart) { r.see("thought: %s", p.Text) })
			reasoning = true
		case "function_call":
			r.require(item.ID == "" || strings.HasPrefix(item.ID, "fc_"), "Invalid 'input[%d].id'. Expected an ID that begins with 'fc'.", i)
			r.require(!strings.HasPrefix(item.ID, "fc_reasoned") || reasoning, "Item of type 'function_call' was provided without its required 'reasoning' item")
			r.require(plainWord.MatchString(item.Name) && item.CallID != "", "Invalid 'input[%d].name': string does not match pattern", i)
			open = append(open, item.CallID)
			r.see("call: %s %s", item.Name, item.Arguments)
		case "function_call_output":
			r.require(slices.Contains(open, item.CallID), "No tool call found for function call output with call_id %s.", item.CallID)
			open = slices.DeleteFunc(open, func(id string) bool { return id == item.CallID })
			reasoning = false
			eachPart(c, r, item.Output, "input_text", func(p responsesPart) { seeResponsesPart(r, "result", p) })
		case "message":
			r.require(item.ID == "" || strings.HasPrefix(item.ID, "msg"), "Invalid 'input[%d].id'. Expected an ID that begins with 'msg'.", i)
			role := strings.Replace(item.Role, "developer", "system", 1)
			eachPart(c, r, item.Content, "input_text", func(p responsesPart) { seeResponsesPart(r, role, p) })
			reasoning = reasoning && role == "assistant"
		default:
			r.require(false, "Invalid value: '%s'", item.Type)
		}
	}
	r.require(len(open) == 0, "No tool output found for function call")
}

func seeResponsesPart(r *request, role string, p responsesPart) {
	if p.Type == "input_image" {
		seeDataURL(r, p.ImageURL)
		return
	}
	r.require((p.Type == "output_text") == (role == "assistant"), "Invalid value: '%s' for the role %s", p.Type, role)
	r.see("%s: %s", role, p.Text)
}

func seeDataURL(r *request, url string) {
	kind, data, ok := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	r.require(ok, "Invalid 'image_url'. Expected a base64-encoded data URL")
	r.see("image: %s %s", kind, data)
}

func writeResponses(c *cloud, t turn) []string {
	events := []string{`{"type":"response.created","response":{"id":"reply","status":"in_progress","error":null,"output":[],"usage":null}}`}
	var output []string
	item := func(id, start, deltaType, body, done string) {
		index := len(output)
		events = append(events, fmt.Sprintf(`{"type":"response.output_item.added","output_index":%d,"item":{"id":%q,%s}}`, index, id, start))
		for _, half := range halves(body) {
			events = append(events, fmt.Sprintf(`{"type":"response.%s.delta","output_index":%d,"item_id":%q,"delta":%s}`, deltaType, index, id, JSON(half)))
		}
		output = append(output, fmt.Sprintf(`{"id":%q,%s}`, id, done))
		events = append(events, fmt.Sprintf(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, index, output[index]))
	}
	callItem := "fc_"
	if t.thinking != "" {
		id := c.newID("rs_")
		item(id, `"type":"reasoning","summary":[]`, "reasoning_summary_text", t.thinking,
			fmt.Sprintf(`"type":"reasoning","encrypted_content":%q,"summary":[{"type":"summary_text","text":%s}]`, c.sign(id), JSON(t.thinking)))
		callItem = "fc_reasoned"
	}
	if t.text != "" {
		item(c.newID("msg_"), `"type":"message","role":"assistant","status":"in_progress","content":[]`, "output_text", t.text,
			`"type":"message","role":"assistant","status":"completed","phase":"final_answer","content":[{"type":"output_text","annotations":[],"text":`+JSON(t.text)+`}]`)
	}
	for _, arguments := range t.calls {
		head := `"type":"function_call","name":"read","call_id":"` + c.newID("call_") + `","arguments":`
		item(c.newID(callItem+strings.Repeat("0", 40)), head+`""`, "function_call_arguments", arguments, head+JSON(arguments))
	}
	status, details := "completed", "null"
	if reason := map[string]string{"length": "max_output_tokens", "refusal": "content_filter"}[t.stop]; reason != "" {
		status, details = "incomplete", `{"reason":"`+reason+`"}`
	}
	return append(events, `{"type":"keepalive"}`, fmt.Sprintf(`{"type":"response.%s","response":{"id":"reply","status":%[1]q,"error":null,"incomplete_details":%s,"output":[%s],
		"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":900},"output_tokens":50,"output_tokens_details":{"reasoning_tokens":20},"total_tokens":1050}}}`,
		status, details, strings.Join(output, ",")))
}
