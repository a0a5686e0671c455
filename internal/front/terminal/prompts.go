package terminal

import (
	"cmp"

	"github.com/pith/pith/internal/feature/prompthistory"
	"github.com/pith/pith/internal/front/terminal/editor"
)

// storedPrompts is the editor's [editor.Editor.Stored].
func (u *ui) storedPrompts() []editor.Prompt {
	if !u.look.PromptHistory {
		return nil
	}
	entries, err := prompthistory.FileOf(u.look.user).Earlier(cmp.Or(u.state.dir, u.opts.App.Dir))
	if err != nil {
		u.hint = "Earlier prompts cannot be read: " + err.Error()
	}
	prompts := make([]editor.Prompt, len(entries))
	for i, entry := range entries {
		prompts[i] = editor.Prompt{Text: entry.Text, Folds: entry.Folds}
	}
	return prompts
}
