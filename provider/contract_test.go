package provider_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

var (
	twoCalls = turn{thinking: "Plan it.", text: "Reading.", calls: []string{`{"path":"a","limit":5}`, `{"path":"b"}`}}
	done     = turn{thinking: "All read.", text: "Done."}
)

const twoResults = `call: read {"path":"a","limit":5}` + "\n" + `call: read {"path":"b"}` + "\nresult: file 0\nresult: file 1\n"

func TestText(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, turn{text: "Hello, \"you\".\n"}, turn{text: "Once upon", stop: "length"})
		k := c.talk().say("Hi").say("there")
		reply := k.ask()
		Equal(t, show(reply), "Hello, \"you\".\n")
		Equal(t, k.streamed(), show(reply))
		Equal(t, reply.StopReason, llm.StopDone)
		if f.api != llm.APIBedrock { // Converse gives a reply no id.
			Equal(t, reply.ResponseID, "reply")
		}
		Contains(t, c.last().prompt(), "tool: read\ntool: wait\n", "system: Be brief.\n", "user: Hi\nuser: there\n")
		Equal(t, c.last().UserAgent(), "pith")
		Equal(t, k.say("More").ask().StopReason, llm.StopLength)
	})
}

func TestThinkingAndParallelCallsAreReplayedAsTheyCame(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, twoCalls, done)
		k := c.talk().say("Hi")
		reply := k.ask()
		Equal(t, show(reply), `(Plan it.)Reading.[read {"path":"a","limit":5}][read {"path":"b"}]`)
		Equal(t, k.streamed(), show(reply))
		Equal(t, reply.StopReason, llm.StopToolUse)
		k.answer().ask()
		Contains(t, c.last().prompt(), "user: Hi\nthought: Plan it.\nassistant: Reading.\n"+twoResults)
		Lacks(t, string(c.last().body), "skip_thought_signature_validator")
		Equal(t, len(c.all()), 2)
	})
}

func TestImages(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, twoCalls, done, done)
		k := c.talk().add(llm.RoleUser, picture("AAAA"))
		k.ask()
		k.answer(picture("BBBB")).Messages[2].IsError = true
		k.ask()
		Contains(t, c.last().prompt(), "image: image/png AAAA\n")
		Equal(t, strings.Count(c.last().prompt(), "image: image/png BBBB\n"), 2)

		k.Model.Input, k.Memo = nil, nil
		k.say("And now?").ask()
		Lacks(t, string(c.last().body), "AAAA", "BBBB")
		Equal(t, strings.Count(c.last().prompt(), "An image was left out"), 3)
	})
}

func TestUsageAndCost(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		k := startCloud(t, f, done).talk().say("Hi")
		usage := k.ask().Usage
		want := llm.Usage{Input: 100, CacheRead: 900, Output: 50, Reasoning: 20, TotalTokens: 1050}
		if f.api == llm.APIBedrock { // Converse does not count the thinking apart.
			want.Reasoning = 0
		}
		Equal(t, usage, want)
		Equal(t, fmt.Sprintf("%.4f", k.Model.Cost.Price(usage).Total), "0.0069")
	})
}

func TestAbortKeepsWhatHadArrived(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		k := startCloud(t, f, turn{text: "Once", cut: true, hang: true}).talk().say("Hi")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := k.client.Stream(ctx, &k.Request, func(d llm.Delta) {
			if d.Text == "ce" {
				cancel()
			}
		})
		Equal(t, err, context.Canceled)
		Equal(t, show(reply), "Once")
	})
}

func TestCutStreamIsRetriedAndNeverContinued(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, turn{text: "Once", cut: true}, turn{text: "Once", cut: true, last: f.midStream}, done)
		k := c.talk().say("Hi")
		for range 2 {
			reply, err := k.try(t.Context())
			failure, _ := errors.AsType[*llm.Error](err)
			Equal(t, failure != nil && failure.Kind == llm.Transient, true)
			Equal(t, show(reply), "Once")
			k.Prefill = reply
			_, err = k.try(t.Context())
			Equal(t, err, llm.ErrNoPrefill)
			Equal(t, len(k.deltas), 0)
			k.Prefill = nil
		}
		k.ask()
		Equal(t, len(c.all()), 3)
		Equal(t, string(c.last().body), string(c.all()[0].body))
	})
}

func TestCallCutByTheLimitIsNotRun(t *testing.T) {
	for _, f := range []*format{&chatFormat, &messagesFormat, &responsesFormat, &converseFormat} { // Gemini sends a call whole, or not at all
		c := startCloud(t, f, turn{calls: []string{`{"path":"hal`}, stop: "length"}, done)
		k := c.talk().say("Hi")
		Contains(t, k.ask().Content[0].Fault, "cut off")
		k.answer().ask()
		Contains(t, c.last().prompt(), "call: read {}\n")
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		k := startCloud(t, f, turn{fail: f.overflow}, turn{fail: f.throttled}, turn{fail: f.quota}, turn{text: "Well", stop: "refusal"}, turn{}).talk().say("Hi")
		k.fails(llm.Overflow)
		Equal(t, k.fails(llm.Transient).Status, 429)
		Contains(t, k.fails(llm.Quota).Message, "add credit")
		Contains(t, k.fails(llm.Refusal).Message, "reword")
		Contains(t, k.fails(llm.Erratic).Message, "empty")
	})
}

