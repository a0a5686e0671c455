package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/sandbox/guard"
)

// mountList turns a plan's mounts into a container engine's arguments.
type mountList struct {
	// covers holds the empty folders that hide others. A tmpfs would not do:
	// podman fills it with what it covers.
	covers string
}

func (l *mountList) args(mounts []guard.Mount) (args []string, err error) {
	var made []guard.Mount
	for i, m := range mounts {
		// An engine refuses two mounts at one place.
		if slices.ContainsFunc(mounts[i+1:], func(later guard.Mount) bool { return later.Target == m.Target }) {
			continue
		}
		if m.Access == guard.Hidden {
			m.Source, err = l.cover(m)
			if err != nil {
				return nil, err
			}
		}
		if err := makeMountPoint(m, made); err != nil {
			return nil, err
		}
		made = append(made, m)
		arg := "--mount=type=bind," + csvField("source="+m.Source) + "," + csvField("target="+m.Target)
		if m.Access != guard.Writable {
			arg += ",readonly"
		}
		args = append(args, arg)
	}
	return args, nil
}

func csvField(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func (l *mountList) cover(m guard.Mount) (source string, err error) {
	if !m.Folder {
		return os.DevNull, nil
	}
	if l.covers == "" {
		l.covers, err = os.MkdirTemp("", "pith-covers-")
		if err != nil {
			return "", err
		}
	}
	source, err = os.MkdirTemp(l.covers, "")
	if err == nil && m.Sealed {
		err = os.Chmod(source, 0o444)
	}
	return source, err
}

// makeMountPoint gives m its place, if that is in one of pith's own folders. The
// engine cannot make it in a read-only one, and would make it as root elsewhere.
func makeMountPoint(m guard.Mount, made []guard.Mount) error {
	for _, parent := range slices.Backward(made) {
		name, inside := strings.CutPrefix(m.Target, parent.Target+"/")
		if !inside {
			continue
		}
		if parent.Source == parent.Target {
			return nil
		}
		root, err := os.OpenRoot(parent.Source)
		if err != nil {
			return err
		}
		defer root.Close()
		if m.Folder {
			return root.MkdirAll(name, 0o700)
		}
		if _, err := root.Lstat(name); err == nil {
			return nil
		}
		return errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, nil, 0o600))
	}
	return nil
}

func (l *mountList) close() error { return os.RemoveAll(l.covers) }
