package results

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/pith/pith/internal/base/jsonio"
)

// These are in the folder of the results.
const (
	RunsFolder = "runs"
	RunsFile   = "results.jsonl"
	planFile   = "plan.json"
	lockFile   = "eval.lock"
)

// Store is a folder of results, which one eval at a time may change.
type Store struct {
	Dir  string
	lock *flock.Flock
}

// Open makes the folder if need be, and locks it. It refuses a folder that has other files, which an eval could replace.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for the results: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == lockFile }) {
		return nil, fmt.Errorf("%s has files that are not an eval's; give --out a new or empty folder", dir)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("another eval is using %s; wait for it, or name another folder with --out", dir)
	}
	return &Store{Dir: dir, lock: lock}, nil
}

// Close unlocks the folder.
func (s *Store) Close() error { return s.lock.Close() }

// SavePlan replaces the plan. The runs of earlier plans stay, and count again if their task and arm come back.
func (s *Store) SavePlan(plan Plan) error {
	return maybe.WriteFile(filepath.Join(s.Dir, planFile), append(jsonio.MustMarshal(plan), '\n'), 0o600)
}

// Append stores a run for good.
func (s *Store) Append(run Run) error {
	file, err := os.OpenFile(filepath.Join(s.Dir, RunsFile), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("cannot store the result: %w", err)
	}
	line := append(jsonio.MustMarshal(run), '\n')
	if endsMidLine(file) {
		line = slices.Insert(line, 0, '\n')
	}
	_, err = file.Write(line)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot store the result: %w", err)
	}
	return nil
}

// endsMidLine reports whether a crash has cut the last line short.
func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	last := make([]byte, 1)
	_, err = file.ReadAt(last, info.Size()-1)
	return err != nil || last[0] != '\n'
}

// ReadPlan returns the plan in a folder of results.
func ReadPlan(dir string) (Plan, error) {
	var plan Plan
	path := filepath.Join(dir, planFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return plan, fmt.Errorf("there are no results in %s; run the eval first, or name their folder with --out", dir)
	}
	if err == nil {
		err = jsonio.Unmarshal(data, &plan)
	}
	if err != nil {
		return plan, fmt.Errorf("cannot read %s: %w; run the eval again, which writes it anew", path, err)
	}
	return plan, nil
}

// ReadRuns returns all the runs in a folder of results. A damaged line is skipped, so that its run is made again.
func ReadRuns(dir string) (map[Key]Run, error) {
	data, err := os.ReadFile(filepath.Join(dir, RunsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	runs := map[Key]Run{}
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
		var run Run
		if jsonio.Unmarshal(line, &run) == nil {
			runs[run.Key] = run
		}
	}
	return runs, nil
}
