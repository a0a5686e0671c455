package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
)

const maxAnswer = 64 << 10

// lineReader reads the answers to questions, for one caller at a time.
type lineReader struct {
	file     *os.File
	buffered *bufio.Reader
	// pending delivers the line of the read in progress. A read cannot be
	// interrupted, so one whose question has ended serves the next question.
	pending chan lineRead
}

type lineRead struct {
	text string
	err  error
}

func (r *lineReader) isTerminal() bool { return isTerminal(r.file) }

// dropTypeahead forgets what was typed at a terminal before now, because it
// cannot be the answer to a question that has not been shown. A pipe keeps its lines.
func (r *lineReader) dropTypeahead() {
	if !r.isTerminal() {
		return
	}
	_ = flushInput(r.file) // If the terminal is gone, the next read reports that.
	select {
	case <-r.pending:
		r.pending = nil
	default:
	}
}

// read returns the next line, trimmed. A last line that has no end comes with [io.EOF].
func (r *lineReader) read(ctx context.Context, secret bool) (string, error) {
	if r.buffered == nil {
		r.buffered = bufio.NewReaderSize(r.file, maxAnswer)
	}
	readLine := func() ([]byte, error) { return r.buffered.ReadSlice('\n') }
	state, err := term.GetState(r.file.Fd())
	if secret && err == nil {
		// If the read is given up, the terminal must still get its echo back.
		defer func() { _ = term.Restore(r.file.Fd(), state) }()
		readLine = func() ([]byte, error) { return term.ReadPassword(r.file.Fd()) }
	}
	if r.pending == nil {
		done := make(chan lineRead, 1)
		r.pending = done
		go func() {
			line, err := readLine()
			done <- lineRead{string(line), err}
		}()
	}
	select {
	case line := <-r.pending:
		r.pending = nil
		if errors.Is(line.err, bufio.ErrBufferFull) {
			return "", fmt.Errorf("the answer is over the limit of %d KB; give one short line", maxAnswer>>10)
		}
		return strings.TrimSpace(strings.TrimPrefix(line.text, "\uFEFF")), line.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
