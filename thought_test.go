package pith_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
)

// impatient ends the thinking once the reply so far holds a text, and keeps what listeners see of the replies.
type impatient struct {
	session *pith.Session
	at      string
	seen    strings.Builder
	tried   bool
	ended   bool
}

func (u *impatient) observe(e llm.Event) {
	if e.Type != llm.MessageUpdate {
		return
	}
	u.seen.WriteString(e.Delta.Text)
	if !u.tried && strings.Contains(u.seen.String(), u.at) {
		u.tried = true
		u.ended = u.session.EndThinking()
	}
}

func startImpatient(t *testing.T, script *Script, model llm.Model, at string) *impatient {
	t.Helper()
	user := &impatient{at: at}
	model.Reasoning = true
	user.session = start(t, script, pith.Options{Model: model, Thinking: llm.ThinkingHigh, OnEvent: user.observe})
	return user
}

func TestAnEndedThoughtGoesOnAsOneReply(t *testing.T) {
	script := continuing(StartScript(t, Hang(Thought("Let me see.")), goesOn("stop", Text("Four."))))
	user := startImpatient(t, script, llm.Model{}, "see.")
	reply := prompt(t, user.session)

	Equal(t, user.ended, true)
	Equal(t, reply.Content.Text(), "Four.")
	Equal(t, len(repliesOf(user.session)), 1)
	Contains(t, reply.Content[0].Text, "Let me see.\n\nI have thought about this enough")
	Equal(t, user.seen.String(), reply.Content[0].Text+"Four.")
	Equal(t, reply.Usage.Prompt(), 120)
}

func TestAnEndedThoughtThatCannotGoOnIsFollowedByANote(t *testing.T) {
	thinks := Hang(Thought("Let me see."))
	alwaysThinks := llm.Model{ThinkingLevelMap: map[llm.ThinkingLevel]*string{llm.ThinkingOff: nil}}
	for name, c := range map[string]struct {
		model      llm.Model
		thinksOn   bool
		keepsLevel bool
	}{
		"the server has no prefill":           {},
		"the model thinks on after the close": {thinksOn: true},
		"the model cannot turn thinking off":  {model: alwaysThinks, keepsLevel: true},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, thinks)
			if c.thinksOn {
				continuing(script).Then(goesOn("stop", Thought(" But wait."), Text("Too late.")))
			}
			script.Then(Say("Four."), Say("Five."))
			user := startImpatient(t, script, c.model, "see.")
			Equal(t, prompt(t, user.session).Content.Text(), "Four.")
			Equal(t, user.seen.String(), "Let me see.Four.")
			Equal(t, repliesOf(user.session)[0].Content[0].Text, "Let me see.")
			Contains(t, script.Last().Latest(), "Let me see.", "answer now")

			level := func(r *Request) string { return r.Field("reasoning_effort") + r.Field("chat_template_kwargs") }
			usual := level(script.Requests()[0])
			Equal(t, level(script.Last()) == usual, c.keepsLevel)
			prompt(t, user.session)
			Equal(t, level(script.Last()), usual)
		})
	}
}

func TestThinkingCannotBeEndedOnceTheAnswerHasBegun(t *testing.T) {
	script := continuing(StartScript(t, Stream(Thought("Let me see."), Text("Fo"), Text("ur."))))
	user := startImpatient(t, script, llm.Model{}, "Fo")
	Equal(t, user.session.EndThinking(), false)
	Equal(t, prompt(t, user.session).Content.Text(), "Four.")
	Equal(t, user.ended, false)
}

func TestLlamaServerAnswersAfterAnEndedThoughtFromItsCache(t *testing.T) {
	llama := StartLlama(t, "--metrics")
	neverEnds := map[string]json.RawMessage{"logit_bias": json.RawMessage("[[261,false]]")}
	user := &impatient{at: TinyReasoning + "abc"}
	var err error
	user.session, err = pith.New(t.Context(), pith.Options{
		Model:    llm.Model{ID: "tiny", Reasoning: true, SamplingParams: neverEnds},
		Thinking: llm.ThinkingXHigh,
		Provider: provider.ChatCompletions(provider.Endpoint{BaseURL: llama.URL + "/v1"}),
		Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{}}),
		OnEvent:  user.observe,
	})
	NoError(t, err)
	t.Cleanup(func() { NoError(t, user.session.Close()) })

	reply, err := user.session.Prompt(t.Context(), strings.Repeat("long ", 400))
	NoError(t, err)
	Equal(t, user.ended, true)
	Equal(t, reply.Content.Text(), TinyText)
	Equal(t, len(repliesOf(user.session)), 1)
	if read := llama.Processed(); read > reply.Usage.Prompt()+200 {
		t.Errorf("the server has read %d tokens for a prompt of %d", read, reply.Usage.Prompt())
	}
}
