package app

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/sandbox"
)

// CheckpointDir holds the checkpoints of all projects.
func (a *App) CheckpointDir() string { return filepath.Join(a.User.Dir, "checkpoints") }

func (f *Features) keepCheckpoints() {
	settings := f.project.Settings.Checkpoints
	home := f.app.User.Home
	root := f.project.Root
	if disk.Within(root, home) {
		root = f.project.Dir
	}
	switch {
	case !settings.Enabled:
		f.NoCheckpoints = "the setting checkpoints.enabled is off"
	case f.box != nil && isRemote(f.box.use):
		f.NoCheckpoints = "the files are on another machine"
	case disk.Within(root, home) || root == filepath.Dir(root) || root == os.TempDir():
		f.NoCheckpoints = root + " is no project's folder"
	default:
		f.Checkpoints = f.newKeeper(root)
	}
}

func (f *Features) newKeeper(root string) *checkpoint.Keeper {
	settings := f.project.Settings.Checkpoints
	keeper := &checkpoint.Keeper{
		Store: &checkpoint.Store{
			Dir:       checkpoint.Folder(f.app.CheckpointDir(), root),
			Root:      root,
			Retention: settings.Retention(),
			MaxBytes:  int64(settings.MaxSizeMB) << 20,
			Denied:    f.deniedToCheckpoints(),
		},
		Passive:   f.app.OneShot,
		Unwatched: []string{subagent.ToolName, skill.ToolName},
		Tasks: func() (ids []string) {
			for _, task := range f.Tasks.List() {
				ids = append(ids, task.ID)
			}
			return ids
		},
	}
	if previous := f.app.features; previous != nil {
		keeper.Succeed(previous.Checkpoints)
	}
	return keeper
}

// deniedToCheckpoints implements [checkpoint.Store.Denied].
func (f *Features) deniedToCheckpoints() func() func(string) bool {
	host := sandbox.NewHost(sandbox.HostOptions{Dir: f.project.Dir, Env: f.app.Environ})
	var denied []string
	for _, entry := range f.project.Settings.Sandboxes.Choose(f.app.Sandbox).Policy.Denied {
		denied = append(denied, disk.Resolve(entry, f.project.Dir, f.app.User.Home))
	}
	return func() func(string) bool {
		unreadable := f.Policy.InForce().Unreadable(host, f.project.Root)
		return func(path string) bool { return unreadable(path) || slices.Contains(denied, path) }
	}
}
