//go:build linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// answersAtStart gives a question that comes before the first prompt every answer but a yes, with -p and in the terminal.
// Ready is what the terminal shows if pith goes on after a refusal, or "" if it ends.
func answersAtStart(s *screen, line, title, ready string, agreed func() bool, forget func()) {
	t := s.t
	for _, answer := range []typedAnswer{
		{text: "no", key: "Enter"},
		{text: "maybe", key: "Enter", again: "Answer y or n."},
		{key: "Enter"},
		{key: "C-d"},
	} {
		s.runAfresh(line + " -p go")
		s.shows(title, "[y/N]")
		s.give(answer, "C-d")
		s.shows("code=")
		if agreed() {
			t.Fatalf("with -p, %s has agreed", answer)
		}
		forget()
	}
	for _, answer := range []typedAnswer{
		{text: "no", key: "Enter"},
		{text: "maybe", key: "Enter", again: `"maybe" is not a choice.`},
		{key: "Enter"},
		{key: "Escape"},
	} {
		s.runAfresh(line)
		s.shows(title, "type y, n or a number")
		s.give(answer, "Escape")
		s.await("pith to end", func() bool {
			all := s.all()
			switch {
			case strings.Contains(all, "Nothing is selected."), strings.Contains(all, "pith needs a model"):
				s.press("Escape")
			case ready != "" && strings.Contains(all, ready) && !strings.Contains(all, "code="):
				s.press("C-d")
				s.shows("code=")
			}
			return strings.Contains(all, "code=")
		})
		if agreed() {
			t.Fatalf("in the terminal, %s has agreed", answer)
		}
		forget()
	}
}

// agreesAtStart shows that a yes does have the effect that the other answers must not have.
func agreesAtStart(s *screen, line, title string, agreed func() bool) {
	s.runAfresh(line + " -p go")
	s.shows(title, "[y/N]")
	s.enter("y")
	s.await("the effect of a yes", agreed)
}

func TestTheQuestionOfTrust(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with(".claude/settings.json", `{"hooks":{`+hookOn("SessionStart", "touch agreed")+`}}`)
	w.model.Always(Say("Over."))
	s := w.shell(200, 40)

	s.runAfresh("pith -p go")
	s.shows("[y/N]")
	s.press("C-d")
	s.shows("ended without an answer", "code=1")
	Equal(t, w.has("~/.pith/trust.json"), false)

	answersAtStart(s, "pith", "Trust ", "m1", leavesFile(w), func() { w.write("~/.pith/trust.json", "{}") })
	agreesAtStart(s, "pith", "Trust ", leavesFile(w))
}

func TestTheQuestionOfAnotherUsersServer(t *testing.T) {
	NeedIsolation(t)
	server := startAsUser(t, 4242, "127.0.0.1:8000")
	s := emptyWorld(t).shell(200, 40)
	used := func() bool { return len(server.Requests()) > 0 }
	answersAtStart(s, "pith hi", "user 4242", "", used, func() {})
	agreesAtStart(s, "pith hi", "user 4242", used)
}

func TestTheQuestionOfADownload(t *testing.T) {
	t.Parallel()
	w := localWorld(t)
	hub := w.withHub(map[string][]byte{"m.gguf": TinyModel()})
	s := w.shell(200, 40)
	downloaded := func() bool { return hub.Downloads() != "" }
	answersAtStart(s, "pith --model hf:o/r", "Download m?", "", downloaded, func() {})
	agreesAtStart(s, "pith --model hf:o/r", "Download m?", downloaded)
	s.shows("code=0")
}

func TestTheQuestionOfAnInstallation(t *testing.T) {
	t.Parallel()
	w := localWorld(t)
	line := w.withInstaller() + " " + binary + " --model tiny.gguf"
	github := w.withReleases(nil)
	asked := func() bool { return len(github.Requests()) > 0 }
	s := w.shell(200, 40)
	answersAtStart(s, line, "Install llama.cpp?", "", asked, func() {})
	agreesAtStart(s, line, "Install llama.cpp?", asked)
}

func TestTheQuestionOfAPackageManager(t *testing.T) {
	t.Parallel()
	w := localWorld(t)
	w.withReleases(nil)
	line := w.withInstaller() + " " + binary + " --model tiny.gguf -p go"
	w.write("~/bin/micromamba", "#!/bin/sh\n: >"+w.path("agreed"))
	s := w.shell(200, 40)
	for _, answer := range []string{"", "no", "y"} {
		s.runAfresh(line)
		s.shows("Install llama.cpp?")
		s.enter("y")
		s.shows("Install llama.cpp with micromamba?")
		s.enter(answer)
		s.shows("code=")
		Equal(t, w.has("agreed"), answer == "y")
	}
}

func TestTheQuestionOfDeletingAnEnvironment(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	w.pith("env", "create", "shed", "-y")
	file := filepath.Join("~/.pith/envs/shed", "env.yaml")
	w.fails("nothing is deleted", "env", "delete", "shed")
	for _, answer := range []string{"no", "maybe", "yes and no", ""} {
		Contains(t, w.answering(list(answer, "y"), "env", "delete", "shed").stderr, "nothing is deleted")
	}
	Equal(t, w.has(file), true)
	w.answering(list("y"), "env", "delete", "shed")
	Equal(t, w.has(file), false)
}

func TestASlipAtTheLastQuestionKeepsTheEnvironmentsAnswers(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	form := list("pi", "Kept", "", "", "", "", "", "")
	Contains(t, w.answering(append(form, "yse"), "env", "create", "shed").stderr, "Answer y or n.", "shed is not made")
	Contains(t, w.answering(append(form, "n"), "env", "create", "shed").stderr, "you said no")
	w.answering(append(form, "yse", "y"), "env", "create", "shed")
	Contains(t, w.read("~/.pith/envs/shed/env.yaml"), "Kept")
}
