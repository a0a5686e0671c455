package terminal

import (
	"context"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
)

// shell is a command of the user's that is still running. It keeps the end of
// the output, for the frames to show.
type shell struct {
	script string
	cancel context.CancelFunc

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

// runShell runs what follows a "!". A second "!" keeps it from the model.
func (u *ui) runShell(text string) {
	script, private := strings.CutPrefix(text, "!")
	script = strings.TrimSpace(script)
	if script == "" || u.shell != nil {
		u.giveBack("!" + text)
		u.hint = "Type a command after the !."
		if u.shell != nil {
			u.hint = "Another command is still running."
		}
		return
	}
	ctx, cancel := context.WithCancel(u.ctx)
	running := &shell{script: script, cancel: cancel}
	u.shell = running
	u.worker.do(func(_ context.Context, a *app.App) error {
		session := a.Session()
		u.worker.shells.Go(func() {
			u.contain(func() {
				defer cancel()
				m, err := session.Shell(ctx, script, pith.ShellOptions{Private: private, Output: running})
				u.post(func() {
					u.shell = nil
					if m != nil {
						u.transcript.Message(m)
					}
					if err != nil {
						u.transcript.Error(err.Error())
					}
					u.state.completer.Invalidate()
					u.refreshFooter()
				})
			})
		})
		return nil
	})
}
