//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// A realServer is a running program that serves the tiny model, and what pith must get from it.
type realServer struct {
	url, model string
	window     int
	// noSearch says that pith does not look for it on its port.
	noSearch bool
	// noCacheCount says that it does not report how many tokens it reused.
	noCacheCount bool
	// dropsThinking says that it gives the template no earlier thinking, so that it reads each reply once more.
	dropsThinking bool
	// noConstraints says that pith does not ask it to hold a reply to a schema.
	noConstraints bool
	// key is its API key, if it has one.
	key string
}

// listedIn returns a user whose models.json has only the server's address, and the relay at that address.
func (s realServer) listedIn(t *testing.T) (*world, *Relay) {
	return s.configure(t, "")
}

// namedIn returns a user whose models.json names the model, with further fields that each follow a comma.
func (s realServer) namedIn(t *testing.T, fields string) (*world, *Relay) {
	return s.configure(t, fmt.Sprintf(`,"models":[{"id":%q,"reasoning":true%s}]`, s.model, fields))
}

func (s realServer) configure(t *testing.T, fields string) (*world, *Relay) {
	relay := StartRelay(t, s.url)
	if s.key != "" {
		fields += `,"apiKey":` + JSON(s.key)
	}
	w := s.user(t)
	w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{"mine":{"baseUrl":"%s/v1"%s}}}`, relay.URL, fields))
	return w, relay
}

func (s realServer) user(t *testing.T) *world {
	return emptyWorld(t).with("~/.pith/settings.json", `{"retry":{"baseDelayMs":1,"maxBackoffMs":20}}`)
}

// withModel returns the same server, for another of its models.
func (s realServer) withModel(model string) realServer {
	s.model = model
	return s
}

// inEachWay runs a test for each way in which pith can learn of the model.
func (s realServer) inEachWay(t *testing.T, name string, test func(t *testing.T, w *world)) {
	t.Run(name, func(t *testing.T) {
		if !s.noSearch {
			t.Run("found by its port", func(t *testing.T) { test(t, s.user(t)) })
		}
		t.Run("listed by the server", func(t *testing.T) {
			w, _ := s.listedIn(t)
			test(t, w)
		})
		t.Run("named in models.json", func(t *testing.T) {
			w, _ := s.namedIn(t, "")
			test(t, w)
		})
	})
}

// testBasics runs the tests that every server must pass.
func (s realServer) testBasics(t *testing.T) {
	s.inEachWay(t, "window", s.testWindow)
	s.inEachWay(t, "thinking levels", s.testThinkingLevels)
	s.inEachWay(t, "continuing", s.testContinuing)
	if !s.noCacheCount {
		s.inEachWay(t, "cache", s.testCache)
	}
	t.Run("the user's sampling is sent", s.testOwnSampling)
	t.Run("a history with calls is taken", s.testHistoryWithCalls)
	if !s.noConstraints {
		t.Run("a reply is held to a call", s.testConstrainedCall)
	}
}

// testConstrainedCall gets a call out of the tiny model, which never makes one by itself.
func (s realServer) testConstrainedCall(t *testing.T) {
	for _, level := range []string{"off", "high"} {
		t.Run("with thinking "+level, func(t *testing.T) {
			w, _ := s.namedIn(t, "")
			w.write("~/.pith/settings.json", `{"callHelp": "always"}`)
			w.write("notes.txt", "a secret word")
			w.pith("-p", "--thinking", level, "hi")
			first := w.latest("message").number("message.usage.totalTokens") - w.latest("message").number("message.usage.output")

			var turns []record
			for _, event := range parseRecords(t, w.pith("--mode", "json", "-c", "What is in notes.txt?").stdout) {
				if event.get("type") == "turn_end" {
					turns = append(turns, event)
				}
			}
			Contains(t, turns[0].get("toolResults.0.content.0.text"), "a secret word")
			Lacks(t, turns[len(turns)-1].get("message.content"), "answer")
			if reused := turns[0].number("message.usage.cacheRead"); !s.noCacheCount && reused < first*9/10 {
				t.Errorf("the server reused %d tokens of a prompt of %d", reused, first)
			}
		})
	}
}

func (s realServer) testWindow(t *testing.T, w *world) {
	p := w.start("--mode", "rpc", "--model", s.model)
	p.prompt("hi")
	Equal(t, p.call("get_state", "").get("data.model.contextWindow"), strconv.Itoa(s.window))
}

func (s realServer) testThinkingLevels(t *testing.T, w *world) {
	// The first request of a run must already be right, so each level has a run of its own.
	Equal(t, w.replyParts("--model", s.model, "--thinking", "off", "hi"), "text "+TinyText)
	Equal(t, w.replyParts("--model", s.model, "--thinking", "high", "hi"), "thinking "+TinyReasoning+", text "+TinyText)

	p := w.start("--mode", "rpc", "--model", s.model)
	p.prompt("hi")
	levels := p.call("get_available_thinking_levels", "")["data"].(map[string]any)["levels"].([]any)
	if len(levels) < 2 || levels[0] != "off" {
		t.Fatalf("the levels are %v", levels)
	}
	for _, level := range slices.Backward(levels) {
		p.call("set_thinking_level", `"level":`+JSON(level))
		p.call("prompt", `"message":"again"`)
		reply := p.until("type", "turn_end")
		p.until("type", "agent_settled")
		if thought := reply.get("message.content.0.type") == "thinking"; thought == (level == "off") {
			t.Errorf("at the level %s, the reply is %s", level, reply.get("message.content"))
		}
	}
}

// replyParts runs pith, and returns the type and the text of each part of its last reply.
func (w *world) replyParts(args ...string) string {
	w.t.Helper()
	var reply record
	for _, event := range parseRecords(w.t, w.pith(append([]string{"--mode", "json"}, args...)...).stdout) {
		if event.get("type") == "turn_end" {
			reply = event
		}
	}
	var parts []string
	for i := range reply.number("message.content.#") {
		part := fmt.Sprintf("message.content.%d.", i)
		kind := reply.get(part + "type")
		parts = append(parts, kind+" "+reply.get(part+kind))
	}
	return strings.Join(parts, ", ")
}

// testContinuing accepts a reply that goes on and one that is written afresh, since both give the same here.
// A new reply that is joined to the old fragment does not.
func (s realServer) testContinuing(t *testing.T, w *world) {
	w.pith("--model", s.model, "-p", "go")
	for _, fragment := range []string{
		"<pi_reasoning_content>abcdef</pi_reasoning_content>",
		"<pi_reasoning_content>" + TinyReasoning + "</pi_reasoning_content>ABCDEF",
	} {
		w.pith("-c", "-p", `<pi_edit id="0" role="assistant">`+fragment+`</pi_edit>`)
		Equal(t, w.replyParts("-c", "/continue"), "thinking "+TinyReasoning+", text "+TinyText)
	}
}

// testCache has a second prompt and a restart, each of which may cost only the new message.
func (s realServer) testCache(t *testing.T, w *world) {
	w.pith("--model", s.model, "-p", "first", "second")
	w.pith("-c", "-p", "after a restart")

	known := 0
	replies := 0
	for _, entry := range parseRecords(t, ReadFile(t, w.session())) {
		if entry.get("message.role") != "assistant" {
			continue
		}
		// The last token of a reply is generated, but not yet in the cache.
		if reused := entry.number("message.usage.cacheRead"); reused < known-1 {
			t.Errorf("reply %d reused %d of %d tokens", replies, reused, known)
		}
		known = entry.number("message.usage.totalTokens")
		if s.dropsThinking {
			known -= entry.number("message.usage.output")
		}
		replies++
	}
	Equal(t, replies, 3)
	Equal(t, known > 1000, true)
}

func (s realServer) testOwnSampling(t *testing.T) {
	w, relay := s.namedIn(t, `,"samplingParams":{"temperature":0.25,"top_p":0.5}`)
	Equal(t, w.pith("-p", "hi").stdout, TinyText+"\n")
	Equal(t, samplingOfFirstChat(t, relay), "temperature 0.25, top_p 0.5")
}

func samplingOfFirstChat(t *testing.T, relay *Relay) string {
	t.Helper()
	chats := relay.Requests("/v1/chat/completions")
	if len(chats) == 0 {
		t.Fatal("the server got no chat request")
	}
	return "temperature " + chats[0].Field("temperature") + ", top_p " + chats[0].Field("top_p")
}

// testHistoryWithCalls starts on a scripted model, since few servers can make the tiny one call a tool.
func (s realServer) testHistoryWithCalls(t *testing.T) {
	const size = 2000
	w, _ := s.namedIn(t, "")
	models := w.read("~/.pith/models.json")
	w.pith("-p", "hi")
	withoutCall := w.latest("message").number("message.usage.totalTokens")

	w.model = StartScript(t, Use("read", `{"path":"notes"}`), Say("done"))
	w.write("~/.pith/models.json", w.modelsJSON())
	w.write("notes", strings.Repeat("n", size))
	w.pith("-c", "--model", "local/m1", "-p", "read the notes")

	w.write("~/.pith/models.json", models)
	Equal(t, w.pith("-c", "--model", "mine/"+s.model, "-p", "go on").stdout, TinyText+"\n")
	if total := w.latest("message").number("message.usage.totalTokens"); total < withoutCall+size {
		t.Errorf("the prompt grew from %d to %d tokens, so it lacks the result", withoutCall, total)
	}
}

// failsAtOnce runs pith, which must give up without a retry, and name the reason.
func (w *world) failsAtOnce(reason string, args ...string) {
	w.t.Helper()
	o := w.fails(reason, append([]string{"--mode", "json"}, args...)...)
	Lacks(w.t, o.stdout, "auto_retry_start")
}
