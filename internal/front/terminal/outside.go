package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/clipboard"
	"github.com/pith/pith/internal/base/texteditor"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/llm"
)

// lend gives the terminal to something else until f returns. A run goes on
// meanwhile, and its events wait.
func (u *ui) lend(f func() error) {
	u.opts.Lent(true)
	defer u.opts.Lent(false)
	u.clearLive()
	u.check(u.tty.release())
	err := f()
	u.check(u.tty.acquire())
	if err != nil {
		u.transcript.Error(err.Error())
	}
}

func (u *ui) suspend() { u.lend(stopProcess) }

// editOutside has the user's editor change the draft.
func (u *ui) editOutside() {
	u.lend(func() error {
		file, err := os.CreateTemp("", "pith-prompt-*.md")
		if err != nil {
			return err
		}
		draft := u.editor.Text()
		_, err = file.WriteString(draft)
		if err := errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(file.Name()))
		}
		editorErr := u.runEditor(file.Name())
		text, readErr := textfile.Read(file.Name())
		switch {
		case editorErr == nil && readErr == nil:
			u.editor.SetText(strings.TrimSuffix(text, "\n"))
		case text != draft && !textfile.Missing(readErr):
			return fmt.Errorf("%w. What you saved is in %s", cmp.Or(editorErr, readErr), file.Name())
		}
		_ = os.Remove(file.Name()) // The system cleans its temporary folder in time.
		return cmp.Or(editorErr, readErr)
	})
}

func (u *ui) runEditor(path string) error {
	editor := texteditor.Choose(u.look.Editor, u.opts.App.Env)
	cmd := editor.Command(context.WithoutCancel(u.ctx), path) // If it were killed, it would lose what was typed.
	cmd.Stdin = u.opts.In
	cmd.Stdout = u.opts.Out
	cmd.Stderr = u.opts.Out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w), so the draft is unchanged; set EDITOR to your editor", editor, err)
	}
	return nil
}

// pasteClipboard pastes text, or the path of a file that it saves an image in.
func (u *ui) pasteClipboard() {
	session := u.state.session
	if session == nil {
		return
	}
	u.spawn(func() func() {
		text, image, err := clipboard.Read(u.ctx, u.opts.App.Env)
		if err == nil && image != nil {
			text, err = saveImage(u.ctx, session.Sandbox(), image)
		}
		return func() {
			if err != nil {
				u.transcript.Error(err.Error())
				return
			}
			if len(text) > input.MaxPaste {
				u.handle(input.Event{Kind: input.Flood})
				return
			}
			u.editor.Handle(input.Event{Kind: input.Paste, Text: text})
			u.completion.close()
		}
	})
}

// copyAnswer copies the last answer as the model wrote it.
func (u *ui) copyAnswer() {
	u.hint = "There is no answer to copy."
	if u.state.session == nil {
		return
	}
	for _, m := range slices.Backward(u.state.session.Messages()) {
		if text := m.Content.Text(); m.Role == llm.RoleAssistant && text != "" {
			u.hint = ""
			u.spawn(func() func() {
				sequence, err := clipboard.Write(u.ctx, u.opts.App.Env, text)
				return func() {
					u.hint = "The last answer is copied."
					if err != nil {
						u.hint = err.Error()
					}
					u.check(u.tty.write(sequence))
				}
			})
			return
		}
	}
}
