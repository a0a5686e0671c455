package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// canned is a talk with a server that answers each request with these events.
func canned(t *testing.T, f *format, events ...string) (k *talk, lastBody *string) {
	lastBody = new(string)
	client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		*lastBody = string(body)
		stream := "data: " + strings.Join(events, "\n\ndata: ")
		if f.send != nil {
			framed := httptest.NewRecorder()
			f.send(framed, events)
			stream = framed.Body.String()
		}
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(stream))}, nil
	})}
	return newTalk(t, (&cloud{format: f}).describe(), provider.Endpoint{BaseURL: "https://model.test", Client: client}).say("Hi"), lastBody
}

func TestClaudesHiddenThinkingIsReplayed(t *testing.T) {
	c := startCloud(t, &messagesFormat, turn{thinking: "(redacted)", calls: []string{""}}, turn{thinking: "(omitted)", text: "Done."}, done)
	k := c.talk().say("Hi")
	Equal(t, k.ask().Content[0].Redacted, true)
	k.answer().ask()
	k.say("More").ask()
	Contains(t, c.last().prompt(), "thought: (redacted)\ncall: read {}\nresult: file 0\nthought: \nassistant: Done.\n")
}

func TestClaudesHourOfCacheCostsTwiceTheInput(t *testing.T) {
	k, _ := canned(t, &messagesFormat,
		`{"type":"message_start","message":{"usage":{"cache_creation_input_tokens":3000000,"cache_creation":{"ephemeral_1h_input_tokens":1000000}}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"server_tool_use","id":"s","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{}"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Hi"}}`, `{"type":"message_stop"}`)
	reply := k.ask()
	Equal(t, show(reply), "Hi")
	Equal(t, llm.Rates{Input: 4, CacheWrite: 5}.Price(reply.Usage).Total, 18)
}

func TestResponsesItemsThatChangeTheirIDOrComeWhole(t *testing.T) {
	k, body := canned(t, &responsesFormat,
		`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"x"}}`,
		`{"type":"response.reasoning_summary_text.delta","output_index":0,"item_id":"y","delta":"One"}`,
		`{"type":"response.reasoning_summary_part.added","output_index":0}`,
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"text":"One"},{"text":"Two"}]}}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"So."}]}}`,
		`{"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","id":"fc_1","call_id":"c","name":"read","arguments":"{}"}}`,
		`{"type":"response.completed","response":{"status":"completed","output":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"late"}]}}`)
	Equal(t, show(k.ask()), "(One\n\nTwo)So.[read {}]")
	Equal(t, k.streamed(), "(One\n\nTwo)So.[read {}]")
	k.answer().ask()
	Contains(t, *body, `"encrypted_content":"late"`, `"id":"msg_1"`, `"phase":"commentary"`, `"id":"fc_1"`, `"call_id":"c"`)
}

func TestChatProofsAndUsage(t *testing.T) {
	const end = `{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],`
	k, body := canned(t, &chatFormat, `{"choices":[{"delta":{"reasoning_text":"hm"}}]}`, `{"choices":[{"delta":{"reasoning_opaque":"o"}}]}`, end+`"x":1}`)
	Equal(t, k.ask().Content[0].Signature, `{"field":"reasoning_text","reasoning_opaque":"o"}`)
	k.say("More").ask()
	Contains(t, *body, `"reasoning_text":"hm"`, `"reasoning_opaque":"o"`)

	const encrypted = `{"type":"reasoning.encrypted","data":"e","id":"rs_1","index":0}`
	k, body = canned(t, &chatFormat, `{"choices":[{"delta":{"reasoning_details":[`+encrypted+`,`+encrypted+`]}}]}`, end+`"x":1}`)
	k.ask()
	k.say("More").ask()
	Contains(t, *body, `"reasoning_details":[`+encrypted+`,`+encrypted+`]`)

	const counts = `{"prompt_tokens":10,"completion_tokens":2,`
	for usage, want := range map[string]string{
		`"usage":` + counts + `"prompt_cache_hit_tokens":8}`:                      "2 8 0 2 0",
		`"x_groq":{"usage":` + counts + `"total_tokens":12}}`:                     "10 0 0 2 0",
		`"usage":` + counts + `"total_tokens":42}`:                                "10 0 0 32 0",
		`"usage":` + counts + `"prompt_tokens_details":{"cache_write_tokens":6}}`: "4 0 6 2 0",
		`"usage":` + counts + `"cost":0.5,"is_byok":false}`:                       "10 0 0 2 0.5",
		`"usage":` + counts + `"cost":0.5,"is_byok":true}`:                        "10 0 0 2 0",
		`"usage":` + counts + `"cost":{"total":1}}`:                               "10 0 0 2 0",
	} {
		k, _ = canned(t, &chatFormat, end+usage+"}")
		u := k.ask().Usage
		Equal(t, fmt.Sprint(u.Input, u.CacheRead, u.CacheWrite, u.Output, llm.Rates{}.Price(u).Total), want)
	}
}

func TestEndsThatAreNoAnswer(t *testing.T) {
	for _, c := range []struct {
		*format
		event string
		kind  llm.ErrorKind
	}{
		{&geminiFormat, `{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`, llm.Refusal},
		{&geminiFormat, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, llm.Erratic},
		{&messagesFormat, `{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"}}`, llm.Overflow},
		{&messagesFormat, `{"type":"content_block_delta","index":"x"}`, llm.Erratic},
		{&responsesFormat, `{"type":"error","code":"rate_limit_exceeded","message":"Slow down"}`, llm.Transient},
		{&responsesFormat, `{"type":"response.failed","response":{"status":"failed"}}`, llm.Erratic},
		{&chatFormat, `{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`, llm.Refusal},
	} {
		k, _ := canned(t, c.format, c.event)
		k.fails(c.kind)
	}
	k := startCloud(t, &geminiFormat, turn{fail: geminiFormat.throttled}).talk().say("Hi")
	Equal(t, k.fails(llm.Transient).RetryAfter, 26*time.Second)
}

// Whatever a server sends, the reply can be stored and sent back.
func FuzzStream(f *testing.F) {
	for i, format := range formats {
		f.Add(uint8(i), strings.NewReplacer("\n", "", "\t", "", "}\x00", "}\n").Replace(strings.Join(format.write(&cloud{format: format}, twoCalls), "\x00")))
	}
	f.Fuzz(func(t *testing.T, format uint8, events string) {
		k, body := canned(t, formats[int(format)%len(formats)], strings.Split(events, "\n")...)
		if _, err := k.try(t.Context()); err == nil {
			k.ask()
			k.answer().say("More").ask()
			Equal(t, compact([]byte(*body)) != "", true)
		}
	})
}
