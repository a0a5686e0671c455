//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// steer configures the real server with a logit bias for the tiny model.
func (w *world) steer(llama *Llama, bias string) {
	w.write("~/.pith/models.json", fmt.Sprintf(
		`{"providers":{"llama.cpp":{"baseUrl":"%s/v1","modelOverrides":{"tiny":{"samplingParams":{"logit_bias":[%s]}}}}}}`, llama.URL, bias))
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":10,"maxBackoffMs":50}}`)
}

func TestRealLlamaServerNeedsNoConfiguration(t *testing.T) {
	NeedIsolation(t)
	StartLlama(t, "--port", "8080", "-c", "16384", "-np", "2")
	w := emptyWorld(t)
	Equal(t, w.pith("-p", "hi"), outcome{
		stdout: TinyText + "\n", stderr: "pith: Using llama.cpp/tiny at http://127.0.0.1:8080, with a window of 8192 tokens.\n"})
	Contains(t, ReadFile(t, w.session()), TinyReasoning)
	Lacks(t, w.pith("--thinking", "off", "--mode", "json", "hi").stdout, TinyReasoning)
	w.fails("exceeds the available context", strings.Repeat("x", 9000))
}

func TestRealLlamaServerGoesOnBeyondItsOwnLimit(t *testing.T) {
	w := emptyWorld(t)
	w.steer(StartLlama(t, "--predict", "10"), "")
	Equal(t, w.pith("--thinking", "off", "-p", "hi").stdout, TinyText+"\n")
	Equal(t, strings.Count(ReadFile(t, w.session()), `"role":"assistant"`), 1)
}

func TestRealLlamaServerProcessesOnlyNewTokens(t *testing.T) {
	llama := StartLlama(t)
	w := emptyWorld(t)
	const content = "The file that the tiny model reads.\n"
	w.write(TinyArgument, content)
	// With this bias every reply calls read, until the loop breaker ends the run.
	w.steer(llama, fmt.Sprintf("[%d,30],[%d,100]", TokenToolCall, 'r'))
	Contains(t, w.fails("loop breaker", "-t", "read", "go").stderr, "repeating itself")
	w.steer(llama, "")
	Equal(t, w.pith("-c", "-t", "read", "after a restart").stdout, TinyText+"\n")

	// One token is one byte, and the template adds this much to each message.
	const framing = len("assistant\n") + 4
	known := 0
	fresh := 0
	replies := 0
	for _, entry := range parseRecords(t, ReadFile(t, w.session())) {
		switch role := entry.get("message.role"); {
		case role == "toolResult" || role == "user":
			fresh += framing + len(entry.get("message.content.0.text")) + len(entry.get("message.content.1.text"))
			if role == "toolResult" {
				Equal(t, entry.get("message.content.0.text"), content)
			}
		case role == "assistant" && entry.get("message.stopReason") != "error":
			reused := entry.number("message.timings.cache_n")
			processed := entry.number("message.timings.prompt_n")
			// The last token of a reply is generated, but not yet in the cache.
			if replies > 0 && (reused < known-1 || processed > fresh+framing) {
				t.Errorf("reply %d reused %d of %d tokens, and processed %d for %d new ones", replies, reused, known, processed, fresh)
			}
			known, fresh = entry.number("message.usage.totalTokens"), 0
			replies++
		}
	}
	Equal(t, replies, 6)
}

// stopSignal asks the llama-server on PATH to stop, where that is safe. Its handler takes a lock that the interrupted
// thread may hold. The unoptimized newest build with the tiny model holds it so often that it would hang one run in six.
func stopSignal(t *testing.T) syscall.Signal {
	if LlamaIsNewest(t) {
		return syscall.SIGKILL
	}
	return syscall.SIGTERM
}

func TestRunOutlastsARealServerThatDies(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "told to stop": stopSignal(t)} {
		t.Run(name, func(t *testing.T) {
			llama := StartLlama(t)
			w := emptyWorld(t)
			w.env = append(w.env, "LLAMA_BASE_URL="+llama.URL)
			w.steer(llama, fmt.Sprintf("[%d,false]", TokenEndThought))
			p := w.startPrint("--mode", "json", "think")
			p.until("assistantMessageEvent.type", "thinking_delta")
			llama.Signal(signal)
			p.until("type", "auto_retry_start")
			p.until("type", "auto_retry_start")
			llama.Restart()
			p.until("assistantMessageEvent.type", "thinking_delta")
		})
	}
}

func TestRealEndlessThoughtIsBroken(t *testing.T) {
	t.Parallel()
	llama := StartLlama(t)
	w := emptyWorld(t)
	w.steer(llama, fmt.Sprintf("[%d,false]", TokenEndThought))
	said, err := w.command(binary, "-nt", "--thinking", "xhigh", "think").CombinedOutput() // thousands of tokens can outlast the usual patience
	ErrorContains(t, err, "exit status 1")
	Contains(t, string(said), "cut it off and told it so", "loop breaker")
}
