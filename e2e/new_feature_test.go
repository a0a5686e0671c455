//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// buildWithExampleFeature follows "How to add a feature" in the architecture page, and returns the binary.
func buildWithExampleFeature(t *testing.T) string {
	_, howTo, _ := strings.Cut(ReadFile(t, "../docs/architecture.md"), "## How to add a feature")
	_, source, _ := strings.Cut(howTo, "```go\n")
	source, _, _ = strings.Cut(source, "```")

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
		"../internal/feature/bookmark/bookmark.go": write("bookmark.go", source),
		"../internal/app/features.go":              write("features.go", list),
	}}))
	program := filepath.Join(scratch, "pith")
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-o", program, "../cmd/pith")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("the example does not compile: %v\n%s", err, out)
	}
	return program
}

func TestAFeatureNeedsAFolderAndALine(t *testing.T) {
	t.Parallel()
	program := buildWithExampleFeature(t)
	w := newWorld(t, Use("bookmark", `{"path": "a.go"}`), Use("bookmark", `{"path": "b.go"}`), Say("Done."))
	w.write("~/.pith/settings.json", `{"bookmarks": {"limit": 1}}`)

	marking := w.succeed(w.command(program, "--tools", "+bookmark", "-p", "go"))
	Equal(t, marking, outcome{stdout: "Done.\n"})
	Contains(t, w.model.Last().Latest(), "the limit of 1 is reached")

	listing := w.succeed(w.command(program, "-c", "-p", "/bookmarks"))
	Equal(t, listing.stdout, "a.go\n")

	resumed := w.succeed(w.command(program, "-c", "--mode", "rpc"))
	Contains(t, resumed.stdout, `"statusText":"1 bookmarked"`)
}
