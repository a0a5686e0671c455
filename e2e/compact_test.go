//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func isSummary(r *Request) bool { return r.Field("tool_choice") == `"none"` }

// withRequest returns what pith adds to a summary that has replaced the latest request.
func withRequest(text string) string {
	return "\n\n[Added by pith]\nThe user's latest request, word for word:\n<request>\n" + text + "\n</request>"
}

func TestCompactAsksOnTheChatsOwnPrefix(t *testing.T) {
	w, p := worked(t)
	chat := w.model.Last()
	w.model.Then(Say("First summary."))
	Contains(t, p.does("/compact 2 the 3 bugs in 20k lines"), "Compacted the history from")
	asked := w.model.Last()
	instruction := asked.Latest()
	Equal(t, strings.TrimSuffix(asked.Prompt(), instruction+"\n"), strings.TrimSuffix(chat.Prompt(), "second\n"))
	Contains(t, instruction, "INCOMING", "OUTGOING", "TOOL", "Focus on: the 3 bugs in 20k lines")
	Equal(t, isSummary(asked) && len(instruction) < 1000, true)
	compacted := "user: " + summaryRequest + "\nassistant: First summary.\nuser: second\nassistant: Two.\n"
	Equal(t, w.sends(p), compacted)

	w.model.Then(Say("Second summary."))
	p.does("/compact --keep-tokens=0")
	Contains(t, w.model.Last().Chat(), compacted+"user: next\nassistant: ok\n")
	Equal(t, w.sends(p), "user: "+summaryRequest+"\nassistant: Second summary."+withRequest("next")+"\n")
	Contains(t, p.does("/delete 3"), "the compaction")
	Contains(t, p.does("/context full"), "First summary.", "Two.")
	p.does("/restore")
	Lacks(t, p.does("/context full"), "First summary.", "Two.")
	p.cannot("/compact 20K", "nothing to compact")
	p.cannot("/compact --keep-messages many", "needs a number")
}

// Row 19 of the field faults.
func TestABadSummaryChangesNothing(t *testing.T) {
	for reason, reply := range map[string]Reply{
		"was empty":     Say(""),
		"no answer":     Stream(Thought("only this")),
		"cut off":       Raw(Deltas(Text("half")) + Finish("length")),
		"called a tool": Use("read", `{"path":"a"}`),
		"400: no":       Fail(400, "no"),
	} {
		t.Run(reason, func(t *testing.T) {
			w, p := worked(t)
			before := ReadFile(t, w.session())
			w.model.Always(reply)
			p.cannot("/compact 0", "the history is unchanged")
			Contains(t, p.seen[len(p.seen)-1].get("error"), reason)
			Equal(t, ReadFile(t, w.session()), before)
		})
	}
}

func TestRPCCompact(t *testing.T) {
	w, p := worked(t)
	NoError(t, p.stdin.Close())
	p.wait()
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1},"compaction":{"keepRecentTokens":1}}`)
	p = w.start("--mode", "rpc", "-c")
	hang, arrived, _ := Gate(Hang())
	w.model.Then(hang)
	before := ReadFile(t, w.session())
	id := p.send("compact", "")
	p.until("type", "compaction_start")
	<-arrived // or the next request would get that reply
	state := p.call("get_state", "")
	Equal(t, state.get("data.isCompacting")+state.get("data.isStreaming")+state.get("data.autoCompactionEnabled"), "truefalsetrue")
	p.send("abort", "")
	Equal(t, p.until("type", "compaction_end").get("aborted"), "true")
	Equal(t, p.response(id).get("success"), "false")
	Equal(t, ReadFile(t, w.session()), before)

	for range 8 {
		w.model.Then(Fail(503, "loading"))
	}
	w.model.Then(Say("Summary."))
	id = p.send("compact", `"customInstructions":"tests"`)
	p.send("prompt", `"message":"waits its turn"`)
	result := p.response(id)
	Equal(t, result.get("data.summary")+result.get("data.tokensBefore"), "Summary."+withRequest("second")+"132")
	p.until("type", "agent_settled")
	Contains(t, w.model.Last().Chat(), "assistant: Summary.\n", "user: waits its turn\n")
	p.call("set_auto_compaction", `"enabled":false`)
	Equal(t, p.call("get_state", "").get("data.autoCompactionEnabled"), "false")
}

// limited is a model that reads a file as often as it is told to, behind a
// server that refuses what its window does not hold and reports no usage.
func (w *world) limited(window, reads int) (summaries, refusals *int) {
	summaries, refusals = new(int), new(int)
	w.model.Always(func(rw http.ResponseWriter, r *Request) {
		var limit int
		_, _ = fmt.Sscan(r.Field("max_completion_tokens")+r.Field("max_tokens"), &limit)
		delta := Text("Done.")
		switch tokens := len(r.Prompt()) / 4; {
		case tokens+limit > window:
			*refusals++
			Fail(400, fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens", window, tokens+limit))(rw, r)
			return
		case isSummary(r):
			*summaries++
			delta = Text("A summary.")
		case reads > 0:
			reads--
			delta = Call(0, "read", fmt.Sprintf(`{"path":"big","offset":%d}`, reads+1))
		}
		Raw(Deltas(delta)+"data: [DONE]\n\n")(rw, r)
	})
	w.write("big", strings.Repeat(strings.Repeat("x", 79)+"\n", 500))
	return summaries, refusals
}

func (w *world) window(tokens int) {
	w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{"local":{"baseUrl":"%s/v1","models":[{"id":"m1","contextWindow":%d}]}}}`, w.model.URL, tokens))
}

