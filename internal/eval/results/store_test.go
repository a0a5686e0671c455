package results

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestALineThatWasCutCostsOnlyItsRun(t *testing.T) {
	store, err := Open(t.TempDir())
	NoError(t, err)
	t.Cleanup(func() { NoError(t, store.Close()) })
	NoError(t, os.WriteFile(filepath.Join(store.Dir, RunsFile), []byte("{\"task\":\"a\",\"solved\":true}\n{\"task\":\"b\",\"sol"), 0o600))
	NoError(t, store.Append(Run{Key: Key{Task: "c"}, Solved: true}))
	runs, err := ReadRuns(store.Dir)
	NoError(t, err)
	Equal(t, len(runs), 2)
	Equal(t, runs[Key{Task: "a"}].Solved, true)
	Equal(t, runs[Key{Task: "c"}].Solved, true)
}

func TestFoldersThatAreRefused(t *testing.T) {
	t.Run("one in use", func(t *testing.T) {
		store, err := Open(t.TempDir())
		NoError(t, err)
		_, err = Open(store.Dir)
		ErrorContains(t, err, "another eval is using")
		NoError(t, store.Close())
	})
	t.Run("one with the user's files", func(t *testing.T) {
		dir := t.TempDir()
		NoError(t, os.WriteFile(filepath.Join(dir, "report.html"), nil, 0o600))
		_, err := Open(dir)
		ErrorContains(t, err, "not an eval's")
	})
}
