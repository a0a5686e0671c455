package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/tool/output"
)

// SessionOptions are the flags that choose a session and where it is stored.
type SessionOptions struct {
	// Open and Fork are a path, an id or the start of an id.
	Open, Fork string
	// ID is the session to open in this directory, or the id for a new one.
	ID       string
	Continue bool
	Dir      string
	InMemory bool
	Name     string
}

// firstLog opens, copies or starts the session that the flags ask for.
func (a *App) firstLog() (*history.Log, error) {
	opts := a.Store
	var existing string
	if opts.ID != "" || opts.Continue {
		var err error
		existing, err = a.latest(opts.ID)
		if err != nil {
			return nil, err
		}
	}
	header := history.NewHeader(opts.ID, a.Dir)
	switch {
	case opts.Fork != "" && existing != "":
		return nil, fmt.Errorf("a session with the id %q exists already; choose another for the fork", opts.ID)
	case opts.Fork != "":
		source, _, err := a.Locate(opts.Fork)
		if err != nil {
			return nil, err
		}
		header.ParentSession = source
		return history.Copy(source, a.pathFor(header), header)
	case opts.Open != "":
		path, elsewhere, err := a.Locate(opts.Open)
		if err != nil {
			return nil, err
		}
		if elsewhere {
			return nil, fmt.Errorf("session %s belongs to another directory; copy it here with --fork %[1]s, or go on there with --session %s", opts.Open, path)
		}
		return a.resume(path)
	case existing != "":
		return a.resume(existing)
	case opts.Continue:
		a.notify("This directory has no session to continue, so a new one starts.")
	}
	return history.New(a.pathFor(header), header), nil
}

// flatFolder returns the one folder for all sessions, if the user chose one.
func (a *App) flatFolder() string {
	folder := cmp.Or(a.Store.Dir, a.Env.Var("CODING_AGENT_SESSION_DIR"), a.Settings().SessionDir)
	if folder == "" {
		return ""
	}
	return a.Abs(folder)
}

// Abs resolves a path of the user's against the directory in which pith started.
func (a *App) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && a.User.Home != "" {
		return filepath.Join(a.User.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(a.Dir, path)
}

// roots returns the folders that hold a folder for each directory: ours, and Pi's.
func (a *App) roots() []string {
	roots := []string{filepath.Join(a.User.Dir, "sessions")}
	if a.User.PiDir != "" {
		roots = append(roots, filepath.Join(a.User.PiDir, "sessions"))
	}
	return roots
}

// folders returns where the sessions of a directory are. New ones go in the first.
func (a *App) folders(dir string) []string {
	if flat := a.flatFolder(); flat != "" {
		return []string{flat}
	}
	folders := a.roots()
	for i := range folders {
		folders[i] = filepath.Join(folders[i], history.FolderName(dir))
	}
	return folders
}

func (a *App) allFolders() []string {
	if flat := a.flatFolder(); flat != "" {
		return []string{flat}
	}
	var folders []string
	for _, root := range a.roots() {
		entries, _ := os.ReadDir(root) // no folder, no sessions
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, filepath.Join(root, entry.Name()))
			}
		}
	}
	return folders
}

// pathFor returns where a new session goes; "" if it stays in memory.
func (a *App) pathFor(header history.Header) string {
	if a.Store.InMemory {
		return ""
	}
	return filepath.Join(a.folders(header.Cwd)[0], header.FileName())
}

// Reference returns what --session takes to find the current session from the
// directory in which pith started: its id, or else its path.
func (a *App) Reference() string {
	if a.Store.Dir == "" && filepath.Dir(a.log.Path()) == a.folders(a.Dir)[0] && a.isHere(a.log.Header()) {
		return a.log.Header().ID
	}
	return a.log.Path()
}

func (a *App) isHere(header history.Header) bool {
	return isStoredAs(a.Dir, header.Cwd) || header.Cwd == ""
}

// isStoredAs allows for JSON, which has U+FFFD for each byte of a name that is not UTF-8.
func isStoredAs(dir, stored string) bool { return stored == dir || stored == string([]rune(dir)) }

