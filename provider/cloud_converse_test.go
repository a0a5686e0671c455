package provider_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

var converseFormat = format{
	api: llm.APIBedrock, provider: "amazon-bedrock", model: "us.anthropic.claude-haiku-4-5-20251001-v1:0",
	path: "/model/us.anthropic.claude-haiku-4-5-20251001-v1:0/converse-stream", keyHeader: "Authorization",
	read: readConverse, write: writeConverse, send: sendFrames,
	invalid:   `{"message":%s}`,
	overflow:  failure{400, `{"message":"The model returned the following errors: Input is too long for requested model."}`},
	throttled: failure{429, `{"message":"Too many tokens, please wait before trying again."}`},
	quota:     failure{429, `{"message":"Too many tokens per day, please wait before trying again."}`},
	midStream: `internalServerException {"message":"The system encountered an unexpected error during processing. Try your request again."}`,
}

// sendFrames takes each event as its name, a space and its payload.
func sendFrames(w http.ResponseWriter, events []string) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for _, event := range events {
		name, payload, _ := strings.Cut(event, " ")
		_, _ = w.Write(AWSEvent(name, payload))
		w.(http.Flusher).Flush()
	}
}

type converseBlock struct {
	Text  *string
	Image *struct {
		Format string
		Source struct{ Bytes string }
	}
	ToolUse *struct {
		ToolUseID, Name string
		Input           json.RawMessage
	}
	ToolResult *struct {
		ToolUseID, Status string
		Content           []converseBlock
	}
	ReasoningContent *struct {
		ReasoningText   *struct{ Text, Signature string }
		RedactedContent string
	}
	CachePoint *cacheControl
}

type converseRequest struct {
	System     []converseBlock
	ToolConfig *struct {
		Tools []struct {
			ToolSpec *struct {
				Name        string
				Description *string
				InputSchema struct{ JSON map[string]any }
			}
			CachePoint *cacheControl
		}
	}
	Messages []struct {
		Role    string
		Content []converseBlock
	}
	InferenceConfig struct {
		MaxTokens         int
		Temperature, TopP float64
		StopSequences     []string
	}
	AdditionalModelRequestFields json.RawMessage
	GuardrailConfig              map[string]string
}

func readConverse(c *cloud, r *request) {
	var body converseRequest
	c.decode(r, r.body, &body)
	claude := strings.Contains(c.model, "claude")
	cachePoints := bytes.Count(r.body, []byte(`"cachePoint":`))
	r.require(cachePoints <= 4, "A maximum of 4 blocks with cache_control may be provided")
	r.require(cachePoints == 0 || claude, "You invoked an unsupported model or your request did not allow prompt caching.")
	var additional struct {
		Thinking struct {
			Budget int `json:"budget_tokens"`
		}
	}
	_ = json.Unmarshal(body.AdditionalModelRequestFields, &additional) // There may be none.
	budget := additional.Thinking.Budget
	r.require(budget == 0 || budget >= 1024 && budget < body.InferenceConfig.MaxTokens, "`max_tokens` must be greater than `thinking.budget_tokens`")
	if body.ToolConfig != nil {
		for _, tool := range body.ToolConfig.Tools {
			if spec := tool.ToolSpec; spec != nil {
				r.require(spec.InputSchema.JSON["type"] == "object", "inputSchema.json.type must be one of the following: object")
				r.require(spec.Description == nil || *spec.Description != "", "description must have length greater than or equal to 1")
				r.see("tool: %s", spec.Name)
			}
		}
	}
	for _, b := range body.System {
		seeConverseBlock(r, "system", b)
	}
	r.see("setting: %d", budget)
	readConverseMessages(c, r, body)
}

