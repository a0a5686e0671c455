package rewarm

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/provider/template"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// countingServer counts its warm-ups, and gets no other request.
type countingServer struct {
	llm.Provider
	warmUps atomic.Int32
}

func (s *countingServer) Warm(context.Context, *llm.Request, func(llm.Progress)) (int, error) {
	s.warmUps.Add(1)
	return 0, nil
}

func TestTheCacheIsWarmedAtMidnightIfTheDateIsLost(t *testing.T) {
	for name, test := range map[string]struct {
		shape   template.Shape
		allowed bool
		want    int32
	}{
		"the date changes":   {template.Shape{DateLayout: time.DateOnly}, true, 2},
		"the date is held":   {template.Shape{DateLayout: time.DateOnly, DateVariable: "date"}, true, 0},
		"no date is printed": {template.Shape{Turns: template.Rewritten}, true, 0},
		"warming is off":     {template.Shape{DateLayout: time.DateOnly}, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := new(countingServer)
				session, err := pith.New(t.Context(), pith.Options{
					Model:    llm.Model{ID: "m"},
					Provider: server,
					Sandbox:  sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{}}),
					Extensions: []pith.Extension{Extension(Options{
						Allowed:  func() bool { return test.allowed },
						Shape:    func(context.Context, *llm.Request) template.Shape { return test.shape },
						Progress: func(llm.Progress) {},
					})},
				})
				NoError(t, err)
				defer session.Close()
				time.Sleep(48*time.Hour + time.Minute)
				synctest.Wait()
				Equal(t, server.warmUps.Load(), test.want)
			})
		})
	}
}
