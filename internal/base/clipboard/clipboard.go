// Package clipboard reads and writes the system's clipboard through the
// programs that the desktop provides.
package clipboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxOSC52 is the most text, in bytes, to hand to the terminal. Encoded, it
// stays under the megabyte at which tmux drops a sequence without a word.
const maxOSC52 = 750_000

// Read returns the clipboard's image, as the bytes of a file, or else its text,
// with LF line ends. An empty clipboard is no error. Env looks up variables.
func Read(ctx context.Context, env func(string) string) (text string, image []byte, err error) {
	return system{runtime.GOOS, env}.read(ctx)
}

// Write puts text on the clipboard. Over ssh, or if no program could, it
// returns a sequence that asks the terminal to, which the caller must send.
func Write(ctx context.Context, env func(string) string, text string) (osc52 string, err error) {
	return system{runtime.GOOS, env}.write(ctx, text)
}

func (s system) read(ctx context.Context) (string, []byte, error) {
	var failure error
	for _, tool := range s.tools() {
		text, image, err := tool.read(ctx)
		if err == nil {
			return strings.ReplaceAll(string(text), "\r\n", "\n"), image, nil
		}
		failure = cmp.Or(failure, err)
	}
	return "", nil, fmt.Errorf("cannot read the clipboard: %w", cmp.Or(failure, s.errNoProgram("paste with the terminal's own key")))
}

func (s system) write(ctx context.Context, text string) (string, error) {
	var failure error
	written := false
	for _, tool := range s.tools() {
		err := tool.write(ctx, text)
		if err == nil {
			written = true
			break
		}
		failure = cmp.Or(failure, err)
	}
	remote := s.env("SSH_CONNECTION")+s.env("SSH_CLIENT")+s.env("SSH_TTY")+s.env("MOSH_CONNECTION") != ""
	switch {
	case written && !remote:
		return "", nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case len(text) <= maxOSC52:
		return ansi.SetSystemClipboard(text), nil
	case written:
		failure = errors.New("save it to a file instead")
	}
	return "", fmt.Errorf("the text is too long to copy through the terminal: %w", cmp.Or(failure, s.errNoProgram("save it to a file instead")))
}

// errNoProgram says which program is missing. Without a desktop, it gives the advice instead.
func (s system) errNoProgram(advice string) error {
	switch {
	case s.os == "darwin":
		return errors.New("pbcopy and pbpaste are not on PATH; add /usr/bin")
	case s.isWindows():
		return errors.New("powershell.exe is not on PATH; add its folder")
	case s.env("WAYLAND_DISPLAY") != "":
		return errors.New("install wl-clipboard")
	case s.env("DISPLAY") != "":
		return errors.New("install xclip")
	}
	return errors.New("there is no desktop for wl-clipboard or xclip to reach; " + advice)
}
