package provider_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/internal/provider/written"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// templateWalk takes a stored session through all that can follow a turn, on one template.
type templateWalk struct {
	*storedSession
	server *Templated
	// steps names each request.
	steps []string
	calls int
	// mostReread is how many bytes of a prompt may be read again. Templates end a prompt with the start of a reply.
	mostReread int
}

func newTemplateWalk(t *testing.T, llama *Llama) *templateWalk {
	server := StartTemplated(t, llama)
	model := llm.Model{ID: "tiny", API: llm.APIChatCompletions, Reasoning: true, Input: []string{"text"}}
	session := newStoredSession(t, model, provider.Endpoint{BaseURL: server.URL + "/v1"})
	return &templateWalk{storedSession: session, server: server, mostReread: 400}
}

// long returns a text that is larger than what may be read again, and that a careless template would trim or split.
func long(subject string) string {
	return subject + " " + strings.Repeat("goes on \"and\" on, é\n", 30) + "to the end of " + subject + "\n"
}

// expect scripts the reply to the request for a step. Before, if not nil, runs when that request arrives.
func (w *templateWalk) expect(step string, before func(), deltas ...string) {
	w.steps = append(w.steps, step)
	w.server.Then(func(rw http.ResponseWriter, r *Request) {
		if before != nil {
			before()
		}
		Stream(deltas...)(rw, r)
	})
}

// read returns a call that reads a new file.
func (w *templateWalk) read(index int) string {
	w.calls++
	name := fmt.Sprintf("file%d.txt", w.calls)
	NoError(w.t, os.WriteFile(filepath.Join(filepath.Dir(w.path), name), []byte(long(fmt.Sprint("Content", w.calls))), 0o600))
	return Call(index, "read", `{"path":"`+name+`"}`)
}

func (w *templateWalk) work() {
	steer := func() { NoError(w.t, w.Steer(llm.Text("Mind the tests.\n"))) }
	note := func() { w.Tell(pith.Note{Kind: "news", Text: "A task has ended."}) }
	w.expect("the first prompt", nil, Thought(long("Thought1")), w.read(0))
	w.expect("a result", nil, Thought(long("Thought2")), Text("I read two.\n\n"), w.read(0), w.read(1))
	w.expect("two results", nil, w.read(0))
	w.expect("a reply without thinking", steer, Thought(long("Thought3")), w.read(0))
	w.expect("a steering message", note, Thought(long("Thought4")), w.read(0))
	w.expect("a note", nil, Thought(long("Thought5")), Text(long("Answer1")))
	w.say("Read the files.\n")

	w.expect("a second prompt", nil, Text("One more."), w.read(0))
	w.expect("a result in the second turn", nil, Thought(long("Thought6")), Text(long("Answer2")))
	w.say("And another?")

	w.restart()
	w.expect("a restart", nil, Thought(long("Thought7")), w.read(0))
	w.expect("a result after the restart", nil, Text(long("Answer3")))
	w.say("Once more.")

	w.expect("a summary", nil, Text("All is read."))
	_, err := w.Compact(w.t.Context(), pith.CompactOptions{KeepMessages: new(0)})
	NoError(w.t, err)

	// The summary has taken the place of the history, so this step has no name and is not judged.
	w.expect("", nil, Thought(long("Thought8")), w.read(0))
	w.expect("a result after the summary", nil, Thought(long("Thought9")), Text("Done."))
	w.say("Go on.")
	w.restart()
	w.expect("a prompt after the summary and a restart", nil, Text("Done."))
	w.say("Thanks.")
}

