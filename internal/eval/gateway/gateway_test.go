package gateway

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pith/pith/internal/eval/results"
	. "github.com/pith/pith/internal/testkit"
)

func upstreamOf(t *testing.T, script *Script) *Upstream {
	base, err := url.Parse(script.URL + "/v1")
	NoError(t, err)
	credentials := func(context.Context) (string, http.Header, error) { return "real", nil, nil }
	return &Upstream{BaseURL: base, Transport: http.DefaultTransport, Credentials: credentials}
}

const chatPath = "/v1/chat/completions"

// send makes requests through a gateway that allows two turns. It returns the tally, and the cause if the gateway has stopped the run.
func send(t *testing.T, script *Script, path string, bodies ...string) (Tally, error) {
	dir, err := os.MkdirTemp("", "gateway") // The test's own folder may be too long for a socket.
	NoError(t, err)
	t.Cleanup(func() { NoError(t, os.RemoveAll(dir)) })
	socket := filepath.Join(dir, "socket")
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	g, err := Open(socket, upstreamOf(t, script), 2, stop)
	NoError(t, err)
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	client := http.Client{Transport: &http.Transport{DialContext: dial}}
	for _, body := range bodies {
		r, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://gateway"+path, strings.NewReader(body))
		NoError(t, err)
		r.Header.Set("Authorization", "Bearer "+Key)
		if response, err := client.Do(r); err == nil {
			_, _ = io.Copy(io.Discard, response.Body) // The tally tells how it went.
			NoError(t, response.Body.Close())
		}
	}
	return g.Close(), context.Cause(ctx)
}

func TestTurnsAreCountedAndLimited(t *testing.T) {
	script := StartScript(t).Always(Say("Hi."))
	tally, stopped := send(t, script, chatPath, `{"max_tokens": 1}`, "{}", "{}", "{}")
	Equal(t, stopped, ErrTurnLimit)
	Equal(t, tally, Tally{Turns: 2, Tokens: results.Tokens{Input: 240, Cached: 80, Output: 24}})
	Equal(t, len(script.Requests()), 3)
	Equal(t, script.Last().HTTP.Header.Get("Authorization"), "Bearer real")
}

func TestBedrocksTurnsAreCountedAndLimited(t *testing.T) {
	const path = "/model/m/converse-stream"
	script := StartScript(t).Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		_, _ = w.Write(AWSEvent("messageStop", `{"stopReason":"end_turn"}`))
		_, _ = w.Write(AWSEvent("metadata", `{"usage":{"inputTokens":1,"cacheReadInputTokens":20,"cacheWriteInputTokens":300,"outputTokens":7}}`))
	})
	tally, stopped := send(t, script, path, "{}", "{}", "{}")
	Equal(t, stopped, ErrTurnLimit)
	Equal(t, tally, Tally{Turns: 2, Tokens: results.Tokens{Input: 642, Cached: 40, Output: 14}})
}

func TestOnlyARequestWithoutAKeyIsSigned(t *testing.T) {
	for key, want := range map[string]string{"real": "Bearer real", "": "signed"} {
		script := StartScript(t, Say("Hi."))
		upstream := upstreamOf(t, script)
		upstream.Credentials = func(context.Context) (string, http.Header, error) { return key, nil, nil }
		upstream.Sign = func(r *http.Request) error {
			r.Header.Set("Authorization", "signed")
			return nil
		}
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://gateway"+chatPath, strings.NewReader("{}"))
		NoError(t, err)
		r.Header.Set("Authorization", "Bearer "+Key)
		response, err := upstream.RoundTrip(r)
		NoError(t, err)
		NoError(t, response.Body.Close())
		Equal(t, script.Last().HTTP.Header.Get("Authorization"), want)
	}
}

