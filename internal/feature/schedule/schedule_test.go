package schedule

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"
)

func run(t *testing.T, q testQueue, args string) string {
	t.Helper()
	reply, err := q.Command(args, false)
	if err != nil {
		t.Errorf("%q: %v", args, err)
	}
	return reply
}

func anyEntry(Entry) bool { return true }

// checkDue takes entries as a front end would, one for each time that it is woken.
func checkDue(t *testing.T, q testQueue, want ...int) {
	t.Helper()
	var got []int
	for len(q.ready) > 0 {
		<-q.ready
		if e, ok := q.Take(anyEntry); ok {
			got = append(got, e.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("took %v; want %v", got, want)
	}
}

func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTriggers(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	// The clocks go forward in the night after.
	now := time.Date(2026, 3, 7, 12, 0, 0, 0, zone)
	for args, want := range map[string]string{
		"": "when the task ends", " 1": "after 1 more message", " 2 \r\n \n": "after 2 more messages",
		" 30s": "at 2026-03-07 12:00:30", " 5.5m": "at 2026-03-07 12:05:30", " 1h  30m": "at 2026-03-07 13:30:00",
		" 2d": "at 2026-03-09 13:00:00", " 12:00:01": "at 2026-03-07 12:00:01", " 12:00": "at 2026-03-08 12:00:00",
		" 9:05": "at 2026-03-08 09:05:00", " 02:30": "at 2026-03-08 03:30:00",
		" 2026-12-26 09:00": "at 2026-12-26 09:00:00", " 9999-01-01 00:00:07": "at 9999-01-01 00:00:07",
	} {
		q := newTestQueue()
		q.now = func() time.Time { return now }
		if got := run(t, q, args); got != "Scheduled #1 "+want+": /continue" {
			t.Errorf("%q: got %s; want %s", args, got, want)
		}
		q.Clear()
	}
}

func TestAnythingElseGivesTheUsage(t *testing.T) {
	q := newTestQueue()
	for _, args := range []string{
		"hello", "0", "+1", "-0", "-", "--1", "1 2", "1.5", "5m hello", "1h30m", "0s", "-5m", "s", ".s", "1.2.3s", "1e3s", "0x1p2s",
		"NaNs", "Infs", "106752d", "100000d 100000d", strings.Repeat("9", 400) + "s", "99999999999999999999", "24:00", "12:60",
		"12:00:00.5", "1999-01-01 00:00", "2999-02-30 00:00", "2999-01-01", "cancel", "cancel x", "list 1", "list\nhello", "-1\nhello",
	} {
		if _, err := q.Command(args, true); err == nil || !strings.HasSuffix(err.Error(), usage) {
			t.Errorf("%q: got %v", args, err)
		}
	}
	if all, _ := q.Pending(); all != 0 {
		t.Errorf("%d entries were added", all)
	}
}

func TestTasksAndMessages(t *testing.T) {
	q := newTestQueue()
	for _, args := range []string{"\na", "\nb", " 2\nc", "\nd"} {
		run(t, q, args)
	}
	q.MessageEnded()
	checkDue(t, q)
	q.TaskEnded()
	checkDue(t, q, 1)
	q.MessageEnded()
	q.TaskEnded()
	q.TaskEnded()
	checkDue(t, q, 2, 3, 4)
	if q.timer != nil {
		t.Error("there is a timer")
	}
}

func TestTakePassesOverWhatCannotRun(t *testing.T) {
	q := newTestQueue()
	for _, args := range []string{"", "\n a\nb\n"} {
		if _, err := q.Command(args, true); err != nil {
			t.Fatal(err)
		}
	}
	e, _ := q.Take(func(e Entry) bool { all, _ := q.Pending(); return all == 2 && e.Payload != "" })
	if e != (Entry{ID: 2, Trigger: "now", Payload: " a\nb\n"}) {
		t.Errorf("got %+v", e)
	}
	checkDue(t, q, 1)
}

func TestListAndCancel(t *testing.T) {
	q := newTestQueue()
	for _, args := range []string{" 3\nrun\nthe tests", "", " 1h", " 2h"} {
		run(t, q, args)
	}
	q.MessageEnded()
	if all, timed := q.Pending(); all != 4 || timed != 2 {
		t.Errorf("%d are pending and %d timed", all, timed)
	}
	for _, c := range [][2]string{
		{" -2", "Cancelled 2 entries."}, {" list", "#1 after 2 more messages: run the tests\n#2 when the task ends: /continue"},
		{" cancel 1", "Cancelled #1."}, {" -9", "Cancelled 1 entry."}, {" l", nothingScheduled},
	} {
		if got := run(t, q, c[0]); got != c[1] {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
	if _, err := q.Command(" cancel 1", true); err == nil || q.timer != nil {
		t.Errorf("got %v and the timer %v", err, q.timer)
	}
}

func TestTimedEntriesFireOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newTestQueue()
		run(t, q, " 1h")
		run(t, q, " 100s")
		sleep(100*time.Second - 1)
		checkDue(t, q)
		sleep(1)
		checkDue(t, q, 2)
		sleep(3500 * time.Second)
		if q.timer != nil {
			t.Error("a timer is left")
		}
		checkDue(t, q, 1)
	})
}

func TestAClockTimeSurvivesSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slept atomic.Int64
		q := newTestQueue()
		q.now = func() time.Time { return time.Now().UTC().Add(time.Duration(slept.Load())) }
		run(t, q, " 08:00")
		run(t, q, " 09:00")
		slept.Store(int64(8*time.Hour + 30*time.Minute))
		sleep(time.Minute)
		checkDue(t, q, 1)
		sleep(29 * time.Minute)
		checkDue(t, q, 2)
	})
}

func TestEachEntryIsTakenOnce(t *testing.T) {
	q := newTestQueue()
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for range 100 {
				run(t, q, " 1")
				q.MessageEnded()
				if _, ok := q.Take(anyEntry); ok {
					taken.Add(1)
				}
			}
		})
	}
	workers.Wait()
	if got := int(taken.Load()) + q.Clear(); got != 400 {
		t.Errorf("got %d entries", got)
	}
}

// testQueue keeps a queue's wake-up as the app does.
type testQueue struct {
	*Queue
	ready chan struct{}
}

func newTestQueue() testQueue {
	ready := make(chan struct{}, 1)
	wake := func() {
		select {
		case ready <- struct{}{}:
		default:
		}
	}
	return testQueue{Queue: New(wake), ready: ready}
}