// faults lists the steps that lose the cache, and what the model does not see.
func (w *templateWalk) faults() string {
	var faults []string
	prompts := w.server.Prompts()
	Equal(w.t, len(prompts), len(w.steps))
	for i := 1; i < len(prompts); i++ {
		shared := SharedStart(prompts[i-1], prompts[i])
		if reread := len(prompts[i-1]) - shared; reread >= w.mostReread && w.steps[i] != "" {
			faults = append(faults, fmt.Sprintf("%d bytes are read again at %s, from %.60q", reread, w.steps[i], prompts[i-1][shared:]))
		}
	}
	summarized := prompts[slices.Index(w.steps, "a summary")]
	wanted := []string{"Mind the tests.", "A task has ended.", "And another?", "end of Answer1", "end of Answer2", "end of Answer3"}
	for call := 1; call < w.calls; call++ {
		wanted = append(wanted, fmt.Sprintf("file%d.txt", call), fmt.Sprint("end of Content", call))
	}
	for _, text := range wanted {
		if count := strings.Count(summarized, text); count != 1 {
			faults = append(faults, fmt.Sprintf("the model sees %q %d times", text, count))
		}
	}
	return strings.Join(faults, "\n")
}

// toolTemplates returns the names of the templates that the newest llama.cpp ships, and that know of tools.
func toolTemplates(t *testing.T) []string {
	files, err := filepath.Glob(filepath.Join(NewestLlama(t), "templates", "*.jinja"))
	NoError(t, err)
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		NoError(t, err)
		if strings.Contains(string(source), "tool") {
			names = append(names, strings.TrimSuffix(filepath.Base(file), ".jinja"))
		}
	}
	return names
}

func TestThePromptOnlyGrowsOnEveryTemplate(t *testing.T) {
	names := toolTemplates(t)
	Equal(t, len(names), 73)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTemplateWalk(t, StartNewestLlama(t, TemplateFile(t, name)...))
			if name == "CohereForAI-c4ai-command-r-plus-tool_use" {
				w.mostReread = 800 // It ends every prompt with an instruction of 768 bytes.
			}
			w.work()
			Equal(t, w.faults(), "")
			checkNotation(t, name, w.server.Llama)
		})
	}
}

// checkNotation has a template write a call, and gives that to pith as the text of a server that does not parse it.
func checkNotation(t *testing.T, name string, llama *Llama) {
	const (
		arguments = `{"path":"ZzPath"}`
		tools     = `[{"type":"function","function":{"name":"read","description":"Reads","parameters":` + readSchema + `}}]`
		asked     = `{"role":"user","content":"Look."}`
	)
	call := `{"role":"assistant","content":"","tool_calls":[{"id":"abcdefgh1","type":"function","function":{"name":"read","arguments":` +
		JSON(arguments) + `}}]},{"role":"tool","tool_call_id":"abcdefgh1","name":"read","content":"ZzResult"}`
	opening, _ := llama.Render([]byte(`{"tools":` + tools + `,"messages":[` + asked + `]}`))
	whole, _ := llama.Render([]byte(`{"tools":` + tools + `,"messages":[` + asked + `,` + call + `]}`))
	// The opening may end with the first tag of a thought, which starts like that of a call.
	shared := whole[:SharedStart(opening, whole)]
	if open := strings.LastIndexByte(shared, '<'); open > strings.LastIndexByte(shared, '>') {
		shared = shared[:open]
	}
	reply, _, _ := strings.Cut(whole[len(shared):], "ZzResult")
	if !strings.Contains(reply, "ZzPath") {
		return // The template leaves calls out.
	}
	found, _ := written.Find(reply, []llm.ToolSpec{{Name: "read", Parameters: []byte(readSchema)}})
	want := written.Call{Name: "read", Arguments: []byte(arguments)}
	if name == "Kimi-K3" || name == "MiniMax-M3" {
		want.Arguments = nil // These are recognized, and the model is asked again.
	}
	if len(found.Calls) == 0 || !reflect.DeepEqual(found.Calls[0], want) {
		t.Errorf("pith finds %q in %q", found.Calls, reply)
	}
}

const readSchema = `{"type":"object","properties":{"path":{"type":"string","description":"A path"}},"required":["path"]}`

// These are the templates of the suggested models, and one for each further thing that pith does about a template.
var tellingTemplates = []string{"Qwen3.5-4B", "openai-gpt-oss-120b", "google-gemma-4-31B-it", "LFM2-8B-A1B", "Mistral-Small-3.2-24B-Instruct-2506"}

