package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// noise matches what differs between two runs of one test that went the same way.
// Counts, percentages, line numbers and small values are not among that.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)` + strings.Join([]string{
		// These are temporary paths, and names with a random number in them.
		`(?:/tmp|/temp|\\temp|/var/folders)[/\\][^\s:'"]+`,
		`\btmp[._-]?\w{6,}|\bpytest-\d+|[a-z]\d{6,}`,
		// These are addresses and ids.
		`\b0x[0-9a-f]{6,}|@[0-9a-f]{6,}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
		`(?:localhost|127\.0\.0\.1|\[::1?\]):\d+`,
		// These are dates and times of day. A number of ten digits or more is a Unix time or a seed.
		`\d{4}[-/]\d\d[-/]\d\d|\d\d?:\d\d:\d\d(?:[.,]\d+)?|\d\d?:\d\d\.\d+|^\[?\d\d:\d\d\b|\d{10,}(?:\.\d+)?`,
		// These are durations and rates.
		`\b(?:\d+(?:[.,]\d+)? ?(?:[nuµm]?s|m?secs?|(?:milli)?seconds?|m|mins?|minutes?|h))+\b`,
		`\b\d[\d.,]* ?\w*/(?:s|sec|op)\b`,
		`\b(?:duration\w*|elapsed\w*|took|time|real|user|sys)[ \t:="]+\d[\w.,:]*`,
		// These are seeds, processes and threads.
		`(?:seed|shuffle)\W{0,4}\w*\d\w*`,
		`\b(?:p?pid|tid|goroutine|thread|port)\W{0,4}\d+|\bprocess\W{0,4}\d{3,}`,
		`\(node:\d+\)|==\d+==|\b\[\d{3,}\]:|' \(\d+\) panicked|\b\d+ +(?:segmentation fault|aborted|killed|terminated)`,
	}, "|"))
})

// padding matches what is longer or shorter to make up for the width of a figure.
var padding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ =_-]{2,}`) })

// sleeps matches a command that lets a second or more pass.
var sleeps = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bsleep +(?:-\w+ +)?[1-9]`) })

// comparableText returns the text of a result in the form in which the breaker compares it.
// The outcome of a test loses its noise and the order of its lines, which random or parallel tests change.
func comparableText(call llm.Block, result *llm.Message) string {
	text := output.Unnamed(result.Content.Text())
	if !isOutcome(text, result.IsError) || sleeps().Match(call.Arguments) {
		// The model may be polling a job, whose only news is the time.
		return text
	}
	text = noise().ReplaceAllLiteralString(text, "#")
	text = padding().ReplaceAllLiteralString(text, " ")
	lines := strings.Split(text, "\n")
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// isOutcome reports whether a result tells how a test or a build has ended. A pipe can hide
// the exit code, so the words near the end count too.
func isOutcome(text string, failed bool) bool {
	if failed {
		return true
	}
	const endSize = 2 << 10
	end := "\n" + strings.ToLower(text[max(len(text)-endSize, 0):])
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(end, word) })
	}
	return has("fail", "error:", "panic", "traceback", "\nok ", "\nok\n", " passed", " passing") && !has("still running", "in progress")
}
