package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/eval/results"
	"github.com/pith/pith/internal/feature/export"
)

// maxSessionsSize bounds the sessions that are kept of one run, in bytes.
const maxSessionsSize = 128 << 20

// evidence is what a run leaves for the user to read.
type evidence struct {
	output, diff, check string
	// sessions has the agent's own session first, and then those of its subagents.
	sessions [][]byte
}

// readSessions returns the sessions that an agent has left in its scratch folder. No link leads out of that folder.
// What cannot be read is left out.
func readSessions(scratch string) [][]byte {
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }() // It is only read.
	var names []string
	size := int64(0)
	for _, folder := range agentFolders {
		_ = fs.WalkDir(root.FS(), path.Join(homeFolder, folder, "sessions"), func(name string, _ fs.DirEntry, _ error) error {
			info, err := root.Lstat(name)
			if err == nil && info.Mode().IsRegular() && path.Ext(name) == ".jsonl" && size+info.Size() <= maxSessionsSize {
				size += info.Size()
				names = append(names, name)
			}
			return nil
		})
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	var sessions [][]byte
	for _, name := range names {
		if content, err := root.ReadFile(name); err == nil {
			sessions = append(sessions, content)
		}
	}
	return sessions
}

// keep stores the evidence of a run in a new folder among the results.
func (e *Eval) keep(key results.Key, found evidence) (results.Files, error) {
	runs := filepath.Join(e.Store.Dir, results.RunsFolder)
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return results.Files{}, err
	}
	dir, err := os.MkdirTemp(runs, fmt.Sprintf("%s_%s_%d_", fileName(key.Task), fileName(key.Arm), key.Repeat))
	if err != nil {
		return results.Files{}, err
	}
	link := func(name string) string { return path.Join(results.RunsFolder, filepath.Base(dir), name) }
	save := func(name string, content []byte) string {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return link(name)
	}
	files := results.Files{
		Output: save("output.txt", []byte(plain.Text(found.output))),
		Diff:   save("diff.txt", []byte(found.diff)),
		Check:  save("check.txt", []byte(plain.Text(found.check))),
	}
	for i, session := range found.sessions {
		if i > 0 {
			save(fmt.Sprintf("session-%d.jsonl", i+1), session)
			continue
		}
		files.Session = save("session.jsonl", session)
		if exportSession(filepath.Join(dir, "session.jsonl"), filepath.Join(dir, "session.html")) == nil {
			files.Session = link("session.html")
		}
	}
	return files, err
}

func exportSession(source, page string) error {
	log, err := history.Read(source)
	if err != nil {
		return err
	}
	return errors.Join(export.Save(log, page), log.Close())
}

// fileName returns the start of a name, with nothing in it that a path or a link would have to escape.
func fileName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, name)
	return fmt.Sprintf("%.40s", safe)
}
