package localmodel

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/origin"
)

// LimitSavedSlots sets how many bytes all saved slots may take. With zero, none is kept.
// Until it is called, this runner neither saves, restores nor removes any.
func (r *Runner) LimitSavedSlots(size int64) { r.slotLimit.Store(&size) }

// chat sends a request that will take a slot. The ledger stays locked until the server has started
// on the request, so that the ledger sees the requests of all piths in the order that the server does.
func (t *transport) chat(req *http.Request, server serverInfo) (*http.Response, error) {
	ctx := req.Context()
	from := origin.Of(ctx)
	c := conversationOf(from)
	dir := t.runner.serverDirOf(t.model)
	t.runner.setSession(dir, c)
	lock := dir.lock(slotsLock)

	// The server does not give up a save or a restore, so those go on, and keep the lock, if the request is cancelled.
	prepared := make(chan *ledger)
	go func() {
		l := t.prepare(ctx, dir, lock, server, c)
		select {
		case prepared <- l:
		case <-ctx.Done():
			// If Close fails, the lock is released when the process exits.
			_ = lock.Close()
		}
	}()
	var l *ledger
	select {
	case l = <-prepared:
	case <-ctx.Done():
		closeBody(req)
		return nil, context.Cause(ctx)
	}
	if l == nil {
		// The lock may never have been taken.
		_ = lock.Close()
		dir.markStale()
		// Another process may read the ledger while the request waits, so it is marked again afterwards.
		defer dir.markStale()
		return t.direct.RoundTrip(req)
	}
	defer lock.Close()
	resp, err := t.direct.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusOK {
		l.record(ctx, c, peekProgress(resp), from.Warming)
	}
	return resp, err
}

// prepare takes the lock, and prepares the slots for c. It returns nil if the request must bypass the ledger.
func (t *transport) prepare(ctx context.Context, dir serverDir, lock *flock.Flock, server serverInfo, c conversation) *ledger {
	t.runner.preparing.Add(1)
	defer t.runner.preparing.Add(-1)
	limit := t.runner.slotLimit.Load()
	if limit == nil || !t.awaitLock(ctx, lock, server) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	l := dir.openLedger(ctx, server)
	if l == nil {
		return nil
	}
	if len(l.Entries) == 0 || l.Limit != *limit {
		l.setLimit(ctx, *limit)
	}
	l.prepare(ctx, c)
	return l
}

// awaitLock waits for the ledger's lock for as long as the server is busy. If the server stays idle, the lock is held by a pith that
// has been suspended, and later requests do not wait for it.
func (t *transport) awaitLock(ctx context.Context, lock *flock.Flock, server serverInfo) bool {
	const round, idleRounds = 2 * time.Second, 8
	locked, err := lock.TryLock()
	if err != nil {
		return false
	}
	for idle := 0; !locked && !t.lockStuck.Load() && ctx.Err() == nil; {
		lockCtx, cancel := context.WithTimeout(ctx, round)
		// The only expected error is the timeout of this round.
		locked, _ = lock.TryLockContext(lockCtx, lockRetry)
		cancel()
		if locked {
			break
		}
		// The server answers only after a running save or restore has ended.
		statuses, _ := server.slotStatuses(ctx)
		if slices.ContainsFunc(statuses, func(s slotStatus) bool { return s.Busy }) {
			idle = 0
		} else {
			idle++
		}
		t.lockStuck.Store(idle == idleRounds)
	}
	if locked {
		t.lockStuck.Store(false)
	}
	return locked
}

// setSession records which session this pith is working on, and that it has left the previous one.
func (r *Runner) setSession(dir serverDir, c conversation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lease
	if l == nil || l.serverDir != dir || !c.Savable {
		return
	}
	if l.session != c.Name {
		dir.markClosed(l.session)
	}
	l.session = c.Name
	if c.Session != "" {
		dir.markOpen(c.Name)
	}
}

// promptProgress is what the server says about a prompt before it reads it. It is zero if the server says nothing.
type promptProgress struct {
	Total  int `json:"total"`
	Cached int `json:"cache"`
}

// peekProgress reads the first event of a reply, and leaves it in the body for the next reader.
func peekProgress(resp *http.Response) promptProgress {
	if !isStream(resp) {
		return promptProgress{}
	}
	rest := bufio.NewReader(resp.Body)
	// The next reader of the body gets the same error.
	line, _ := rest.ReadBytes('\n')
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(line), rest), resp.Body}
	var event struct {
		Progress promptProgress `json:"prompt_progress"`
	}
	// A line of any other kind leaves the progress at zero.
	_ = jsonio.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &event)
	return event.Progress
}
