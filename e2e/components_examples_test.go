//go:build linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// listsExamples writes settings that load these of Pi's examples. More is further members of the settings, each after a comma.
func (w *world) listsExamples(more string, names ...string) *world {
	_, folder := needPi(w.t)
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, "examples/extensions", name))
	}
	return w.with("~/.pith/settings.json", `{"extensions":`+JSON(paths)+more+`}`)
}

// opens enters a command, and waits for what it shows.
func (s *screen) opens(command string, texts ...string) {
	s.t.Helper()
	s.enter(command)
	s.shows(texts...)
}

// closes presses a key, and waits for a text to go.
func (s *screen) closes(key, text string) {
	s.t.Helper()
	s.press(key)
	s.clears(text)
}

// showsRow waits for a row that matches.
func (s *screen) showsRow(what string, matches func(row string) bool) {
	s.t.Helper()
	s.await(what, func() bool {
		for row := range strings.Lines(s.tmux("capture-pane", "-p")) {
			if matches(strings.TrimRight(row, "\n")) {
				return true
			}
		}
		return false
	})
}

func TestPisExamplesDecorateTheTerminal(t *testing.T) {
	t.Parallel()
	reply, arrived, open := Gate(Stream(Thought("Secretly."), Text("Answered.")))
	w := newWorld(t, reply).sharingCache().listsExamples(`,"hideThinkingBlock":true`,
		"custom-header.ts", "custom-footer.ts", "widget-placement.ts", "status-line.ts", "titlebar-spinner.ts", "hidden-thinking-label.ts",
		"working-message-test.ts", "working-indicator.ts", "github-issue-autocomplete.ts", "interactive-shell.ts")
	w.withExtension("unfold", `pi.registerCommand("unfold", {handler: (_: string, {ui}: any) => {
		const before = ui.getToolsExpanded();
		ui.setToolsExpanded(true);
		ui.notify(before + ", then " + ui.getToolsExpanded());
	}});`)
	w.write("~/bin/gh", "#!/bin/sh\n"+`echo '[{"number":7,"title":"Leaky tap","state":"OPEN"},{"number":8,"title":"Loose tile","state":"OPEN"}]'`)
	w.succeed(w.command("sh", "-c", "chmod +x ~/bin/gh; git init -qb trunk; git remote add origin git@github.com:a/b.git"))
	s := w.shell(100, 40)
	s.enter("PATH=" + w.path("~/bin") + ":$PATH pith")
	all := s.shows("██████", "Above editor widget\n❯", "Below editor widget", "Ready")
	Lacks(t, all, "does not support")

	s.opens("/working-indicator pulse", "Working indicator set to")
	s.enter("go")
	<-arrived
	s.shows("• Working... (custom)", "Turn 1...")
	s.shows("· Working... (custom)")
	s.await("a spinner in the title", func() bool { return strings.ContainsAny(s.property("pane_title"), "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏") })
	open()
	all = s.shows("Pondering...", "Answered.", "Turn 1 complete")
	Lacks(t, all, "Secretly.")
	Equal(t, strings.Count(all, "█▌  █▌"), 1)

	w.model.Then(Use("bash", `{"command":"seq 200"}`), Say("Counted."))
	s.opens("/unfold", "false, then true")
	s.asks("count", "99\n100\n101\n")

	s.enter("/footer")
	for _, width := range []int{100, 70} {
		s.resize(width, 40)
		s.showsRow("a footer of the full width", func(row string) bool { return len([]rune(row)) == width && strings.HasSuffix(row, "m1 (trunk)") })
	}

	s.typeIn("fix #til")
	Lacks(t, s.shows("Loose tile"), "Leaky tap")
	s.press("Tab")
	s.shows("❯ fix #8")
	s.press("C-c")

	s.opens(`!i echo name$((1+1)); read name </dev/tty; echo $name $(stty size) >typed; echo waits$((1+1)); sleep 600`, "name2")
	s.opens("Ada", "waits2")
	s.press("C-c")
	s.shows("(interactive command exited", "❯")
	Equal(t, ReadFile(t, w.path("typed")), "Ada 40 70\n")
	s.comesToRest()
}

