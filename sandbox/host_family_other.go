//go:build unix && !linux

package sandbox

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// family finds the processes of one command. Without /proc, those are its shell's process group.
type family struct {
	// group is zero once it is empty, since its id can then be used again.
	group atomic.Int64
}

func newFamily() (*family, familyMark) { return &family{}, familyMark{} }

func (f *family) started(shell int) { f.group.Store(int64(shell)) }

// members names the group as kill does, by a negative number.
func (f *family) members() []int {
	group := int(f.group.Load())
	if group == 0 || unix.Kill(-group, 0) != nil {
		f.group.Store(0)
		return nil
	}
	return []int{-group}
}
