package guard

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
)

// fingerprint differs after any change to the files that it was taken of.
type fingerprint [sha256.Size]byte

// fingerprintOf covers the paths and all beneath them. It reads no file, and follows no link.
func fingerprintOf(paths ...string) fingerprint {
	hash := sha256.New()
	for _, top := range paths {
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
			s, _ := lstat(path) // A file that is missing has a fingerprint too.
			_, _ = fmt.Fprintf(hash, "%q %v\n", path, s)
			return nil
		})
	}
	return fingerprint(hash.Sum(nil))
}
