package container

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment/agents"
)

// sessionFolder describes the folder on the host that keeps an agent's sessions after its container is gone.
type sessionFolder struct {
	// Dir is mounted at its own path.
	Dir string
	// Links are the folders of the container's home that lead into it.
	Links []string
}

// keepSessions makes the folder for the agent's sessions. Each working directory has its own, so that an agent cannot read what was
// said in another project. A folder that the environment mounts itself is left as it is.
func (r *Run) keepSessions(h agents.Home, mounts []envfile.Mount) (kept sessionFolder, env []string, err error) {
	if len(h.Sessions) == 0 {
		return sessionFolder{}, nil, nil
	}
	workdir := r.Job.Workdir
	name := fmt.Sprintf("%.40s-%.6x", filepath.Base(workdir), sha256.Sum256([]byte(workdir)))
	kept.Dir = filepath.Join(disk.Canonical(r.SessionDir), name)
	mounted := func(name string) bool {
		place := path.Join(home, name)
		return slices.ContainsFunc(mounts, func(m envfile.Mount) bool {
			return disk.Within(m.Target, place) || disk.Within(place, m.Target)
		})
	}
	kept.Links = slices.DeleteFunc(slices.Clone(h.Sessions), mounted)
	if len(kept.Links) == 0 {
		return sessionFolder{}, nil, nil
	}
	for variable, name := range h.SessionVariables {
		env = append(env, variable+"="+filepath.Join(kept.Dir, name))
	}
	return kept, env, os.MkdirAll(kept.Dir, 0o700)
}

// link makes the links from the home into the folder. It runs in the container, since the agent of an earlier launch may have left
// links in the folder.
func (l sessionFolder) link() error {
	for _, name := range l.Links {
		from := filepath.Join(l.Dir, path.Base(name))
		to := filepath.Join(home, name)
		// The image may have a folder of its own there.
		if _, err := os.Lstat(to); err == nil {
			continue
		}
		for _, dir := range []string{from, filepath.Dir(to)} {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return err
			}
		}
		if err := os.Symlink(from, to); err != nil {
			return err
		}
	}
	return nil
}
