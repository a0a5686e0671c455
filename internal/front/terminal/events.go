package terminal

import (
	"reflect"
	"slices"
	"time"

	"github.com/pith/pith/llm"
)

// observe takes an event of the session.
func (u *ui) observe(e llm.Event) {
	u.activity.observe(e, time.Now())
	u.transcript.Observe(e)
	switch e.Type {
	case llm.QueueUpdate:
		u.queued = [2][]string{e.Steering, e.FollowUps}
	case llm.AgentSettled:
		u.settle(e)
		u.components.needsUpdate = true
	case llm.MessageEnd, llm.CompactionEnd, llm.ThinkingChanged, llm.NameChanged:
		u.refreshFooter()
	}
}

func (u *ui) settle(e llm.Event) {
	if u.state.completer != nil {
		u.state.completer.Invalidate()
	}
	if e.Err != nil {
		u.takeBackQueued() // The messages would otherwise go out unseen with the next prompt.
	}
	switch {
	case e.Aborted:
	case e.Err != nil:
		u.alert("pith has stopped with an error")
	default:
		u.alert("pith has finished")
	}
}

// alert calls a user who may have turned away from a long run: with a desktop
// notification where there are such, and the bell.
func (u *ui) alert(text string) {
	long := time.Duration(u.look.NotifyAfterSeconds) * time.Second
	if long > 0 && time.Since(u.activity.since) >= long && !u.focused {
		u.check(u.tty.write("\x1b]9;" + text + "\a\a"))
	}
}

// replay shows a conversation that has taken the place of the one on screen.
func (u *ui) replay(shown, messages []*llm.Message, first bool) {
	u.queued = [2][]string{}
	if !first {
		title := "history changed"
		if !slices.ContainsFunc(messages, func(m *llm.Message) bool { return m.Role != llm.RoleSystem }) {
			title = "new conversation"
		}
		u.transcript.Divider(title)
	}
	u.transcript.Log = u.state.log
	u.transcript.Replay(messages, unchanged(shown, messages))
	var prompts []string
	for _, m := range messages {
		if m.Role == llm.RoleUser {
			prompts = append(prompts, m.Content.Text())
		}
	}
	u.editor.Remember(prompts...)
	u.components.needsHistory = true
}

// unchanged counts the first messages that need not be shown again. The last
// exchange before the change is not among them, so that the change has a context.
func unchanged(shown, messages []*llm.Message) int {
	same := 0
	for same < min(len(shown), len(messages)) && reflect.DeepEqual(shown[same], messages[same]) {
		same++
	}
	same = max(min(same, len(messages)-1), 0)
	for same > 0 && messages[same].Role != llm.RoleUser {
		same--
	}
	return same
}