func TestThePromptOnlyGrowsOnEachBuild(t *testing.T) {
	for _, name := range tellingTemplates {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, name)...))
			w.work()
			Equal(t, w.faults(), "")
		})
	}
}

func TestThePromptOnlyGrowsWithoutThinking(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...))
	NoError(t, w.SetThinking(llm.ThinkingOff))
	w.expect("the first prompt", nil, w.read(0))
	w.expect("a result", nil, Text(long("Answer1")))
	w.say("Read.")
	w.expect("a second prompt", nil, Text("Yes."))
	w.say("Done?")
	prompts := w.server.Prompts()
	Contains(t, prompts[0], "<think>\n\n</think>")
	Equal(t, SharedStart(prompts[1], prompts[2]), len(prompts[1]))
}

func TestAnAnswerIsNotReadAgainEither(t *testing.T) {
	written := map[string]string{
		"Qwen3.5-4B":          "I ponder.\n</think>\n\nIt is so.<|im_end|>\n<|im_start|>user\nWhy?",
		"openai-gpt-oss-120b": "<|channel|>analysis<|message|>I ponder.<|end|><|start|>assistant<|channel|>final<|message|>It is so.<|end|><|start|>user<|message|>Why?",
	}
	for name, reply := range written {
		t.Run(name, func(t *testing.T) {
			w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, name)...))
			w.expect("the first prompt", nil, Thought("I ponder."), Text("It is so."))
			w.say("Is it so?")
			w.expect("a second prompt", nil, Text("Because."))
			w.say("Why?")
			prompts := w.server.Prompts()
			Contains(t, prompts[1], prompts[0]+reply)
		})
	}
}

func TestATemplateMayDropOldThinking(t *testing.T) {
	// The first has no switch for old thinking, and new builds turn on that of the second.
	for _, name := range []string{"Qwen3.5-4B", "GLM-4.7-Flash"} {
		t.Run(name, func(t *testing.T) {
			w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, name)...))
			w.SetBehavior(pith.Behavior{TemplateThinking: true})
			w.expect("the first prompt", func() { w.Tell(pith.Note{Kind: "news", Text: "A task has ended."}) }, Thought(long("Thought1")), w.read(0))
			w.expect("a note", nil, Thought(long("Thought2")), Text("Read."))
			w.say("Read.")
			w.expect("a second prompt", nil, Text("Yes."))
			w.say("Done?")

			prompts := w.server.Prompts()
			Contains(t, prompts[1], "end of Thought1", "A task has ended.")
			Lacks(t, prompts[2], "Thought1", "Thought2")
			Contains(t, prompts[2], "A task has ended.")
			messages := w.Messages()
			Equal(t, messages[len(messages)-3].CacheMiss, "")
			Equal(t, messages[len(messages)-1].CacheMiss, llm.MissTemplate)
		})
	}
}

func TestASummaryWithinATurnDoesNotEndItForTheTemplate(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...))
	w.SetBehavior(pith.Behavior{TemplateThinking: true})
	w.expect("the first prompt", nil, Thought(long("Thought1")), w.read(0))
	w.expect("a result", nil, Thought(long("Thought2")), w.read(0))
	w.server.Then(Fail(http.StatusBadRequest, "The run ends here."))
	if err := w.try("Read."); err == nil {
		t.Fatal("the run went on")
	}
	w.server.Then(Say("All is read."))
	_, err := w.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(0)})
	NoError(t, err)
	prompts := w.server.Prompts()
	Contains(t, prompts[3], "end of Thought1", "end of Thought2", "Write a summary")
}

func TestAUsersOwnSwitchKeepsOldThinkingOut(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "GLM-4.7-Flash")...))
	model, client := w.connect()
	model.SamplingParams = map[string]json.RawMessage{"chat_template_kwargs": []byte(`{"clear_thinking":true}`)}
	NoError(t, w.SetModel(model, client))
	w.expect("the first prompt", nil, Thought("I ponder."), Text("It is so."))
	w.say("Is it so?")
	w.expect("a second prompt", nil, Text("Because."))
	w.say("Why?")
	Lacks(t, w.server.Prompts()[1], "I ponder.")
}

