package terminal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature/prompthistory"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/front/terminal/input"
)

// holdTime is how long keys wait for a command to open the picker that they may be meant for.
const holdTime = 500 * time.Millisecond

func (u *ui) hold() { u.holdUntil = time.Now().Add(holdTime) }

// unhold puts an answered picker away, and lets the keys through.
func (u *ui) unhold() {
	u.overlay = nil
	u.holdUntil = time.Time{}
}

func (u *ui) handleInput() {
	for len(u.typeahead) > 0 && time.Now().After(u.holdUntil) && !u.components.awaitsAnswer() && u.ctx.Err() == nil {
		ev := u.typeahead[0]
		u.typeahead = u.typeahead[1:]
		u.handle(ev)
	}
}

func (u *ui) handle(ev input.Event) {
	if u.overlay != nil && u.overlay.answer == nil {
		u.overlay = nil
	}
	switch {
	case ev.Kind == input.Closed:
		u.quit(errQuit)
	case ev.Kind == input.Focus, ev.Kind == input.Blur:
		u.focused = ev.Kind == input.Focus
		u.refreshFooter() // The branch may have changed meanwhile.
	case ev.Kind == input.Flood:
		u.transcript.Error(fmt.Sprintf("The paste is over the limit of %d MB, and was left out. Save it as a file, and name that.", input.MaxPaste>>20))
	case ev.Kind == input.Background:
		u.adapt(ev.Dark)
	case u.pager != nil:
		u.handleInPager(ev)
	case u.dialog() != nil && u.dialog().isQuestion && u.look.keys.Is(ev.Key, "app.tools.expand"):
		u.expandQuestion(u.dialog())
	case u.overlay != nil:
		if u.overlay.handle(&u.look, ev) {
			u.hold()
		}
	case u.question != nil:
		if u.question.handle(&u.look, ev) {
			u.questions = u.questions[1:]
			u.question = nil
		}
	default:
		u.hint = ""
		if !u.offerKey(ev) {
			u.editDraft(ev)
		}
	}
}

// editDraft gives an event to pith's own editor and keys.
func (u *ui) editDraft(ev input.Event) {
	u.edit(ev)
	u.noteTyping()
	if u.editorStandIn() == nil {
		u.suggest(false)
	}
}

func (u *ui) noteTyping() {
	if u.editor.Empty() {
		u.typedAt = time.Time{}
	} else {
		u.typedAt = time.Now()
	}
}

// edit handles an event on the main screen.
func (u *ui) edit(ev input.Event) {
	is := func(action string) bool { return ev.Kind == input.Key && u.look.keys.Is(ev.Key, action) }
	if _, searching := u.editor.Searching(); searching {
		if u.editor.Handle(ev) {
			return
		}
	}
	if u.escapeInVim(ev) || u.steerCompletion(is) || u.act(is) || u.runShortcut(ev) {
		return
	}
	if u.editor.Handle(u.splitAlt(ev)) {
		return
	}
	switch {
	case is("tui.input.submit"):
		u.submit(pith.SteerIfBusy)
	case is("tui.input.tab"):
		u.suggest(true)
	}
}

// act carries out the key's action outside the editor, if it has one.
func (u *ui) act(is func(string) bool) bool {
	for action, name := range map[string]string{
		"app.model.select":   "/model",
		"app.session.new":    "/new",
		"app.session.tree":   "/tree",
		"app.session.fork":   "/fork",
		"app.session.resume": "/resume",
	} {
		if is(action) {
			u.send(name)
			return true
		}
	}
	switch {
	case is("app.interrupt"):
		if !u.interrupt() && u.editor.Empty() && u.twice("app.interrupt") && u.look.DoubleEscape != "none" {
			u.send("/" + u.look.DoubleEscape)
		}
	case is("app.thinking.end") && u.activity.thinking():
		if u.state.session.EndThinking() {
			u.transcript.Remark("You have ended the thinking.")
		}
	case is("app.tools.background") && u.editor.Empty() && u.activity.runsCommand():
		u.moveToBackground()
	case is("app.clear"):
		u.clear()
	case is("app.exit") && u.editor.Empty():
		u.quit(errQuit)
	case is("app.message.followUp"):
		u.submit(pith.FollowUpIfBusy)
	case is("app.message.dequeue"):
		u.takeBackAll()
	case is("app.suspend"):
		u.suspend()
	case is("app.editor.external"):
		u.editOutside()
	case is("app.clipboard.pasteImage"):
		u.pasteClipboard()
	case is("app.message.copy"):
		u.copyAnswer()
	case is("app.tools.expand"):
		u.openPager(u.transcript.OnSummary())
	case is("app.thinking.toggle"):
		u.toggleThinking()
	case is("app.thinking.cycle"):
		u.cycle("This model has no thinking levels.", func(_ context.Context, a *app.App) (bool, error) { return a.Models.CycleThinking() })
	case is("app.model.cycleForward"):
		u.cycleModel(1)
	case is("app.model.cycleBackward"):
		u.cycleModel(-1)
	default:
		return false
	}
	return true
}

