//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// sideQuestionTokens bounds what the server may read for a short side question, or for the request after it. The conversation has over 2000.
const sideQuestionTokens = 350

// startWithFewCheckpoints serves a model in two slots, with no cache beside them.
func (w *world) startWithFewCheckpoints(model []byte) *Llama {
	w.write("~/model.gguf", string(model))
	return StartLlama(w.t, "-m", w.path("~/model.gguf"), "-np", "2", "--cache-ram", "0", "--ctx-checkpoints", "4", "--metrics")
}

func (p *process) asksAside(llama *Llama) {
	p.t.Helper()
	before := llama.Processed()
	Contains(p.t, p.does("/btw Why?"), TinyText)
	if read := llama.Processed() - before; read > sideQuestionTokens {
		p.t.Errorf("the server read %d tokens for the side question", read)
	}
}

func (r reading) followsASideQuestion(t testing.TB) {
	t.Helper()
	if r.read > sideQuestionTokens || r.reused < 2000 {
		t.Errorf("the side question has cost the cache: %+v", r)
	}
}

func TestASideQuestionLeavesARealServersCache(t *testing.T) {
	t.Parallel()
	for name, model := range map[string][]byte{"plain": TinyModel(), "hybrid": TinyHybridModel()} {
		t.Run(name, func(t *testing.T) {
			w := emptyWorld(t)
			llama := w.startWithFewCheckpoints(model)
			w.steer(llama, "")
			p := w.start("--mode", "rpc", "-t", "bash")
			p.prompt(bulky("one"))
			stored := ReadFile(t, w.session())
			for range 3 {
				p.asksAside(llama)
			}
			Equal(t, ReadFile(t, w.session()), stored)
			p.readingOf("two").followsASideQuestion(t)
		})
	}
}

func TestASideQuestionDuringACallLeavesARealServersCache(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t).with("~/bin/"+TinyArgument, "#!/bin/sh\necho ran >>runs; "+untilGo)
	NoError(t, os.Chmod(w.path("~/bin/"+TinyArgument), 0o700))
	w.env = append(w.env, "PATH="+w.path("~/bin")+":"+os.Getenv("PATH"))
	llama := w.startWithFewCheckpoints(TinyHybridModel())
	// With this bias, every reply ends with a call of that program. Without the server's grammar for calls, it would never end.
	w.steer(llama, fmt.Sprintf("[%d,30]", TokenToolCall))
	w.write("~/.pith/models.json", strings.Replace(w.read("~/.pith/models.json"), `"logit_bias"`, `"max_tokens":150,"logit_bias"`, 1))
	p := w.start("--mode", "rpc", "-t", "bash")
	p.call("prompt", `"message":`+JSON(bulky("one")))
	p.until("type", "tool_execution_update")

	p.asksAside(llama)
	p.asksAside(llama)
	Equal(t, w.read("runs"), "ran\n")
	w.write("go", "")
	from := len(p.seen)
	p.until("type", "tool_execution_start")
	lastReading(t, p.seen[from:]).followsASideQuestion(t)
}

func TestASideQuestionInPrintMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Planted."), Stream(Thought("Recall."), Text("Three **beds**.")))
	w.pith("-p", "Plant the beds")
	stored := ReadFile(t, w.session())
	Equal(t, w.pith("-c", "-p", "/btw How many?").stdout, "Three **beds**.\n")
	Equal(t, ReadFile(t, w.session()), stored)
	w.fails("give a question", "-p", "/btw")
}
