package chat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/server"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func user(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(text)}}
}

func newRequest(messages ...*llm.Message) *llm.Request {
	if len(messages) == 0 {
		messages = append(messages, user("hi"))
	}
	return &llm.Request{Model: llm.Model{ID: "m"}, System: "sys", Messages: messages, Tools: []llm.ToolSpec{{Name: "read"}, {Name: "write"}, {Name: "ls"}}}
}

func clientFor(s *Script) *Client { return New(server.New(s.URL+"/v1", nil, nil)) }

func ignore(llm.Delta) {}

func stream(t *testing.T, reply Reply) (*llm.Message, error) {
	t.Helper()
	return clientFor(StartScript(t, reply)).Stream(t.Context(), newRequest(), ignore)
}

// show gives a reply as "(thinking)text[name arguments]".
func show(m *llm.Message) string {
	var b strings.Builder
	for _, block := range m.Content {
		switch {
		case block.Type == llm.BlockThinking:
			b.WriteString("(" + block.Text + ")")
		case block.Type == llm.BlockText:
			b.WriteString(block.Text)
		case block.Fault != "":
			fmt.Fprintf(&b, "[%s %s!]", block.Name, block.Arguments)
		default:
			fmt.Fprintf(&b, "[%s %s]", block.Name, block.Arguments)
		}
	}
	return b.String()
}

