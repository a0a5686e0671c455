package provider_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// failRenders answers a request to render with the status that fault returns, or passes it on if that is zero.
func (w *templateWalk) failRenders(fault func() int) {
	w.server.Handle("/apply-template", func(rw http.ResponseWriter, r *http.Request) {
		w.server.Renders.Add(1)
		if status := fault(); status != 0 {
			http.Error(rw, `{"error":{"message":"proxy error"}}`, status)
			return
		}
		resp, err := http.Post(w.server.Llama.URL+"/apply-template", "application/json", r.Body)
		if err != nil {
			http.Error(rw, err.Error(), http.StatusBadGateway)
			return
		}
		defer resp.Body.Close()
		rw.WriteHeader(resp.StatusCode)
		_, _ = io.Copy(rw, resp.Body)
	})
}

// twoTurns has a turn with a call and a second prompt, and returns the prompts.
func (w *templateWalk) twoTurns(prompt string, beforeCall ...string) []string {
	w.expect("the first prompt", nil, append(beforeCall, w.read(0))...)
	w.expect("a result", nil, Thought("I ponder."), Text("Read."))
	w.say(prompt)
	w.expect("a second prompt", nil, Text("Yes."))
	w.say("Done?")
	return w.server.Prompts()
}

// beforeFirstResultEnds returns the part of a prompt that no template may change later.
func beforeFirstResultEnds(prompt string) string {
	before, _, _ := strings.Cut(prompt, "end of Content1")
	return before
}

func TestAFaultOfTheServerIsNotTakenForTheTemplates(t *testing.T) {
	llama := StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...)
	sound := newTemplateWalk(t, llama)
	sound.twoTurns("Read.", Thought("I look."), Text("Looking."))
	want := JSON(sound.server.Last().Messages[1:])
	for failing := range sound.server.Renders.Load() {
		for _, length := range []int32{1, 2} {
			t.Run(fmt.Sprint(length, " faults after ", failing), func(t *testing.T) {
				w := newTemplateWalk(t, llama)
				w.failRenders(func() int {
					if n := w.server.Renders.Load(); n > failing && n <= failing+length {
						return http.StatusInternalServerError
					}
					return 0
				})
				w.twoTurns("Read.", Thought("I look."), Text("Looking."))
				Equal(t, JSON(w.server.Last().Messages[1:]), want)
			})
		}
	}
}

func TestARequestDoesNotFailForATurnThatCannotBeRendered(t *testing.T) {
	llama := StartLlama(t, TemplateFile(t, "openai-gpt-oss-120b")...)
	for _, status := range []int32{http.StatusNotFound, http.StatusForbidden, http.StatusServiceUnavailable} {
		t.Run(http.StatusText(int(status)), func(t *testing.T) {
			var fault atomic.Int32
			w := newTemplateWalk(t, llama)
			w.failRenders(func() int { return int(fault.Load()) })
			w.twoTurns("Read.", Thought("I look."))
			fault.Store(status)
			w.expect("a third prompt", nil, Text("Sure."))
			w.say("Sure?")
			Contains(t, w.server.Prompts()[3], "I look.", "Yes.", "Sure?")
		})
	}
}

func TestATurnIsJoinedOnceTheServerIsBack(t *testing.T) {
	var fault atomic.Int32
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "openai-gpt-oss-120b")...))
	w.failRenders(func() int { return int(fault.Load()) })
	w.expect("the first prompt", nil, Thought("I look."), w.read(0))
	w.expect("a result", nil, Text("Read."))
	w.say("Read.")
	fault.Store(http.StatusInternalServerError)
	w.server.Then(func(rw http.ResponseWriter, r *Request) {
		fault.Store(0)
		Fail(http.StatusServiceUnavailable, "Loading model")(rw, r)
	}, Say("Yes."))
	w.say("Done?")
	Contains(t, w.server.Prompts()[3], "I look.")
}

func TestAReplyMayQuoteTheTagThatEndsAThought(t *testing.T) {
	for _, name := range []string{"Qwen3.5-4B", "Qwen-Qwen3-0.6B", "MiniMax-M2"} {
		t.Run(name, func(t *testing.T) {
			const text = "The parser looks for </think> in a reply."
			w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, name)...))
			prompts := w.twoTurns("Read.", Text(text))
			Contains(t, prompts[1], text)
			Contains(t, prompts[2], beforeFirstResultEnds(prompts[1]))
		})
	}
}

func TestAFirstPromptMayEndInBlankSpace(t *testing.T) {
	// The first template keeps that space, and the second trims it.
	for _, name := range []string{"openai-gpt-oss-120b", "google-gemma-4-31B-it"} {
		t.Run(name, func(t *testing.T) {
			w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, name)...))
			prompts := w.twoTurns("Read.\n\n", Thought("I look."))
			Contains(t, prompts[1], prompts[0])
			Contains(t, prompts[2], beforeFirstResultEnds(prompts[1]))
		})
	}
}

func TestAnImageThatIsLeftOutDoesNotCostAJoinedTurn(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "google-gemma-4-31B-it")...))
	w.expect("the first prompt", nil, Thought("I look."), w.read(0))
	w.expect("a result", nil, Text("Read."))
	w.say("Read.", llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: "AAAA"})
	w.expect("a second prompt", nil, Text("Yes."))
	w.say("Done?")
	prompts := w.server.Prompts()
	Contains(t, prompts[2], beforeFirstResultEnds(prompts[1]))
}

func TestTheTemplateIsBlamedForATurnThatAnImageEnds(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...))
	model, client := w.connect()
	model.Input = []string{"text", "image"}
	NoError(t, w.SetModel(model, client))
	w.SetBehavior(pith.Behavior{TemplateThinking: true})
	var picture bytes.Buffer
	NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	NoError(t, os.WriteFile(filepath.Join(filepath.Dir(w.path), "dot.png"), picture.Bytes(), 0o600))
	w.server.Then(Stream(Thought("I look."), Call(0, "read", `{"path":"dot.png"}`)), Say("A dot."))
	w.say("Look.")
	messages := w.Messages()
	Equal(t, messages[len(messages)-1].CacheMiss, llm.MissTemplate)
}
