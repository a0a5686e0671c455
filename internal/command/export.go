package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/history"
	"github.com/pith/pith/internal/html"
	"github.com/pith/pith/internal/plain"
	"github.com/pith/pith/internal/secret"
)

func (c *call) export() error {
	before, after, redact := strings.Cut(" "+c.args+" ", " --redact ")
	if strings.Contains(before+" "+after, " -") && !strings.Contains(before+" "+after, " - ") { // a mistyped flag must not share the secrets
		return errors.New("usage: /export [--redact] [FILE]")
	}
	if redact {
		path := c.app.Abs(cmp.Or(pathArgument(strings.TrimSpace(before+" "+after)), ExportName(c.app.Log())))
		outcome, err := SaveRedacted(c.app, c.app.Log(), path)
		if err == nil {
			c.showf("Saved %s. %s", path, outcome)
		}
		return err
	}
	path, err := Export(c.app, pathArgument(c.args))
	if err == nil {
		c.showf("Saved %s", path)
	}
	return err
}

// Export saves the current session as [Save] does, and returns where. An empty
// path stands for [ExportName] in the directory where pith was started.
func Export(a *app.App, path string) (string, error) {
	if path == "" {
		path = ExportName(a.Log())
	}
	return a.Abs(path), Save(a.Log(), a.Abs(path))
}

// ExportName returns the default name of a session's page.
func ExportName(log *history.Log) string {
	return "pith-" + filepath.Base(filepath.FromSlash("/"+log.Header().ID)) + ".html"
}

// Save writes a session as a page, or its active branch if path ends in
// ".jsonl". It replaces an older page, but no other file.
func Save(log *history.Log, path string) error { return save(log, log.Path(), path) }

// SaveRedacted is [Save] for the active branch, after [secret.Redact]. It returns what to tell the user.
func SaveRedacted(a *app.App, log *history.Log, path string) (string, error) {
	header := history.NewHeader(log.Header().ID, log.Header().Cwd)
	header.Timestamp = log.Header().Timestamp
	branch, err := log.Clone("", header)
	if err != nil {
		return "", err
	}
	lines := branch.Lines()
	count, err := secret.Redact(lines, a.Keys()(), a.Environ, a.User.Home)
	if err == nil {
		branch, err = history.FromLines(lines)
	}
	if err != nil {
		return "", fmt.Errorf("cannot redact the session: %w", err)
	}
	return fmt.Sprintf("Redacted %s. Patterns can miss one, so read the file before you share it.", plain.Count(count, "secret")), save(branch, log.Path(), path)
}

func save(log *history.Log, sourcePath, path string) error {
	flags, write := os.O_TRUNC, func(w io.Writer) error { return html.Write(w, log) }
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case extension == ".jsonl":
		flags, write = os.O_EXCL, log.WriteBranch
	case extension == ".json", filepath.Base(path) == "-":
		return errors.New("an export is a file that ends in .html or .jsonl; name one of those")
	}
	target, err := os.Stat(path)
	if source, sourceErr := os.Stat(sourcePath); err == nil && sourceErr == nil && os.SameFile(source, target) {
		return errors.New("cannot export the session onto itself; name another file")
	}
	if err == nil && target.Mode().IsRegular() && !strings.HasPrefix(extension, ".htm") {
		flags = os.O_EXCL
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot export the session: %w", err)
	}
	return nil
}
