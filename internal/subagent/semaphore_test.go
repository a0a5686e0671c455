package subagent

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/pith/pith/internal/testkit"
)

// request asks for a slot, and returns a channel that has the slot once it is given.
func request(t *testing.T, s *Semaphore, background bool) chan *Slot {
	given := make(chan *Slot, 1)
	go func() {
		if slot, err := s.Acquire(t.Context(), background); err == nil {
			given <- slot
		}
	}()
	synctest.Wait()
	return given
}

func TestAnAgentWaitsForAFreeSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(1)
		first := <-request(t, s, false)
		second := request(t, s, false)
		testkit.Equal(t, len(second), 0)
		first.Release()
		synctest.Wait()
		testkit.Equal(t, len(second), 1)
	})
}

func TestAgentsInTheBackgroundLeaveOneSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(2)
		testkit.Equal(t, len(request(t, s, true)), 1)
		testkit.Equal(t, len(request(t, s, true)), 0)
		testkit.Equal(t, len(request(t, s, false)), 1)
	})
}

func TestASuspendedSlotIsFreeUntilAllCallsResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(1)
		parent := <-request(t, s, false)
		resumeFirst := parent.Suspend()
		resumeSecond := parent.Suspend()
		resumeFirst()
		child := <-request(t, s, false)
		child.Release()
		resumeSecond()
		testkit.Equal(t, len(request(t, s, false)), 0)
	})
}

func TestAnAgentThatStopsWaitingHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSemaphore(1)
		first := <-request(t, s, false)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			cancel()
		}()
		_, err := s.Acquire(ctx, true)
		testkit.Equal(t, errors.Is(err, context.Canceled), true)
		first.Release()
		testkit.Equal(t, len(request(t, s, true)), 1)
	})
}
