package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
)

// Aside is the work that [SetAside] has taken back.
type Aside struct {
	// Patch would make the changes again.
	Patch string
	// Kept names the files that the session may have changed, and that stay as they are.
	Kept []string
	// Report tells the user which files have changed and which were left.
	Report string
}

// SetAside takes the files and the conversation back to before the first of the latest prompts, in a way that
// /rewind undo reverses. It asks nothing, and so leaves each file that someone else may have changed.
// The session must be idle. It is for the goroutine that drives the app.
func SetAside(ctx context.Context, agent *feature.Agent, prompts []history.Item) (Aside, error) {
	keeper := keeperOf(agent)
	if keeper == nil {
		return Aside{}, errors.New("there are no checkpoints, since " + WhyNone(agent))
	}
	if err := keeper.Await(ctx); err != nil {
		return Aside{}, err
	}
	plan, err := planBefore(ctx, keeper, agent.Log, prompts)
	if err != nil {
		return Aside{}, err
	}
	patch := plan.Work()
	err = keeper.SetAside(ctx, plan, agent.Log.Leaf())
	if err == nil {
		_, err = agent.Host.Sessions.MoveTo(ctx, prompts[0].EntryID, pith.MoveOptions{})
	}
	report := plan.Report()
	if err != nil && report.Changed() > 0 {
		agent.Session.Tell(plan.Note())
		return Aside{}, fmt.Errorf("%w\n%sThe conversation is as it was. /rewind undo takes back what has changed", err, changedFiles(report))
	}
	return Aside{
		Patch:  patch,
		Kept:   slices.Concat(report.Left[engine.NotAllowed], report.Left[engine.ChangedMeanwhile], report.Left[engine.NoCopy]),
		Report: changedFiles(report) + leftFiles(report),
	}, err
}
