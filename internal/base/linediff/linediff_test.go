package linediff_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/linediff"
	. "github.com/pith/pith/internal/testkit"
)

func TestHunks(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"the same":         {"a\n", "a\n", ""},
		"a new file":       {"", "a\nb\n", "@@ -0,0 +1,2 @@\n+a\n+b\n"},
		"an emptied file":  {"a\n", "", "@@ -1 +0,0 @@\n-a\n"},
		"no last line end": {"a\n", "a", "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n"},
		"context":          {"1\n2\n3\n4\n5\n", "1\n2\n3\n4\nx\n5\n", "@@ -2,4 +2,5 @@\n 2\n 3\n 4\n+x\n 5\n"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, linediff.Hunks(c.before, c.after), c.want) })
	}
}

func TestManyScatteredChangesAreCountedExactly(t *testing.T) {
	var before, after strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&before, "line %d\n}\n", i)
		if i%10 == 0 {
			after.WriteString("changed ")
		}
		fmt.Fprintf(&after, "line %d\n}\n", i)
	}
	added, removed := linediff.Count(linediff.Hunks(before.String(), after.String()))
	Equal(t, added, 300)
	Equal(t, removed, 300)
}

func TestGitAppliesTheHunksOfRandomTexts(t *testing.T) {
	_, err := exec.LookPath("git")
	Need(t, "git", err)
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	wanted := map[string]string{}
	var patch strings.Builder
	for i := range 200 {
		var before, after strings.Builder
		for range 1 + random.IntN(4*i+1) {
			line := fmt.Sprintf("%d\n", random.IntN(1+i*i))
			if random.IntN(8) > 0 {
				before.WriteString(line)
			}
			if random.IntN(8) > 0 {
				after.WriteString(line)
			}
		}
		name := fmt.Sprint(i)
		wanted[name] = after.String() + strings.Repeat("end", random.IntN(2))
		NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(before.String()), 0o600))
		if hunks := linediff.Hunks(before.String(), wanted[name]); hunks != "" {
			fmt.Fprintf(&patch, "--- a/%s\n+++ b/%[1]s\n%s", name, hunks)
		}
	}
	git := exec.Command("git", "apply", "--verbose")
	git.Dir = dir
	git.Env = []string{"HOME=" + dir}
	git.Stdin = strings.NewReader(patch.String())
	out, err := git.CombinedOutput()
	Lacks(t, string(out), "error", "offset")
	NoError(t, err)
	for name, want := range wanted {
		Equal(t, ReadFile(t, filepath.Join(dir, name)), want)
	}
}

func TestMerge(t *testing.T) {
	const base = "1\n2\n3\n4\n"
	for name, c := range map[string]struct {
		one, other, want string
		ok               bool
	}{
		"apart":                  {"x\n2\n3\n4\n", "1\n2\n4\ny\n", "x\n2\n4\ny\n", true},
		"the same change":        {"x\n2\n3\n4\n", "x\n2\n3\ny\n", "x\n2\n3\ny\n", true},
		"one side unchanged":     {base, "y", "y", true},
		"the same line":          {"x\n2\n3\n4\n", "y\n2\n3\n4\n", "", false},
		"neighbouring lines":     {"x\n2\n3\n4\n", "1\ny\n3\n4\n", "", false},
		"additions in one place": {base + "x\n", base + "y\n", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			merged, ok := linediff.Merge(base, c.one, c.other)
			Equal(t, ok, c.ok)
			Equal(t, merged, c.want)
		})
	}
}
