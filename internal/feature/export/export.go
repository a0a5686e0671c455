package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2/maybe"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/export/html"
)

func runExport(c *feature.Call) error {
	before, after, redact := strings.Cut(" "+c.Args+" ", " --redact ")
	rest := before + " " + after
	// A mistyped --redact must not be taken for a file name, and export the secrets.
	if strings.Contains(rest, " -") && !strings.Contains(rest, " - ") {
		return errors.New("usage: /export [--redact] [FILE]")
	}
	if redact {
		path := c.Abs(cmp.Or(feature.PathArgument(strings.TrimSpace(rest)), DefaultName(c.Log())))
		outcome, err := SaveRedacted(c.Host, c.Log(), path)
		if err == nil {
			c.Showf("Saved %s. %s", path, outcome)
		}
		return err
	}
	path, err := Current(c.Host, feature.PathArgument(c.Args))
	if err == nil {
		c.Showf("Saved %s", path)
	}
	return err
}

// Current saves the current session as [Save] does, and returns where. An empty
// path stands for [DefaultName] in the directory where pith was started.
func Current(host *feature.Host, path string) (string, error) {
	if path == "" {
		path = DefaultName(host.Log())
	}
	return host.Abs(path), Save(host.Log(), host.Abs(path))
}

// DefaultName returns the default name of a session's page.
func DefaultName(log *history.Log) string {
	return "pith-" + filepath.Base(filepath.FromSlash("/"+log.Header().ID)) + ".html"
}

// Save writes a session as a page, or its active branch if path ends in
// ".jsonl". It replaces a page that pith has exported, but no other file.
func Save(log *history.Log, path string) error { return save(log, log.Path(), path) }

// SaveRedacted is [Save] for the active branch, after [secret.Redact]. It returns what to tell the user.
func SaveRedacted(host *feature.Host, log *history.Log, path string) (string, error) {
	branch, err := activeBranch(log)
	if err != nil {
		return "", err
	}
	branch, count, err := redacted(host, branch)
	if err != nil {
		return "", err
	}
	outcome := fmt.Sprintf("Redacted %s. Patterns can miss one, so read the file before you share it.", plain.Count(count, "secret"))
	return outcome, save(branch, log.Path(), path)
}

// activeBranch returns a copy of a session in memory, with only that branch.
func activeBranch(log *history.Log) (*history.Log, error) {
	header := history.NewHeader(log.Header().ID, log.Header().Cwd)
	header.Timestamp = log.Header().Timestamp
	return log.Clone("", header)
}

// redacted returns a copy of a session after [secret.Redact], and the number of its secrets.
func redacted(host *feature.Host, log *history.Log) (*history.Log, int, error) {
	lines, err := withoutEscapes(log.Lines())
	if err != nil {
		return nil, 0, fmt.Errorf("cannot redact the session: %w", err)
	}
	count, err := secret.Redact(lines, host.Secrets(host.Project())(), host.Environ, host.User.Home)
	if err == nil {
		log, err = history.FromLines(lines)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("cannot redact the session: %w", err)
	}
	return log, count, nil
}

// withoutEscapes takes the colours out of a session's lines, since they can hide a secret from the patterns and are shown nowhere.
func withoutEscapes(lines []json.RawMessage) (_ []json.RawMessage, err error) {
	for i, line := range lines {
		lines[i], err = jsonio.MapStrings(line, func(_, text string) string { return plain.Text(text) })
		if err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func save(log *history.Log, sourcePath, path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	if extension == ".json" || filepath.Base(path) == "-" {
		return errors.New("an export is a file that ends in .html or .jsonl; name one of those")
	}
	if disk.SameFile(sourcePath, path) {
		return errors.New("cannot export the session onto itself; name another file")
	}
	write := func(w io.Writer) error { return html.Write(w, log) }
	if extension == ".jsonl" {
		write = log.WriteBranch
	}
	var err error
	switch target, statErr := os.Stat(path); {
	case statErr != nil:
		err = writeExport(path, os.O_CREATE|os.O_EXCL, write)
	case !target.Mode().IsRegular() || target.Size() == 0: // It is a device or a pipe, or mktemp has made it.
		err = writeExport(path, os.O_APPEND, write)
	case extension != ".jsonl" && isExportedPage(path):
		err = replaceExport(path, write)
	default:
		err = fmt.Errorf("%s: %w, and pith replaces only a page that it has exported; name another file", path, syscall.EEXIST)
	}
	if err != nil {
		return fmt.Errorf("cannot export the session: %w", err)
	}
	return nil
}

func isExportedPage(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return html.IsPage(file)
}

func writeExport(path string, flags int, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// replaceExport leaves the older page whole if the new one cannot be written.
func replaceExport(path string, write func(io.Writer) error) error {
	var page bytes.Buffer
	if err := write(&page); err != nil {
		return err
	}
	return maybe.WriteFile(disk.Canonical(path), page.Bytes(), 0o600)
}
