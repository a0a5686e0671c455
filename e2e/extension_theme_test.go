//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// showsInColour waits for texts with the sequences that tmux writes for their colours.
func (s *screen) showsInColour(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.await(fmt.Sprintf("%q", text), func() bool {
			return strings.Contains(s.tmux("capture-pane", "-e", "-J", "-p", "-S", "-"), text)
		})
	}
}

func TestExtensionsUseAndChangeTheTheme(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t).sharingCache().
		with("~/.pith/themes/mine.json", `{"name":"mine","appearance":"light","colors":{"accent":201,"success":202,"mdCode":203}}`).
		with("~/.pith/extensions/paint.ts", `
		import { Theme, getMarkdownTheme, initTheme } from "@earendil-works/pi-coding-agent";
		export default function (pi: any) {
			const show = (ui: any) => {
				ui.setStatus("k", ui.theme.fg("success", "STATUS"));
				ui.setWidget("k", [getMarkdownTheme().code("CODE"), "[" + [ui.theme.name, ui.theme.sourcePath?.slice(-9), ui.theme.appearance] + "]"]);
			};
			const command = (name: string, run: Function) =>
				pi.registerCommand(name, { handler: async (args: string, ctx: any) => { run(ctx.ui, args); show(ctx.ui); } });
			pi.on("session_start", (_: any, ctx: any) => show(ctx.ui));
			command("use", (ui: any, name: string) => ui.notify(JSON.stringify(ui.setTheme(name))));
			command("about", (ui: any) => {
				initTheme("dark");
				ui.notify([ui.getAllThemes().map((t: any) => t.name), ui.theme instanceof Theme, ui.getTheme("mine").colors.accent.index, ui.getTheme("no")].join("|"));
			});
			command("build", (ui: any) => {
				const colors = { ...ui.getTheme("dark").colors };
				const plain = Object.fromEntries(Object.keys(colors).map((role) => [role, 99]));
				ui.setTheme(new Theme({ ...plain, success: 98, accent: 97 }, {}, "256color", { name: "built", appearance: "dark" }));
			});
		}`)
	s := w.terminal(120, 30)
	s.showsInColour("\x1b[32mSTATUS", "\x1b[36mCODE", "[system,,dark]")

	s.enter("/use mine")
	s.showsInColour("\x1b[38;5;202mSTATUS", "\x1b[38;5;203mCODE", "\x1b[38;5;201m❯", "[mine,mine.json,light]")
	s.await("the setting", func() bool {
		return w.has("~/.pith/settings.json") && strings.Contains(ReadFile(t, w.path("~/.pith/settings.json")), `"mine"`)
	})
	s.enter("/use nope")
	s.shows(`"success":false`, "no theme is named")
	s.enter("/about")
	s.shows("system,dark,light,mine|true|201|", "[mine,mine.json,light]")

	s.enter("/build")
	s.showsInColour("\x1b[38;5;98mSTATUS", "\x1b[38;5;97m❯", "[built,,dark]")

	// The user's own choice ends the extension's, and the extension hears of it.
	w.write("~/.pith/settings.json", `{"theme":"light"}`)
	s.enter("/reload")
	s.clears("[built")
	s.enter("/about")
	s.shows("[light,,light]")
}

func TestOutsideTheTerminalTheThemeAddsNoColours(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t, Say("ok")).sharingCache().with("~/.pith/extensions/paint.ts", `
		import { getMarkdownTheme } from "@earendil-works/pi-coding-agent";
		export default (pi: any) => pi.on("session_start", (_: any, { ui }: any) => {
			const texts = [ui.theme.bold(ui.theme.fg("error", "a")), getMarkdownTheme().code("b"), ui.theme.getThinkingBorderColor("low")("c")];
			ui.notify(JSON.stringify([...texts, ui.getAllThemes(), ui.setTheme("dark").success]));
		});`)
	Contains(t, w.pith("-p", "hi").stderr, `["a","b","c",[],false]`)
}

func TestThemesFollowTheDesktop(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	for name, extension := range map[string]string{
		"mac-system-theme": filepath.Join(folder, "examples/extensions/mac-system-theme.ts"),
		"pi-system-theme":  needPackage(t, "pi-system-theme"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).sharingCache().with("~/.pith/settings.json", `{"theme":"light"}`)
			for program, answer := range map[string]string{"osascript": "true", "gsettings": `"'prefer-dark'"`} {
				w.write("~/bin/"+program, "#!/bin/sh\necho "+answer)
				NoError(t, os.Chmod(w.path("~/bin/"+program), 0o755))
			}
			s := w.shell(100, 24)
			s.enter("PATH=~/bin:$PATH COLORTERM=truecolor TERM=xterm-256color TMUX= pith -e " + extension)
			s.showsInColour("\x1b[38;2;124;197;201m❯")
		})
	}
}