// Rows 17 and 18 of the field faults.
func TestOneLongTurnIsCompactedBetweenItsCalls(t *testing.T) {
	for _, window := range []int{8192, 16384, 65536} {
		w := newWorld(t)
		w.window(window)
		summaries, refusals := w.limited(window, 20)
		o := w.pith("-p", "Read it all")
		Equal(t, o.stdout, "Done.\n")
		Contains(t, o.stderr, "compacted the history")
		if *refusals > 0 || *summaries == 0 || *summaries > 10 {
			t.Errorf("window %d: %d summaries and %d refusals in 20 reads", window, *summaries, *refusals)
		}
	}
}

func TestAnOverflowingHistoryIsCompactedInParts(t *testing.T) {
	w := newWorld(t)
	w.window(1 << 20)
	w.limited(1<<20, 6)
	w.pith("-p", "Read it all")
	summaries, refusals := w.limited(16384, 0) // the configuration is wrong about that
	Equal(t, w.pith("-c", "-p", "More").stdout, "Done.\n")
	if *summaries < 2 || *refusals == 0 {
		t.Errorf("%d summaries and %d refusals", *summaries, *refusals)
	}
	Equal(t, strings.Count(ReadFile(t, w.session()), `"type":"compaction"`), 1)
	Equal(t, w.model.Last().Latest(), "More")
}

func TestCompactionThatCannotHelpIsNotRepeated(t *testing.T) {
	w := newWorld(t)
	w.window(8192)
	w.write("AGENTS.md", strings.Repeat("rule ", 4800))
	summaries, _ := w.limited(1<<20, 0)
	w.pith("-p", "a", "b", "c", "d", "e", "f")
	Equal(t, *summaries, 1)

	w.limited(100, 0)
	w.fails("no longer fits", "-c", "-p", "g")
}

func TestAReplyThatIsBeingReplacedIsNeverSummarized(t *testing.T) {
	long := numberedWords(4700)
	w := newWorld(t, Say("One."), Raw(Deltas(Text(long))+"data: [DONE]\n\n"), Raw(Deltas(Text(long+"again"))+"data: [DONE]\n\n"),
		Fail(400, "This model's maximum context length is 8192 tokens"), Say("The gist."), Say("Short."), Say("ok"))
	w.window(8192)
	p := w.start("--mode", "rpc")
	p.prompt("first")
	p.prompt("second")
	p.prompt("/swipe")
	Equal(t, isSummary(w.model.Requests()[2]), false)
	p.prompt("/swipe")
	Equal(t, strings.HasSuffix(w.sends(p), "assistant: The gist."+withRequest("second")+"\nuser: Go on.\nassistant: Short.\n"), true)
}

func TestAForkKeepsTheCompaction(t *testing.T) {
	w, p := worked(t)
	p.prompt("third")
	w.model.Then(Say("The gist."))
	p.does("/compact 4")
	summary := "user: " + summaryRequest + "\nassistant: The gist.\n"
	p.does("/fork 2")
	Equal(t, w.sends(p), summary+"user: second\nassistant: Two.\n")
	p.does("/fork second")
	Equal(t, w.sends(p), summary)
}

// numberedWords returns a long text that the loop breaker does not take for a loop. Each word has six bytes.
func numberedWords(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%05x ", i)
	}
	return text.String()
}