// latest returns this directory's newest session with an id, or with any if id
// is empty. It returns "" if there is none.
func (a *App) latest(id string) (string, error) {
	files, err := history.List(a.folders(a.Dir)...)
	for _, file := range files {
		if header := file.Header(); a.isHere(header) && (id == "" || header.ID == id) {
			return file.Path, nil
		}
	}
	return "", err
}

// Locate finds the file that a path or an id names. Elsewhere says that an id
// matched only in another directory.
func (a *App) Locate(reference string) (path string, elsewhere bool, err error) {
	if strings.ContainsAny(reference, `/\`) || strings.HasSuffix(reference, ".jsonl") {
		return a.Abs(reference), false, nil
	}
	path, err = matchID(reference, a.folders(a.Dir), a.isHere)
	if path != "" || err != nil {
		return path, false, err
	}
	path, err = matchID(reference, a.allFolders(), func(history.Header) bool { return true })
	if path != "" || err != nil {
		return path, true, err
	}
	return "", false, fmt.Errorf("no session has an id that starts with %q; give a file's path, or find the session with pith --resume", reference)
}

func matchID(prefix string, folders []string, eligible func(history.Header) bool) (string, error) {
	files, err := history.List(folders...)
	if err != nil {
		return "", err
	}
	var path, id string
	for _, file := range files {
		switch header := file.Header(); {
		case !eligible(header) || !strings.HasPrefix(header.ID, prefix):
		case header.ID == prefix:
			return file.Path, nil
		case path == "":
			path = file.Path
			id = header.ID
		case header.ID != id:
			err = fmt.Errorf("%q starts more than one session id, such as %s and %s; give more of it", prefix, id, header.ID)
		}
	}
	return path, err
}

// resume opens a session to go on with it. One of Pi's is copied first, for
// pith does not write in Pi's folder.
func (a *App) resume(path string) (*history.Log, error) {
	info, statErr := os.Stat(path)
	header := history.File{Path: path}.Header()
	if header.Type == "" {
		header = history.NewHeader(header.ID, a.Dir)
	}
	header.Version = history.Version
	switch {
	case a.Store.InMemory:
		return history.Copy(path, "", header)
	case statErr == nil && a.BelongsToPi(path):
		own := a.pathFor(header)
		if copied, err := os.Stat(own); err == nil && copied.ModTime().Before(info.ModTime()) {
			// Pi has gone on since the copy was made. Its new state gets a copy of its own.
			header.ID = fmt.Sprintf("%s.%d", header.ID, info.Size())
			header.ParentSession = path
			own = a.pathFor(header)
		}
		if _, err := os.Stat(own); err == nil {
			path = own
			break
		}
		a.notify("Continuing a copy of Pi's session, in " + own)
		return history.Copy(path, own, header)
	}
	log, err := history.Open(path, a.Dir)
	if errors.Is(err, history.ErrInUse) {
		return nil, fmt.Errorf("%w; wait for it, or go on in a copy: pith --fork %s", history.ErrInUse, path)
	}
	return log, err
}

// BelongsToPi reports whether a session file is in Pi's folder, which pith only reads.
func (a *App) BelongsToPi(path string) bool {
	return a.User.PiDir != "" && filepath.Dir(path) != a.flatFolder() &&
		strings.HasPrefix(path, filepath.Join(a.User.PiDir, "sessions")+string(filepath.Separator))
}

// DeleteSession removes a stored session, and then its saved output, its checkpoints and its saved slots.
func (a *App) DeleteSession(ctx context.Context, s history.Summary) error {
	if a.BelongsToPi(s.Path) {
		return errors.New("that session is in Pi's folder, which pith only reads")
	}
	if err := s.Delete(); err != nil || s.ID == "" {
		return err
	}
	return errors.Join(
		output.RemoveTagged(a.tempDir(), outputTag(s.Path, s.ID)),
		checkpoint.Forget(ctx, a.CheckpointDir(), s.ID),
		a.runner.ForgetDeletedSessions(ctx),
	)
}
