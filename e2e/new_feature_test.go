//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// buildWithExampleFeature follows "How to add a feature" in the architecture page, and returns pith and the example's test as binaries.
func buildWithExampleFeature(t *testing.T) (program, test string) {
	_, howTo, _ := strings.Cut(ReadFile(t, "../docs/architecture.md"), "## How to add a feature")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(howTo, -1)
	Equal(t, len(blocks), 2)

	const place = "// A new feature goes here"
	list := ReadFile(t, "../internal/app/features.go")
	list = strings.Replace(list, place, "bookmark.Feature(),\n"+place, 1)
	list = strings.Replace(list, "import (", `import ("github.com/pith/pith/internal/feature/bookmark"`, 1)

	scratch := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(scratch, name)
		NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	overlay := write("overlay.json", JSON(map[string]any{"Replace": map[string]string{
		"../internal/feature/bookmark/bookmark.go":      write("bookmark.go", blocks[0][1]),
		"../internal/feature/bookmark/bookmark_test.go": write("bookmark_test.go", blocks[1][1]),
		"../internal/app/features.go":                   write("features.go", list),
	}}))
	goCommand := func(args ...string) {
		if out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
			t.Fatalf("the example does not compile: %v\n%s", err, out)
		}
	}
	program = filepath.Join(scratch, "pith")
	test = filepath.Join(scratch, "bookmark.test")
	goCommand("build", "-overlay", overlay, "-o", program, "../cmd/pith")
	goCommand("test", "-c", "-vet=off", "-overlay", overlay, "-o", test, "../internal/feature/bookmark")
	return program, test
}

func TestAFeatureNeedsAFolderAndALine(t *testing.T) {
	t.Parallel()
	program, test := buildWithExampleFeature(t)
	w := newWorld(t, Use("bookmark", `{"path": "a.go"}`), Use("bookmark", `{"path": "b.go"}`), Say("Done."))
	w.write("~/.pith/settings.json", `{"bookmarks": {"limit": 1}}`)

	Contains(t, w.succeed(w.command(test, "-test.v")).stdout, "--- PASS: TestABookmarkIsCountedAndListed")

	marking := w.succeed(w.command(program, "--tools", "+bookmark", "-p", "go"))
	Equal(t, marking, outcome{stdout: "Done.\n"})
	Contains(t, w.model.Last().Latest(), "the limit of 1 is reached")

	listing := w.succeed(w.command(program, "-c", "-p", "/bookmarks"))
	Equal(t, listing.stdout, "a.go\n")

	resumed := w.succeed(w.command(program, "-c", "--mode", "rpc"))
	Contains(t, resumed.stdout, `"statusText":"1 bookmarked"`)
}
