package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// filePrefixes start the names of the temporary files that hold the output of commands and MCP tools.
var filePrefixes = []string{savedPrefix, "pith-task-", "pith-mcp-"}

// Tag returns a pattern for [os.CreateTemp] whose files have a session's tag, which is
// hexadecimal, in their names. It reports false for a file that is no saved output.
func Tag(pattern, tag string) (string, bool) {
	prefix, suffix, _ := strings.Cut(pattern, "*")
	if !slices.Contains(filePrefixes, prefix) {
		return pattern, false
	}
	return prefix + tag + "-*" + suffix, true
}

// tagOf returns the tag in the name of a file of saved output, which may have none. It
// reports false for any other name, such as one that a user has given to a copy.
func tagOf(name string) (tag string, isSaved bool) {
	at := slices.IndexFunc(filePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	if at < 0 {
		return "", false
	}
	random := strings.TrimSuffix(strings.TrimPrefix(name, filePrefixes[at]), filepath.Ext(name))
	if before, after, isTagged := strings.Cut(random, "-"); isTagged {
		tag = before
		random = after
	}
	return tag, random != "" && strings.Trim(random, "0123456789") == "" && strings.Trim(tag, "0123456789abcdef") == ""
}

// RemoveTagged removes the saved output of one session from a folder.
func RemoveTagged(dir, tag string) error {
	return removeSaved(dir, func(other string, _ fs.FileInfo) bool { return other == tag })
}

// RemoveOld removes from a folder the saved output that was last written longer ago than age.
func RemoveOld(dir string, age time.Duration) error {
	return removeSaved(dir, func(_ string, info fs.FileInfo) bool { return time.Since(info.ModTime()) > age })
}

func removeSaved(dir string, isDue func(tag string, info fs.FileInfo) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		tag, isSaved := tagOf(entry.Name())
		if !isSaved || !entry.Type().IsRegular() {
			continue
		}
		info, infoErr := entry.Info()
		if infoErr == nil && isDue(tag, info) {
			err = errors.Join(err, Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// Remove removes a file of saved output. It is no error if that is gone already.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
