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
func (t *transport) chat(req *http.Request, server state) (*http.Response, error) {
	ctx := req.Context()
	from := origin.Of(ctx)
	c := conversationOf(from)
	p := t.runner.postOf(t.model)
	t.runner.workOn(p, c)
	lock := p.lock(slotsLock)

	// The server does not give up a save or a restore, so those go on, and keep the lock, if the request is cancelled.
	prepared := make(chan *ledger)
	go func() {
		l := t.prepare(ctx, p, lock, server, c)
		select {
		case prepared <- l:
		case <-ctx.Done():
			_ = lock.Close() // the end of the process would do it too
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
		_ = lock.Close() // it may not have been had
		p.doubt()
		defer p.doubt() // the ledger may have been read while the request waited
		return t.direct.RoundTrip(req)
	}
	defer lock.Close()
	resp, err := t.direct.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusOK {
		l.record(ctx, c, peekProgress(resp), from.Warming)
	}
	return resp, err
}

// prepare takes the lock, and readies the slots for c. It returns nil if the request must go past the ledger.
func (t *transport) prepare(ctx context.Context, p post, lock *flock.Flock, server state, c conversation) *ledger {
	t.runner.preparing.Add(1)
	defer t.runner.preparing.Add(-1)
	limit := t.runner.slotLimit.Load()
	if limit == nil || !t.awaitLock(ctx, lock, server) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	l := p.openLedger(ctx, server)
	if l == nil {
		return nil
	}
	if len(l.Entries) == 0 || l.Limit != *limit {
		l.setLimit(ctx, *limit)
	}
	l.prepare(ctx, c)
	return l
}

// awaitLock waits for the ledger for as long as the server is at work. If the server stays
// idle, the holder is a pith that has been suspended, and is not waited for again.
func (t *transport) awaitLock(ctx context.Context, lock *flock.Flock, server state) bool {
	const round, idleRounds = 2 * time.Second, 8
	locked, err := lock.TryLock()
	if err != nil {
		return false
	}
	for idle := 0; !locked && !t.lockStuck.Load() && ctx.Err() == nil; {
		brief, cancel := context.WithTimeout(ctx, round)
		locked, _ = lock.TryLockContext(brief, lockRetry) // it fails when the round is over
		cancel()
		if locked {
			break
		}
		statuses, _ := server.slotStatuses(ctx) // the answer waits for a save or a restore to end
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

// workOn notes which session this pith is working on, and that it has left the one before.
func (r *Runner) workOn(p post, c conversation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lease
	if l == nil || l.post != p || !c.Savable {
		return
	}
	if l.session != c.Name {
		p.markClosed(l.session)
	}
	l.session = c.Name
	if c.Session != "" {
		p.markOpen(c.Name)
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
	line, _ := rest.ReadBytes('\n') // the next reader meets the same error
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(line), rest), resp.Body}
	var event struct {
		Progress promptProgress `json:"prompt_progress"`
	}
	_ = jsonio.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &event) // any other line says nothing
	return event.Progress
}
