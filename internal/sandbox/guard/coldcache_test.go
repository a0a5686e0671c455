package guard

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func TestOnlyACacheThatWasEmptyAndGrowsIsExplained(t *testing.T) {
	began := time.Now().Add(-time.Minute)
	for name, c := range map[string]struct {
		// before and since are the sizes of the files that were written before the command began, and since.
		before, since map[string]int64
		want          string
	}{
		"no cache":              {},
		"a first build":         {since: map[string]int64{"go-build/00/a": warmSize}, want: "first build is slow because Go has"},
		"after a quick command": {map[string]int64{"go-build/README": 200}, map[string]int64{"go-build/00/a": warmSize}, "because Go has"},
		"a later build":         {before: map[string]int64{"go-build/00/a": warmSize}, since: map[string]int64{"go-build/01/b": warmSize}},
		"another slow command":  {before: map[string]int64{"go-build/README": 200}},
		"a first install":       {since: map[string]int64{"npm/_cacache/a": warmSize}, want: "first install is slow because npm has"},
		"npm only runs a test":  {since: map[string]int64{"npm/_logs/a": warmSize}},
		"go only says a word":   {since: map[string]int64{"go-build/README": 200}},
	} {
		t.Run(name, func(t *testing.T) {
			g := &Guard{cache: t.TempDir()}
			write := func(files map[string]int64, at time.Time) {
				for file, size := range files {
					path := filepath.Join(g.cache, file)
					NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
					NoError(t, os.WriteFile(path, make([]byte, size), 0o600))
					NoError(t, os.Chtimes(path, at, at))
				}
			}
			write(c.before, began.Add(-time.Minute))
			write(c.since, time.Now())
			notice := g.ExplainColdCaches(began)
			Contains(t, notice, c.want)
			Equal(t, notice == "", c.want == "")
			Equal(t, g.ExplainColdCaches(began), "")
		})
	}
}