func readConverseMessages(c *cloud, r *request, body converseRequest) {
	const unanswered = "Expected toolResult blocks for the following Ids"
	var open []string
	used := map[string]bool{}
	for i, m := range body.Messages {
		r.require(m.Role == []string{"user", "assistant"}[i%2], "A conversation must alternate between user and assistant roles.")
		r.require(i < len(body.Messages)-1 || m.Role == "user", "The last turn must be a user message.")
		r.require(m.Role == "user" || len(open) == 0, unanswered)
		r.require(len(m.Content) > 0, "The content field in the Message object is empty.")
		for _, b := range m.Content {
			r.require(b.ToolUse == nil && b.ToolResult == nil || body.ToolConfig != nil,
				"The toolConfig field must be defined when using toolUse and toolResult content blocks.")
			r.require(m.Role == "assistant" || len(open) == 0 || b.ToolResult != nil, unanswered)
			switch {
			case b.ReasoningContent != nil && b.ReasoningContent.ReasoningText != nil:
				thought := b.ReasoningContent.ReasoningText
				if strings.Contains(c.model, "claude") {
					r.require(thought.Signature == c.sign(thought.Text), "Invalid `signature` in `thinking` block")
				} else {
					r.require(thought.Signature == "", "This model doesn't support the reasoningContent.reasoningText.signature field")
				}
				r.see("thought: %s", thought.Text)
			case b.ReasoningContent != nil:
				r.require(b.ReasoningContent.RedactedContent == c.sign("redacted"), "Invalid `data` in `redacted_thinking` block")
				r.see("thought: (redacted)")
			case b.ToolUse != nil:
				id := b.ToolUse.ToolUseID
				r.require(plainWord.MatchString(id) && plainWord.MatchString(b.ToolUse.Name), "Member must satisfy regular expression pattern")
				r.require(!used[id], "The toolUse blocks contain duplicate Ids")
				isObject := bytes.HasPrefix(b.ToolUse.Input, []byte("{"))
				r.require(isObject && !bytes.Contains(b.ToolUse.Input, []byte(`"":`)), "The format of the value at toolUse.input is invalid.")
				used[id] = true
				open = append(open, id)
				r.see("call: %s %s", b.ToolUse.Name, compact(b.ToolUse.Input))
			case b.ToolResult != nil:
				r.require(slices.Contains(open, b.ToolResult.ToolUseID), "unexpected tool_use_id found in tool_result blocks")
				open = slices.DeleteFunc(open, func(id string) bool { return id == b.ToolResult.ToolUseID })
				for _, inner := range b.ToolResult.Content {
					r.require(b.ToolResult.Status != "error" || inner.Image == nil, "all content must be type `text` if `is_error` is true")
					seeConverseBlock(r, "result", inner)
				}
			default:
				seeConverseBlock(r, m.Role, b)
			}
		}
	}
	r.require(len(open) == 0, unanswered)
}

func seeConverseBlock(r *request, role string, b converseBlock) {
	switch {
	case b.CachePoint != nil:
		r.require(b.CachePoint.Type == "default" && b.Text == nil && role != "result", "a cachePoint must be a block of its own")
	case b.Image != nil:
		r.see("image: image/%s %s", b.Image.Format, b.Image.Source.Bytes)
	default:
		text := *cmp.Or(b.Text, new(""))
		r.require(strings.TrimSpace(text) != "", "The text field in the ContentBlock object is blank.")
		r.see("%s: %s", role, text)
	}
}

func writeConverse(c *cloud, t turn) []string {
	events := []string{`messageStart {"p":"abcd","role":"assistant"}`}
	index := 0
	add := func(delta string) {
		events = append(events, fmt.Sprintf(`contentBlockDelta {"contentBlockIndex":%d,"delta":%s}`, index, delta))
	}
	addHalves := func(delta, text string) {
		for _, half := range halves(text) {
			add(fmt.Sprintf(delta, JSON(half)))
		}
	}
	end := func() {
		events = append(events, fmt.Sprintf(`contentBlockStop {"contentBlockIndex":%d}`, index))
		index++
	}
	const signature = `{"reasoningContent":{"signature":%q}}`
	switch t.thinking {
	case "":
	case "(redacted)":
		data, _ := base64.StdEncoding.DecodeString(c.sign("redacted"))
		for _, piece := range [][]byte{data[:4], data[4:]} { // The first is padded.
			add(`{"reasoningContent":{"redactedContent":` + JSON(piece) + `}}`)
		}
		end()
	case "(omitted)":
		add(fmt.Sprintf(signature, c.sign("")))
		end()
	default:
		addHalves(`{"reasoningContent":{"text":%s}}`, t.thinking)
		add(fmt.Sprintf(signature, c.sign(t.thinking)))
		end()
	}
	if t.text != "" {
		addHalves(`{"text":%s}`, t.text)
		end()
	}
	reason := "end_turn"
	for _, arguments := range t.calls {
		events = append(events,
			fmt.Sprintf(`contentBlockStart {"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%q,"name":"read"}}}`, index, c.newID("tooluse_")))
		addHalves(`{"toolUse":{"input":%s}}`, arguments)
		end()
		reason = "tool_use"
	}
	reason = cmp.Or(map[string]string{"length": "max_tokens", "refusal": "content_filtered"}[t.stop], reason)
	return append(events,
		`messageStop {"stopReason":"`+reason+`"}`,
		`metadata {"metrics":{"latencyMs":5},
		"usage":{"inputTokens":100,"cacheReadInputTokens":900,"cacheWriteInputTokens":0,"outputTokens":50,"totalTokens":1050}}`)
}