func TestCallsAreAssembledFromAnyShapeOfDelta(t *testing.T) {
	const two = `[read {"path":"a"}][write {"path":"b"}]`
	const twoReads = `[read {"path":"a"}][read {"path":"b"}]`
	for name, c := range map[string]struct {
		calls []string
		want  string
	}{
		"no index and no id": {[]string{
			`{"function":{"name":"read","arguments":"{\"pa"}}`, `{"function":{"arguments":"th\":\"a\"}"}}`,
			`{"function":{"name":"write","arguments":"{\"path\":\"b\"}"}}`}, two},
		"no index and no id, one name twice": {[]string{
			`{"function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`, `{"function":{"name":"read","arguments":"{\"path\":\"b\"}"}}`}, twoReads},
		"interleaved by index": {[]string{
			`{"index":0,"id":"x","function":{"name":"read"}}`, `{"index":1,"id":"y","function":{"name":"write"}}`,
			`{"index":0,"function":{"arguments":"{\"path\":\"a\"}"}}`, `{"index":1,"function":{"arguments":"{\"path\":\"b\"}"}}`}, two},
		"interleaved by id": {[]string{
			`{"id":"x","function":{"name":"read"}}`, `{"id":"y","function":{"name":"write"}}`,
			`{"id":"x","function":{"arguments":"{\"path\":\"a\"}"}}`, `{"id":"y","function":{"arguments":"{\"path\":\"b\"}"}}`}, two},
		"an absent index is not 0": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`, `{"index":1,"id":"y","function":{"name":"write"}}`,
			`{"function":{"arguments":"{\"path\":\"b\"}"}}`}, two},
		"every index is 0": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`,
			`{"index":0,"id":"y","function":{"name":"read","arguments":"{\"path\":\"b\"}"}}`}, twoReads},
		"one id for two calls": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`,
			`{"index":1,"id":"x","function":{"name":"read","arguments":"{\"path\":\"b\"}"}}`}, twoReads},
		"the name in every delta": {[]string{
			`{"index":0,"function":{"name":"read","arguments":"{\"pa"}}`, `{"index":0,"function":{"name":"read","arguments":"th\":\"a\"}"}}`,
			`{"index":0,"function":{"name":"read","arguments":""}}`}, `[read {"path":"a"}]`},
		"a new id in every delta": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"pa"}}`, `{"index":0,"id":"y","function":{"name":"","arguments":"th\":\"a\"}"}}`}, `[read {"path":"a"}]`},
		"the name in pieces": {[]string{
			`{"index":0,"id":"x","function":{"name":"re"}}`, `{"index":0,"function":{"name":"ad","arguments":"{}"}}`}, `[read {}]`},
		"all repeated at the end": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`,
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`}, `[read {"path":"a"}]`},
		"empty braces first": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{}"}}`, `{"index":0,"function":{"arguments":"{\"path\":"}}`,
			`{"index":0,"function":{"arguments":"\"a\"}"}}`}, `[read {"path":"a"}]`},
		"a nested object like its parent": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"a\":"}}`, `{"index":0,"function":{"arguments":"{\"a\":1}"}}`,
			`{"index":0,"function":{"arguments":"}"}}`}, `[read {"a":{"a":1}}]`},
		"one id and one index for two calls": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`,
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"b\"}"}}`}, twoReads},
		"a new id and the name in every delta": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"pa"}}`, `{"index":0,"id":"y","function":{"name":"read","arguments":"th\":\"a\"}"}}`}, `[read {"path":"a"}]`},
		"empty braces last": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`, `{"index":0,"function":{"arguments":"{}"}}`}, `[read {"path":"a"}]`},
		"each delta has all so far": {[]string{
			`{"index":0,"id":"x","function":{"name":"read","arguments":"{\"pa"}}`, `{"index":0,"function":{"arguments":"{\"path\":"}}`,
			`{"index":0,"function":{"arguments":"{\"path\":\"a\"}"}}`}, `[read {"path":"a"}]`},
		"arguments as an object":  {[]string{`{"id":7,"function":{"name":"read","arguments":{"z":1,"a":2}}}`}, `[read {"z":1,"a":2}]`},
		"empty arguments":         {[]string{`{"function":{"name":"ls","arguments":""}}`}, `[ls {}]`},
		"absent arguments":        {[]string{`{"function":{"name":"ls"}}`, `{"function":{"name":"read","arguments":null}}`}, `[ls {}][read {}]`},
		"arguments encoded twice": {[]string{`{"function":{"name":"read","arguments":"\"{\\\"a\\\":1}\""}}`}, `[read {"a":1}]`},
		"raw newline, stray backslash, trailing comma": {
			[]string{`{"function":{"name":"write","arguments":"{\"c\":\"a\nb\\d\",}"}}`}, `[write {"c":"a\nb\\d"}]`},
		"a backslash with two readings": {[]string{`{"function":{"name":"write","arguments":"{\"c\":\"C:\\dir\\new\"}"}}`}, `[write {}!]`},
		"arguments cut off":             {[]string{`{"function":{"name":"write","arguments":"{\"path\":\"a\",\"content\":\"hal"}}`}, `[write {}!]`},
		"only the brace missing":        {[]string{`{"function":{"name":"write","arguments":"{\"path\":\"a\""}}`}, `[write {}!]`},
		"arguments not an object":       {[]string{`{"function":{"name":"write","arguments":"[1]"}}`}, `[write {}!]`},
		"a decorated name":              {[]string{`{"function":{"name":"functions.Read<|channel|>commentary"}}`}, `[read {}]`},
	} {
		t.Run(name, func(t *testing.T) {
			var deltas []string
			for _, call := range c.calls {
				deltas = append(deltas, `{"tool_calls":[`+call+`]}`)
			}
			m, err := stream(t, Stream(deltas...))
			NoError(t, err)
			Equal(t, show(m), c.want)
			Equal(t, m.StopReason, llm.StopToolUse)
			ids := map[string]bool{"": true}
			for _, call := range m.Content.ToolCalls() {
				if ids[call.ID] {
					t.Errorf("the id %q is empty or taken", call.ID)
				}
				ids[call.ID] = true
			}
		})
	}
}

func TestCallWithNoArgumentsYetIsCutOffAtTheLimit(t *testing.T) {
	m, err := stream(t, Raw(Deltas(Call(0, "read", `{"path":"a"}`), Call(1, "ls", ""))+Finish("length")))
	NoError(t, err)
	Equal(t, show(m), `[read {"path":"a"}][ls {}!]`)
	Contains(t, m.Content[1].Fault, "cut off")
}

