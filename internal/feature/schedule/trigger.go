package schedule

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// trigger is what an entry waits for: one of a task's end, messages or a time.
type trigger struct {
	taskEnd bool
	// messages is how many are still to come.
	messages int
	// at has no monotonic reading, so it is compared by the wall clock.
	at  time.Time
	due bool
}

func (t trigger) String() string {
	switch {
	case t.due:
		return "now"
	case t.taskEnd:
		return "when the task ends"
	case t.messages == 1:
		return "after 1 more message"
	case t.messages > 1:
		return fmt.Sprintf("after %d more messages", t.messages)
	}
	return "at " + t.at.Format(time.DateTime)
}

// parseTrigger reads the words of the first line, in the time zone of now.
func parseTrigger(words []string, now time.Time, idle bool) (trigger, error) {
	line := strings.Join(words, " ")
	if line == "" {
		return trigger{taskEnd: true, due: idle}, nil
	}
	if n, ok := parseCount(line); ok {
		return trigger{messages: n}, nil
	}
	if clock, ok := parseClock("", line); ok {
		at := onDay(now, 0, clock, now.Location())
		if !at.After(now) {
			at = onDay(now, 1, clock, now.Location())
		}
		return trigger{at: at}, nil
	}
	if date, ok := parseClock(time.DateOnly+" ", line); ok {
		at := onDay(date, 0, date, now.Location())
		if !at.After(now) {
			return trigger{}, fmt.Errorf("%s has passed; it is now %s", line, now.Format(time.DateTime))
		}
		return trigger{at: at}, nil
	}
	delay, err := parseDelay(words)
	return trigger{at: now.Round(0).Add(delay)}, err
}

// parseCount reads a whole number from 1 up, with no sign.
func parseCount(word string) (int, bool) {
	n, err := strconv.Atoi(word)
	return n, err == nil && n > 0 && word[0] != '+'
}

// parseClock reads HH:MM or HH:MM:SS, after what the layout prefix stands for.
func parseClock(prefix, line string) (time.Time, bool) {
	t, err := time.Parse(prefix+"15:04", line)
	if err != nil {
		t, err = time.Parse(prefix+time.TimeOnly, line)
	}
	return t, err == nil && t.Nanosecond() == 0
}

// onDay returns the time of day of clock, so many days after the date of day. A
// time that is skipped when the clocks go forward moves forward with them.
func onDay(day time.Time, days int, clock time.Time, zone *time.Location) time.Time {
	in := func(zone *time.Location) time.Time {
		return time.Date(day.Year(), day.Month(), day.Day()+days, clock.Hour(), clock.Minute(), clock.Second(), 0, zone)
	}
	at := in(zone)
	_, offset := at.Zone()
	early := in(time.UTC).Sub(at) - time.Duration(offset)*time.Second
	return at.Add(max(early, 0))
}

// parseDelay sums words such as 1h and 5.5m.
func parseDelay(words []string) (time.Duration, error) {
	units := [...]time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	sum := 0.0
	for _, word := range words {
		number := word[:len(word)-1]
		unit := strings.IndexByte("smhd", word[len(word)-1])
		n, err := strconv.ParseFloat(number, 64)
		// ParseFloat alone would take signs, exponents, NaN and Inf.
		if unit < 0 || strings.Trim(number, "0123456789.") != "" || errors.Is(err, strconv.ErrSyntax) {
			return 0, fmt.Errorf("%.40q is not a trigger", strings.Join(words, " "))
		}
		sum += n * float64(units[unit])
	}
	switch {
	case sum < 1:
		return 0, errors.New("the delay must be more than zero")
	case sum >= math.MaxInt64:
		return 0, errors.New("the delay is too long")
	}
	return time.Duration(math.Round(sum)), nil
}
