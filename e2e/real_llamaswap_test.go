//go:build linux && llamaswap

// No package registry has llama-swap, so CI only compiles these tests.

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const llamaSwapConfig = `
sendLoadingState: true
models:
  broken:
    cmd: llama-server -m absent.gguf --port ${PORT} --offline
  large:
    cmd: llama-server -m tiny.gguf --port ${PORT} -c 16384 -np 1 -t 1 --offline
    aliases: [big]
  small:
    cmd: llama-server -m tiny.gguf --port ${PORT} -c 8192 -np 1 -t 1 --offline
`

func TestRealLlamaSwap(t *testing.T) {
	swap := StartLlamaSwap(t, llamaSwapConfig)
	large := realServer{url: swap.URL, model: "large", window: 16384}
	small := realServer{url: swap.URL, model: "small", window: 8192}
	loadLarge := func(t *testing.T) { large.user(t).pith("--model", "large", "-p", "hi") }

	large.testBasics(t)

	for name, test := range map[string]func(*testing.T, *world){
		"window":          small.testWindow,
		"thinking levels": small.testThinkingLevels,
		"cache":           small.testCache,
	} {
		small.inEachWay(t, name+" of a model that must be loaded", func(t *testing.T, w *world) {
			loadLarge(t)
			test(t, w)
		})
	}

	t.Run("the window of an alias", func(t *testing.T) {
		alias := large.withModel("big")
		w, _ := alias.namedIn(t, "")
		alias.testWindow(t, w)
	})

	t.Run("listing the models loads none", func(t *testing.T) {
		loadLarge(t)
		Contains(t, emptyWorld(t).pith("--list-models").stdout, "large", "small")
		Contains(t, emptyWorld(t).pith("-p", "hi").stderr, "/large", "a window of 16384 tokens")
	})

	t.Run("the banner of a swap within a session is no thinking", func(t *testing.T) {
		w := small.user(t)
		p := w.start("--mode", "rpc", "--model", "small")
		p.prompt("one")
		loadLarge(t)
		p.prompt("two")
		Equal(t, w.latest("message").get("message.content.0.thinking"), TinyReasoning)
	})

	t.Run("an error after the banner is shown", func(t *testing.T) {
		p := small.user(t).start("--mode", "rpc", "--model", "small")
		p.prompt("one")
		p.call("set_auto_compaction", `"enabled":false`)
		loadLarge(t)
		p.call("prompt", `"message":`+JSON(strings.Repeat("x", 9000)))
		Contains(t, p.until("type", "turn_end").get("message.errorMessage"), "exceeds the available context")
	})

	large.withModel("broken").inEachWay(t, "a model that does not start", func(_ *testing.T, w *world) {
		w.fails("exited prematurely", "--model", "broken", "-p", "hi")
	})

	t.Run("an unknown model", func(t *testing.T) {
		w, _ := large.withModel("absent").namedIn(t, "")
		w.failsAtOnce("check the model's id", "hi")
	})
}