func TestNoiseInAStreamIsSkipped(t *testing.T) {
	noise := ":\n\nretry: 3000\n\ndata:\n\n: ping\n\nevent: ping\ndata: alive\n\ndata: {\"choices\":[]}\n\ndata: {\"choices\":null,\"usage\":null,\"error\":null}\n\n"
	whole := noise + Deltas(Text("He")) + noise + Deltas(`{"content":null,"tool_calls":null}`, `{"content":"llo","tool_calls":[]}`) + Finish("stop")
	for name, body := range map[string]string{
		"as it is":             whole,
		"CRLF":                 strings.ReplaceAll(whole, "\n", "\r\n"),
		"no space after data":  strings.ReplaceAll(whole, "data: ", "data:"),
		"no [DONE]":            strings.TrimSuffix(whole, "data: [DONE]\n\n"),
		"no end to last event": strings.TrimSuffix(whole, "\n\ndata: [DONE]\n\n"),
		"an empty error":       strings.ReplaceAll(whole, `"error":null`, `"error":{}`),
		"counts as floats":     strings.Replace(whole, ":120,", ":120.0,", 1),
		"no finish reason":     strings.Replace(whole, `"stop"`, "null", 1),
	} {
		t.Run(name, func(t *testing.T) {
			m, err := stream(t, Raw(body))
			NoError(t, err)
			Equal(t, show(m), "Hello")
			Equal(t, m.Usage, llm.Usage{Input: 80, CacheRead: 40, Output: 12, TotalTokens: 132})
		})
	}
}

