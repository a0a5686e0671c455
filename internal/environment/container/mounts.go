package container

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment"
)

// projectMounts returns the mounts of the project and those that the environment lists, and the workdir's path in the container.
func (r *Run) projectMounts() (mounts []envfile.Mount, workdir string, err error) {
	for i, m := range r.Job.Agent.Mounts {
		m.Source = disk.Canonical(r.Job.Resolve(m.Source, r.Current))
		if !disk.Exists(m.Source) {
			return nil, "", fmt.Errorf("the mount %s does not exist", m.Source)
		}
		m.Target = cmp.Or(strings.Replace(m.Target, "~", home, 1), m.Source)
		if i == 0 && r.Job.Definition.Workdir == "" {
			workdir = m.Target
			if r.InWorktree {
				m.Source = r.Job.Workdir
			}
		}
		mounts = append(mounts, m)
	}
	root := disk.GitRoot(r.Job.Workdir)
	if workdir == "" {
		workdir = r.Job.Workdir
		if disk.Within(root, r.Job.Home) {
			root = workdir
		}
		mounts = slices.Insert(mounts, 0, envfile.Mount{Source: root, Target: root, Writable: true})
	}
	for _, m := range mounts {
		if r.exposesUserFiles(m) {
			return nil, "", fmt.Errorf("%s cannot be given to a container, since it holds your keys or pith's own files; "+
				"name a project's folder", m.Source)
		}
	}
	return append(mounts, repositoryMounts(mounts[0])...), workdir, nil
}

// exposesUserFiles reports whether a mount holds the user's home folder, or lets the container write in pith's own folder.
func (r *Run) exposesUserFiles(m envfile.Mount) bool {
	if disk.Within(m.Source, disk.Canonical(r.Job.Home)) {
		return true
	}
	agentDir := disk.Canonical(r.Job.Dirs[0])
	return m.Writable && (disk.Within(m.Source, agentDir) || disk.Within(agentDir, m.Source))
}

// repositoryMounts returns the mounts for the repository of a project that is a worktree.
func repositoryMounts(project envfile.Mount) []envfile.Mount {
	link, err := textfile.Read(filepath.Join(project.Source, ".git"))
	if err != nil {
		return nil
	}
	own := disk.Canonical(disk.Resolve(strings.TrimSpace(strings.TrimPrefix(link, "gitdir:")), project.Source, ""))
	if !disk.LinksBack(own, project.Source) {
		// The .git file could name any folder, so that folder must confirm it.
		return nil
	}
	repository := filepath.Dir(filepath.Dir(own))
	backLink := filepath.Join(own, "gitdir")
	mounts := []envfile.Mount{
		{Source: repository, Target: repository, Writable: project.Writable},
		// The worktree's git folder is a mount of its own, so that the container cannot replace it.
		{Source: own, Target: own, Writable: project.Writable},
	}
	if disk.Canonical(backLink) == backLink {
		mounts = append(mounts, envfile.Mount{Source: backLink, Target: backLink})
	}
	return mounts
}

// gitIdentity returns a git configuration with the user's name and address, and nothing else of theirs.
func gitIdentity(ctx context.Context, workdir string) []byte {
	var text strings.Builder
	text.WriteString("[safe]\n\tdirectory = *\n[user]\n")
	for _, key := range []string{"name", "email"} {
		if value, err := environment.Git(ctx, workdir, "config", "user."+key); err == nil {
			text.WriteString("\t" + key + ` = "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace(value) + "\"\n")
		}
	}
	return []byte(text.String())
}

func mountFlags(mounts []envfile.Mount) (args []string) {
	field := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	slices.SortStableFunc(mounts, func(a, b envfile.Mount) int { return len(a.Target) - len(b.Target) })
	for _, m := range mounts {
		flag := "--mount=type=bind," + field("source="+m.Source) + "," + field("target="+m.Target)
		if !m.Writable {
			flag += ",readonly"
		}
		args = append(args, flag)
	}
	return args
}
