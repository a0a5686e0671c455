package pith_test

import (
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
