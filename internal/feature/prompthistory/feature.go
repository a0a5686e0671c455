// Package prompthistory keeps what the user has typed in the terminal, for the editor of later sessions.
package prompthistory

import (
	"context"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature"
)

// maxPromptSize keeps a few large pastes from pushing all other prompts out of the file. Their sessions have them.
const maxPromptSize = 32 << 10

// Feature takes the prompts of a deleted session out of the file. The terminal calls [Add] and [File.Earlier] itself.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "prompt history",
		Lifecycle: feature.Lifecycle{Forget: forget},
	}
}

// FileOf returns the user's history. It reads nothing.
func FileOf(user *config.User) *File {
	return &File{path: filepath.Join(user.Dir, "prompt-history.jsonl")}
}

// Add stores a prompt of the current session, without its secrets. Folds are the
// ranges of the text that the editor had folded. Add is for the goroutine that drives the app.
func Add(ctx context.Context, host *feature.Host, text string, folds [][2]int) {
	if !host.Settings().Display.PromptHistory || host.Storage.InMemory || !isWorthKeeping(text) {
		return
	}
	masked := secret.Mask(host.Mask(text), secret.InText(text))
	if masked != text {
		folds = nil
	}
	entry := Entry{Text: masked, Folds: folds, Project: disk.GitRoot(host.Project().Dir), Session: host.Session().ID()}
	if err := FileOf(host.User).add(ctx, entry); err != nil {
		host.NotifyOnce("Your prompts are not kept for later sessions: " + err.Error())
	}
}

// isWorthKeeping leaves out a command without arguments, such as the /quit that would else be the first thing to come back.
func isWorthKeeping(text string) bool {
	isBareCommand := strings.HasPrefix(text, "/") && !strings.ContainsFunc(strings.TrimSpace(text), unicode.IsSpace)
	return !isBareCommand && len(text) <= maxPromptSize
}

func forget(ctx context.Context, host *feature.Host, session history.Summary) error {
	return FileOf(host.User).forget(ctx, session.ID)
}
