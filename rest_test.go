package pith_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

func cutOff(deltas ...string) Reply { return Raw(Deltas(deltas...) + Finish("length")) }

// continuing makes a script look like llama-server, which can continue a reply.
func continuing(script *Script) *Script {
	return script.Route("/v1/models", `{"data":[{"id":"m","owned_by":"llamacpp"}]}`)
}

// goesOn repeats the prefill, as llama-server does, and adds deltas to it.
func goesOn(reason string, deltas ...string) Reply {
	return func(w http.ResponseWriter, r *Request) {
		var echoed string
		if last := r.Messages[len(r.Messages)-1]; last.Role == "assistant" {
			echoed = Deltas(Thought(last.ReasoningContent), Text(last.Content.String()))
		}
		Raw(echoed+Deltas(deltas...)+Finish(reason))(w, r)
	}
}

// countingSave returns a tool named save that takes any arguments, and the arguments of the calls that have run.
func countingSave() (tool.Tool, *[]string) {
	var ran []string
	return tool.Tool{
		Name:       "save",
		Parameters: []byte(`{"type":"object"}`),
		Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
			ran = append(ran, string(call.Arguments))
			return tool.Text("ran"), nil
		},
	}, &ran
}

func repliesOf(s *pith.Session) []*llm.Message {
	return slices.DeleteFunc(slices.Clone(s.Messages()), func(m *llm.Message) bool { return m.Role != llm.RoleAssistant })
}

func TestACutReplyIsContinuedAsOneMessage(t *testing.T) {
	script := continuing(StartScript(t,
		cutOff(Thought("Let me")), goesOn("length", Thought(" see."), Text("One,")), goesOn("stop", Text(" two."))))
	var events []string
	s := start(t, script, pith.Options{OnEvent: func(e llm.Event) {
		if e.Type == llm.MessageUpdate {
			events = append(events, string(e.Delta.Type)+":"+e.Delta.Text)
		}
	}})
	reply := prompt(t, s)
	Equal(t, reply.Content.Thinking()+"|"+reply.Content.Text(), "Let me see.|One, two.")
	Equal(t, reply.StopReason, llm.StopDone)
	Equal(t, reply.Usage.Output, 3*12)
	Equal(t, len(repliesOf(s)), 1)
	Equal(t, script.Last().Chat(), "user: go\nassistant: (Let me see.) One,\n")
	Equal(t, strings.Join(events, "|"),
		"thinking_start:|thinking_delta:Let me|thinking_delta: see.|text_start:|text_delta:One,|text_delta: two.|thinking_end:|text_end:")
}

func TestACutReplyGoesOnAfterANote(t *testing.T) {
	for name, c := range map[string]struct {
		replies    []Reply
		canPrefill bool
		note, want string
	}{
		"in text": {replies: []Reply{cutOff(Text("One,")), cutOff(Text(" two,")), Say(" three.")}, note: "Go on", want: "One, two, three."},
		"the cut line is written again": {
			replies: []Reply{cutOff(Text("First.\nThe second line is")), Say("The second line is whole.")},
			note:    "Go on", want: "First.\nThe second line is whole.",
		},
		"in thinking":        {replies: []Reply{cutOff(Thought("Hm")), Say("Yes.")}, note: "Think briefly", want: "Yes."},
		"with nothing shown": {replies: []Reply{cutOff(), Say("Yes.")}, note: "split long calls", want: "Yes."},
		"the server refuses the prefill": {
			replies:    []Reply{cutOff(Text("One,")), Fail(400, "prefill is not supported"), Say(" two.")},
			canPrefill: true, note: "Go on", want: "One, two.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, c.replies...)
			script.Then(c.replies...)
			if c.canPrefill {
				continuing(script)
			}
			s := start(t, script, pith.Options{})
			Equal(t, prompt(t, s).Content.Text(), c.want)
			Contains(t, script.Last().Latest(), "output limit", c.note)
			first := script.Last().Prompt()

			answer, err := pith.Wait(s.Turn(t.Context(), pith.Turn{Prompt: "again"}))
			NoError(t, err)
			Equal(t, answer, c.want)
			Equal(t, strings.HasPrefix(script.Last().Prompt(), first), true)
		})
	}
}

func TestAnOutageWhileAReplyGoesOnLosesNothing(t *testing.T) {
	script := continuing(StartScript(t, cutOff(Text("One,")), Fail(503, "loading"), goesOn("stop", Text(" two."))))
	s := start(t, script, pith.Options{Behavior: pith.Behavior{Retry: pith.Retry{BaseDelay: 1}}})
	Equal(t, prompt(t, s).Content.Text(), "One, two.")
	Equal(t, len(repliesOf(s)), 1)
}

