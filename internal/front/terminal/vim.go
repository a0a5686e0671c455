package terminal

import (
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/front/terminal/editor"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// escapeInVim reports whether the editor has used the key as Vim's Esc. With
// no draft to go back to, Esc stops what is under way at once, as it does without Vim's keys.
func (u *ui) escapeInVim(ev input.Event) bool {
	mode, _ := u.editor.Mode()
	if mode == editor.NoMode || ev.Key != "escape" {
		return false
	}
	if u.editor.Empty() && u.look.keys.Is(ev.Key, "app.interrupt") && u.interrupt() {
		return true
	}
	u.completion.close()
	return u.editor.Escape()
}

// splitAlt takes Alt with a character for Esc and then that character, as Vim
// does. A terminal sends the same bytes for both, and fast fingers or a slow link join them.
func (u *ui) splitAlt(ev input.Event) input.Event {
	mode, _ := u.editor.Mode()
	key, hasAlt := strings.CutPrefix(ev.Key, "alt+")
	text := key
	if letter, hasShift := strings.CutPrefix(key, "shift+"); hasShift {
		text = strings.ToUpper(letter)
	}
	if mode == editor.NoMode || !hasAlt || utf8.RuneCountInString(text) != 1 {
		return ev
	}
	u.editor.Escape()
	return input.Event{Key: key, Text: text}
}

// modeLabel names Vim's mode, and the keys of a command that is not complete. It is empty without Vim's keys.
func (u *ui) modeLabel() string {
	if u.editorStandIn() != nil {
		return ""
	}
	mode, pending := u.editor.Mode()
	label := "-- " + string(mode) + " --"
	switch mode {
	case editor.NoMode:
		return ""
	case editor.Insert:
		return u.look.dim(label)
	}
	return u.look.Paint(theme.Accent, strings.TrimSpace(label+" "+transcript.OneLine(pending)))
}