func TestTheFirstRequestDoesNotWaitForTheTemplate(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...))
	answered := make(chan struct{})
	var gaveUp atomic.Bool
	w.server.Handle("/apply-template", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a client that leaves.
		select {
		case <-answered:
		case <-r.Context().Done():
			gaveUp.Store(true)
		}
	})
	w.expect("the first prompt", nil, Text("Hello."))
	w.say("Hi.")
	close(answered)
	Equal(t, gaveUp.Load(), false)
}

func TestAServerThatRestartsWithAnotherTemplateIsProbedAgain(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...))
	w.expect("the first prompt", nil, Thought("I ponder."), Text("It is so."))
	w.say("Is it so?")
	w.expect("a second prompt", nil, Text("Because."))
	w.say("Why?")

	w.server.PassTo(StartLlama(t, TemplateFile(t, "openai-gpt-oss-120b")...))
	w.server.Then(Fail(http.StatusServiceUnavailable, "Loading model"), Say("Yes."))
	w.say("Sure?")
	prompt, _ := w.server.Llama.Render(w.server.Last().Body)
	Contains(t, prompt, "<|channel|>analysis<|message|>I ponder.<|end|>")
	Lacks(t, prompt, "<think>")
}

func TestWhatATemplateRefusesIsMendedWithoutRendering(t *testing.T) {
	refusals := map[string]struct {
		words string
		check func(*testing.T, *Request)
	}{
		"a long id": {"Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9.", func(t *testing.T, r *Request) {
			Equal(t, len(r.Messages[2].ToolCalls[0].ID), 9)
		}},
		"two calls": {"This model only supports single tool-calls at once!", func(t *testing.T, r *Request) {
			Equal(t, len(r.Messages[2].ToolCalls), 1)
			Contains(t, r.Messages[4].String(), "second.txt")
		}},
	}
	for name, refusal := range refusals {
		t.Run(name, func(t *testing.T) {
			calls := Stream(Call(0, "read", `{"path":"first.txt"}`), Call(1, "read", `{"path":"second.txt"}`))
			script := StartScript(t, calls, Fail(http.StatusBadRequest, refusal.words), Say("Done."), Say("Yes."))
			s := newStoredSession(t, llm.Model{ID: "m", API: llm.APIChatCompletions}, provider.Endpoint{BaseURL: script.URL + "/v1"})
			s.say("Read.")
			s.say("Done?")
			refusal.check(t, script.Last())
		})
	}
}

func TestTurnsAreNotJoinedOnAServerThatTakesControlTokensAsText(t *testing.T) {
	w := newTemplateWalk(t, StartLlama(t, TemplateFile(t, "openai-gpt-oss-120b")...))
	w.server.Route("/v1/chat/completions/input_tokens", `{"input_tokens":99999}`)
	w.expect("the first prompt", nil, Thought("I ponder."), Text("It is so."))
	w.say("Is it so?")
	w.expect("a second prompt", nil, Text("Because."))
	w.say("Why?")
	Equal(t, w.server.Last().Latest(), "Why?")
}

func TestImagesKeepTheirPlaceInJoinedTurns(t *testing.T) {
	render := func(_ context.Context, _ template.Shape, messages []*llm.Message) (string, error) {
		var prompt strings.Builder
		for _, m := range messages {
			prompt.WriteString("<" + string(m.Role) + ">" + m.Content.Text())
		}
		return prompt.String(), nil
	}
	image := llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: "AAAA"}
	writer := template.Writer{Shape: template.Shape{Turns: template.Joined}, Render: render}
	shaped, _, err := writer.Add(t.Context(), []*llm.Message{
		{Role: llm.RoleUser, Content: llm.Content{llm.Text("Look.\n"), image}},
		{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("A cat.")}},
		{Role: llm.RoleUser, Content: llm.Content{llm.Text("Sure?")}},
	})
	NoError(t, err)
	Equal(t, len(shaped), 1)
	Equal(t, JSON(shaped[0].Content), JSON(llm.Content{llm.Text("Look.\n"), image, llm.Text("<assistant>A cat.<user>Sure?")}))
}
