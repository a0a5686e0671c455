package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/charmbracelet/x/term"

	"github.com/pith/pith/internal/front/terminal/input"
)

const (
	enterPager = "\x1b[?1049h"
	leavePager = "\x1b[?1049l"
)

// tty owns the terminal's modes.
type tty struct {
	in, out  *os.File
	termType string
	reader   *input.Reader

	mu sync.Mutex
	// saved is nil while the terminal is the user's.
	saved  *term.State
	paging bool
}

// acquire puts the terminal into raw mode and starts to read it.
func (t *tty) acquire() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.saved, err = term.MakeRaw(t.in.Fd())
	if err != nil {
		return fmt.Errorf("cannot use the terminal: %w", err)
	}
	t.reader, err = input.Start(t.in, t.termType)
	if err != nil {
		return fmt.Errorf("cannot read the terminal: %w", err)
	}
	return t.write(input.Enable)
}

// reclaim goes back to raw mode, and calls lost, if a shell has had the terminal
// while pith was stopped from outside.
func (t *tty) reclaim(lost func()) error {
	before, err := term.MakeRaw(t.in.Fd())
	if err != nil {
		return err
	}
	if after, err := term.GetState(t.in.Fd()); err != nil || *after == *before {
		return err
	}
	lost()
	return t.write(input.Disable + input.Enable)
}

// release stops reading, and restores the terminal.
func (t *tty) release() error {
	if t.reader != nil {
		t.reader.Stop()
	}
	return t.restore()
}

// restore may be called from any goroutine, any number of times.
func (t *tty) restore() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.saved == nil {
		return nil
	}
	modes := input.Disable + wrapOn + showCursor + endFrame
	if t.paging {
		modes = leavePager + modes
	}
	err := errors.Join(t.write(modes), term.Restore(t.in.Fd(), t.saved))
	t.saved = nil
	t.paging = false
	return err
}

// page switches to the alternate screen, or back.
func (t *tty) page(on bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.paging = on
	if on {
		return t.write(enterPager)
	}
	return t.write(leavePager + showCursor)
}

func (t *tty) isPaging() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.paging
}

func (t *tty) write(text string) error {
	_, err := io.WriteString(t.out, text)
	return err
}

func (t *tty) size() (width, height int) {
	width, height, err := term.GetSize(t.out.Fd())
	if err != nil || width < 1 || height < 1 {
		return 80, 24
	}
	return width, height
}