func TestRequestsPassUnchanged(t *testing.T) {
	const body = `{"grammar": "root ::= \"a\"", "response_format": {"type": "json_schema", "json_schema": {"z": 1, "a": 2}}}`
	t.Run("a turn", func(t *testing.T) {
		script := StartScript(t, Say("a"))
		_, stopped := send(t, script, chatPath, body)
		NoError(t, stopped)
		Equal(t, string(script.Last().Body), body)
	})
	for _, path := range []string{"/props", "/apply-template", "/tokenize", chatPath + "/input_tokens"} {
		t.Run("no turn at "+path, func(t *testing.T) {
			arrived := make(chan string, 1)
			script := StartScript(t).Handle(path, func(w http.ResponseWriter, r *http.Request) {
				got, _ := io.ReadAll(r.Body) // What is missing fails the comparison.
				arrived <- r.URL.RawQuery + " " + string(got)
				w.WriteHeader(http.StatusNotFound)
			})
			tally, stopped := send(t, script, path+"?autoload=false", body)
			NoError(t, stopped)
			Equal(t, tally, Tally{})
			Equal(t, len(arrived), 1)
			Equal(t, <-arrived, "autoload=false "+body)
		})
	}
}

func TestOnlyTheServersFaultsSpoilARun(t *testing.T) {
	cut := func(w http.ResponseWriter, r *Request) {
		Raw(Deltas(Text("Hi")))(w, r)
		panic(http.ErrAbortHandler)
	}
	for _, c := range []struct {
		name    string
		replies []Reply
		want    string
	}{
		{"a full window", []Reply{Fail(400, "too long")}, "<nil>"},
		{"a call that cannot be parsed", []Reply{Fail(500, "bad call")}, "<nil>"},
		{"a refusal that heals", []Reply{Fail(503, "loading"), Say("Hi.")}, "<nil>"},
		{"a refusal at the end", []Reply{Say("Hi."), Fail(401, "no key")}, "answered 401"},
		{"a cut stream", []Reply{cut}, "connection to the model's server failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bodies := strings.Fields(strings.Repeat("{} ", len(c.replies)))
			tally, _ := send(t, StartScript(t, c.replies...), chatPath, bodies...)
			Contains(t, fmt.Sprint(tally.Failure), c.want)
		})
	}
}

func TestTokensAreReadFromEachAPI(t *testing.T) {
	told := results.Tokens{Input: 100, Cached: 30, Output: 7}
	for _, c := range []struct {
		name, reply string
		want        results.Tokens
	}{
		{"one indented value", "{\n\"usage\": {\"prompt_tokens\": 100,\n\"completion_tokens\": 7, \"prompt_tokens_details\": {\"cached_tokens\": 30}}\n}", told},
		{"llama-server's timings", `data: {"timings":{"cache_n":30,"prompt_n":70,"predicted_n":7}}` + "\r\n\r\n", told},
		{"Anthropic", "event: message_start\n" + `data: {"message":{"usage":{"input_tokens":70,"cache_read_input_tokens":30,"output_tokens":1}}}` +
			"\n\n" + `data: {"usage":{"output_tokens":7}}`, told},
		{"Responses", `data: {"response":{"usage":{"input_tokens":100,"output_tokens":7,"input_tokens_details":{"cached_tokens":30}}}}`, told},
		{"Gemini", `data: {"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":30,"candidatesTokenCount":5,"thoughtsTokenCount":2}}`, told},
		{"no counts", Deltas(Text("a"), Text("b")), results.Tokens{Input: 50, Output: 2, Estimated: true}},
		{"only the prompt's", `data: {"prompt_progress":{"total":100,"cache":30}}` + "\n\n" + Deltas(Text("a")),
			results.Tokens{Input: 100, Cached: 30, Output: 1, Estimated: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got results.Tokens
			body := io.NopCloser(iotest.OneByteReader(strings.NewReader(c.reply)))
			m := &meter{body: body, requestSize: 200, done: func(tokens results.Tokens) { got = tokens }}
			passed, err := io.ReadAll(m)
			NoError(t, err)
			NoError(t, m.Close())
			Equal(t, string(passed), c.reply)
			Equal(t, got, c.want)
		})
	}
}

func TestAServerIsDescribedWithoutItsKey(t *testing.T) {
	script := StartScript(t).
		Route("/v1/models", `{"data":[{"id":"m","status":{"args":["llama-server","--api-key","secret","--port=1","-c","8192"]}}]}`).
		Route("/props", `{"build_info":"b1","model_path":"m.gguf","total_slots":2,"default_generation_settings":{"n_ctx":4096,"params":{"top_k":40}}}`)
	server, err := upstreamOf(t, script).Describe(t.Context(), "m", false)
	NoError(t, err)
	Equal(t, server, results.Server{Build: "b1", File: "m.gguf", Window: 4096, Slots: 2, Sampling: "top_k 40", Flags: "llama-server -c 8192"})
}
