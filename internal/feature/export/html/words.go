package html

import (
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

const (
	longTime  = "2 Jan 2006, 15:04 MST"
	shortTime = "15:04"
)

// formatTime words a stored timestamp in the local zone, or returns "".
func formatTime(timestamp, layout string) string {
	t, err := time.Parse(time.RFC3339, timestamp)
	if err != nil {
		return ""
	}
	return t.Local().Format(layout)
}

// excerpt returns the start of text, on one line.
func excerpt(text string) string {
	const length = 90
	var start []rune
	for word := range strings.FieldsSeq(plain.Text(text[:min(len(text), 50*length)])) {
		for _, r := range word + " " {
			if len(start) > length {
				return strings.TrimSpace(string(start)) + "…"
			}
			start = append(start, r)
		}
	}
	return strings.TrimSpace(string(start))
}

// number writes n with commas between the thousands.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func noun(n int, singular string) string {
	if n == 1 {
		return singular
	}
	return singular + "s"
}

func count(n int, singular string) string { return number(n) + " " + noun(n, singular) }

// describeTokens returns "" if nothing was counted.
func describeTokens(u llm.Usage) string {
	if u.Prompt()+u.Output == 0 {
		return ""
	}
	text := number(u.Prompt()) + " in"
	if u.CacheRead > 0 {
		text += " (" + number(u.CacheRead) + " cached)"
	}
	return text + ", " + number(u.Output) + " out"
}

func modelName(provider, id string) string {
	if provider == "" {
		return id
	}
	return provider + "/" + id
}

// names lists items, with commas between.
func names[T any](items []T, name func(T) string) string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = name(item)
	}
	return strings.Join(list, ", ")
}
