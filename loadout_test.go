package pith_test

import (
	"context"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

func TestATurnDoesNotBringBackToolsThatSetLoadoutRemoved(t *testing.T) {
	for _, c := range []struct {
		name      string
		turn      pith.Turn
		wantTools string
	}{
		{"no settings", pith.Turn{}, "kept"},
		{"its own instructions", pith.Turn{Instructions: "Be brief."}, "kept"},
		{"its own skills", pith.Turn{Skills: []pith.Skill{}}, "kept"},
		{"its own model", pith.Turn{Model: llm.Model{ID: "other"}}, "kept"},
		{"its own tools", pith.Turn{Tools: []tool.Tool{echo("own")}}, "own"},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := StartScript(t, Use("removed", "{}")).Always(Say("ok"))
			s := start(t, script, pith.Options{
				Tools:      []tool.Tool{echo("kept"), echo("removed")},
				Extensions: []pith.Extension{extension(pith.Hooks{Tools: []tool.Tool{echo("removed_too")}})},
			})
			NoError(t, s.SetLoadout(pith.Loadout{Tools: s.Loadout().Tools[:1]}))

			c.turn.Prompt = "go"
			NoError(t, errorOf(pith.Wait(s.Turn(t.Context(), c.turn))))
			Equal(t, script.Last().ToolNames(), c.wantTools)
			Contains(t, script.Last().Latest(), `there is no tool named "removed"`)

			NoError(t, finish(s.Regenerate(t.Context())))
			Equal(t, script.Last().ToolNames(), c.wantTools)
		})
	}
}

func TestSetLoadoutDuringATurnKeepsTheTurnsInstructions(t *testing.T) {
	script := StartScript(t, Use("kept", "{}"), Say("ok"))
	s := start(t, script, pith.Options{Tools: []tool.Tool{echo("kept"), echo("removed")}})
	for e, err := range s.Turn(t.Context(), pith.Turn{Prompt: "go", Instructions: "Be brief."}) {
		NoError(t, err)
		if e.Type == llm.ToolEnd {
			NoError(t, s.SetLoadout(pith.Loadout{Tools: s.Loadout().Tools[:1]}))
		}
	}
	Equal(t, script.Last().ToolNames(), "kept")
	Contains(t, script.Last().System(), "Be brief.")
}

func TestTheProvidersEncodingLastsUntilThePromptOrTheModelChanges(t *testing.T) {
	var memo *llm.Memo
	watch := func(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
		memo = req.Memo
		return send(ctx, req)
	}
	s := start(t, StartScript(t).Always(Say("ok")), pith.Options{
		Tools:      []tool.Tool{echo("one")},
		Extensions: []pith.Extension{extension(pith.Hooks{AroundRequest: watch})},
	})
	keeps := func(turn pith.Turn) bool {
		before := memo
		turn.Prompt = "go"
		NoError(t, errorOf(pith.Wait(s.Turn(t.Context(), turn))))
		return memo != nil && memo == before
	}
	keeps(pith.Turn{})

	NoError(t, s.SetLoadout(s.Loadout()))
	Equal(t, keeps(pith.Turn{}), true)
	NoError(t, s.SetThinking(llm.ThinkingHigh))
	Equal(t, keeps(pith.Turn{}), true)

	brief := pith.Turn{Instructions: "Be brief."}
	Equal(t, keeps(brief), false)
	Equal(t, keeps(brief), true)
	brief.Model = llm.Model{ID: "other"}
	Equal(t, keeps(brief), false)
}
