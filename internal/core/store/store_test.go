package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/store"
	. "github.com/pith/pith/internal/testkit"
)

// user has a store with empty folders for pith and for Pi, and has started pith in /project.
type user struct {
	store.Store
	t       *testing.T
	notices string
	// saved counts the sessions so far, so that each is an hour newer than the one before.
	saved int
}

func newUser(t *testing.T) *user {
	u := &user{t: t}
	u.Store = store.Store{
		Dir:        "/project",
		UserDir:    t.TempDir(),
		PiDir:      t.TempDir(),
		FlatFolder: func() string { return "" },
		Abs:        func(path string) string { return path },
		Notify:     func(text string) { u.notices += text },
	}
	return u
}

// save stores a session of dir below root, and returns its path. Its one message is its id.
func (u *user) save(root, dir, id string) string {
	u.t.Helper()
	header := history.NewHeader(id, dir)
	path := filepath.Join(root, "sessions", history.FolderName(dir), header.FileName())
	log := history.New(path, header)
	NoError(u.t, log.Append(history.MessageEntry(history.UserText(id))))
	NoError(u.t, log.Close())
	u.saved++
	modified := time.Unix(0, 0).Add(time.Duration(u.saved) * time.Hour)
	NoError(u.t, os.Chtimes(path, modified, modified))
	return path
}

// resume opens a session and closes it again, and returns the path of the file that it opened.
func (u *user) resume(path string) string {
	u.t.Helper()
	log, err := u.Resume(path)
	NoError(u.t, err)
	NoError(u.t, log.Close())
	return log.Path()
}

func TestFirstFollowsTheFlags(t *testing.T) {
	for _, c := range []struct {
		name  string
		flags store.Flags
		// wantText is the message of the session that is opened or copied, and is empty for a new one.
		wantText, wantID, wantErr string
	}{
		{name: "no flags"},
		{name: "continue", flags: store.Flags{Continue: true}, wantText: "abd", wantID: "abd"},
		{name: "an id that exists", flags: store.Flags{ID: "abc"}, wantText: "abc", wantID: "abc"},
		{name: "a new id", flags: store.Flags{ID: "fresh"}, wantID: "fresh"},
		{name: "a whole id that also starts others", flags: store.Flags{Open: "ab"}, wantText: "ab", wantID: "ab"},
		{name: "the start of several ids", flags: store.Flags{Open: "a"}, wantErr: "more than one"},
		{name: "an unknown id", flags: store.Flags{Open: "q"}, wantErr: "no session has an id"},
		{name: "another directory's id", flags: store.Flags{Open: "xy"}, wantErr: "--fork xy"},
		{name: "a fork of another directory's", flags: store.Flags{Fork: "xy", ID: "copy"}, wantText: "xyz", wantID: "copy"},
		{name: "a fork under an id that exists", flags: store.Flags{Fork: "xy", ID: "abc"}, wantErr: "exists already"},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := newUser(t)
			for _, id := range []string{"ab", "abc", "abd"} {
				u.save(u.UserDir, "/project", id)
			}
			u.save(u.UserDir, "/elsewhere", "xyz")
			u.Flags = c.flags

			log, err := u.First()
			if c.wantErr != "" {
				ErrorContains(t, err, c.wantErr)
				return
			}
			NoError(t, err)
			defer log.Close()
			var text strings.Builder
			for _, m := range log.Messages() {
				text.WriteString(m.Content.Text())
			}
			Equal(t, text.String(), c.wantText)
			Equal(t, filepath.Dir(log.Path()), u.Folder("/project"))
			if c.wantID != "" {
				Equal(t, u.Reference(log), c.wantID)
			}
		})
	}
}

func TestDirectoriesThatShareAFolderKeepTheirOwnSessions(t *testing.T) {
	u := newUser(t)
	u.Dir = "/a/b"
	own := u.save(u.UserDir, "/a/b", "own")
	u.save(u.UserDir, "/a-b", "other")

	latest, err := u.Latest("")
	NoError(t, err)
	Equal(t, latest, own)
	listed, err := u.List("/a/b")
	NoError(t, err)
	Equal(t, len(listed), 1)
}

func TestPisSessionIsCopiedOnceForEachOfItsStates(t *testing.T) {
	u := newUser(t)
	original := u.save(u.PiDir, "/project", "pi")
	before := ReadFile(t, original)

	copied := u.resume(original)
	Equal(t, strings.HasPrefix(copied, u.UserDir), true)
	Equal(t, u.resume(original), copied)
	Equal(t, strings.Count(u.notices, "Continuing a copy"), 1)
	Equal(t, ReadFile(t, original), before)
	listed, err := u.List("/project")
	NoError(t, err)
	Equal(t, len(listed), 1)

	later := time.Now().Add(time.Hour)
	NoError(t, os.Chtimes(original, later, later))
	Equal(t, history.File{Path: u.resume(original)}.Header().ParentSession, original)
}

func TestASessionInMemoryLeavesItsFileAlone(t *testing.T) {
	u := newUser(t)
	u.Flags.InMemory = true
	Equal(t, u.resume(u.save(u.UserDir, "/project", "abc")), "")
	Equal(t, u.Folder("/project"), "")
}

func TestCheckNamesWhatIsInTheWay(t *testing.T) {
	u := newUser(t)
	folder, err := u.Check()
	NoError(t, err)
	Equal(t, folder, u.Folder("/project"))

	obstacle := filepath.Join(u.UserDir, "sessions")
	NoError(t, os.WriteFile(obstacle, nil, 0o600))
	_, err = u.Check()
	ErrorContains(t, err, "Make "+obstacle+" a folder")
}
