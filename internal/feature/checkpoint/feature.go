// Package checkpoint keeps checkpoints of the project, says what a run has changed, and has /diff and /rewind.
// The store and the plans are in internal/checkpoint, which the library uses too.
package checkpoint

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

var (
	enabled       = config.Setting[bool]{Key: "checkpoints.enabled", Default: true}
	retentionDays = config.Setting[int]{Key: "checkpoints.retentionDays", Default: 30, Min: 1, Max: 36500, UserOnly: true}
	maxSizeMB     = config.Setting[int]{Key: "checkpoints.maxSizeMB", Default: 2048, Min: 1, Max: 1 << 30, UserOnly: true}
)

// Retention returns how long checkpoints are kept.
func Retention(settings config.Settings) time.Duration {
	return time.Duration(retentionDays.In(settings)) * 24 * time.Hour
}

// Feature keeps checkpoints, and has /diff and /rewind.
func Feature() feature.Feature {
	return feature.Feature{
		Name:     "checkpoint",
		Group:    feature.GroupChanges,
		Settings: []config.Descriptor{enabled, retentionDays, maxSizeMB},
		Commands: []feature.Command{
			{
				Name:        "diff",
				Usage:       "[session] [revert] [PATH]",
				Description: "Show what the last run or the session changed, or take back a file",
				Run:         diff,
				Complete:    completeDiff,
				Details:     feature.Details{Yields: true},
			},
			{
				Name:        "rewind",
				Usage:       "[N|undo|redo|purge]",
				Description: "Take files and conversation back to before a prompt",
				Run:         feature.WhenIdle(rewind),
				Details:     feature.Details{Yields: true, Aliases: []string{"undo", "checkpoint", "redo undo"}},
			},
		},
		Subagents: true,
		Setup:     setUp,
		Lifecycle: feature.Lifecycle{Forget: forgetSession},
	}
}

// dirOf returns the folder that holds the checkpoints of all projects.
func dirOf(host *feature.Host) string { return filepath.Join(host.User.Dir, "checkpoints") }

func forgetSession(ctx context.Context, host *feature.Host, session history.Summary) error {
	return engine.Forget(ctx, dirOf(host), session.ID)
}

func setUp(ctx context.Context, agent *feature.Agent) (pith.Hooks, error) {
	keeper := keeperOf(agent.Root())
	switch {
	case keeper == nil:
		return pith.Hooks{}, nil
	case agent.Parent != nil:
		return keeper.SubagentExtension().Setup(ctx, agent.Session)
	}
	hooks, err := keeper.Extension().Setup(ctx, agent.Session)
	hooks.OnEvent = func(e llm.Event) {
		if e.Type != llm.AgentEnd || e.WillRetry {
			return
		}
		announceChanges(ctx, agent, keeper, keeper.EndRun())
	}
	keeper.TaskEnded = func(run int64, left engine.Unclaimed) {
		announceChanges(ctx, agent, keeper, run)
		if len(left.Files) > 0 {
			agent.Session.Notify(unclaimedRemark(left))
		}
	}
	return hooks, err
}

// keeperOf returns the keeper of the user's agent, or nil if it has no checkpoints.
func keeperOf(agent *feature.Agent) *engine.Keeper {
	return feature.Value(&agent.Values, func() *engine.Keeper {
		if WhyNone(agent) != "" {
			return nil
		}
		return newKeeper(agent)
	})
}

// RootOf returns the folder whose files are kept.
func RootOf(agent *feature.Agent) string {
	if disk.Within(agent.Project.Root, agent.Host.User.Home) {
		return agent.Project.Dir
	}
	return agent.Project.Root
}

// WhyNone says why an agent has no checkpoints, or returns "" if it has them.
func WhyNone(agent *feature.Agent) string {
	root := RootOf(agent)
	switch {
	case !enabled.In(agent.Project.Settings):
		return "the setting checkpoints.enabled is off"
	case agent.Sandbox.IsRemote():
		return "the files are on another machine"
	case disk.Within(root, agent.Host.User.Home) || root == filepath.Dir(root) || root == os.TempDir():
		return root + " is no project's folder"
	}
	return ""
}

// isLazy reports whether a prompt that changes nothing can do without a checkpoint.
func isLazy(agent *feature.Agent) bool { return agent.Host.OneShot && agent.Host.Goal.Attempts < 2 }

func newKeeper(agent *feature.Agent) *engine.Keeper {
	root := RootOf(agent)
	settings := agent.Project.Settings
	keeper := &engine.Keeper{
		Store: &engine.Store{
			Dir:       engine.Folder(dirOf(agent.Host), root),
			Root:      root,
			Retention: Retention(settings),
			MaxBytes:  int64(maxSizeMB.In(settings)) << 20,
			Denied:    DeniedFiles(agent),
			Mask:      agent.Host.Mask,
		},
		Remedy:    "The setting checkpoints.enabled turns them off.",
		Passive:   isLazy(agent) && agent.Log.Path() == "",
		Lazy:      isLazy(agent),
		Unwatched: []string{subagent.ToolName, skill.ToolName, codemode.ToolName},
		Tasks:     func() []engine.Task { return runningTasks(agent.Host) },
	}
	if agent.Previous != nil {
		keeper.Succeed(keeperOf(agent.Previous))
	}
	return keeper
}

// DeniedFiles implements [engine.Store.Denied]: it knows the files that the model may not read.
func DeniedFiles(agent *feature.Agent) func() func(string) bool {
	project := agent.Project
	machine := sandbox.NewHost(sandbox.HostOptions{Dir: project.Dir, Env: agent.Host.Environ})
	var denied []string
	for _, entry := range project.Settings.Sandboxes.Choose(agent.Host.Sandbox).Policy.Denied {
		denied = append(denied, disk.Resolve(entry, project.Dir, agent.Host.User.Home))
	}
	return func() func(string) bool {
		unreadable := permission.Of(agent).InForce().Unreadable(machine, project.Root)
		return func(path string) bool { return unreadable(path) || slices.Contains(denied, path) }
	}
}
