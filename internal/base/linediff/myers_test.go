package linediff_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pith/pith/internal/base/linediff"
	. "github.com/pith/pith/internal/testkit"
)

func randomLines(random *rand.Rand, count, values int) (lines []string) {
	for range count {
		lines = append(lines, fmt.Sprintln(random.IntN(values)))
	}
	return lines
}

// changedLines returns the lines that pith adds and removes, and those that git does with an option.
func changedLines(t *testing.T, option string, a, b []string) (ours, gits int) {
	t.Helper()
	_, err := exec.LookPath("git")
	Need(t, "git", err)
	before := strings.Join(a, "")
	after := strings.Join(b, "")
	edits := linediff.Edits(before, after)
	applied, err := udiff.Apply(before, edits)
	NoError(t, err)
	if applied != after {
		t.Fatal("the edits do not lead to the new text")
	}
	for _, edit := range edits {
		ours += strings.Count(before[edit.Start:edit.End]+edit.New, "\n")
	}

	dir := t.TempDir()
	NoError(t, os.WriteFile(filepath.Join(dir, "a"), []byte(before), 0o600))
	NoError(t, os.WriteFile(filepath.Join(dir, "b"), []byte(after), 0o600))
	git := exec.Command("git", "diff", "--no-index", "--numstat", option, "a", "b")
	git.Dir = dir
	git.Env = []string{"HOME=" + dir}
	out, _ := git.Output() // Git fails if the files differ.
	var added, removed int
	_, err = fmt.Sscan(string(out), &added, &removed)
	NoError(t, err)
	return ours, added + removed
}

func TestTheDiffOfRandomTextsIsTheShortest(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 60 {
		a := randomLines(random, 1+random.IntN(600), 2+i%8)
		b := randomLines(random, 1+random.IntN(600), 2+i%8)
		ours, gits := changedLines(t, "--minimal", a, b)
		Equal(t, ours, gits)
	}
}

func TestLargeDiffsAreAsShortAsGits(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	repeated := randomLines(random, 20000, 6)
	unique := randomLines(random, 30000, 1<<30)
	replaced := func(every int, line string) []string {
		lines := slices.Clone(repeated)
		for i := every - 1; i < len(lines); i += every {
			lines[i] = line
		}
		return lines
	}
	reversed := slices.Clone(unique)
	slices.Reverse(reversed)
	for name, c := range map[string]struct {
		before, after []string
		// slack is by how many percent the diff may be longer, where both programs stop looking for the shortest.
		slack int
	}{
		"a new value here and there": {repeated, replaced(300, "new\n"), 0},
		"an old value in many lines": {repeated, replaced(10, "1\n"), 0},
		"a block among changes":      {repeated, slices.Insert(replaced(300, "1\n"), 9000, randomLines(random, 3000, 6)...), 0},
		"a large block moved":        {unique, slices.Concat(unique[10000:], unique[:10000]), 0},
		"reversed":                   {unique, reversed, 0},
		"nothing alike":              {repeated, randomLines(random, 20000, 6), 5},
	} {
		t.Run(name, func(t *testing.T) {
			ours, gits := changedLines(t, "--diff-algorithm=myers", c.before, c.after)
			if ours > gits+gits*c.slack/100 {
				t.Errorf("%d lines are changed, and git has %d", ours, gits)
			}
		})
	}
}

func BenchmarkTextsWithNothingAlike(b *testing.B) {
	random := rand.New(rand.NewPCG(7, 8))
	before := strings.Join(randomLines(random, 1<<20, 10), "")
	after := strings.Join(randomLines(random, 1<<20, 10), "")
	for b.Loop() {
		linediff.Hunks(before, after)
	}
}
