package terminal

import (
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/input"
)

// These say how long the next key waits for the answer to a key. After that, pith goes on without the components.
const (
	componentPatience = time.Second
	listenerPatience  = 500 * time.Millisecond
)

// keyPress is a key or a paste that the components have been given.
type keyPress struct {
	event input.Event
	// late says that pith no longer waits for the answer, and has dealt with the key itself.
	late bool
	// acted says that the key has led to an action of pith's.
	acted bool
	// delaysQuestion says that a question was waiting for the user to pause when the key came.
	delaysQuestion bool
}

// awaitsAnswer reports whether further keys must wait.
func (c *components) awaitsAnswer() bool { return c.pressed != nil && !c.pressed.late }

// isLate reports whether the components have left a key unanswered for too long.
func (c *components) isLate() bool { return c.pressed != nil && c.pressed.late }

// hasFocus reports whether a component other than the editor takes the keys.
func (c *components) hasFocus() bool { return c.frame.focused && !c.dismissing }

// offerKey gives a key of the main screen to the components, and reports whether they have taken it.
// The keys of pith's own questions, pickers and pager never come here.
func (u *ui) offerKey(ev input.Event) bool {
	c := &u.components
	_, searching := u.editor.Searching()
	switch {
	case c.hasFocus() && c.isLate():
		u.holdForComponent(ev)
		return true
	case c.isLate() || c.dismissing:
		return false
	case !c.hasFocus() && (searching || !c.frame.wantsKeys && !c.replacesEditor):
		return false
	}
	data := ev.Sequence()
	if data == "" {
		return c.hasFocus()
	}
	u.updateComponents() // The key applies to the draft as it is now.
	u.press(ev, feature.Keystroke{Data: data, Reserved: u.isReserved(ev)})
	return true
}

// press hands a key over. The answer comes as a job for the screen, which does not wait for it.
func (u *ui) press(ev input.Event, key feature.Keystroke) {
	c := &u.components
	pressed := &keyPress{event: ev, delaysQuestion: len(u.questions) > 0}
	c.pressed = pressed
	if c.hasFocus() {
		u.typedAt = time.Now()
	}
	patience := listenerPatience
	if c.hasFocus() || c.replacesEditor {
		patience = componentPatience
	}
	timer := time.AfterFunc(patience, func() { u.postNow(func() { u.giveUpOn(pressed) }) })
	source := c.source
	allow := u.allowed()
	allow.Mask = source.Mask
	go u.contain(func() {
		outcome, err := source.Press(key)
		if err != nil {
			outcome = feature.KeyOutcome{Passed: key.Data}
		}
		frame := makeSafe(outcome.Frame, allow)
		timer.Stop()
		u.postNow(func() { u.takeOutcome(pressed, outcome, frame) })
	})
}

// postNow has the screen's goroutine run f after all that was posted before, and then go on to the keys and the frame at once.
func (u *ui) postNow(f func()) {
	u.post(f)
	select {
	case u.urgent <- struct{}{}:
	default:
	}
}

// isReserved reports whether pith has a use for a key that Pi's editor would not pass on.
func (u *ui) isReserved(ev input.Event) bool {
	is := func(action string) bool { return u.look.keys.Is(ev.Key, action) }
	_, isShortcut := u.shortcutOf(ev)
	return isShortcut || is("tui.editor.historySearch") ||
		is("app.thinking.end") && u.activity.thinking() ||
		is("app.tools.background") && u.editor.Empty() && u.activity.runsCommand()
}

// closingKey names the key that closes a component. There is one even if the user has unbound it.
func (u *ui) closingKey() string {
	if key := u.look.keys.Label("app.clear"); key != "" {
		return key
	}
	return "ctrl+c"
}

// takeOutcome finishes a key that the components have answered. Frame is that of the outcome.
func (u *ui) takeOutcome(pressed *keyPress, outcome feature.KeyOutcome, frame safeFrame) {
	c := &u.components
	if c.pressed != pressed {
		return
	}
	hadFocus := c.hasFocus()
	u.takeFrame(frame)
	c.pressed = nil
	if pressed.late {
		c.needsDraft = true
		if u.dialog() == nil && u.pager == nil { // These keys must not answer a question that has come since.
			u.typeahead = slices.Concat(c.backlog, u.typeahead)
		}
		c.backlog = nil
		return
	}
	switch outcome.Passed {
	case "":
		u.afterConsumedKey(pressed, hadFocus)
	case pressed.event.Sequence():
		u.editDraft(pressed.event)
	default:
		for _, ev := range input.Decode(outcome.Passed) {
			u.editDraft(ev)
		}
	}
	// A question that follows from the key need not wait. One from before must, since a game may end on any key.
	if !pressed.delaysQuestion && (outcome.Asks || hadFocus && !c.hasFocus()) {
		u.typedAt = time.Time{}
	}
}

