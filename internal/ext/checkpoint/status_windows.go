package checkpoint

import (
	"io/fs"
	"os"
)

func statusOf(path string) (status, fs.FileMode, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return status{}, 0, err
	}
	return status{info.Size(), info.ModTime().UnixNano(), info.ModTime().UnixNano()}, info.Mode().Perm(), nil
}
