package schedule

import (
	"strings"
	"testing"
	"time"
)

// A trigger that is accepted waits for exactly one thing, which is still to come.
func FuzzTrigger(f *testing.F) {
	for _, line := range []string{"", "3", "1h 5.5m", "02:30", "23:59:59", "2031-03-30 02:30", "106751d"} {
		f.Add(line, uint32(1_900_000_000))
	}
	f.Fuzz(func(t *testing.T, line string, seconds uint32) {
		now := time.Unix(int64(seconds), 0).In(time.FixedZone("", 5*3600+1800))
		got, err := parseTrigger(strings.Fields(line), now, false)
		if err == nil && (got.taskEnd || got.messages > 0) == got.at.After(now) {
			t.Errorf("%q at %v gives %+v", line, now, got)
		}
	})
}
