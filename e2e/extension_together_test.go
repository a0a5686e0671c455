//go:build linux

package e2e

import (
	"io"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestTwoExtensionsWithOneToolAreNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Use("twin", `{}`), Say("Done."))
	w.withExtension("first", echoTool+`echo("twin", () => "from the first");
		pi.on("session_start", () => echo("twin", () => "from the first again"));`)
	w.withExtension("second", echoTool+`echo("twin", () => "from the second");`)
	o := w.pith("-p", "go")
	Contains(t, o.stderr, "a tool named twin", "second.ts, not of "+w.path("~/.pith/extensions/first.ts"))
	Equal(t, strings.Count(o.stderr, "Two extensions"), 1)
	Contains(t, w.model.Last().Latest(), "from the second")
}

func TestExtensionsLearnThatPithIsOffline(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("env", echoTool+`const names = ["PI_OFFLINE", "npm_config_fetch_retries", "AI_AGENT", "PI_CODING_AGENT"];
		echo("env", () => names.map((name) => process.env[name]).join());`)
	Contains(t, w.outcomeOf("go", Use("env", `{}`), "--offline"), "1,0,pith,true")
}

func TestAnEventThatOutlastsItsSessionIsNoFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("late", `pi.on("resources_discover", async (_: any, ctx: any) => {
		// A dialog that nobody answers ends with the session.
		await ctx.ui.confirm("Go on?", "");
		return {skillPaths: []};
	});`)
	p := w.start("--mode", "rpc")
	p.until("method", "confirm")
	NoError(t, p.stdin.Close())
	said, err := io.ReadAll(p.stderr)
	NoError(t, err)
	Lacks(t, string(said), "has failed")
	Equal(t, p.wait(), 0)
}

func TestTmuxSaysThatAPromptWaitsForAnExtension(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("First answer."), Say("Second answer."))
	w.withExtension("slow", `const fs = await import("node:fs");
		pi.on("agent_settled", async () => {
			while (!fs.existsSync("free")) await new Promise((done) => setTimeout(done, 20));
		});`)
	s := w.terminal(100, 30)
	s.asks("one", "First answer.")
	s.clears("esc stops")
	s.enter("two")
	s.shows("Waiting for the extensions")
	s.press("Escape")
	s.shows("❯ two")
	s.press("Enter")
	s.shows("Waiting for the extensions")
	w.write("free", "")
	s.shows("Second answer.")
	s.clears("Waiting for the extensions")
}

func TestAnExtensionFindsPithsSessionsInPisFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("back", `const fs = await import("node:fs");
		pi.registerCommand("back", {handler: async (_: string, ctx: any) => {
			const root = process.env.HOME + "/.pi/agent/sessions";
			const folder = root + "/" + fs.readdirSync(root)[0];
			const file = folder + "/" + fs.readdirSync(folder).filter((name) => name.endsWith(".jsonl")).sort()[0];
			fs.rmSync(file, {force: true});
			await ctx.switchSession(file);
		}});`)
	w.model.Always(Say("Noted."))
	w.pith("-p", "the first session")
	p := w.start("--mode", "rpc")
	p.converse("", "/back")
	Contains(t, JSON(p.call("get_messages", "")), "the first session")
	w.lacksFiles("~/.pi")
}
