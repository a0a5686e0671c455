//go:build linux

package e2e

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func worldWithAnImage(t *testing.T, replies ...Reply) *world {
	var file bytes.Buffer
	NoError(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))))
	return newWorld(t, replies...).with("a.png", file.String())
}

func TestImageThatTheServerRefusesEndsNothing(t *testing.T) {
	t.Parallel()
	const note = "An image was left out: the server refused it."
	refusal := Fail(500, "image input is not supported")
	t.Run("prompt", func(t *testing.T) {
		w := worldWithAnImage(t, refusal, Say("One."), Say("Two."))
		Contains(t, w.pith("-p", "@a.png", "look").stderr, "image input is not supported", "a note in place of 1 image")
		Equal(t, w.pith("-c", "-p", "next").stdout, "Two.\n")
		Contains(t, w.model.Last().Chat(), note)
	})
	t.Run("subagent", func(t *testing.T) {
		w := worldWithAnImage(t, handOver("", "looker: look"), readCall("a.png"), refusal, Say("Reported."), Say("ok"))
		w.write(".claude/agents/looker.md", "---\nname: looker\ndescription: x\n---\nYou look.")
		Contains(t, w.pith("-a", "-p", "go").stderr, "a note in place of 1 image")
		Contains(t, w.model.Requests()[3].Latest(), note)
		Contains(t, w.model.Last().Latest(), "Reported.")
	})
}

func TestOwnToolsAreNeverBlamedForARefusal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Fail(400, "bad request")).withServers("~/.pith/mcp.json", `"absent":{"command":"false"}`)
	w.fails("bad request", "--tools", "+grep,+find,+ls,+todo,+question,+task_stop,+subagent,+skill,+web_fetch", "-p", "go")
	Equal(t, len(w.model.Requests()), 1)
	Contains(t, w.model.Last().ToolNames(), "todo", "question", "subagent", "tool_search", "tool_call")
}
