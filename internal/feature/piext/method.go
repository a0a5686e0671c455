package piext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
)

// method is something that extensions can ask of pith.
type method struct {
	run func(context.Context, json.RawMessage) (any, error)
	// isSlow says that the method's time does not count toward [Options.Timeout].
	isSlow bool
	// onDriver says that the goroutine which drives the app must run the method.
	onDriver bool
	// isEarly says that the method can be called before there is a session.
	isEarly bool
}

// newMethod returns a method that decodes its parameters, and passes them to answer.
func newMethod[P, R any](answer func(context.Context, P) (R, error)) method {
	return method{run: func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if err := jsonio.Unmarshal(raw, &params); err != nil {
			return nil, fmt.Errorf("an argument has the wrong shape: %w", err)
		}
		return answer(ctx, params)
	}}
}

// getter returns a method that takes no parameters, and cannot fail.
func getter[R any](value func() R) method {
	return newMethod(func(context.Context, struct{}) (R, error) { return value(), nil })
}

// early lets extensions call a method while they load.
func early(m method) method {
	m.isEarly = true
	return m
}

// slow marks a method that may take long through no fault of the extension.
func slow(m method) method {
	m.isSlow = true
	return m
}

// textParams holds the parameters of a method that takes one text.
type textParams struct {
	Text string `json:"text"`
}

func withText(do func(string) error) method {
	return newMethod(func(_ context.Context, p textParams) (any, error) { return nil, do(p.Text) })
}

// serve answers a call from the Node process.
func (s *Set) serve(ctx context.Context, m message) (result any, err error) {
	called, known := s.methods[m.Method]
	if !known {
		return nil, errors.New("pith has no call " + m.Method)
	}
	if !called.isEarly && s.session.Load() == nil {
		return nil, errors.New("that cannot be done while extensions load; do it on session_start")
	}
	if s.isAbandoned() && strings.HasPrefix(m.Method, "ui.") {
		return nil, nil
	}
	// Calls end when the set is abandoned. Those that session_shutdown makes after that run to their end.
	if !s.isAbandoned() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.abandoned, cancel)()
	}
	p := s.host.currentProcess()
	run := func(ctx context.Context) {
		if called.isSlow {
			p.markSlow(m.ID)
		}
		result, err = called.run(ctx, m.Params)
	}
	if !called.onDriver {
		run(ctx)
	} else if !s.runOnDriver(run) {
		return nil, pith.ErrClosed
	}
	return result, err
}

// runOnDriver has the driver run a job, and waits for it. It reports false if the session ends before the job starts.
func (s *Set) runOnDriver(job func(context.Context)) bool {
	started := make(chan struct{})
	done := make(chan struct{})
	s.queueJob(func(ctx context.Context) {
		defer close(done)
		close(started)
		job(ctx)
	})
	select {
	case <-done:
		return true
	case <-s.lifetime.Done():
	}
	// The job itself may have ended the session.
	select {
	case <-started:
		<-done
		return true
	default:
		return false
	}
}
