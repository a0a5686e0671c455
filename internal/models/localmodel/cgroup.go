package localmodel

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const noLimit = math.MaxInt64

// memoryLimit returns the bytes that a container or a service manager allows this process.
func memoryLimit() int64 {
	if runtime.GOOS != "linux" {
		return noLimit
	}
	return cgroupLimit(os.DirFS("/"))
}

// cgroupLimit returns the lowest limit of this process's control group and those above it, in either version of
// the interface. A container may have its own group mounted at the top, so the folders that are absent are passed over.
func cgroupLimit(root fs.FS) int64 {
	limit := int64(noLimit)
	// Without this file there is no limit to find.
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		var files []string
		mount := "sys/fs/cgroup"
		if fields[1] == "" {
			files = []string{"memory.max", "memory.high"}
		} else if slices.Contains(strings.Split(fields[1], ","), "memory") {
			mount += "/memory"
			files = []string{"memory.limit_in_bytes"}
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			for _, file := range files {
				limit = min(limit, readLimit(root, path.Join(mount, group, file)))
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}

func readLimit(root fs.FS, file string) int64 {
	// If there is no limit, the file is missing or says "max".
	text, _ := fs.ReadFile(root, file)
	limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return noLimit
	}
	return limit
}
