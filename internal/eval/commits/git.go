package commits

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

// These are git's modes of a file in a tree.
const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

// repository is the top folder of a checkout. It is only ever read.
type repository string

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "log.showSignature=false"}, args...)...)
	git.Dir = string(r)
	// Git would otherwise refresh the index, and fetch what a partial clone lacks.
	git.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1")
	return git
}

func (r repository) output(ctx context.Context, args ...string) (string, error) {
	git := r.command(ctx, args...)
	var complaint bytes.Buffer
	git.Stderr = &complaint
	output, err := git.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(output), nil
}

// records returns the output of a command that ends each record with NUL.
func (r repository) records(ctx context.Context, args ...string) ([]string, error) {
	output, err := r.output(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// commit is a commit with one parent.
type commit struct{ id, parent, message string }

// log returns the newest commits that are neither merges nor the first.
func (r repository) log(ctx context.Context, most int) ([]commit, error) {
	records, err := r.records(ctx, "log", "-z", "--min-parents=1", "--max-parents=1", "--encoding=UTF-8",
		fmt.Sprint("--max-count=", most), "--format=%H %P %B", "HEAD", "--")
	var commits []commit
	for _, record := range records {
		id, rest, _ := strings.Cut(record, " ")
		parent, message, _ := strings.Cut(rest, " ")
		commits = append(commits, commit{id: id, parent: parent, message: message})
	}
	return commits, err
}

// changed returns the paths that a commit adds, changes or deletes.
func (r repository) changed(ctx context.Context, c commit) ([]string, error) {
	return r.records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", c.parent, c.id)
}

// blob is a file's version.
type blob struct{ mode, id string }

// tree holds files by their paths.
type tree map[string]blob

func (r repository) tree(ctx context.Context, commitID string) (tree, error) {
	records, err := r.records(ctx, "ls-tree", "-r", "-z", "--full-tree", commitID)
	files := tree{}
	for _, record := range records {
		description, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		// Git itself checks out no path through a folder named .git.
		if len(fields) == 3 && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			files[name] = blob{mode: fields[0], id: fields[2]}
		}
	}
	return files, err
}

// export writes files into a new folder exactly as they were committed. Unlike a checkout or an archive, it runs no filter
// and leaves nothing out.
func (r repository) export(ctx context.Context, files tree, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // A root has nothing to flush.

	var names []string
	var wanted strings.Builder
	for name, file := range files {
		folder := name
		if file.mode != submoduleMode {
			folder = path.Dir(name)
			names = append(names, name)
			wanted.WriteString(file.id + "\n")
		}
		if err := root.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	git := r.command(ctx, "cat-file", "--batch")
	git.Stdin = strings.NewReader(wanted.String())
	pipe, err := git.StdoutPipe()
	if err != nil {
		return err
	}
	if err := git.Start(); err != nil {
		return err
	}
	contents := bufio.NewReader(pipe)
	for _, name := range names {
		if err := writeNext(contents, root, name, files[name].mode); err != nil {
			cancel()
			_ = git.Wait() // It has just been ended.
			return fmt.Errorf("cannot copy %s from git: %w", name, err)
		}
	}
	return git.Wait()
}

// writeNext makes a file of the next object that git cat-file prints.
func writeNext(contents *bufio.Reader, root *os.Root, name, mode string) error {
	header, err := contents.ReadString('\n')
	if err != nil {
		return err
	}
	var id string
	var size int64
	if _, err := fmt.Sscanf(header, "%s blob %d", &id, &size); err != nil {
		return errors.New("the repository lacks its content; use a full clone")
	}
	if err := write(io.LimitReader(contents, size), root, name, mode); err != nil {
		return err
	}
	_, err = contents.Discard(len("\n"))
	return err
}

func write(content io.Reader, root *os.Root, name, mode string) error {
	if mode == linkMode {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	permissions := fs.FileMode(0o644)
	if mode == executableMode {
		permissions = 0o755
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
