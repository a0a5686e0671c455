package guard

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
)

// version is a file as git has it.
type version struct {
	// path starts at the top of the work tree.
	path, mode, blob string
	// commit has brought this version, and author has made that commit.
	commit string
	author author
}

// These are git's modes.
const (
	modeDeleted    = "000000"
	modeExecutable = "100755"
	modeLink       = "120000"
)

// maxVersionSize bounds the files that are compared with commits.
const maxVersionSize = 64 << 20

// versionsIn returns the versions that the commits behind some revisions have brought, of all files or of some paths.
func (g *Guard) versionsIn(gitDir string, revisions []string, paths ...string) ([]version, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	list := []string{"rev-list", "--ignore-missing", "--full-history", "--stdin", "--"}
	commits, err := g.readRepository(gitDir, strings.Join(revisions, "\n")+"\n", append(list, paths...)...)
	if err != nil || commits == "" {
		return nil, err
	}
	compare := []string{"diff-tree", "--stdin", "--raw", "-r", "-c", "-z", "--root", "--no-renames", "--no-abbrev", "--"}
	changes, err := g.readRepository(gitDir, commits, append(compare, paths...)...)
	return readChanges(changes), err
}

// readChanges reads what git diff-tree --raw -z prints, less the deletions.
func readChanges(output string) (versions []version) {
	commit := ""
	fields := strings.Split(output, "\x00")
	for i := 0; i+1 < len(fields); i++ {
		change := strings.TrimLeft(fields[i], ":")
		// A colon stands for each parent. The modes follow, then the blobs, each with the result last.
		parents := len(fields[i]) - len(change)
		if parents == 0 {
			commit = fields[i]
			continue
		}
		i++
		words := strings.Fields(change)
		if len(words) > 2*parents+1 && words[parents] != modeDeleted {
			versions = append(versions, version{
				path:   fields[i],
				mode:   words[parents],
				blob:   words[2*parents+1],
				commit: commit,
			})
		}
	}
	return versions
}

// readIndex reads what git ls-files --stage -z prints, less the files that have a conflict.
func readIndex(output string) (versions []version) {
	for entry := range strings.SplitSeq(output, "\x00") {
		description, path, _ := strings.Cut(entry, "\t")
		if words := strings.Fields(description); len(words) == 3 && words[2] == "0" {
			versions = append(versions, version{path: path, mode: words[0], blob: words[1]})
		}
	}
	return versions
}

// isAt reports whether a path holds this version, with either ending of lines.
func (v version) isAt(path string) bool {
	if target, err := os.Readlink(path); err == nil {
		return v.mode == modeLink && v.isContent([]byte(target))
	}
	data, err := readBounded(path, maxVersionSize)
	if err != nil || v.mode == modeLink {
		return false
	}
	return v.isContent(data) || v.isContent(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}

// isContent reports whether git would store the data as this version's blob.
func (v version) isContent(data []byte) bool {
	hash := sha1.New()
	if len(v.blob) == 2*sha256.Size {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil)) == v.blob
}
