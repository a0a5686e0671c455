package task

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// maxLauncherSize is the size of the largest file in which paths are rewritten.
const maxLauncherSize = 1 << 20

// CopyDependencies copies the task's dependencies from its repository. Launchers, links and editable installations
// that lead into the repository then lead into the project.
func (t *Task) CopyDependencies(project *os.Root) error {
	for _, name := range t.Origin.Dependencies {
		if err := t.copyDependency(project, name); err != nil {
			return fmt.Errorf("cannot copy %s for the task %s: %w", name, t.Name, err)
		}
	}
	return nil
}

func (t *Task) copyDependency(project *os.Root, name string) error {
	if err := CheckDependency(t.Origin.Repository, name); err != nil {
		return fmt.Errorf("%w; install it, or remove it from %s", err, filepath.Join(t.Dir, OriginFile))
	}
	if err := project.MkdirAll(name, 0o755); err != nil {
		return err
	}
	target, err := project.OpenRoot(name)
	if err != nil {
		return err
	}
	defer func() { _ = target.Close() }() // A root has nothing to flush.
	source := os.DirFS(filepath.Join(t.Origin.Repository, name))
	return copier{from: source, to: target, moved: &move{t.Origin.Repository, project.Name()}}.copyAll()
}

// CheckDependency refuses anything but a folder that a repository ignores, since the tracked files hold the solution.
func CheckDependency(repository, name string) error {
	info, err := os.Stat(filepath.Join(repository, name))
	if err != nil || !info.IsDir() || !filepath.IsLocal(name) {
		return fmt.Errorf("%s has no folder %s", repository, name)
	}
	// A virtual environment may ignore its content from inside, so git is asked about an entry of the folder too.
	for _, asked := range []string{name, filepath.Join(name, "entry")} {
		ignored := exec.Command("git", "-c", "core.fsmonitor=false", "check-ignore", "--quiet", "--", asked)
		ignored.Dir = repository
		if ignored.Run() == nil {
			return nil
		}
	}
	return fmt.Errorf("%s does not ignore the folder %s", repository, name)
}

// move is the change of place from a repository to a project.
type move struct{ from, to string }

// Relocate rewrites the paths into the task's repository that a text holds, so that they lead into project.
func (t *Task) Relocate(text, project string) string {
	if t.Origin.Repository == "" {
		return text
	}
	return move{t.Origin.Repository, project}.rewrite(text)
}

// rewrite leaves a longer name alone, such as /src/app2 if the repository is /src/app.
func (m move) rewrite(text string) string {
	var rewritten strings.Builder
	for {
		before, after, found := strings.Cut(text, m.from)
		rewritten.WriteString(before)
		if !found {
			return rewritten.String()
		}
		startsPath := before == "" || strings.ContainsAny(before[len(before)-1:], "!=:'\" \n")
		endsName := after == "" || strings.ContainsAny(after[:1], "/:'\" \r\n")
		if startsPath && endsName {
			rewritten.WriteString(m.to)
		} else {
			rewritten.WriteString(m.from)
		}
		text = after
	}
}

func (m move) rewriteFile(file io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(file)
	text := string(data)
	if !strings.Contains(text, "\x00") {
		text = m.rewrite(text)
	}
	return strings.NewReader(text), err
}

// namesItsPlace reports whether a file is of a kind into which installers write absolute paths.
func namesItsPlace(name string, info fs.FileInfo) bool {
	if info.Size() > maxLauncherSize {
		return false
	}
	folder := path.Base(path.Dir(name))
	if folder == "bin" || folder == ".bin" || strings.HasPrefix(path.Base(name), "__editable__") {
		return true
	}
	return path.Ext(name) == ".pth" || path.Ext(name) == ".egg-link"
}
