//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// commandHelpers lets an extension register a command in few words, and block Node until a file exists.
const commandHelpers = `
	const fs = require("fs");
	const command = (name: string, run: Function) => pi.registerCommand(name, {handler: (_: string, ctx: any) => run(ctx.ui)});
	const blockUntil = (file: string) => {
		while (!fs.existsSync(file)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
	};
	const showing = (text: string, handleInput = (_: string) => {}) => ({render: () => [text], invalidate() {}, handleInput});`

func TestAFaultyComponentNeverTrapsTheUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache().withExtension("a", commandHelpers+`
		const fail = (why: string) => { throw new Error(why); };
		command("throws", (ui: any) => ui.custom(() => showing("THROWS", () => fail("bad key"))));
		command("overlay", (ui: any) => ui.custom(() => ({render: () => fail("bad overlay")}), {overlay: true}));
		command("widget", (ui: any) => ui.setWidget("w", () => ({render: () => fail("bad widget")})));
		command("deaf", async (ui: any) => ui.notify("result " + await ui.custom(() => showing("DEAF"), {overlay: true})));
		command("slow", async (ui: any) => ui.notify("got " + await ui.custom((_tui: any, _theme: any, _keys: any, done: any) => {
			let keys = "";
			return showing("SLOW", (data) => { blockUntil("slow"); keys += data; if (data === "\r") done(keys.trim()); });
		})));
		command("listen", (ui: any) => {
			ui.onTerminalInput((data: string) => {
				if (data === "%") blockUntil("listener");
				return {"^": {consume: true}, "&": {data: "and"}}[data];
			});
			ui.setWidget("l", () => showing("LISTENING"));
		});
		const {CustomEditor} = await import("@earendil-works/pi-coding-agent");
		class Editor extends CustomEditor {
			handleInput(data: string) {
				if (data === "*") blockUntil("editor");
				if (data === "=") fail("bad editor");
				super.handleInput(data);
			}
		}
		command("editor", (ui: any) => ui.setEditorComponent((...args: any[]) => new Editor(...args)));
		command("hangs", (ui: any) => {
			ui.setStatus("s", "STATUS");
			ui.setFooter(() => showing("FOOTER"));
			ui.setWidget("t", ["LINES"]);
			return ui.custom(() => showing("HANGS", () => blockUntil("never")));
		});`)
	s := w.terminal(100, 40)

	s.opens("/throws", "THROWS")
	s.closes("x", "THROWS")
	s.shows("/throws: bad key")
	s.opens("/overlay", "/overlay: bad overlay")
	s.opens("/widget", "has failed in ui.setWidget: bad widget")

	s.opens("/deaf", "DEAF")
	s.tmux("send-keys", "C-c", "C-c")
	s.shows("result undefined")

	s.opens("/slow", "SLOW")
	s.enter("abc")
	s.shows("The extension does not answer. Press ctrl+c to close it.")
	w.write("slow", "")
	s.shows("got abc")

	s.opens("/listen", "LISTENING")
	s.typeIn("a^&b%cd")
	s.shows("❯ aandb%cd")
	w.write("listener", "")
	s.press("C-c")

	s.opens("/editor", "────")
	s.typeIn("one*two")
	s.shows("❯ one*two", "so this is pith's own")
	w.write("editor", "")
	s.shows("─\none*two")
	s.typeIn("3=4")
	s.shows("has failed in its editor: bad editor", "❯ one*two3=4")
	s.press("C-c")

	s.opens("/hangs", "HANGS", "FOOTER", "LINES")
	s.closes("C-c", "HANGS")
	s.typeIn("still here")
	s.shows("❯ still here")
	s.shows("one of its components did not answer")
	for _, text := range []string{"FOOTER", "LINES", "LISTENING", "STATUS"} {
		s.clears(text)
	}
	s.shows("❯ still here", "m1")
}