func TestPrefixIsKept(t *testing.T) {
	// The conversation is the end of the list that a body has before its parameters.
	marks := regexp.MustCompile(`,"cache_control":\{[^}]*\}|,\{"cachePoint":\{[^}]*\}\}`)
	conversation := regexp.MustCompile(`(\]\})?\],"(additionalModelRequestFields|generationConfig|include|max_tokens)".*`)
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, twoCalls, twoCalls, done, done, done)
		k := c.talk().say("Hi")
		k.ask()
		k.answer(picture("BBBB")).ask()
		k.answer().say("Steer.").ask()
		k.say("Again.").ask()
		extends(t, c.all()...)
		for i, r := range c.all()[1:] {
			before := conversation.ReplaceAllString(marks.ReplaceAllString(string(c.all()[i].body), ""), "")
			Equal(t, strings.HasPrefix(marks.ReplaceAllString(string(r.body), ""), before), true)
		}

		// After a restart the same history has the same bytes.
		k.Messages = k.Messages[:len(k.Messages)-1]
		k.use(c.describe(), c.endpoint()).ask()
		Equal(t, string(c.last().body), string(c.all()[3].body))
	})
}

func TestEachMessageIsEncodedOnce(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done, done, done)
		k := c.talk().say("Hi")
		k.ask()
		k.say("Second.").ask()
		k.Messages[2].Content[0].Text = "Changed behind the client's back."
		k.say("Third.").ask()
		Contains(t, c.last().prompt(), "user: Second.\n")
	})
}

func TestSummaryKeepsThePrefixAndMakesNoCall(t *testing.T) {
	forbids := regexp.MustCompile(`"tool_choice":("none"|\{"type":"none"\})|"mode":"NONE"|^\{"system":`)
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done, done, twoCalls, done)
		k := c.talk().say("Hi")
		k.ask()
		k.NoCalls, k.Memo, k.Model.MaxTokens = true, nil, 2000
		k.say("Summarize.").ask()
		extends(t, c.all()...)
		claude := strings.Contains(f.model, "claude") // forbidding calls costs its cache, so that is the second resort
		Equal(t, forbids.Match(c.last().body), !claude)
		if claude {
			Equal(t, show(k.say("Summarize.").ask()), "(All read.)Done.")
			Equal(t, forbids.Match(c.last().body), true)
		}
	})
}

func TestSwitchInMidTurn(t *testing.T) {
	eachFormat(t, func(t *testing.T, from *format) {
		eachFormat(t, func(t *testing.T, to *format) {
			first := startCloud(t, from, done, twoCalls, done)
			second := startCloud(t, to, twoCalls)
			k := first.talk().say("Hi")
			k.ask()
			k.say("Read.").ask()
			other := second.describe()
			if from == to { // the same model elsewhere signs otherwise
				other.Provider, second.account = "groq", "another"
			}
			k.answer().use(other, second.endpoint()).ask()
			Contains(t, second.last().prompt(), "user: Hi\nassistant: Done.\nuser: Read.\nassistant: Reading.\n"+twoResults)
			Equal(t, len(second.all()), 1)

			k.answer().use(first.describe(), first.endpoint()).ask()
			extends(t, first.all()...)
			Contains(t, first.last().prompt(), "thought: Plan it.\nassistant: Reading.\n"+twoResults+"assistant: Reading.\n"+twoResults)
		})
	})
}

func TestUntidyHistoryOfALocalModelIsAccepted(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done)
		k := newTalk(t, llm.Model{ID: "local", API: llm.APIChatCompletions}, c.endpoint()).say("Hi")
		thought := llm.Block{Type: llm.BlockThinking, Text: "hm", Signature: "reasoning_content"}
		k.add(llm.RoleAssistant, thought, llm.Text("\n\n"), call("functions.read:0", "read", `{}`), call(strings.Repeat("x", 90), "no such.tool", `"text"`)).answer()
		k.add(llm.RoleAssistant, call("functions.read:0", "read", `{}`), call("same", "read", `{}`), call("", "read", "")).answer()
		k.add(llm.RoleAssistant, call("same", "read", `{}`)).answer()
		k.Messages[len(k.Messages)-1].Content = nil
		k.add(llm.RoleAssistant, llm.Text(" "), thought).say(" ").say("Go on.")
		k.use(c.describe(), c.endpoint()).ask()
		Equal(t, strings.Count(c.last().prompt(), "result: "), 6)
		Lacks(t, c.last().prompt(), "hm")
	})
}

func TestRefusedSignaturesAreLeftOutFromThenOn(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, twoCalls, done, done)
		k := c.talk().say("Hi")
		k.ask()
		c.account = "another"
		k.answer().ask()
		Equal(t, k.deltas[0].Type, llm.Warning)
		Contains(t, c.last().prompt(), "user: Hi\nassistant: Reading.\n"+twoResults)

		k.Memo = nil
		k.say("More.").ask()
		Equal(t, len(c.all()), 4)
		extends(t, c.all()[2:]...)
		Contains(t, c.last().prompt(), "thought: All read.\n")
	})
}

func TestThinkingThatCannotBeVerifiedIsNotSent(t *testing.T) {
	for f, signature := range map[*format]string{&messagesFormat: "", &responsesFormat: `{"type":"reasoning","id":"rs_1","summary":[]}`} {
		c := startCloud(t, f, done)
		thought := llm.Block{Type: llm.BlockThinking, Text: "cut", Signature: signature}
		c.talk().say("Hi").add(llm.RoleAssistant, thought, call("call_1|fc_reasoned1", "read", `{}`)).answer().ask()
		Equal(t, len(c.all()), 1)
	}
}
