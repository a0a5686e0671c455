package plain

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// Retry announces a retry. Limit is zero if there is none.
func Retry(cause error, attempt, limit int, delay time.Duration) string {
	return fmt.Sprintf("%v; retry %s in %v", cause, Attempt(attempt, limit), delay.Round(time.Millisecond))
}

// Attempt writes "2", or "2 of 5" if limit is not zero.
func Attempt(attempt, limit int) string {
	if limit > 0 {
		return fmt.Sprint(attempt, " of ", limit)
	}
	return fmt.Sprint(attempt)
}

// Count writes "1 skill" or "2 skills".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List joins the first few names with commas, and counts the rest.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Tokens writes a count as "950", "2.1k", "89k" or "1.2M", where k is base.
func Tokens(n, base int) string {
	value := float64(n) / float64(base)
	unit := "k"
	if n < base {
		return fmt.Sprint(n)
	}
	if value >= float64(base)-0.5 {
		value /= float64(base)
		unit = "M"
	}
	if value >= 9.95 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
}

// Duration writes "7s", "2m 05s" or "1h 02m".
func Duration(d time.Duration) string {
	seconds := int(d / time.Second)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
	}
}

// Path writes the home folder as "~".
func Path(path, home string) string {
	rest, ok := strings.CutPrefix(path, home)
	if !ok || home == "" {
		return path
	}
	if rest == "" || rest[0] == filepath.Separator {
		return "~" + rest
	}
	return path
}
