package schedule

import (
	"fmt"
	"strings"
)

const usage = `Usage: /schedule WHEN, and on the lines below it a message,
a command or edit blocks (none means /continue). WHEN is
  nothing           when the task ends; at once if idle
  3                 after 3 more messages
  1h 30m            after a delay, in s, m, h or d
  HH:MM[:SS]        at that local time, today or tomorrow
  YYYY-MM-DD HH:MM  at that local date and time
Also: /schedule list, cancel ID, or -2 (the 2 newest)`

// Command carries out all that follows "/schedule", untrimmed: the first line
// is the trigger, and the rest the payload. It returns what to tell the user.
// idle says that no run is in progress.
func (q *Queue) Command(args string, idle bool) (reply string, err error) {
	line, payload, _ := strings.Cut(args, "\n")
	words := strings.Fields(line)
	if strings.TrimSpace(payload) == "" {
		payload = ""
	}
	if action := q.management(words); action != nil {
		if payload != "" {
			return "", fmt.Errorf("%.40q takes no further lines\n%s", strings.Join(words, " "), usage)
		}
		return action()
	}
	t, err := parseTrigger(words, q.now(), idle)
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, usage)
	}
	e := q.add(t, payload)
	return fmt.Sprintf("Scheduled #%d %s: %s", e.ID, e.Trigger, preview(payload)), nil
}

// management returns the action for words that list or cancel, or else nil.
func (q *Queue) management(words []string) func() (string, error) {
	switch {
	case len(words) == 1 && (words[0] == "list" || words[0] == "l"):
		return func() (string, error) { return q.list(), nil }
	case len(words) == 1 && words[0][0] == '-':
		if n, ok := parseCount(words[0][1:]); ok {
			return func() (string, error) { return q.cancelNewest(n), nil }
		}
	case len(words) == 2 && words[0] == "cancel":
		if id, ok := parseCount(strings.TrimPrefix(words[1], "#")); ok {
			return func() (string, error) { return q.cancel(id) }
		}
	}
	return nil
}

const nothingScheduled = "Nothing is scheduled."

func (q *Queue) list() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) == 0 {
		return nothingScheduled
	}
	lines := make([]string, len(q.entries))
	for i, e := range q.entries {
		lines[i] = fmt.Sprintf("#%d %s: %s", e.ID, e.trigger, preview(e.Payload))
	}
	return strings.Join(lines, "\n")
}

func (q *Queue) cancelNewest(n int) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	n = q.dropNewest(n)
	switch n {
	case 0:
		return nothingScheduled
	case 1:
		return "Cancelled 1 entry."
	}
	return fmt.Sprintf("Cancelled %d entries.", n)
}

func (q *Queue) cancel(id int) (string, error) {
	if !q.remove(id) {
		return "", fmt.Errorf("there is no entry #%d; /schedule list shows those that are pending", id)
	}
	return fmt.Sprintf("Cancelled #%d.", id), nil
}

// preview shows the start of a payload on one line.
func preview(payload string) string {
	const width = 60
	if payload == "" {
		return "/continue"
	}
	line := []rune(strings.Join(strings.Fields(payload), " "))
	if len(line) > width {
		return string(line[:width]) + "..."
	}
	return string(line)
}
