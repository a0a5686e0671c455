package localmodel

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// failure returns a few lines that tell why a server failed, with the cause in the first of them, and then the path of its log.
func (dir serverDir) failure() string {
	file, err := os.Open(dir.path(logFile))
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	const tail = 16 << 10
	// The seek fails for a shorter log, which is then read from its start.
	_, _ = file.Seek(-tail, io.SeekEnd)
	// Any part of the log is better than none.
	text, _ := io.ReadAll(file)
	return fmt.Sprintf("  %s\nThe whole log is %s", strings.Join(linesOfFailure(string(text)), "\n  "), dir.path(logFile))
}

// linesOfFailure returns the first errors in a server's log. If there are none, it returns what follows the server's last
// report of progress, such as the keeper's line on how it ended. A log lacks its errors if the server was killed, and now and
// then after a plain failure too, since llama-server exits without waiting for the thread that writes the log.
func linesOfFailure(log string) []string {
	const most = 3
	progress := regexp.MustCompile(`^[\d.]+ [DIW] `)
	isError := func(line string) bool { return strings.Contains(line, " E ") || strings.HasPrefix(line, "error") }
	lines := strings.FieldsFunc(log, func(r rune) bool { return r == '\n' || r == '\r' })

	// The first error is the cause, and the rest follow from it.
	if i := slices.IndexFunc(lines, isError); i >= 0 {
		return lines[i:min(i+most, len(lines))]
	}
	start := len(lines)
	for start > 0 && len(lines)-start < most && !progress.MatchString(lines[start-1]) {
		start--
	}
	if start == len(lines) {
		return []string{"The log names no error."}
	}
	return lines[start:]
}
