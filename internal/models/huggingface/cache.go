package huggingface

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// snapshots returns the folders in which Hugging Face's cache has versions of a repository.
func (h *Hub) snapshots(repo string) []string {
	if h.cache == "" {
		return nil
	}
	var dirs []string
	for _, root := range foldersNamed(h.cache, "models--"+strings.ReplaceAll(repo, "/", "--")) {
		entries, _ := os.ReadDir(filepath.Join(root, "snapshots")) // A download that failed leaves none.
		for _, entry := range entries {
			dirs = append(dirs, filepath.Join(root, "snapshots", entry.Name()))
		}
	}
	return dirs
}

// Cached returns the model's first file if a snapshot in Hugging Face's cache links to all of them. It reads none.
func (h *Hub) Cached(w Weights) (path string, ok bool) {
	for _, snapshot := range h.snapshots(w.Repo) {
		lacks := func(file File) bool { return !linksToBlob(snapshot, file) }
		if !slices.ContainsFunc(w.Files, lacks) {
			return filepath.Join(snapshot, w.Files[0].Path), true
		}
	}
	return "", false
}

// linksToBlob reports whether a snapshot's file is the blob that is named by its
// checksum. That blob may itself be a link, into a store with other names.
func linksToBlob(snapshot string, file File) bool {
	linked, err := os.Stat(filepath.Join(snapshot, file.Path))
	if err != nil {
		return false
	}
	blob, err := os.Stat(filepath.Join(snapshot, "..", "..", "blobs", file.SHA256))
	return err == nil && os.SameFile(linked, blob) && blob.Size() == file.Size
}

// CachedCopy is [Hub.Cached] for a cache that holds the files in its snapshots,
// as it does where links cannot be made. Only reading them shows which version they are.
func (h *Hub) CachedCopy(ctx context.Context, w Weights, progress Progress) (path string, ok bool) {
	for _, snapshot := range h.snapshots(w.Repo) {
		if holdsCopies(ctx, snapshot, w, progress) {
			return filepath.Join(snapshot, w.Files[0].Path), true
		}
	}
	return "", false
}

func holdsCopies(ctx context.Context, snapshot string, w Weights, progress Progress) bool {
	if !w.IsIn(snapshot) {
		return false
	}
	var before int64
	for _, file := range w.Files {
		t := &transfer{
			File:   file,
			sum:    sha256.New(),
			report: func(phase Phase, done int64) { progress(phase, before+done) },
		}
		if t.check(ctx, filepath.Join(snapshot, file.Path)) != nil || !t.intact() {
			return false
		}
		before += file.Size
	}
	return true
}

// Link gives the files of w their names in dir. First is the first of them in the cache.
func (w Weights) Link(first, dir string) error {
	for _, file := range w.Files {
		link := filepath.Join(dir, file.Path)
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		// The shards of a model lie in one folder.
		if err := os.Symlink(filepath.Join(filepath.Dir(first), filepath.Base(link)), link); err != nil {
			return err
		}
	}
	return nil
}

// Root returns the snapshot or the folder that holds w, given the path of its first file.
func (w Weights) Root(first string) string {
	return strings.TrimSuffix(first, filepath.FromSlash(w.Files[0].Path))
}
