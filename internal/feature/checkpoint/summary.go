package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/base/plain"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/feature"
)

// announceChanges tells the user in one line what the run that has just ended has changed. Zero is for one that has changed nothing.
// The run is not over until then, so the comparison is a quick one.
func announceChanges(ctx context.Context, agent *feature.Agent, keeper *engine.Keeper, run int64) {
	if run == 0 {
		return
	}
	changes, err := keeper.Changes(context.WithoutCancel(ctx), engine.Span{Run: run, Quick: true})
	if err != nil {
		agent.Session.Notify("pith cannot tell what the run has changed: " + err.Error())
		return
	}
	if len(changes.Files) == 0 {
		return
	}
	line := "Changed " + Summary(changes.Files) + uncertainty(changes.Files)
	isOurDiff := func(c pith.Command) bool { return c.Name == "diff" && feature.DetailsOf(c).Origin == feature.BuiltIn }
	if slices.ContainsFunc(agent.Commands(), isOurDiff) {
		line += " · /diff"
	}
	agent.Session.Notify(line)
}

// uncertainty says how many of the files have only changed while a command ran, or returns "" if none has.
func uncertainty(files []engine.File) string {
	uncertain := 0
	for _, file := range files {
		if file.Uncertain() {
			uncertain++
		}
	}
	switch uncertain {
	case 0:
		return ""
	case len(files):
		return " while a command ran"
	}
	return fmt.Sprintf(", %d while a command ran", uncertain)
}

// Summary names the first of some files, and counts their lines: "a.go, b.go and 3 more (+12 -3)".
func Summary(files []engine.File) string {
	const room = 36
	var names []string
	fitting := 0
	width := 0
	for _, file := range files {
		names = append(names, file.Name())
		width += len(file.Name()) + len(", ")
		if width <= room {
			fitting++
		}
	}
	return plain.List(names, max(fitting, 1)) + lineCounts(files)
}

// lineCounts returns " (+12 -3)", or "" if no line of text has changed. It says how many files a quick comparison has skipped.
func lineCounts(files []engine.File) string {
	var added, removed, skipped int
	for _, file := range files {
		plus, minus := linediff.Count(file.Hunks)
		added += plus
		removed += minus
		if file.Skipped() {
			skipped++
		}
	}
	if skipped > 0 {
		return fmt.Sprintf(" (+%d -%d, %s not counted)", added, removed, plain.Count(skipped, "file"))
	}
	if added+removed == 0 {
		return ""
	}
	return fmt.Sprintf(" (+%d -%d)", added, removed)
}
