package feature

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/sandbox"
)

// Sandbox is an open sandbox that confines an agent's tools. The methods that say so work on nil, which stands for the host.
type Sandbox struct {
	sandbox.Owned
	// Remote says that its files are on another machine.
	Remote bool
}

// Name describes the sandbox. It is "" for nil.
func (s *Sandbox) Name() string {
	if s == nil {
		return ""
	}
	return s.Description()
}

// IsRemote reports whether the files are on another machine. It is false for nil.
func (s *Sandbox) IsRemote() bool { return s != nil && s.Remote }

// Hides reports whether a file of instructions in the project is one that commands cannot read, or a
// link to one, which a command may have made to have the host read for it. It is false for nil.
func (s *Sandbox) Hides(ctx context.Context, path string) bool {
	if s == nil || s.Remote || !disk.Within(s.Dir(), path) {
		return false
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil || disk.Within("/proc", target) {
		return true
	}
	_, err = s.Stat(ctx, target)
	return errors.Is(err, fs.ErrPermission)
}
