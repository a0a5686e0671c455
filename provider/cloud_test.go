package provider_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

func TestMain(m *testing.M) { os.Exit(RunIsolated(m)) }

const apiKey = "sk-the-secret-key"

// format is a stand-in for one API, written from its reference and apart from
// pith's client. It refuses what the reference says is refused.
type format struct {
	api, provider, model string
	// base ends the base URL; path is where requests go.
	base, path string
	keyHeader  string
	// read checks a request, and notes in it what the model would see.
	read func(*cloud, *request)
	// write returns the events of a reply. The last two come only if it is whole.
	write func(*cloud, turn) []string
	// send writes those events. It is nil for server-sent events.
	send func(http.ResponseWriter, []string)
	// invalid is the body of a 400, with a %s for the message in JSON.
	invalid                    string
	overflow, throttled, quota failure
	// midStream is an event that tells of a passing fault.
	midStream string
}

type failure struct {
	status int
	body   string
}

var formats = []*format{&chatFormat, &messagesFormat, &responsesFormat, &geminiFormat, &converseFormat}

func eachFormat(t *testing.T, test func(*testing.T, *format)) {
	for _, f := range formats {
		t.Run(f.api, func(t *testing.T) { test(t, f) })
	}
}

// turn is what the model does next. Every reply counts 100 fresh and 900 cached
// tokens of prompt, and 50 of output with 20 of thinking among them.
type turn struct {
	thinking, text string
	// calls are the arguments of calls to the tool "read".
	calls []string
	// stop is "", "length" or "refusal".
	stop string
	// cut ends the stream early, after which hang keeps it open and last is sent.
	cut, hang bool
	last      string
	fail      failure
}

// request is a request that was received.
type request struct {
	*http.Request
	body []byte
	// seen has a line for each thing in the prompt.
	seen    []string
	refusal string
}

func (r *request) see(format string, args ...any) {
	r.seen = append(r.seen, fmt.Sprintf(format, args...))
}

func (r *request) prompt() string { return strings.Join(r.seen, "\n") + "\n" }

// require refuses the request unless ok.
func (r *request) require(ok bool, format string, args ...any) {
	if !ok && r.refusal == "" {
		r.refusal = fmt.Sprintf(format, args...)
	}
}

// field returns the JSON of a top-level field with its keys sorted, or "null".
func (r *request) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal(r.body, &fields) // it has been read before
	return JSON(fields[name])
}

// cloud is a running stand-in.
type cloud struct {
	*format
	*httptest.Server
	t *testing.T

	mu       sync.Mutex
	turns    []turn
	requests []*request
	// account goes into each signature, so changing it makes the old ones lapse.
	account string
	// lenient lets through fields that the stand-in does not know, for another client than pith.
	lenient bool
	ids     int
}

func newCloud(t *testing.T, f *format, turns ...turn) *cloud {
	c := &cloud{format: f, t: t, turns: turns}
	c.Server = httptest.NewUnstartedServer(c)
	t.Cleanup(c.Close)
	return c
}

func startCloud(t *testing.T, f *format, turns ...turn) *cloud {
	c := newCloud(t, f, turns...)
	c.StartTLS()
	return c
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, hr *http.Request) {
	body, _ := io.ReadAll(hr.Body)
	c.mu.Lock()
	next, events := c.answer(&request{Request: hr, body: body})
	c.mu.Unlock()
	if next.fail.status != 0 {
		w.WriteHeader(next.fail.status)
		_, _ = io.WriteString(w, next.fail.body)
		return
	}
	if next.cut {
		events = events[:len(events)-2]
	}
	if next.last != "" {
		events = append(events, next.last)
	}
	if c.send != nil {
		c.send(w, events)
	} else {
		sendEvents(w, events)
	}
	if next.hang {
		<-hr.Context().Done()
	}
}

func sendEvents(w http.ResponseWriter, events []string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		var head struct{ Type string }
		if json.Unmarshal([]byte(event), &head) == nil && head.Type != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", head.Type)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", strings.NewReplacer("\n", "", "\t", "").Replace(event))
		w.(http.Flusher).Flush()
	}
}

func (c *cloud) answer(r *request) (turn, []string) {
	fail := func(status int, message string) (turn, []string) {
		return turn{fail: failure{status, fmt.Sprintf(c.invalid, JSON(message))}}, nil
	}
	if r.Method == http.MethodGet && r.TLS == nil { // only a self-hosted server may be asked what it is
		return fail(http.StatusNotFound, "not found")
	}
	c.requests = append(c.requests, r)
	if r.Method != http.MethodPost || r.URL.Path != c.path {
		c.t.Errorf("unexpected request: %s %s", r.Method, r.URL)
		return fail(http.StatusNotFound, "not found")
	}
	if key := strings.TrimPrefix(r.Header.Get(c.keyHeader), "Bearer "); key != apiKey {
		return fail(http.StatusUnauthorized, "Incorrect API key provided: "+key)
	}
	c.read(c, r)
	if r.refusal != "" {
		return fail(http.StatusBadRequest, r.refusal)
	}
	if len(c.turns) == 0 {
		return fail(http.StatusBadRequest, "the script has ended")
	}
	next := c.turns[0]
	c.turns = c.turns[1:]
	return next, c.write(c, next)
}

func (c *cloud) decode(r *request, data []byte, v any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if !c.lenient {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(v)
	r.require(err == nil && json.Valid(data), "Extra inputs are not permitted, or bad JSON: %v", err)
}

func (c *cloud) sign(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(c.api + c.account + text))
}

func (c *cloud) newID(prefix string) string {
	c.ids++
	return fmt.Sprint(prefix, c.ids)
}

func (c *cloud) all() []*request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests
}

func (c *cloud) last() *request { return c.all()[len(c.all())-1] }

func (c *cloud) endpoint() provider.Endpoint {
	return provider.Endpoint{BaseURL: c.URL + c.base, APIKey: apiKey, Client: c.Client()}
}

func (c *cloud) describe() llm.Model {
	return llm.Model{
		ID: c.model, API: c.api, Provider: c.provider, Reasoning: true, Input: []string{"text", "image"},
		ContextWindow: 200000, MaxTokens: 64000, Cost: llm.Rates{Input: 10, Output: 100, CacheRead: 1},
	}
}

var plainWord = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// halves splits text, so that it arrives in two events.
func halves(text string) []string { return []string{text[:len(text)/2], text[len(text)/2:]} }

func compact(data []byte) string {
	var b bytes.Buffer
	_ = json.Compact(&b, data) // what is not JSON shows as nothing
	return b.String()
}

// eachPart reads content that is a string or a list, and gives each part to see.
func eachPart[Part any](c *cloud, r *request, content json.RawMessage, textType string, see func(Part)) {
	if bytes.HasPrefix(content, []byte(`"`)) {
		content = fmt.Appendf(nil, `[{"type":%q,"text":%s}]`, textType, content)
	}
	var parts []Part
	if len(content) > 0 {
		c.decode(r, content, &parts)
	}
	for _, part := range parts {
		see(part)
	}
}
