package pith_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

func TestEqualCallsInOneReplyRunOnce(t *testing.T) {
	for name, c := range map[string]struct {
		calls, want string
		allowLoops  bool
	}{
		"forty":                     {calls: strings.Repeat("test ", 40) + "edit", want: "test edit"},
		"a change in between":       {calls: "test edit test", want: "test edit test"},
		"a look in between":         {calls: "test look test look", want: "test look"},
		"a look after a change":     {calls: "look edit look", want: "look edit look"},
		"a list with its own state": {calls: "look list look", want: "look list look"},
		"loops are allowed":         {calls: "test test", want: "test test", allowLoops: true},
	} {
		t.Run(name, func(t *testing.T) {
			ran := make(chan string, 50)
			tools := []tool.Tool{echo("test"), echo("edit"), echo("look"), echo("list")}
			tools[2].ReadOnly = true
			tools[3].ReadOnly = true
			tools[3].Queue = "list"
			for i := range tools {
				tools[i].Run = func(_ context.Context, call tool.Call) (tool.Result, error) {
					ran <- call.Name
					return tool.Text("ran"), nil
				}
			}
			calls := strings.Fields(c.calls)
			script := StartScript(t, callsTo(calls...), Say("ok"))
			prompt(t, start(t, script, pith.Options{Tools: tools, Behavior: pith.Behavior{AllowLoops: c.allowLoops}}))
			want := strings.Fields(c.want)
			Equal(t, len(ran), len(want))
			for range len(ran) {
				Contains(t, c.want, <-ran)
			}
			Equal(t, strings.Count(script.Last().Chat(), "not run again"), len(calls)-len(want))
		})
	}
}

func TestCallsAreEqualByTheirValues(t *testing.T) {
	save, ran := countingSave()
	script := StartScript(t, Stream(
		Call(0, "save", `{"a":1,"id":9007199254740992}`),
		Call(1, "save", `{"id": 9007199254740992, "a": 1}`),
		Call(2, "save", `{"a":1,"id":9007199254740993}`)), Say("ok"))
	prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{save}}))
	Equal(t, len(*ran), 2)
}

func TestAStreamOfRepeatedCallsIsCut(t *testing.T) {
	for _, cycle := range []int{1, 2, 7} {
		t.Run(fmt.Sprint("a cycle of ", cycle), func(t *testing.T) {
			var calls []string
			for i := range 200 {
				calls = append(calls, Call(i, "save", fmt.Sprintf(`{"n":%d}`, i%cycle)))
			}
			save, ran := countingSave()
			script := StartScript(t, Hang(calls...), Say("ok"))
			s := start(t, script, pith.Options{Tools: []tool.Tool{save}})
			prompt(t, s)
			Equal(t, len(*ran), cycle)
			Equal(t, len(repliesOf(s)[0].Content), cycle)
			Contains(t, script.Last().Latest(), "repeating its calls")
		})
	}
}

func TestALoopAnywhereInAReplyIsCut(t *testing.T) {
	phrases := strings.Repeat("I will now fix the tést. ", 40)
	endless := func(delta string) []string { return slices.Repeat([]string{delta}, 300) }
	moreArguments := `{"tool_calls":[{"index":0,"function":{"arguments":` + JSON(phrases) + `}}]}`
	for name, c := range map[string]struct {
		reply Reply
		told  string
	}{
		"thinking":          {Hang(endless(Thought(phrases))...), "Your thinking"},
		"text":              {Hang(endless(Text(phrases))...), "Your answer"},
		"text in one piece": {Say(strings.Repeat(phrases, 300)), "Your answer"},
		"arguments":         {Hang(append([]string{Call(0, "save", `{"text":"`)}, endless(moreArguments)...)...), "Your tool call"},
		"a whole call":      {Use("save", `{"text":"`+strings.Repeat(phrases, 300)+`"}`), "Your tool call"},
	} {
		t.Run(name, func(t *testing.T) {
			save, ran := countingSave()
			script := StartScript(t, c.reply, Say("ok"), c.reply, c.reply)
			s := start(t, script, pith.Options{Tools: []tool.Tool{save}})
			Equal(t, prompt(t, s).Content.Text(), "ok")
			Contains(t, script.Last().Latest(), c.told, "in a loop")

			_, err := s.Prompt(t.Context(), "again")
			Equal(t, errors.Is(err, pith.ErrLooping), true)
			Equal(t, len(*ran), 0)
			if size := len(JSON(s.Messages())); size > 8<<10 {
				t.Errorf("the history has %d bytes", size)
			}
		})
	}
	t.Run("unless loops are allowed", func(t *testing.T) {
		text := strings.Repeat(phrases, 300)
		s := start(t, StartScript(t, Say(text)), pith.Options{Behavior: pith.Behavior{AllowLoops: true}})
		Equal(t, len(prompt(t, s).Content.Text()), len(text))
	})
}

func TestAFailingTestThatDiffersOnlyInItsTimeIsALoop(t *testing.T) {
	script := StartScript(t).Always(Use("test", "{}"))
	test := echo("test")
	test.Run = func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{}, fmt.Errorf("--- FAIL: TestAdd (0.00s)\nFAIL\texample\t0.03%ds", len(script.Requests()))
	}
	_, err := start(t, script, pith.Options{Tools: []tool.Tool{test}}).Prompt(t.Context(), "go")
	Equal(t, errors.Is(err, pith.ErrLooping), true)
	Equal(t, len(script.Requests()), 5)
}
