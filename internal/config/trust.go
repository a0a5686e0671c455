package config

import (
	"fmt"
	"path/filepath"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
)

const (
	trustFile   = "trust.json"
	serversFile = "servers.json"
)

// Trust returns the stored answer for dir or for its closest parent that has
// one. For the same folder, our answer beats Pi's.
func (u *User) Trust(dir string) (trusted, known bool, err error) {
	answers, err := u.trustAnswers()
	for candidate := range disk.Ancestors(disk.Canonical(dir)) {
		if trusted, known := answers[candidate]; known {
			return trusted, true, nil
		}
	}
	return false, false, err
}

func (u *User) trustAnswers() (answers map[string]bool, err error) {
	for _, layerDir := range u.dirs() {
		f, err := jsonfile.Read(filepath.Join(layerDir, trustFile))
		if err != nil {
			return nil, err
		}
		answers = MergeMaps(readTrust(f), answers)
		if err := f.Err(); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// SaveTrust stores an answer for a folder and those beneath it. What they would run is approved only as it was shown.
func (u *User) SaveTrust(a Approval, trusted bool) error {
	// In JSON, a name that is not UTF-8 would stand for other folders too.
	if !utf8.ValidString(a.Dir) {
		return fmt.Errorf("cannot store an answer for %q, whose name is not UTF-8; rename it, or give --approve to each run", a.Dir)
	}
	// An answer for a folder closer to the working directory would hide this one, so it is changed too.
	dirs := []string{a.Dir}
	answers, _ := u.trustAnswers() // If the file is broken, writing it reports that.
	for dir := range disk.Ancestors(a.workDir) {
		_, answered := answers[dir]
		if answered && dir != a.Dir && disk.Within(a.Dir, dir) {
			dirs = append(dirs, dir)
		}
	}
	check := func(f *jsonfile.File) error {
		readTrust(f)
		return f.Err()
	}
	for _, dir := range dirs {
		if err := jsonfile.Set(filepath.Join(u.Dir, trustFile), []string{dir}, trusted, check); err != nil {
			return err
		}
	}
	return u.saveApproval(a, trusted)
}

func readTrust(f *jsonfile.File) map[string]bool {
	answers := map[string]bool{}
	for dir, v := range f.Root().Fields() {
		answers[filepath.Clean(dir)] = v.Bool()
	}
	return answers
}

// ServerApproved reports whether the user agreed to use the local server at
// url while it belongs to ownerUID, which is -1 if unknown. A store that cannot
// be read approves nothing; [User.ApproveServer] then says why.
func (u *User) ServerApproved(url string, ownerUID int) bool {
	f, err := jsonfile.Read(filepath.Join(u.Dir, serversFile))
	if err != nil {
		return false
	}
	approved, ok := readServers(f)[url]
	return ok && approved == ownerUID && f.Err() == nil
}

// HasServers reports whether a local server was ever approved.
func (u *User) HasServers() bool {
	f, err := jsonfile.Read(filepath.Join(u.Dir, serversFile))
	return err != nil || len(readServers(f)) > 0
}

// ApproveServer stores the user's agreement, in place of any for another owner.
func (u *User) ApproveServer(url string, ownerUID int) error {
	return jsonfile.Set(filepath.Join(u.Dir, serversFile), []string{url}, ownerUID, func(f *jsonfile.File) error {
		readServers(f)
		return f.Err()
	})
}

func readServers(f *jsonfile.File) map[string]int {
	owners := map[string]int{}
	for url, v := range f.Root().Fields() {
		owners[url] = v.Int(-1)
	}
	return owners
}
