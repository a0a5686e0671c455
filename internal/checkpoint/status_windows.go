package checkpoint

import (
	"hash/fnv"
	"os"
	"syscall"
)

func statusOf(path string) (status, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return status{}, err
	}
	// The number of a file would cost a handle for each. Its path stands in for it, so renames are not recognized.
	number := fnv.New64()
	_, _ = number.Write([]byte(path)) // Writing to a hash never fails.
	return status{
		size:    info.Size(),
		written: info.ModTime().UnixNano(),
		changed: info.ModTime().UnixNano(),
		born:    info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(),
		inode:   int64(number.Sum64()),
		mode:    info.Mode(),
	}, nil
}
