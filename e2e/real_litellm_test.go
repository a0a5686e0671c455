//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// liteLLMConfig has a real llama-server behind "tiny", and a script behind each other model.
// The proxy retries nothing itself, so that every failure reaches pith.
const liteLLMConfig = `
general_settings: {master_key: %s}
router_settings: {num_retries: 0, disable_cooldowns: true}
model_list:
  - model_name: tiny
    litellm_params: {model: openai/tiny, api_base: %s/v1, api_key: none}
    model_info: {max_input_tokens: 12000, supports_reasoning: true}
  - model_name: scripted
    litellm_params: {model: openai/scripted, api_base: %s/v1, api_key: none}
  - model_name: bystander
    litellm_params: {model: openai/bystander, api_base: %s/v1, api_key: none}
`

func TestRealLiteLLM(t *testing.T) {
	const key = "sk-made-up-for-this-test-0123456789"
	llama := StartLlama(t, "-c", "16384")
	script := StartScript(t)
	bystander := StartScript(t) // it fails the test on any request
	proxy := StartLiteLLM(t, fmt.Sprintf(liteLLMConfig, key, llama.URL, script.URL, bystander.URL))
	tiny := realServer{url: proxy.URL, model: "tiny", window: 12000, noSearch: true, noConstraints: true, key: key}
	scripted := tiny.withModel("scripted")

	tiny.testBasics(t)

	t.Run("a call makes the round trip", func(t *testing.T) {
		script.Then(Use("read", `{"path":"notes"}`), Say("done"))
		w, _ := scripted.namedIn(t, "")
		w.write("notes", "the notes")
		Equal(t, w.pith("-p", "go").stdout, "done\n")
		Contains(t, script.Last().Chat(), `[call_0 read {"path":"notes"}]`, "tool call_0: the notes")
	})

	t.Run("a silent model sets off no health check of all models", func(t *testing.T) {
		slow, arrived, answer := Gate(Say("at last"))
		script.Then(slow)
		w, relay := scripted.namedIn(t, "")
		p := w.start("--mode", "rpc")
		p.call("prompt", `"message":"go"`)
		<-arrived
		checks := func() int { return len(relay.Requests("/health/liveliness")) + len(relay.Requests("/health")) }
		before := checks()
		for end := time.Now().Add(patience); checks() == before; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatal("pith did not ask after the silent server")
			}
		}
		answer()
		Equal(t, p.until("type", "turn_end").get("message.content.0.text"), "at last")
		Equal(t, len(relay.Requests("/health")), 0)
	})

	t.Run("an overflow is compacted", func(t *testing.T) {
		const overflow = "request (9020 tokens) exceeds the available context size (4096 tokens), try increasing it"
		script.Then(Say("one"), Say("two"), Fail(http.StatusBadRequest, overflow), Say("the summary"), Say("three"))
		w, _ := scripted.namedIn(t, "")
		long := strings.Repeat("x ", 4000)
		Contains(t, w.pith("-p", long, long, "last").stdout, "three")
		Equal(t, w.latest("compaction").get("summary"), "the summary")
	})

	t.Run("an error within the stream is not retried without end", func(t *testing.T) {
		malformed := Raw(Deltas(Text("x")) + `data: {"error":{"code":500,"message":"Failed to parse input at pos 3"}}` + "\n\n")
		script.Then(malformed, malformed, malformed, malformed)
		w, _ := scripted.namedIn(t, "")
		w.fails("Failed to parse input", "-p", "go")
	})

	t.Run("an unknown model", func(t *testing.T) {
		w, _ := tiny.withModel("absent").namedIn(t, "")
		w.failsAtOnce("absent", "hi")
	})

	for name, key := range map[string]string{"no key": "", "a wrong key": "sk-wrong"} {
		stranger := tiny
		stranger.key = key
		stranger.inEachWay(t, name, func(_ *testing.T, w *world) { w.failsAtOnce("API key", "hi") })
	}

	t.Run("an outage behind the proxy is outlasted", func(t *testing.T) {
		llama.Kill()
		w, _ := tiny.namedIn(t, "")
		p := w.startPrint("--mode", "json", "hi")
		p.until("attempt", "5") // an error of no known kind gets three
		llama.Restart()
		p.until("assistantMessageEvent.delta", "Z")
		Equal(t, p.wait(), 0)
	})
}