func TestPisExamplesAskWithTheirOwnComponents(t *testing.T) {
	t.Parallel()
	const options = `"options":[{"value":"t","label":"Tea"},{"value":"c","label":"Coffee"}]`
	w := newWorld(t).sharingCache().listsExamples("",
		"question.ts", "questionnaire.ts", "qna.ts", "handoff.ts", "summarize.ts", "preset.ts", "tools.ts", "todo.ts")
	w.write("~/.pi/agent/presets.json", `{"quick":{"instructions":"BE QUICK"}}`)
	openAI := `"providers":{"openai":{"baseUrl":"` + w.model.URL + `/v1","apiKey":"k","api":"openai-completions","models":[{"id":"gpt-5.2"}]},`
	w.write("~/.pith/models.json", strings.Replace(w.modelsJSON(), `"providers":{`, openAI, 1))
	s := w.terminal(100, 40, "--model", "local/m1")

	w.model.Then(Use("question", `{"question":"Which drink?",`+options+`}`), Say("Poured."))
	s.opens("one", "Enter to select")
	s.press("Down", "Down", "Enter")
	s.opens("water", "Poured.")
	Contains(t, w.model.Last().Latest(), "User wrote: water")

	w.model.Then(Use("questionnaire", `{"questions":[{"id":"a","prompt":"Morning?",`+options+`},{"id":"b","prompt":"Evening?",`+options+`}]}`),
		Use("todo", `{"action":"add","text":"Boil water"}`), Say("Noted. Milk?"))
	s.opens("two", "✓ Submit")
	s.press("Down", "Enter", "Enter")
	s.shows("Ready to submit")
	s.press("Enter")
	s.shows("Noted. Milk?")
	s.clears("esc stops")
	Contains(t, w.model.Last().Prompt(), "Q1: user selected: 2. Coffee", "Q2: user selected: 1. Tea")

	s.opens("/todos", "0/1 completed")
	s.closes("Escape", "0/1 completed")

	w.model.Then(Say("Q: With milk?"))
	s.opens("/qna", "❯ Q: With milk?")
	s.press("C-c")

	w.model.Then(Say("All about **drinks**."))
	s.opens("/summarize", "Conversation Summary", "All about drinks.")
	s.closes("Enter", "Conversation Summary")

	s.opens("/preset", "Select Preset")
	s.press("Enter")
	s.shows(`Preset "quick" activated`)
	s.opens("/tools", "Tool Configuration")
	s.press("Space")
	s.closes("Escape", "Tool Configuration")
	w.model.Then(Say("Quickly."))
	s.asks("three", "Quickly.")
	Contains(t, w.model.Last().System(), "BE QUICK")
	Lacks(t, string(w.model.Last().Body), `"function":{"name":"read"`)

	w.model.Then(Say("Go on with cocoa."))
	s.opens("/handoff cocoa", "Edit handoff prompt", "Go on with cocoa.")
	s.press("Enter")
	s.shows("new conversation", "Handoff ready", "❯ Go on with cocoa.")
}

func TestPisExamplesPlayAndLayOverlays(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache().listsExamples("",
		"snake.ts", "space-invaders.ts", "tic-tac-toe.ts", "overlay-test.ts", "overlay-qa-tests.ts", "plan-mode")
	s := w.terminal(100, 40)

	s.opens("/snake", "SNAKE")
	Equal(t, s.property("cursor_flag"), "0")
	s.shows("GAME OVER") // It runs into the wall without a key.
	s.closes("q", "SNAKE")
	s.opens("/invaders", "SPACE INVADERS")
	s.press("Escape")
	s.shows("❯")
	s.opens("/invaders", "PAUSED")
	s.closes("q", "SPACE INVADERS")

	w.model.Then(Use("tic_tac_toe", `{"action":"play"}`), Say("Your move."))
	s.opens("/tic-tac-toe", "X (You)")
	s.press("Enter")
	s.shows("Your move.", "X (You)")
	Contains(t, w.model.Last().Prompt(), "Player X played at (row=1, col=1)")
	s.closes("Escape", "X (You)")

	s.opens("/overlay-test", "Overlay Test")
	Equal(t, s.property("alternate_on"), "1")
	s.typeIn("needle")
	s.shows("Search: needle")
	for _, width := range []int{100, 80} {
		s.resize(width, 40)
		s.showsRow("an overlay in the middle", func(row string) bool {
			before, _, _ := strings.Cut(row, "│ ▶ Search: needle")
			return before != row && len([]rune(before)) == (width-70)/2
		})
	}
	s.closes("Enter", "Overlay Test")
	s.shows(`Search: "needle"`)
	Equal(t, s.property("alternate_on")+s.property("cursor_flag"), "01")

	s.opens("/overlay-stack", "Overlay #1", "Overlay #2", "Overlay #3")
	s.closes("Escape", "Overlay #3")
	s.closes("Escape", "Overlay #2")
	s.closes("Escape", "Overlay #1")
	Equal(t, strings.Count(s.shows("Closed in order"), "Showing overlay 2"), 1)

	w.model.Then(Say("Plan:\n1. Sweep the floor\n2. Water the plants"), Say("Swept. [DONE:1]"))
	s.opens("/plan", "⏸ plan")
	s.opens("tidy up", "Plan mode - what next?")
	s.opens("1", "☑ Sweep the floor", "☐ Water the plants", "1/2")
}

func TestPisExamplesReplaceTheEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("First."), Hang(Text("Endless"))).sharingCache().listsExamples("", "modal-editor.ts")
	w.write("~/.pith/keybindings.json", `{"tui.editor.deleteToLineStart":"ctrl+q"}`)
	w.write("notes.txt", "")
	w.withExtension("key", `pi.registerShortcut("ctrl+alt+k", {handler: ({ui}: any) => {
		ui.pasteToEditor("+pasted");
		ui.notify("Draft: " + ui.getEditorText() + ", " + typeof ui.getEditorComponent());
	}});`)
	s := w.shell(100, 30)
	s.opens("pith", "INSERT")

	s.typeIn("xhello")
	s.press("Escape")
	s.shows("NORMAL")
	s.press("0", "x", "i", "Enter")
	s.shows("First.")
	Equal(t, w.model.Last().Latest(), "hello")

	s.opens("more", "Endless")
	s.opens("queued", "steering: queued")
	s.press("Escape", "Escape")
	s.clears("esc stops")
	s.shows("─\nqueued")
	s.press("i", "C-M-k")
	s.shows("Draft: queued+pasted, function")
	s.press("C-q", "Up", "Up")
	s.shows("─\nmore")
	s.press("C-c", "C-r")
	s.typeIn("hel")
	s.shows("search history: hel")
	s.press("Right")
	s.shows("─\nhello")
	s.typeIn(" @not")
	s.shows("notes.txt")
	s.press("Tab")
	s.shows("hello @notes.txt")
	s.press("C-l")
	s.shows("m2")
	s.press("Escape")
	s.shows("─\nhello @notes.txt")
	s.press("C-c")

	w.listsExamples("", "rainbow-editor.ts")
	s.enter("/reload")
	s.clears("INSERT")
	s.shows(strings.Repeat("─", 100))
	s.typeIn("ultrathink")
	s.await("a colour for each letter", func() bool { return strings.Count(s.tmux("capture-pane", "-ep"), "\x1b[38;2;") >= 10 })
	s.shows("ultrathink")
	s.press("C-c")

	w.listsExamples("", "border-status-editor.ts")
	s.opens("/reload", "─ local/m1 · ", " ctx ")
	s.press("C-d")
	s.shows("To go on: pith --session")
}

func TestPackagesDrawTheirPanels(t *testing.T) {
	t.Parallel()
	packages := []string{needPackage(t, "@aliou/pi-processes"), needPackage(t, "@juicesharp/rpiv-todo")}
	w := newWorld(t,
		Use("todo", `{"action":"create","subject":"Feed the cat"}`),
		Use("process", `{"action":"start","name":"ticker","command":"echo tick$((1+1)); sleep 600"}`),
		Say("Both are under way."))
	w.sharingCache().with("~/.pith/settings.json", `{"packages":`+JSON(packages)+`}`)
	s := w.terminal(120, 40)
	s.asks("go", "Both are under way.")
	s.shows("Todos (0/1)", "Feed the cat")
	s.opens("/ps", "Processes", "ticker", "tick2")
	s.press("Escape")
	s.shows("❯")
	s.enter("/ps:logs")
	s.await("the logs", func() bool { return s.property("alternate_on") == "1" })
	s.shows("tick2")
}
