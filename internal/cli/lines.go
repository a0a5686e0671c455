package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/charmbracelet/x/term"

	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/internal/plain"
)

// lineUI is the [command.UI] of a subcommand: it asks line by line, at a
// terminal or through a pipe. After a question that its context has ended, it can ask no other.
type lineUI struct {
	in    *os.File
	lines *bufio.Reader
	out   io.Writer
}

const maxAnswer = 64 << 10

func (c *cli) lineUI() lineUI {
	return lineUI{c.stdin, bufio.NewReaderSize(c.stdin, maxAnswer), c.stderr}
}

func (c *cli) confirm(ctx context.Context, question string) bool {
	l := c.lineUI()
	l.write("pith: " + question + " [y/N] ")
	answer, _ := l.read(ctx, false) // no answer is a no
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func (l lineUI) write(text string) { _, _ = io.WriteString(l.out, plain.Text(text)) } // there is nowhere to complain

func (l lineUI) Show(text string) { l.write(text + "\n") }
func (lineUI) Busy(string)        {}
func (lineUI) Draft(string)       {}

func (l lineUI) Pick(ctx context.Context, picker command.Picker) (command.Pick, error) {
	var rows [][2]string
	for i, item := range picker.Items {
		rows = append(rows, [2]string{fmt.Sprintf("%2d %s", i+1, item.Label), item.Detail})
	}
	l.Show(command.Columns(rows))
	answer, err := l.Ask(ctx, command.Question{Title: picker.Title + " (its number)"})
	if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(rows) {
		return command.Pick{Index: n - 1}, nil
	}
	return command.Pick{}, cmp.Or(err, fmt.Errorf("answer with a number from 1 to %d", len(rows)))
}

func (l lineUI) Ask(ctx context.Context, q command.Question) (string, error) {
	if len(q.Choices) > 0 {
		if q.Body != "" {
			l.Show(q.Body)
		}
		picker := command.Picker{Title: q.Title}
		for _, choice := range q.Choices {
			picker.Items = append(picker.Items, command.Item{Label: choice})
		}
		pick, err := l.Pick(ctx, picker)
		return q.Choices[pick.Index], err
	}
	switch {
	case q.Body != "":
		q.Title += ". " + q.Body + "\n>"
	case q.Text != "":
		q.Title += " [" + q.Text + "]:"
	default:
		q.Title += ":"
	}
	l.write(q.Title + " ")
	answer, err := l.read(ctx, q.Secret)
	if q.Secret || err != nil || !isTerminal(l.in) {
		l.write("\n") // no line end was echoed
	}
	if answer = cmp.Or(answer, q.Text); !errors.Is(err, io.EOF) {
		return answer, err
	}
	if answer == "" {
		return "", fmt.Errorf("standard input ended without an answer (%w)", err)
	}
	return answer, nil
}

// oneAtATime returns Ask for callers that may come together.
func (l lineUI) oneAtATime() func(context.Context, command.Question) (string, error) {
	var turn sync.Mutex
	return func(ctx context.Context, q command.Question) (string, error) {
		turn.Lock()
		defer turn.Unlock()
		return l.Ask(ctx, q)
	}
}

func (l lineUI) read(ctx context.Context, secret bool) (string, error) {
	read := func() ([]byte, error) { return l.lines.ReadSlice('\n') }
	if state, err := term.GetState(l.in.Fd()); secret && err == nil {
		defer func() { _ = term.Restore(l.in.Fd(), state) }() // for a read that is given up
		read = func() ([]byte, error) { return term.ReadPassword(l.in.Fd()) }
	}
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		if errors.Is(err, bufio.ErrBufferFull) {
			return "", fmt.Errorf("the answer is over the limit of %d KB; give one short line", maxAnswer>>10)
		}
		return strings.TrimSpace(strings.TrimPrefix(string(line), "\uFEFF")), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
