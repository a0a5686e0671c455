// Package outputs removes the files in which long output was saved, once their session is gone or old.
package outputs

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/tool/output"
)

// Feature tracks the saved output of sessions that run on the host.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "outputs",
		Lifecycle: feature.Lifecycle{Load: trackHost, Enter: expire, Close: removeUnstored, Forget: forget},
	}
}

func savedOf(host *feature.Host) *savedOutputs {
	return feature.Value(&host.Values, func() *savedOutputs { return new(savedOutputs) })
}

func trackHost(_ context.Context, agent *feature.Agent) error {
	if agent.Sandbox == nil {
		agent.Options.Sandbox = savedOf(agent.Host).track(agent.Options.Sandbox, agent.Log)
	}
	return nil
}

// expire removes, in the background, the saved output that is older than checkpoints may be.
func expire(agent *feature.Agent) {
	if agent.Reason != feature.Startup {
		return
	}
	dir := tempDir(agent.Host)
	retention := checkpoint.Retention(agent.Project.Settings)
	savedOf(agent.Host).expiring.Go(func() {
		_ = output.RemoveOld(dir, retention) // The files of other users cannot be removed, and need not be.
	})
}

func removeUnstored(host *feature.Host) error { return savedOf(host).close() }

func forget(_ context.Context, host *feature.Host, session history.Summary) error {
	return output.RemoveTagged(tempDir(host), outputTag(session.Path, session.ID))
}

// tempDir returns the folder in which the host makes temporary files.
func tempDir(host *feature.Host) string {
	dir := ""
	for _, pair := range host.ProgramEnv(host.Project(), false) {
		if value, ok := strings.CutPrefix(pair, "TMPDIR="); ok {
			dir = value
		}
	}
	return cmp.Or(dir, os.TempDir())
}
