//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestTheTerminalShowsChangedHistory(t *testing.T) {
	w := newWorld(t, Say("One."), Say("Two."), Say("Other."), Say("The gist."), Say("Later."))
	s := w.terminal(100, 40)
	s.asks("first", "One.")
	s.asks("second", "Two.")
	s.enter("/edit")
	s.shows(`❯ <pi_edit id="0" role="assistant">Two.</pi_edit>`)
	s.press("BSpace", "Enter")
	s.shows("Error: edit block 1", `❯ <pi_edit id="0" role="assistant">Two.</pi_edit`)
	s.press("C-u")
	s.asks(`<pi_edit id="0" role="assistant">Mine.</pi_edit>`, "──── history changed ────\n\n… 2 earlier messages (ctrl+o)\n\nsecond\n\nMine.\n\nEdited 1 message")
	s.asks("/swipe", "Version 3:\n\nOther.")

	s.tmux("set", "-g", "set-clipboard", "on")
	s.asks("/copy", "Asked the terminal to copy 1 message.")
	Equal(t, s.tmux("show-buffer"), "Other.")

	s.asks("/compact 2", " tokens\nThe gist.")
	s.press("C-o")
	s.shows("──── system ────", "──── tool read ────")
	s.press("End")
	s.shows("──── assistant ────\nThe gist.\n\n──── user ────\nsecond")
	s.press("c")
	s.shows("Summary of the earlier conversation")
	s.press("q")
	s.asks("/schedule 0.1s", "Later.")
	Equal(t, w.model.Last().Latest(), "second")
}

func TestTheTerminalShowsAResumedReplyOnce(t *testing.T) {
	llama := StartLlama(t)
	w := emptyWorld(t)
	w.steer(cutter(t, llama, `"content":"K"`), "")
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":10,"maxBackoffMs":50},"cacheWarming":"off"}`)
	s := w.shell(100, 40)
	s.enter("pith go")
	s.shows("trying again")
	llama.Restart()
	all := s.shows(TinyText)
	Equal(t, strings.Count(all, "abc")+strings.Count(all, "ABC"), 2)
}

func TestAfterAWarmUpAPromptProcessesOnlyItsOwnTokens(t *testing.T) {
	llama := StartLlama(t, "--metrics")
	w := emptyWorld(t)
	w.steer(llama, "")
	w.pith("-p", strings.Repeat("long ", 1000))
	llama.Restart()
	s := w.shell(100, 40)
	prompts := 0
	afterWarmUp := func(action string) {
		t.Helper()
		before := llama.Processed()
		s.enter(action)
		s.await("the warm-up", func() bool { return llama.Processed() > before+1000 })
		s.enter("mine")
		prompts++
		s.await("the reply", func() bool { return strings.Count(ReadFile(t, w.session()), `"timings"`) > prompts })
		s.clears("esc stops")
		if processed := w.latest("message").number("message.timings.prompt_n"); processed > len("mine")+20 {
			t.Errorf("after %q, the prompt processed %d tokens", action, processed)
		}
	}
	afterWarmUp("pith -c")
	afterWarmUp(`<pi_edit id="3" role="user">` + strings.Repeat("edit", 300) + "</pi_edit>")
	s.asks(strings.Repeat("kept", 300), "kept\n\n"+TinyReasoning+"\n\n"+TinyText)
	prompts++
	afterWarmUp("/compact 2")
}

// This template drops the thinking before the last prompt, so a warm-up with a
// prompt at its end would cost /continue the whole reply.
func TestAWarmUpKeepsWhatContinueNeeds(t *testing.T) {
	llama := StartLlama(t, "--metrics", "--cache-ram", "0", "--chat-template-kwargs", `{"preserve_thinking":false}`)
	w := emptyWorld(t)
	w.steer(llama, "")
	w.write("~/.pith/models.json", strings.Replace(w.read("~/.pith/models.json"), `"tiny":{`, `"tiny":{"contextWindow":99999,`, 1))
	w.pith("-p", "go", `<pi_edit id="0" role="assistant"><pi_reasoning_content>`+strings.Repeat("hm ", 400)+`w</pi_reasoning_content></pi_edit>`)
	before, s := llama.Processed(), w.shell(100, 40)
	s.enter("pith -c")
	s.await("the warm-up", func() bool { return llama.Processed() > before+1000 })
	Contains(t, s.asks("/continue", TinyText), "The reply, continued:", "is configured with a window")
	Equal(t, w.latest("message").number("message.timings.prompt_n") < 10, true)
}

func TestResumeDoesNotWarmTheEmptySession(t *testing.T) {
	llama := StartLlama(t, "--metrics", "--cache-ram", "0")
	w := emptyWorld(t)
	w.steer(llama, "")
	w.pith("-p", strings.Repeat("long ", 1000))
	before, s := llama.Processed(), w.shell(100, 40)
	s.enter("pith --resume")
	s.shows("long long")
	s.press("Enter")
	s.shows(TinyText)
	s.await("the warm-up", func() bool { return llama.Processed() > before })
	Equal(t, llama.Processed()-before < 100, true)
}

func TestAnUntouchedBlockChangesNothing(t *testing.T) {
	w := newWorld(t, Say("a\r\n\tb \x1b[1m "))
	s := w.terminal(60, 20)
	s.asks("go", "\tb")
	s.enter("/edit")
	s.shows("</pi_edit>")
	s.press("Enter")
	s.shows("Nothing was changed.")
}