func TestComponentsStayWithinTheirBounds(t *testing.T) {
	t.Parallel()
	needProgram(t, "bwrap")
	w := keyWorld(t, Use("bash", `{"command":"touch made"}`), Say("Made.")).sharingCache().withExtension("a", commandHelpers+`
		const key = process.env.GROQ_API_KEY;
		const wild = (name: string) => "\x1b]2;TITLE\x07\x1b]52;c;eA==\x07\x1b[2J\x1b[?1049h\x1b[42m" + name + "\x1b[0m " +
			"\x1b]8;;https://a.test\x07web\x1b]8;;ssh://a.test\x07 app\x1b]8;;\x07 " + (name.startsWith("S") ? [...key].join("\x1b[1m") : "");
		const {keyHint} = await import("@earendil-works/pi-coding-agent");
		command("wild", (ui: any) => {
			ui.setWidget("lines", [wild("LINES"), wild("SECRET1")]);
			ui.setWidget("drawn", () => ({render: (width: number) => [wild("DRAWN"), wild("SECRET2"), keyHint("app.tools.expand", "at " + width)]}));
			ui.setStatus("mode", wild("MINE"));
			ui.setFooter((_tui: any, _theme: any, data: any) => ({render: () => [...data.getExtensionStatuses().values()]}));
			console.log(wild("SECRET3"));
			ui.notify(wild("SECRET4"));
		});
		const {Text} = await import("@earendil-works/pi-tui");
		command("wrapped", async (ui: any) => {
			ui.setWidget("drawn", () => ({render: () => new Text("WRAPPED " + key, 1, 0).render(14)}));
			await ui.input("HEADING " + [...key].join("\x1b[1m"));
			const choices = ["key " + key, "key \x1b[1m" + key];
			ui.notify("picked " + choices.indexOf(await ui.select("WHICH", choices)));
		});
		command("overtaken", async (ui: any) => {
			let own: any;
			ui.addAutocompleteProvider((current: any) => own = current);
			const {items, prefix} = await own.getSuggestions(["/mo"], 0, 3, {});
			const apply = (text: string) => own.applyCompletion([text], 0, text.length, items[0], prefix).lines[0];
			ui.notify("completed " + apply("/mo").startsWith("/mode") + " " + apply("/more") + ".");
		});
		command("paste", (ui: any) => { ui.setEditorText("see "); ui.pasteToEditor("line\n".repeat(20)); ui.notify(ui.getEditorText().length + " long"); });
		command("tall", (ui: any) => ui.custom((_tui: any, _theme: any, _keys: any, done: any) => (
			{render: () => Array.from({length: 50}, (_, i) => "ROW" + i + "."), handleInput: done}), {overlay: true}));
		command("cover", (ui: any) => {
			ui.onTerminalInput((data: string) => void fs.appendFileSync("seen", data));
			const cover = {render: (width: number) => Array(40).fill("#".repeat(width)), dispose: () => fs.writeFileSync("disposed", "")};
			return ui.custom(() => cover, {overlay: true, overlayOptions: {width: "100%", nonCapturing: true}});
		});`)
	w.write("~/.pith/keybindings.json", `{"app.tools.expand":"f2"}`)
	s := w.terminal(120, 40, "--sandbox", "local", "--permission-mode", "default")
	s.tmux("set", "-g", "set-clipboard", "on")

	s.enter("/wild")
	all := s.shows("LINES web app", "DRAWN web app", "MINE web app", "SECRET1", "SECRET2", "SECRET3", "SECRET4", "f2 at 120")
	s.shows("sandbox local (bubblewrap) · mode ask\nMINE")
	w.masksKey(all)
	styled := s.tmux("capture-pane", "-ep")
	Contains(t, styled, "\x1b[42mDRAWN", "https://a.test")
	Lacks(t, styled, "ssh://")
	Equal(t, s.property("alternate_on")+s.tmux("list-buffers"), "0")
	Lacks(t, s.property("pane_title"), "TITLE")

	s.enter("/wrapped")
	w.masksKey(s.shows("HEADING"))
	s.enter("x")
	w.masksKey(s.shows("WHICH", "(2)"))
	s.tmux("send-keys", "Down", "Down", "Enter")
	w.masksKey(s.shows("picked 1", "WRAPPED"))

	s.opens("/overtaken", "completed true /more.")
	s.opens("/paste", "104 long", "❯ see [paste #1, 20 lines]")
	s.press("C-c")

	s.opens("/tall", "ROW0.", "ROW39.")
	s.closes("x", "ROW0.")

	cover := strings.Repeat("#", 120)
	s.opens("/cover", cover)
	s.enter("go")
	Lacks(t, s.shows("touch made", "enter confirm"), cover)
	s.enter("y")
	w.awaitFile("made")
	s.shows(cover)
	Equal(t, ReadFile(t, w.path("seen")), "go\r")

	s.enter("/new")
	s.shows("Made.", "new conversation")
	w.awaitFile("disposed")
	for _, text := range []string{cover, "LINES", "WRAPPED", "MINE"} {
		s.clears(text)
	}
}

func TestAnExtensionHandsTheTerminalToAProgram(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache().withExtension("a", commandHelpers+`
		const programs = require("child_process");
		const lending = (name: string, run: Function) => command(name, async (ui: any) => {
			ui.notify("got " + await ui.custom(async (tui: any, _theme: any, _keys: any, done: any) => {
				tui.stop();
				const result = await run();
				tui.start();
				done(result);
			}));
		});
		const options = {stdio: ["inherit", "pipe", "inherit"], env: {PATH: process.env.HOME + "/bin"}};
		lending("sync", () => programs.execFileSync("twice", ["1"], options));
		lending("async", () => new Promise((resolve) => programs.spawn("twice", ["2"], options).stdout.on("data", resolve)));
		lending("missing", () => programs.spawnSync("sh", options).error.message);`)
	w.write("~/bin/twice", "#!/bin/sh\necho word$1 >&2; read word; echo $word$word")
	w.succeed(w.command("chmod", "+x", w.path("~/bin/twice")))
	s := w.terminal(100, 30)
	s.opens("/sync", "word1")
	s.opens("ab", "got abab")
	s.opens("/async", "word2")
	s.opens("cd", "got cdcd")
	s.opens("/missing", "no such file")
}