func TestOtherShapesOfReply(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		reply Reply
		want  string
	}{
		"not streamed": {Raw(`{"choices":[{"message":{"reasoning":"hm","content":"Hi","tool_calls":[{"id":"a","function":{"name":"ls","arguments":"{}"}}]}}]}`), "(hm)Hi[ls {}]"},
		"typed parts":  {Stream(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"Hi"}]}`), "(hm)Hi"},
		"two names":    {Stream(`{"reasoning":"hm","reasoning_content":"hm"}`, Text("Hi")), "(hm)Hi"},
		"old function": {Stream(`{"function_call":{"name":"ls","arguments":"{}"}}`), "[ls {}]"},
		"a long event": {Say(long), long},
		"no call":      {Raw(Deltas(Text("Hi")) + Finish("tool_calls")), "Hi"},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := stream(t, c.reply)
			NoError(t, err)
			Equal(t, show(m), c.want)
			Equal(t, m.StopReason == llm.StopToolUse, strings.Contains(c.want, "["))
		})
	}
}

func TestThinkingTagsWhereverTheChunksAreCut(t *testing.T) {
	for content, want := range map[string]string{
		"<think>plan</think>Hi":                        "(plan)Hi",
		"\n<think>\nplan\n</think>\n\nHi":              "(\nplan\n)Hi",
		"plan</think>Hi":                               "(plan)Hi",
		"So a < b.\n</think>\n\nHi":                    "(So a < b.\n)Hi",
		"[THINK]plan[/THINK]Hi":                        "(plan)Hi",
		"<think></think>Hi":                            "()Hi",
		"<think>a</think>Write <think>x</think> there": "(a)Write <think>x</think> there",
		"a</think>Then </think> again":                 "(a)Then </think> again",
		"Write <think>x</think> there":                 "Write <think>x</think> there",
		"It ends with `</think>`.":                     "It ends with `</think>`.",
		"It ends with \"</think>\".":                   "It ends with \"</think>\".",
		"The tag </think> ends it":                     "The tag </think> ends it",
		"So:\n```\n</think>\n```":                      "So:\n```\n</think>\n```",
		"It ends with **</think>** here":               "It ends with **</think>** here",
		"So:\n\n    </think>\n\nends it":               "So:\n\n    </think>\n\nends it",
		"<thin":                                        "<thin",
		"<p>a</th":                                     "<p>a</th",
	} {
		for size := 1; size <= len(content); size++ {
			r := newReply(newRequest(), ignore)
			for rest := content; rest != ""; rest = rest[min(size, len(rest)):] {
				r.addContent(rest[:min(size, len(rest))])
			}
			m, err := r.finish(0)
			NoError(t, err)
			Equal(t, show(m), want)
			m.Model = "m"
			Equal(t, replayed(t, m), content)
		}
	}
}

func TestTagsAreTextOnceTheServerHasParsedThinking(t *testing.T) {
	m, err := stream(t, Stream(Thought("hm"), Text("a</think>b")))
	NoError(t, err)
	Equal(t, show(m), "(hm)a</think>b")
}

func TestCallsWrittenAsText(t *testing.T) {
	const xml = "<tool_call>\n<function=write>\n<parameter=path>\na\n</parameter>\n<parameter=content>\n  x\n\n</parameter>\n</function>\n</tool_call>"
	const written = `[write {"path":"a","content":"  x\n"}]`
	const bare = `{"name":"read","arguments":{"path":"a"}}`
	const read = `[read {"path":"a"}]`
	for content, want := range map[string]string{
		"I will write it.\n" + xml + "\n": "I will write it." + written,
		xml + xml:                         written + written,
		strings.TrimSuffix(xml, "</function>\n</tool_call>"): "[write {}!]",
		bare + "\n" + bare:                         read + read,
		bare + "\n<tool_call>":                     read,
		`{"name":"READ","arguments":{"path":"a"}}`: read,
		xml + " is how a call looks.":              "",
	} {
		if want == "" {
			want = content
		}
		m, err := stream(t, Say(content))
		NoError(t, err)
		Equal(t, show(m), want)
	}

	m, err := stream(t, Stream(Thought("I must write.\n"+xml)))
	NoError(t, err)
	Equal(t, show(m), "(I must write.)"+written)
	m, err = stream(t, Stream(Thought(xml), Text("No need.")))
	NoError(t, err)
	Equal(t, show(m), "("+xml+")No need.")
}

func TestWrittenCallsToDeferredTools(t *testing.T) {
	const bare = `{"name": "mcp__s__echo", "arguments": {"message":"hi"}}`
	const call, unknown = `[mcp__s__echo {"message":"hi"}]`, `{"name":"left-pad","arguments":{}}`
	for _, c := range []struct{ offered, content, want string }{
		{"tool_call", bare, call},
		{"tool_call", "<tool_call>\n" + bare + "\n</tool_call>", call},
		{"tool_call", "You could send " + bare, "You could send " + bare},
		{"tool_call", `{"name":"list_mcp_resources","arguments":{}}`, "[list_mcp_resources {}]"},
		{"tool_call", unknown, unknown},
		{"read", bare, bare},
	} {
		req := newRequest()
		req.Tools = []llm.ToolSpec{{Name: c.offered}}
		r := newReply(req, ignore)
		r.addContent(c.content)
		m, err := r.finish(0)
		NoError(t, err)
		Equal(t, show(m), c.want)
	}
}

func recorded(t *testing.T, status int, name string) Reply {
	body := ReadFile(t, "testdata/"+name)
	return func(w http.ResponseWriter, r *Request) {
		w.WriteHeader(status)
		Raw(body)(w, r)
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	inStream := func(body string) Reply { return Raw(Deltas(Text("Hal")) + "data: " + body + "\n\n") }
	body := func(status int, body string) Reply {
		return func(w http.ResponseWriter, _ *Request) { http.Error(w, body, status) }
	}
	for name, c := range map[string]struct {
		reply Reply
		kind  llm.ErrorKind
		text  string
	}{
		"400 in the stream":      {inStream(`{"error":{"code":400,"message":"x"}}`), llm.Permanent, "400: x"},
		"503 in the stream":      {inStream(`{"error":{"code":"503","message":"x"}}`), llm.Transient, "503: x"},
		"overflow in the stream": {inStream(`{"object":"error","code":400,"message":"The input (9 tokens) is longer than the model's context length (8 tokens)."}`), llm.Overflow, "9 tokens"},
		"an error event":         {Raw("event: error\ndata: {\"message\":\"Model crashed\"}\n\n"), llm.Transient, "Model crashed"},
		"an error with 200":      {Raw(`{"error":"Unexpected endpoint or method"}`), llm.Erratic, "Unexpected endpoint"},
		"a malformed call":       {recorded(t, 200, "llama-server/error-in-stream.sse"), llm.Erratic, "Failed to parse input"},
		"killed":                 {recorded(t, 200, "llama-server/killed.sse"), llm.Transient, "closed"},
		"closed without an end":  {Raw(Deltas(Text("Hal"))), llm.Transient, "closed"},
		"closed inside a chunk":  {Raw(`data: {"choices":[{"del`), llm.Transient, "closed"},
		"reset":                  {func(http.ResponseWriter, *Request) { panic(http.ErrAbortHandler) }, llm.Transient, "cannot reach"},
		"empty":                  {Stream(), llm.Erratic, "empty"},
		"no body":                {Raw(""), llm.Erratic, "empty"},
		"just a word":            {Raw("OK"), llm.Erratic, `"OK"`},
		"lines of JSON":          {Raw("{\"done\":false}\n{\"done\":true}\n"), llm.Erratic, "format"},
		"an error field":         {Raw(Deltas(Text("Hal")) + "error: {\"code\":400,\"message\":\"x\"}\n\n"), llm.Permanent, "400: x"},
		"template, by proxy":     {Fail(502, "Jinja Exception: no"), llm.Permanent, "Jinja"},
		"model cannot load":      {Fail(500, "llama runner process has terminated: error loading model"), llm.Permanent, "runner"},
		"rate limit with a link": {Fail(429, "Rate limit reached. Upgrade at /settings/billing"), llm.Transient, "Rate limit"},
		"blank":                  {Say("\n\n"), llm.Erratic, "empty"},
		"only a thought":         {Stream(Thought("hm")), llm.Erratic, "no answer"},
		"filtered":               {Raw(Finish("content_filter")), llm.Refusal, "filter"},
		"a web page":             {Raw("\n<!doctype html>"), llm.Permanent, "check the base URL"},
		"loading":                {recorded(t, 503, "llama-server/error-503-loading.json"), llm.Transient, "Loading model"},
		"too long":               {recorded(t, 400, "llama-server/error-400-context.json"), llm.Overflow, "1120 tokens"},
		"bad history":            {recorded(t, 500, "llama-server/error-500-bad-arguments.json"), llm.Permanent, "tool call arguments"},
		"unknown model":          {recorded(t, 404, "ollama/unknown-model.json"), llm.Permanent, "not found"},
		"image for a text model": {Fail(500, "image input is not supported - hint: provide the mmproj"), llm.Permanent, "image"},
		"template":               {Fail(500, "Jinja Exception: System message must be at the beginning."), llm.Permanent, "System message"},
		"vLLM overflow":          {Fail(400, "This model's maximum context length is 8 tokens. However, you requested 9"), llm.Overflow, "requested"},
		"LM Studio overflow":     {body(400, `{"error":"Trying to keep the first 9 tokens when context the overflows."}`), llm.Overflow, "first 9"},
		"Ollama overflow":        {Fail(500, "no user query found in messages"), llm.Overflow, "user query"},
		"rate limit":             {Fail(429, "Slow down"), llm.Transient, "Slow down"},
		"quota":                  {Fail(429, "You exceeded your current quota"), llm.Quota, "quota"},
		"bad key":                {body(401, `{"detail":"Unauthorized"}`), llm.Permanent, "API key"},
		"gateway":                {body(502, "<html>Bad\ngateway</html>"), llm.Transient, "Bad gateway"},
		"plain 500":              {body(500, "Internal Server Error"), llm.Transient, "500"},
		"unheard-of 500":         {Fail(500, "list index out of range"), llm.Erratic, "list index"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := stream(t, c.reply)
			ErrorContains(t, err, c.text)
			kind := llm.Permanent
			if failure, ok := errors.AsType[*llm.Error](err); ok {
				kind = failure.Kind
			}
			Equal(t, kind, c.kind)
		})
	}
}

