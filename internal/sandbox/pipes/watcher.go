package pipes

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
)

// maxReport is the length of the longest report.
const maxReport = len(reportStart) + 16

// Exit is the end of a stage with a code other than 0.
type Exit struct {
	Stage
	Code int
}

// Watcher takes the output of a script, and passes it on without the reports of its stages.
type Watcher struct {
	stages []Stage
	output io.Writer

	mu sync.Mutex
	// held is the end of the output so far, if that may be the start of a report.
	held []byte
	// codes has the latest exit code of each stage that has reported one.
	codes []int
}

// NewWatcher returns the writer for the standard output and error of a script. The script must be run with [Watcher.Env].
func NewWatcher(script string, output io.Writer) *Watcher {
	stages := findStages(script)
	return &Watcher{stages: stages, output: output, codes: make([]int, len(stages))}
}

// Env returns the variables that ask the sandbox for reports.
func (w *Watcher) Env() []string {
	if len(w.stages) == 0 {
		return nil
	}
	return []string{request + strconv.Itoa(len(w.stages))}
}

func (w *Watcher) Write(data []byte) (int, error) {
	if len(w.stages) == 0 {
		return w.output.Write(data)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	rest := data
	if len(w.held) > 0 {
		rest = slices.Concat(w.held, data)
		w.held = nil
	}
	for len(rest) > 0 {
		text, after := w.cutReport(rest)
		if _, err := w.output.Write(text); err != nil {
			return 0, err
		}
		rest = after
	}
	return len(data), nil
}

// cutReport returns the output before the first report, and what follows that report. It holds back one that is incomplete.
func (w *Watcher) cutReport(data []byte) (before, after []byte) {
	at := bytes.Index(data, []byte(reportStart))
	if at < 0 {
		last := bytes.LastIndexByte(data, reportStart[0])
		if last < 0 || !bytes.HasPrefix([]byte(reportStart), data[last:]) {
			return data, nil
		}
		at = last
	}
	line, _, complete := bytes.Cut(data[at:min(at+maxReport, len(data))], []byte("\n"))
	if !complete && len(line) < maxReport {
		w.held = bytes.Clone(line)
		return data[:at], nil
	}
	var number, code int
	_, err := fmt.Sscanf(string(line[len(reportStart):]), "%d %d", &number, &code)
	if err != nil || !complete || number < 0 || number >= len(w.stages) {
		return data[:at+1], data[at+1:]
	}
	w.codes[number] = code
	return data[:at], data[at+len(line)+1:]
}

// Close passes on what was held back, and returns the stages that did not exit with 0.
func (w *Watcher) Close() (exits []Exit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held) > 0 {
		_, _ = w.output.Write(w.held) // A writer that fails does not fail a command.
		w.held = nil
	}
	for number, code := range w.codes {
		if code != 0 {
			exits = append(exits, Exit{Stage: w.stages[number], Code: code})
		}
	}
	return exits
}