// afterConsumedKey keeps a component that ignores the closing key from trapping the user: a second press closes it.
func (u *ui) afterConsumedKey(pressed *keyPress, hadFocus bool) {
	c := &u.components
	if pressed.acted {
		u.noteTyping()
	} else {
		u.typedAt = time.Now() // A listener or an editor may take keys that leave the draft empty.
	}
	hasEffect := pressed.acted || hadFocus && !c.hasFocus()
	switch {
	case pressed.event.Key != u.closingKey() || hasEffect:
	case u.twice("dismiss"):
		if !c.hasFocus() {
			u.transcript.Remark("The editors and key handlers of extensions are off. /reload brings them back.")
		}
		u.dismissComponent()
	default:
		u.hint = "Press " + u.closingKey() + " again to take the keyboard from the extension."
	}
}

// giveUpOn stops waiting for the answer to a key. Unless it was for a component with the focus, pith's own editor gets it.
func (u *ui) giveUpOn(pressed *keyPress) {
	c := &u.components
	if c.pressed != pressed {
		return
	}
	pressed.late = true
	switch {
	case pressed.acted:
	case !c.hasFocus():
		u.editDraft(pressed.event)
	case pressed.event.Key == u.closingKey():
		u.dismissComponent()
	}
}

// holdForComponent keeps a key for a component that does not answer, unless it is the one that closes it.
func (u *ui) holdForComponent(ev input.Event) {
	u.typedAt = time.Now()
	if ev.Key == u.closingKey() {
		u.dismissComponent()
	} else {
		u.components.backlog = append(u.components.backlog, ev)
	}
}

// dismissComponent gives the keyboard back at once, whether or not the components answer.
func (u *ui) dismissComponent() {
	c := &u.components
	c.dismissing = true
	c.backlog = nil
	source := c.source
	u.spawn(func() func() {
		source.Dismiss()
		return func() {
			if c.source == source {
				c.dismissing = false
			}
		}
	})
}

func (c canvas) SwapEditor(replaced bool) feature.Draft {
	u := c.ui
	return fromScreen(u, func() feature.Draft {
		if !c.isOpen() {
			return feature.Draft{}
		}
		state := &u.components
		state.replacesEditor = replaced
		state.needsHistory = replaced
		state.draft.Text = u.editor.Text()
		state.draft.Revision++
		u.completion.close()
		return state.draft
	})
}

// mirrorDraft copies the text of a replaced editor into pith's own. It reports
// false if that would undo a change of pith's, which the component has yet to hear of.
func (u *ui) mirrorDraft(draft feature.Draft) bool {
	c := &u.components
	isCurrent := draft.Revision == c.draft.Revision && !c.needsDraft && u.editor.Text() == c.draft.Text
	if !c.replacesEditor || !isCurrent || c.isLate() {
		return false
	}
	if draft.Text != c.draft.Text {
		u.editor.SetText(draft.Text)
		c.draft.Text = u.editor.Text()
	}
	return true
}

func (c canvas) Act(action feature.EditorAction) {
	c.post(func() { c.ui.actForEditor(action) })
}

// actForEditor carries out an action of a replaced editor. One without a name only brings the draft up to date.
func (u *ui) actForEditor(action feature.EditorAction) {
	c := &u.components
	c.frame.number = max(c.frame.number, action.Number)
	if c.isLate() {
		return // pith's own editor has had the key.
	}
	if c.pressed != nil && action.Action != "" {
		c.pressed.acted = true
	}
	isCurrent := u.mirrorDraft(action.Draft)
	ifBusy := pith.SteerIfBusy
	switch action.Action {
	case "tui.input.submit":
	case "app.message.followUp":
		ifBusy = pith.FollowUpIfBusy
	default:
		if u.dialog() == nil { // An action such as opening the pager must not hide a question.
			u.act(func(name string) bool { return name == action.Action })
		}
		return
	}
	newer := u.editor.Text()
	u.editor.SetText(action.Draft.Text)
	u.submit(ifBusy)
	u.editor.SetText("")
	c.draft.Text = "" // The component has cleared itself.
	if !isCurrent {
		u.editor.SetText(newer)
		c.needsDraft = true
	}
}
