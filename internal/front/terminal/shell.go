package terminal

import (
	"context"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// shell is a command of the user's that is still running. It keeps the end of
// the output, for the frames to show.
type shell struct {
	script string
	cancel context.CancelFunc
	// activity belongs to the screen's goroutine.
	activity activity

	mu   sync.Mutex
	tail []byte
}

func (s *shell) Write(data []byte) (int, error) {
	const kept = 8 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail = append(s.tail, data[max(len(data)-kept, 0):]...)
	if len(s.tail) > 2*kept {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-kept:]...)
	}
	return len(data), nil
}

func (s *shell) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.tail)
}

// runShell starts what follows a "!". A second "!" keeps it from the model.
func (w *worker) runShell(text string) {
	u := w.ui
	script, private := strings.CutPrefix(text, "!")
	ctx, cancel := context.WithCancel(u.ctx)
	running := &shell{script: strings.TrimSpace(script), cancel: cancel}
	if !fromScreen(u, func() bool { return u.admitShell(running, text) }) {
		cancel()
		return
	}
	session := w.app.Session()
	w.shells.Go(func() {
		u.contain(func() {
			defer cancel()
			m, err := session.Shell(ctx, running.script, pith.ShellOptions{Private: private, Output: running})
			u.post(func() { u.endShell(m, err) })
		})
	})
}

// admitShell shows a command as running. If it cannot run, the text after its "!" goes back to the editor.
func (u *ui) admitShell(s *shell, text string) bool {
	switch {
	case u.shell != nil:
		u.hint = "Another command is still running."
	case s.script == "":
		u.hint = "Type a command after the !."
	default:
		u.shell = s
		s.activity.begin("Running your command")
		return true
	}
	u.giveBack("!" + text)
	return false
}

// shellRows returns the running command, the end of its output, and its status.
func (u *ui) shellRows(width int) []string {
	var keys []string
	if u.side == nil { // Otherwise the key stops that first.
		keys = u.look.hints("app.interrupt", "stops")
	}
	rows := append(u.transcript.Running(u.shell.script, u.shell.output()), "")
	return append(rows, u.shell.activity.view(&u.look, width, keys, feature.Working{})...)
}

func (u *ui) endShell(m *llm.Message, err error) {
	u.shell = nil
	if m != nil {
		u.transcript.Message(m)
	}
	if err != nil {
		u.transcript.Error(err.Error())
	}
	u.state.completer.Invalidate()
	u.refreshFooter()
}