func TestEmptyReplyNearTheWindowIsAnOverflow(t *testing.T) {
	req := newRequest()
	req.Model.ContextWindow, req.Tokens = 4096, 4000
	_, err := clientFor(StartScript(t, Stream())).Stream(t.Context(), req, ignore)
	failure, _ := errors.AsType[*llm.Error](err)
	Equal(t, failure.Kind, llm.Overflow)
}

func TestRefusedKeyIsNotRepeated(t *testing.T) {
	s := StartScript(t, Fail(401, "Incorrect key: sk-secret-value"))
	credentials := func(context.Context) (server.Credentials, error) {
		return server.Credentials{APIKey: "sk-secret-value"}, nil
	}
	_, err := New(server.New(s.URL+"/v1", nil, credentials)).Stream(t.Context(), newRequest(), ignore)
	ErrorContains(t, err, "Incorrect key: [API key]")
	Equal(t, s.Last().HTTP.Header.Get("Authorization"), "Bearer sk-secret-value")
}

func TestRecordingsOfRealServers(t *testing.T) {
	for name, want := range map[string]string{
		"llama-server/text.sse":                `^\(.+\).+ stop$`,
		"llama-server/tool-call.sse":           `\[read {"path":"0123456789"}\] toolUse$`,
		"llama-server/length-context-full.sse": ` length$`,
		"ollama/chat.sse":                      `^\(abc.*z\)ABC.*Z stop$`,
	} {
		m, err := stream(t, recorded(t, 200, name))
		NoError(t, err)
		if got := show(m) + " " + string(m.StopReason); !regexp.MustCompile(want).MatchString(got) || m.Usage.Output == 0 {
			t.Errorf("%s gave %q with %+v; want %s", name, got, m.Usage, want)
		}
	}
}

