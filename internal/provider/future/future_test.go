package future

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func TestTheLimitIsSpentOnceAndTheWorkGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := Start(func(ctx context.Context) (string, error) {
			time.Sleep(3 * time.Second)
			return "answer", ctx.Err()
		})
		for range 3 {
			_, ok := f.WaitAtMost(t.Context(), 2*time.Second)
			Equal(t, ok, false)
		}

		value, err := f.Wait(t.Context())
		Equal(t, value, "answer")
		Equal(t, err, nil)

		value, ok := f.WaitAtMost(t.Context(), 2*time.Second)
		Equal(t, value, "answer")
		Equal(t, ok, true)
	})
}