func TestOnlyTheUsersLimitEndsAReply(t *testing.T) {
	limit := func(name, value string) map[string]json.RawMessage {
		return map[string]json.RawMessage{name: []byte(value)}
	}
	byLevel := map[llm.ThinkingLevel]map[string]json.RawMessage{llm.ThinkingOff: limit("max_completion_tokens", "12")}
	for name, c := range map[string]struct {
		model    llm.Model
		requests int
	}{
		"the server's limit":        {llm.Model{}, 6},
		"the model's own limit":     {llm.Model{MaxTokens: 12, OwnMaxTokens: 12}, 6},
		"a parameter for no limit":  {llm.Model{SamplingParams: limit("n_predict", "-1")}, 6},
		"MaxTokens":                 {llm.Model{MaxTokens: 12}, 1},
		"less than the model's own": {llm.Model{MaxTokens: 12, OwnMaxTokens: 99}, 1},
		"a sampling parameter":      {llm.Model{SamplingParams: limit("max_tokens", "12")}, 1},
		"a parameter of the level":  {llm.Model{SamplingParamsByLevel: byLevel}, 1},
		"a full window":             {llm.Model{ContextWindow: 132}, 1},
	} {
		for _, canPrefill := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", prefill ", canPrefill), func(t *testing.T) {
				script := StartScript(t).Always(goesOn("length", Text("a")))
				if canPrefill {
					continuing(script)
				}
				reply := prompt(t, start(t, script, pith.Options{Model: c.model}))
				Equal(t, reply.StopReason, llm.StopLength)
				Equal(t, reply.Content.Text(), strings.Repeat("a", c.requests))
				Equal(t, len(script.Requests()), c.requests)
			})
		}
	}
}

func TestAThoughtThatReachesTheLimitEachTimeIsClosed(t *testing.T) {
	thinks := goesOn("length", Thought("Hm. "))
	script := continuing(StartScript(t, thinks, thinks, thinks, thinks, thinks, goesOn("stop", Text("Yes."))))
	Equal(t, prompt(t, start(t, script, pith.Options{})).Content.Text(), "Yes.")
	Equal(t, script.Requests()[4].Field("continue_final_message"), "true")
	Equal(t, script.Last().Field("continue_final_message"), `"content"`)
}

func TestACutCallNeverRuns(t *testing.T) {
	for name, arguments := range map[string]string{"open": `{"text":"hal`, "closed by the server": `{"text":"hal"}`, "not begun": ""} {
		t.Run(name, func(t *testing.T) {
			save, ran := countingSave()
			script := continuing(StartScript(t, cutOff(Call(0, "save", `{"n":1}`), Call(1, "save", arguments)), Say("ok")))
			prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{save}}))
			Equal(t, strings.Join(*ran, ""), `{"n":1}`)
			Contains(t, script.Last().Latest(), "output limit", "smaller calls")
		})
	}
	t.Run("without end", func(t *testing.T) {
		script := StartScript(t).Always(cutOff(Call(0, "save", `{"text":"hal`)))
		_, err := start(t, script, pith.Options{Behavior: pith.Behavior{AllowLoops: true}}).Prompt(t.Context(), "go")
		ErrorContains(t, err, "output limit")
		Equal(t, len(script.Requests()), 6)
	})
}

func TestACutCallIsFinishedWhereTheServerCan(t *testing.T) {
	rawCall := func(arguments string) string {
		return `{"tool_calls":[{"index":0,"id":"c","function":{"name":"save","arguments":` + JSON(arguments) + `},"__raw":` + JSON("save"+arguments) + `}]}`
	}
	for name, replies := range map[string][]Reply{
		"as a call": {cutOff(rawCall(`{"text":"hal`)), Stream(rawCall(`{"text":"half"}`))},
		"as text":   {cutOff(Text(`<tool_call>{"name":"save","arguments":{"text":"hal`)), goesOn("stop", Text(`f"}}</tool_call>`))},
	} {
		t.Run(name, func(t *testing.T) {
			save, ran := countingSave()
			script := continuing(StartScript(t, append(replies, Say("ok"))...))
			prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{save}}))
			Equal(t, strings.Join(*ran, ""), `{"text":"half"}`)
		})
	}
}

func TestAReplyWithOnlyThinkingIsClosedAndContinued(t *testing.T) {
	quick := pith.Options{Behavior: pith.Behavior{Retry: pith.Retry{BaseDelay: 1}}}
	for name, c := range map[string]struct {
		replies []Reply
		// sent is the end of the last request.
		sent string
	}{
		"in its own field": {[]Reply{Stream(Thought("Four."), Text("\n")), goesOn("stop", Text("4"))}, "assistant: (Four.) \n"},
		"in tags":          {[]Reply{Say("<think>Four."), goesOn("stop", Text("4"))}, "assistant: <think>Four.</think>\n"},
		"twice":            {[]Reply{Stream(Thought("Four.")), goesOn("stop"), goesOn("stop", Text("4"))}, "go on with what I have.) \n"},
	} {
		t.Run(name, func(t *testing.T) {
			script := continuing(StartScript(t, c.replies...))
			s := start(t, script, quick)
			reply := prompt(t, s)
			Equal(t, reply.Content.Text(), "4")
			Contains(t, reply.Content.Thinking(), "Four.")
			Contains(t, script.Last().Chat(), c.sent)
			Equal(t, len(repliesOf(s)), 1)
		})
	}
	t.Run("a server that cannot is asked again", func(t *testing.T) {
		script := StartScript(t, Stream(Thought("Four.")), Say("4"))
		Equal(t, prompt(t, start(t, script, quick)).Content.Text(), "4")
		Equal(t, script.Last().Chat(), "user: go\n")
	})
	t.Run("without end", func(t *testing.T) {
		script := continuing(StartScript(t).Always(goesOn("stop", Thought("Hm."))))
		_, err := start(t, script, quick).Prompt(t.Context(), "go")
		ErrorContains(t, err, "no answer")
		Equal(t, len(script.Requests()), 6)
	})
}
