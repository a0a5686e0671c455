package checkpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// A ref is a file in the store's folder refs, named NAME.SESSION. The name of a prompt's checkpoint is the prompt's
// timestamp, by which a fork of the session finds it too. Other refs have SERIES-TIME as their name.
const (
	// seriesCall has a step for each call that changed something, and seriesRewind the steps of each rewind, undo and redo.
	seriesCall   = "call"
	seriesRewind = "rewind"
)

// ref is the content of a file in refs.
type ref struct {
	// Tree is the hash of the top listing of the files before a prompt. Old records for undo and redo have one too.
	Tree string `json:"tree,omitzero"`
	// At is when a prompt's checkpoint was begun. An old checkpoint lacks it, and no steps follow that.
	At int64 `json:"at,omitzero"`
	// Entry, if set, is where the conversation stood.
	Entry string `json:"entry,omitzero"`
	Steps []step `json:"steps,omitzero"`
	// Run is the same for the calls of one run: the time of its first step.
	Run int64 `json:"run,omitzero"`
	// SetAside marks the record of [Keeper.SetAside].
	SetAside bool `json:"setAside,omitzero"`
	// Holds has objects that a call in progress will need, so that no pruning takes them.
	Holds []string `json:"holds,omitzero"`
	// Task names the task in the background that the ref is about.
	Task string `json:"task,omitzero"`
	// Unclaimed has the paths that changed between runs while the task ran.
	Unclaimed [][]byte `json:"unclaimed,omitzero"`
	// Unfinished marks the ref that stands for the task until it has ended. It stays if the session closes first.
	Unfinished bool `json:"unfinished,omitzero"`
}

// step is what one call changed, or one stage of a rewind.
type step struct {
	Changes []change `json:"changes,omitzero"`
	// Command is set if the changes were made by a program, which may have taken their content from other files.
	Command bool `json:"command,omitzero"`
	// Unwatched is set until the call has ended. It stays if pith was killed, or could not scan the files.
	Unwatched bool `json:"unwatched,omitzero"`
	// Later has the paths that the call names, if it went on in the background.
	Later [][]byte `json:"later,omitzero"`
	// Followed has the ignored files that are kept from this step on.
	Followed [][]byte `json:"followed,omitzero"`
}

// change is what became of one path. The path is bytes, since it need not be UTF-8.
type change struct {
	Path   []byte `json:"path"`
	Before state  `json:"before,omitzero"`
	After  state  `json:"after,omitzero"`
	Doubt  Doubt  `json:"doubt,omitzero"`
}

// refName is the name of a file in refs.
type refName string

func seriesName(series string, at int64, session string) refName {
	return refName(series + "-" + strconv.FormatInt(at, 10) + "." + filepath.Base(session))
}

func promptName(timestamp int64, session string) refName {
	return refName(strconv.FormatInt(timestamp, 10) + "." + filepath.Base(session))
}

func (n refName) session() string {
	_, session, _ := strings.Cut(string(n), ".")
	return session
}

func (n refName) series() string {
	series, _ := n.split()
	return series
}

// split returns the series, which is "" for a prompt's checkpoint, and the time.
func (n refName) split() (series string, at int64) {
	name, _, _ := strings.Cut(string(n), ".")
	series, number, found := strings.Cut(name, "-")
	if !found {
		series = ""
		number = name
	}
	at, _ = strconv.ParseInt(number, 10, 64) // A stray file has the time zero.
	return series, at
}

func (s *Store) refPath(name refName) string { return filepath.Join(s.Dir, "refs", string(name)) }

// refNames returns the names in refs, by their time. Those of prompts come first.
func (s *Store) refNames() (names []refName) {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, "refs")) // There may be none yet.
	for _, e := range entries {
		names = append(names, refName(e.Name()))
	}
	slices.SortStableFunc(names, func(a, b refName) int {
		_, first := a.split()
		_, second := b.split()
		return cmp.Compare(first, second)
	})
	return names
}

// saveRef replaces the file in one step, so that a crash leaves the old one. The caller holds the lock.
func (s *Store) saveRef(name refName, r ref) error {
	temporary := filepath.Join(s.Dir, "new-ref")
	if err := os.WriteFile(temporary, jsonio.MustMarshal(r), 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, s.refPath(name))
}

func (s *Store) readRef(name refName) (r ref, ok bool) {
	data, err := os.ReadFile(s.refPath(name))
	ok = err == nil && jsonio.Unmarshal(data, &r) == nil
	return r, ok
}

func (s *Store) removeRef(name refName) error {
	err := os.Remove(s.refPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
