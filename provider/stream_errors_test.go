package provider_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// talkWithBody is a talk with a server that answers 200 and this body.
func talkWithBody(t *testing.T, f *format, body func(context.Context) io.Reader) *talk {
	client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body(r.Context()))}, nil
	})}
	return newTalk(t, (&cloud{format: f}).describe(), provider.Endpoint{BaseURL: "https://model.test", Client: client}).say("Hi")
}

func TestErrorInAStreamIsToldInEveryShape(t *testing.T) {
	const refusal = `{"code":400,"message":"slot 7 refused"}`
	const end = "data: [DONE]\n\n"
	data := func(event string) string { return "data: " + event + "\n\n" + end }
	for _, c := range []struct {
		name, stream string
		kind         llm.ErrorKind
		want         string
	}{
		{"error field", "error: " + refusal + "\n\n", llm.Permanent, "400: slot 7 refused"},
		{"error field and DONE", "error: " + refusal + "\n\n" + end, llm.Permanent, "400: slot 7 refused"},
		{"error field with CRLF", ": ping\r\n\r\nerror:" + refusal + "\r\n\r\n" + end, llm.Permanent, "400: slot 7 refused"},
		{"error field without a blank line", "error: " + refusal + "\n" + end, llm.Permanent, "400: slot 7 refused"},
		{"error field without a line end", "error: " + refusal, llm.Permanent, "400: slot 7 refused"},
		{"long error field", `error: {"code":400,"pad":"` + strings.Repeat("x", 9000) + `","message":"no"}` + "\n\n", llm.Permanent, "400: no"},
		{"error field that passes", `error: {"code":503,"message":"no slot"}` + "\n\n" + end, llm.Transient, "503: no slot"},
		{"error field of an overflow", `error: {"code":400,"message":"the request exceeds the available context size"}` + "\n\n" + end, llm.Overflow, "exceeds"},
		{"bare JSON after an event", "data: {}\n\n{\n  \"error\": {\n    \"code\": 400,\n    \"message\": \"no\"\n  }\n}\n", llm.Permanent, "400: no"},
		{"bare JSON and DONE", `{"error":` + refusal + "}\n\n" + end, llm.Permanent, "400: slot 7 refused"},
		{"list of one", `[{"error":` + refusal + `}]`, llm.Permanent, "400: slot 7 refused"},
		{"list in an event", data(`[{"error":` + refusal + `}]`), llm.Permanent, "400: slot 7 refused"},
		{"code and message", data(refusal), llm.Permanent, "400: slot 7 refused"},
		{"code beside the error", data(`{"error":"no","status":422}`), llm.Permanent, "422: no"},
		{"named code", data(`{"code":"InvalidParameter","message":"no"}`), llm.Permanent, "no"},
		{"code and msg", `{"code":401,"msg":"no","success":false}`, llm.Permanent, "401: no"},
		{"error_type", data(`{"error":"no","error_type":"validation"}`), llm.Permanent, "no"},
		{"type without a status", data(`{"type":"error","error":{"type":"authentication_error","message":"no"}}`), llm.Permanent, "no"},
		{"type and message", data(`{"type":"response.error","code":"model_not_found","message":"no"}`), llm.Permanent, "no"},
		{"message that is an object", data(`{"object":"error","message":{"detail":"no"},"code":422}`), llm.Permanent, "422: no"},
		{"detail", data(`{"detail":"tools are not supported"}`), llm.Permanent, "tools are not supported"},
		{"list of errors", data(`{"errors":[{"message":"no","code":400}],"success":false}`), llm.Permanent, "400: no"},
		{"base_resp", data(`{"choices":null,"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`), llm.Quota, "insufficient balance"},
		{"error_msg", data(`{"error_code":336100,"error_msg":"try again later"}`), llm.Transient, "try again later"},
		{"error in the choice", data(`{"choices":[{"delta":{},"finish_reason":"error","error":` + refusal + `}]}`), llm.Permanent, "400: slot 7 refused"},
		{"x_groq", data(`{"choices":[],"x_groq":{"error":"over capacity, try again"}}`), llm.Transient, "over capacity"},
		{"plain text", data("the model has gone"), llm.Erratic, "the model has gone"},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, f *format) {
				whole := talkWithBody(t, f, func(context.Context) io.Reader { return strings.NewReader(c.stream) })
				Contains(t, whole.fails(c.kind).Message, c.want)
				bytewise := talkWithBody(t, f, func(context.Context) io.Reader { return iotest.OneByteReader(strings.NewReader(c.stream)) })
				Contains(t, bytewise.fails(c.kind).Message, c.want)
			})
		})
	}
}

func TestErrorFieldEndsAStreamThatStaysOpen(t *testing.T) {
	k := talkWithBody(t, &chatFormat, func(ctx context.Context) io.Reader {
		open, closer := io.Pipe()
		context.AfterFunc(ctx, func() { _ = closer.Close() })
		return io.MultiReader(strings.NewReader(Deltas(Text("Half"))+"error: {\"code\":400,\"message\":\"no\"}\n\n"), open)
	})
	partial, err := k.try(t.Context())
	ErrorContains(t, err, "400: no")
	Equal(t, show(partial), "Half")
}

func TestHarmlessEventsAreNoErrors(t *testing.T) {
	for name, event := range map[string]string{
		"base_resp of a success": `data: {"choices":[],"base_resp":{"status_code":0,"status_msg":""}}`,
		"code of a success":      `data: {"code":0,"message":"Success"}`,
		"message without a code": `data: {"message":"still working"}`,
		"empty errors":           `data: {"errors":[],"error":null}`,
		"empty error field":      `error: null`,
		"text about an error":    `data: {"choices":[{"delta":{"reasoning_content":"\nerror: x\n\n"}}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			k := talkWithBody(t, &chatFormat, func(context.Context) io.Reader {
				return strings.NewReader(event + "\n\n" + Deltas(Text("Hi")) + Finish("stop"))
			})
			Equal(t, k.ask().Content.Text(), "Hi")
		})
	}
}

func TestGeminisReasonForEndingAReplyIsTold(t *testing.T) {
	k, _ := canned(t, &geminiFormat, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL","finishMessage":"Malformed function call: read("}]}`)
	Contains(t, k.fails(llm.Erratic).Message, "Malformed function call: read(")
}

func TestResponsesCallsThatAreNamedAlikeAreAllKept(t *testing.T) {
	k, _ := canned(t, &responsesFormat,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"read","arguments":"{\"path\":\"a\"}"}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"read","arguments":"{\"path\":\"b\"}"}}`,
		`{"type":"response.completed","response":{"status":"completed"}}`)
	Equal(t, show(k.ask()), `[read {"path":"a"}][read {"path":"b"}]`)
}

func TestReplyThatIsNotStreamedIsRead(t *testing.T) {
	for f, body := range map[*format]string{
		&messagesFormat: `{"type":"message","id":"m","stop_reason":"tool_use",
			"content":[{"type":"text","text":"So."},{"type":"tool_use","id":"c","name":"read","input":{"path":"a"}}]}`,
		&responsesFormat: `{"object":"response","id":"r","status":"completed","error":null,"output":[{"type":"message","content":[{"text":"So."}]},
			{"type":"function_call","call_id":"c","name":"read","arguments":"{\"path\":\"a\"}"}]}`,
	} {
		t.Run(f.api, func(t *testing.T) {
			k := talkWithBody(t, f, func(context.Context) io.Reader { return strings.NewReader(body) })
			Equal(t, show(k.ask()), `So.[read {"path":"a"}]`)
		})
	}
}
