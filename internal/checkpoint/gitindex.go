package checkpoint

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
)

// gitIndex holds the paths that a repository tracked when its index had this status.
type gitIndex struct {
	status  status
	tracked pathSet
}

// trackedIn returns the paths that git tracks in the repository whose top is at this absolute path. The caller holds the lock.
func (s *Store) trackedIn(top string) pathSet {
	gitDir := filepath.Join(top, gitName)
	if target, ok := strings.CutPrefix(string(readRegular(gitDir)), "gitdir:"); ok { // It is a submodule or a linked work tree.
		gitDir = strings.TrimSpace(target)
		if !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(top, gitDir)
		}
	}
	now, err := statusOf(filepath.Join(gitDir, "index"))
	if err != nil {
		return nil
	}
	if cached, ok := s.gitIndexes[top]; ok && cached.status == now {
		return cached.tracked
	}
	tracked := pathSet{}
	entries, _ := os.ReadDir(gitDir) // A repository that cannot be read tracks nothing.
	for _, entry := range entries {
		if entry.Name() == "index" || strings.HasPrefix(entry.Name(), "sharedindex.") {
			for _, name := range namesInGitIndex(readRegular(filepath.Join(gitDir, entry.Name()))) {
				tracked.add(name)
			}
		}
	}
	if s.gitIndexes == nil {
		s.gitIndexes = map[string]gitIndex{}
	}
	s.gitIndexes[top] = gitIndex{now, tracked}
	return tracked
}

// readRegular reads a regular file of a sensible size, and returns nil for anything else.
// A pipe would block the reader.
func readRegular(path string) []byte {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 256<<20 {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// namesInGitIndex reads the versions 2 to 4 of git's index. The file does not say how long its hashes are, so both lengths are tried.
func namesInGitIndex(data []byte) []string {
	if names, ok := parseGitIndex(data, sha1.Size); ok {
		return names
	}
	names, _ := parseGitIndex(data, sha256.Size)
	return names
}

func parseGitIndex(data []byte, hashSize int) (names []string, ok bool) {
	const (
		headerSize   = 12
		statusSize   = 40
		extendedFlag = 0x4000
		lengthMask   = 0xfff
	)
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version := binary.BigEndian.Uint32(data[4:])
	rest := data[headerSize:]
	name := ""
	for range binary.BigEndian.Uint32(data[8:]) {
		at := statusSize + hashSize + 2
		if len(rest) < at+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(rest[at-2:])
		if flags&extendedFlag != 0 {
			at += 2
		}
		prefix := ""
		if version == 4 { // A name starts with the one before it, less some bytes.
			dropped, width := gitNumber(rest[at:])
			if dropped > len(name) {
				return nil, false
			}
			prefix = name[:len(name)-dropped]
			at += width
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 {
			return nil, false
		}
		name = prefix + string(rest[at:at+length])
		if int(flags&lengthMask) != min(len(name), lengthMask) {
			return nil, false
		}
		names = append(names, name)
		at += length + 1
		if version != 4 {
			at = (at + 7) &^ 7
		}
		rest = rest[min(at, len(rest)):]
	}
	return names, true
}

// gitNumber reads a number in git's encoding of offsets. Three bytes are enough for the length of a path.
func gitNumber(data []byte) (number, width int) {
	for _, b := range data[:min(len(data), 3)] {
		number |= int(b & 0x7f)
		width++
		if b&0x80 == 0 {
			break
		}
		number = (number + 1) << 7
	}
	return number, width
}