func TestDeltasAddUpToTheReply(t *testing.T) {
	var got []string
	s := StartScript(t, Stream(Thought("a"), Thought("b"), Text("c"), Call(0, "ls", "{}")))
	_, err := clientFor(s).Stream(t.Context(), newRequest(), func(d llm.Delta) {
		got = append(got, fmt.Sprintf("%s %d %s", d.Type, d.Index, d.Text))
	})
	NoError(t, err)
	Equal(t, strings.Join(got, "|"), "thinking_start 0 |thinking_delta 0 a|thinking_delta 0 b|text_start 1 |text_delta 1 c|"+
		"toolcall_start 2 |toolcall_delta 2 {}|thinking_end 0 |text_end 1 |toolcall_end 2 ")
}

// Whatever a model writes, it is replayed byte for byte unless a call was found in it.
func FuzzContent(f *testing.F) {
	f.Add("<think>a</think> b", 3)
	f.Add("<tool_call><function=ls><parameter=a>b</parameter></function>", 5)
	f.Add(`[TOOL_CALLS]ls[ARGS]{}`, 1)
	f.Fuzz(func(t *testing.T, content string, size int) {
		size = max(size, 1)
		r := newReply(newRequest(), ignore)
		for rest := content; rest != ""; rest = rest[min(size, len(rest)):] {
			r.addContent(rest[:min(size, len(rest))])
		}
		m, err := r.finish(0)
		if err != nil || m.StopReason == llm.StopToolUse || !utf8.ValidString(content) {
			return
		}
		m.Model = "m"
		Equal(t, replayed(t, m), content)
	})
}

// replayed returns the content that a reply is sent back with.
func replayed(t *testing.T, m *llm.Message) string {
	conv, err := New(server.New("", nil, nil)).conversationIn(new(llm.Memo), newRequest())
	NoError(t, err)
	NoError(t, conv.restart(newRequest()))
	before := len(conv.body)
	conv.writeReply(m)
	var sent struct {
		Content string `json:"content"`
	}
	NoError(t, jsonio.Unmarshal(bytes.TrimPrefix(conv.body[before:], []byte(",")), &sent))
	return sent.Content
}

func TestAStreamIsLeftOnceTheModelMakesUpAResult(t *testing.T) {
	deltas := []string{Text(`<tool_call>{"name":"read","arguments":{"path":"a"}}</tool_call>` + "\n")}
	for range 40 {
		deltas = append(deltas, Text("The file says so. "))
	}
	m, err := stream(t, Hang(deltas...))
	NoError(t, err)
	Equal(t, show(m), `[read {"path":"a"}]`)
}

func TestACallThatIsDraftedInAnUnopenedThoughtDoesNotEndTheStream(t *testing.T) {
	draft := Text(`<tool_call>{"name":"write","arguments":{"path":"a"}}</tool_call>` + "\n")
	reply := Stream(draft, Text(strings.Repeat("No, that is wrong. ", 40)), Text("\n</think>\nNothing is to do."))
	req := newRequest()
	req.Model.Reasoning = true
	req.Thinking = llm.ThinkingHigh
	m, err := clientFor(StartScript(t, reply)).Stream(t.Context(), req, ignore)
	NoError(t, err)
	Equal(t, m.Content.Text(), "Nothing is to do.")
	Equal(t, len(m.Content.ToolCalls()), 0)
}

func TestArgumentsInPythonsNotationAreMended(t *testing.T) {
	m, err := stream(t, Use("read", `{'path': 'a', 'all': True}`))
	NoError(t, err)
	Equal(t, show(m), `[read {"path":"a","all":true}]`)
}
