package huggingface

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/core/retry"
)

// Phase is what a download is busy with.
type Phase string

// The phases. A file that was begun earlier is checked before it is continued.
const (
	Waiting     Phase = "Waiting for another pith to download"
	Checking    Phase = "Checking"
	Downloading Phase = "Downloading"
)

// Progress tells how many bytes of all files are done.
type Progress func(phase Phase, done int64)

// Folder returns the folder below models for the files of a repository. The hub
// ignores case in a name, so a folder that differs only in case is the same.
func Folder(models, repo string) string {
	dir := models
	for name := range strings.SplitSeq(repo, "/") {
		if existing := foldersNamed(dir, name); len(existing) > 0 {
			dir = existing[0]
		} else {
			dir = filepath.Join(dir, name)
		}
	}
	return dir
}

// foldersNamed returns the paths in dir that have a name in any case, the exact one first.
func foldersNamed(dir, name string) []string {
	entries, _ := os.ReadDir(dir) // The folder need not exist.
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Name() == name {
			paths = slices.Insert(paths, 0, path)
		} else if strings.EqualFold(entry.Name(), name) {
			paths = append(paths, path)
		}
	}
	return paths
}

// HasUnfinishedDraft reports whether the download of something that may be a draft into dir has broken off.
func HasUnfinishedDraft(dir string) bool {
	found := false
	isKind := func(word string) bool { return kindOf(word) != "" }
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error { // What cannot be read holds none.
		found = found || strings.HasSuffix(path, ".part") && slices.ContainsFunc(words(path), isKind)
		return nil
	})
	return found
}

// IsIn reports whether all files of w have their names and sizes in dir.
func (w Weights) IsIn(dir string) bool {
	return !slices.ContainsFunc(w.Files, func(file File) bool { return sizeOf(filepath.Join(dir, file.Path)) != file.Size })
}

// SizeOnDisk returns the size of a model with all its shards, given the path of its first file.
func SizeOnDisk(first string) (size int64) {
	dir := filepath.Dir(first)
	entries, _ := os.ReadDir(dir) // Then the size is not known.
	for _, entry := range entries {
		if Stem(entry.Name()) == Stem(filepath.Base(first)) {
			size += sizeOf(filepath.Join(dir, entry.Name()))
		}
	}
	return size
}

// Missing returns how many bytes are still to be downloaded into dir.
func (w Weights) Missing(dir string) (size int64) {
	for _, file := range w.Files {
		size += max(file.Size-max(sizeOf(filepath.Join(dir, file.Path)), sizeOf(file.partial(dir))), 0)
	}
	return size
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// partial is where a file is until it has passed its check. The checksum in its
// name keeps one version from being continued with another.
func (f File) partial(dir string) string {
	return filepath.Join(dir, f.Path) + "." + f.SHA256[:12] + ".part"
}

// Download completes the model in dir, and returns its first file. If it fails,
// the next call goes on from there.
func (h *Hub) Download(ctx context.Context, w Weights, dir string, progress Progress) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	defer lock.Close()
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return "", fmt.Errorf("cannot lock %s: %w", dir, err)
		}
		if locked {
			break
		}
		progress(Waiting, w.Size()-w.Missing(dir))
		if !retry.Sleep(ctx, 200*time.Millisecond) {
			return "", ctx.Err()
		}
	}
	var before int64
	for _, file := range w.Files {
		t := &transfer{
			hub:    h,
			repo:   w.Repo,
			File:   file,
			sum:    sha256.New(),
			report: func(phase Phase, done int64) { progress(phase, before+done) },
		}
		if err := t.complete(ctx, dir); err != nil {
			return "", err
		}
		before += file.Size
	}
	return filepath.Join(dir, w.Files[0].Path), nil
}

// transfer is the download of one file.
type transfer struct {
	File
	hub    *Hub
	repo   string
	report Progress
	// sum is that of the first done bytes.
	sum  hash.Hash
	done int64
}

func (t *transfer) complete(ctx context.Context, dir string) error {
	path := filepath.Join(dir, t.Path)
	partial := t.partial(dir)
	if sizeOf(path) == t.Size {
		if err := t.check(ctx, path); err != nil || t.intact() {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	err = t.check(ctx, partial)
	if err == nil {
		err = t.fetchWithRetries(ctx, out)
	}
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	if !t.intact() {
		mismatch := fmt.Errorf("%s does not have the checksum that %s gives, so it is deleted; try again", t.Path, t.hub.Host())
		return errors.Join(mismatch, os.Remove(partial))
	}
	// A different file under this name is the user's own, or a version that the hub may no longer have.
	if err := os.Rename(path, path+time.Now().Format(".replaced-2006-01-02T15-04-05")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(partial, path)
}

func (t *transfer) intact() bool {
	return strings.EqualFold(hex.EncodeToString(t.sum.Sum(nil)), t.SHA256)
}

// check starts the sum anew with what a file holds.
func (t *transfer) check(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	t.sum.Reset()
	t.done = 0
	_, err = io.Copy(writerFunc(func(p []byte) (int, error) {
		t.count(Checking, p)
		return len(p), ctx.Err()
	}), file)
	return err
}

func (t *transfer) count(phase Phase, p []byte) {
	t.sum.Write(p)
	t.done += int64(len(p))
	t.report(phase, t.done)
}

// fetchWithRetries fetches the rest of the file, and reconnects for as long as that makes progress.
func (t *transfer) fetchWithRetries(ctx context.Context, out io.Writer) error {
	var tries retry.Tries
	for t.done < t.Size {
		before := t.done
		err := t.fetch(ctx, out)
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		if t.done > before {
			tries = retry.Tries{}
		}
		if err := t.hub.await(ctx, &tries, err); err != nil {
			return fmt.Errorf("cannot download %s: %w. What has arrived is kept for the next try", t.Path, err)
		}
	}
	return nil
}

func (t *transfer) fetch(ctx context.Context, out io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(t.hub.timeout, func() { cancel(errors.New("the connection went silent")) })
	defer silence.Stop()
	// The path is set by hand, because JoinPath would take a % in the file's name for an escape.
	target := *t.hub.endpoint
	target.Path = strings.TrimSuffix(target.Path, "/") + "/" + t.repo + "/resolve/main/" + t.Path
	resp, err := t.hub.get(ctx, t.repo, &target, t.done)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	// A server may ignore the range, and send the bytes that are here already.
	skip := t.done
	if resp.StatusCode == http.StatusPartialContent {
		skip = 0
	}
	var diskErr error
	_, err = io.CopyN(writerFunc(func(p []byte) (int, error) {
		silence.Reset(t.hub.timeout)
		known := min(skip, int64(len(p)))
		skip -= known
		var n int
		n, diskErr = out.Write(p[known:])
		t.count(Downloading, p[known:][:n])
		return len(p), diskErr
	}), resp.Body, t.Size-t.done+skip)
	if diskErr != nil || err == nil {
		return diskErr
	}
	return t.hub.brokeOff(err)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
