package eval

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/internal/eval/workspace"
)

// program is an agent's executable, as the sandbox shows it.
type program struct {
	path string
	// installation is what the sandbox must show for it to run.
	installation []string
	digest       string
}

// freezePith copies a build of pith into the workspace, so that a new build does not change an eval that is under way.
// Both the original and the copy's built-in answers are put out of reach.
func freezePith(w *workspace.Workspace, path string) (program, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return program{}, err
	}
	if bytes.HasPrefix(content, []byte("#!")) { // A wrapper may depend on its place.
		return locate(path)
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256(content))
	frozen := w.Path(filepath.Join("bin", digest, "pith"))
	if err := blankAnswers(content); err != nil {
		return program{}, err
	}
	if err := os.MkdirAll(filepath.Dir(frozen), 0o700); err != nil {
		return program{}, err
	}
	w.Hide(path)
	return program{path: frozen, installation: []string{frozen}, digest: digest}, os.WriteFile(frozen, content, 0o700)
}

// locate finds the installation of another agent. The sandbox shows the folders on PATH and the usual toolchains by itself.
func locate(path string) (program, error) {
	file := disk.Canonical(path)
	found := program{path: path, installation: []string{path}}
	identifying := []string{file}
	prefix := filepath.Dir(filepath.Dir(file))
	if before, _, ok := strings.Cut(file, "/node_modules/"); ok {
		found.installation = append(found.installation, before+"/node_modules")
		// A package's launcher may be the same in every version.
		for dir := range disk.Ancestors(filepath.Dir(file)) {
			if manifest := filepath.Join(dir, "package.json"); disk.Exists(manifest) {
				identifying = append(identifying, manifest)
				break
			}
		}
	} else if disk.Exists(filepath.Join(prefix, "pyvenv.cfg")) {
		found.installation = append(found.installation, prefix)
	}
	sum := sha256.New()
	err := fingerprint(sum, identifying)
	found.digest = fmt.Sprintf("%.8x", sum.Sum(nil))
	return found, err
}

// fingerprint writes the contents of files and folders to sum.
func fingerprint(sum io.Writer, paths []string) error {
	for _, path := range paths {
		if err := task.Fingerprint(sum, os.DirFS(filepath.Dir(path)), filepath.Base(path)); err != nil {
			return fmt.Errorf("cannot read %s: %w", path, err)
		}
	}
	return nil
}