// twice reports whether this is the second press in quick succession.
func (u *ui) twice(action string) bool {
	again := u.lastKey.action == action && time.Since(u.lastKey.at) < time.Second
	u.lastKey.action, u.lastKey.at = action, time.Now()
	if again {
		u.lastKey.action = ""
	}
	return again
}

func (u *ui) clear() {
	switch {
	case u.twice("app.clear") && u.editor.Empty():
		u.quit(errQuit)
	case !u.editor.Empty():
		u.editor.SetText("")
	case !u.interrupt():
		u.hint = "Press " + u.look.keys.Label("app.clear") + " again to quit."
	}
}

// interrupt stops one thing that is under way, and reports whether there was any.
func (u *ui) interrupt() bool {
	switch {
	case u.side != nil:
		u.side.cancel()
	case u.shell != nil:
		u.shell.cancel()
	case u.activity.task.title != "" || len(u.overdueInputs()) > 0:
		u.giveBack(u.withdrawWaiting()...) // They were meant to follow what now will not happen.
		u.worker.interrupt()
	case u.state.session != nil && u.state.session.Running() != nil:
		u.takeBackAll()
		u.state.session.Abort()
	default:
		return false
	}
	return true
}

// moveToBackground does not go through the worker, which may come to it only when a later command is running.
func (u *ui) moveToBackground() {
	agent := u.state.agent
	u.spawn(func() func() {
		outcome, err := tasks.MoveForUser(agent)
		return func() {
			if err != nil {
				u.transcript.Error(err.Error())
			} else {
				u.transcript.Remark(outcome)
			}
		}
	})
}

// takeBackAll moves all that has yet to be sent into the editor, in the order in which it would have gone.
func (u *ui) takeBackAll() {
	u.giveBack(u.withdrawWaiting()...)
	u.takeBackQueued()
}

// takeBackQueued moves the queued messages into the editor, ahead of the draft.
func (u *ui) takeBackQueued() {
	if u.state.session != nil {
		steering, followUps := u.state.session.ClearQueues()
		u.giveBack(slices.Concat(steering, followUps)...)
	}
}

func (u *ui) giveBack(texts ...string) {
	if len(texts) == 0 {
		return
	}
	if !u.editor.Empty() {
		texts = append(texts, u.editor.Text())
	}
	u.editor.SetText(strings.Join(texts, "\n\n"))
	u.completion.close()
}

func (u *ui) submit(ifBusy pith.IfBusy) {
	if strings.TrimSpace(u.editor.Text()) == "" {
		return
	}
	folds := u.editor.Folds()
	text := u.editor.Submit()
	if strings.HasPrefix(text, "/") {
		u.hold()
	}
	u.enqueue(&waitingInput{text: text, typed: true}, func(ctx context.Context, a *app.App) error {
		prompthistory.Add(ctx, a.Host, text, folds)
		if script, isShell := strings.CutPrefix(text, "!"); isShell {
			u.worker.runShell(script)
			return nil
		}
		return u.worker.submit(ctx, text, ifBusy, nil)
	})
}

// send hands the command that a key stands for to the worker.
func (u *ui) send(text string) {
	u.hold()
	u.enqueue(&waitingInput{text: text}, func(ctx context.Context, _ *app.App) error {
		return u.worker.submit(ctx, text, pith.RefuseIfBusy, nil)
	})
}

func (u *ui) cycleModel(step int) {
	u.cycle("There is no other model.", func(ctx context.Context, a *app.App) (bool, error) {
		changed, _, err := a.Models.CycleModel(ctx, step)
		return changed, err
	})
}

func (u *ui) cycle(otherwise string, next func(context.Context, *app.App) (changed bool, err error)) {
	u.worker.do(func(ctx context.Context, a *app.App) error {
		changed, err := next(ctx, a)
		if !changed && err == nil {
			u.post(func() { u.hint = otherwise })
		}
		return err
	})
}

// toggleThinking cannot change the lines that are out already; the pager has all thinking.
func (u *ui) toggleThinking() {
	hide := !u.look.HideThinking
	u.look.HideThinking = hide
	u.transcript.Style = u.look.style()
	u.hint = "Thinking is shown from here on."
	if hide {
		u.hint = "Thinking is hidden from here on."
	}
	u.worker.do(func(_ context.Context, a *app.App) error { return a.SaveSetting(hide, "hideThinkingBlock") })
}
