package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/eval/results"
)

// none stands in a cell that has no figure.
const none = "-"

func (r *Report) heading() string {
	limit := time.Duration(r.Limits.Seconds * float64(time.Second))
	text := fmt.Sprintf("%s, %s of each, with up to %v and %s a run.",
		plain.Count(len(r.Tasks), "task"), plain.Count(r.Repeats, "run"), limit, plain.Count(r.Limits.Turns, "turn"))
	if len(r.Runs) < r.Planned {
		text += fmt.Sprintf(" Only %d of %d runs are done.", len(r.Runs), r.Planned)
	}
	return text
}

// armTable returns the main table, with its heading first.
func (r *Report) armTable() [][]string {
	rows := [][]string{{"Arm", "Solved", "Share (95% interval)", "Time per solved", "Tokens per solved", "Median solved run"}}
	for _, arm := range r.Arms {
		row := []string{arm.Name, fmt.Sprintf("%d of %d", arm.Solved, arm.Runs), none, none, none, none}
		if arm.Share != nil {
			row[2] = describeShare(*arm.Share)
		}
		if arm.Solved > 0 {
			row[3] = describeSeconds(arm.PerSolved.Seconds)
			row[4] = describeTokens(arm.PerSolved.Tokens, arm.Estimated)
			row[5] = describeCost(*arm.Median, arm.Estimated)
		}
		rows = append(rows, row)
	}
	return rows
}

const costNote = "Per solved divides the cost of all runs by the solved ones. Tokens are those that the server read anew or wrote; ~ marks an estimate."

func describeShare(share Estimate) string {
	return fmt.Sprintf("%.0f%% (%.0f to %.0f)", share.Value*100, share.Low*100, share.High*100)
}

func describeSeconds(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return fmt.Sprintf("%.0fs", seconds)
}

func describeTokens(tokens float64, estimated bool) string {
	text := plain.Tokens(int(math.Round(tokens)), 1000)
	if estimated {
		return "~" + text
	}
	return text
}

func describeCost(cost Cost, estimated bool) string {
	return describeSeconds(cost.Seconds) + ", " + describeTokens(cost.Tokens, estimated) + " tokens"
}

// Outcome says in a few words how a run went.
func Outcome(run results.Run) string {
	verdict := "not solved"
	if run.Solved {
		verdict = "solved"
	}
	switch run.Ended {
	case results.Finished:
	case results.Failed:
		verdict += fmt.Sprintf(" (exit code %d)", run.ExitCode)
	default:
		verdict += " (" + run.Ended + ")"
	}
	cost := describeCost(meanCost([]results.Run{run}), run.Tokens.Estimated)
	return fmt.Sprintf("%s, %s, %s", verdict, cost, plain.Count(run.Turns, "turn"))
}

// setUp returns the lines that say what an arm is, and what ran its model.
func (a Arm) setUp() []string {
	line := a.Command + ", with " + a.Model
	if a.Thinking != "" {
		line += " and the thinking level " + a.Thinking
	}
	lines := []string{line}
	for _, server := range a.Servers {
		lines = append(lines, "Server: "+describeServer(server))
	}
	var endings []string
	for _, ending := range []string{results.TimeLimit, results.TurnLimit, results.Failed} {
		if count := a.Endings[ending]; count > 0 {
			endings = append(endings, fmt.Sprintf("%s %d", ending, count))
		}
	}
	if len(endings) > 0 {
		lines = append(lines, "Runs that ended early: "+strings.Join(endings, ", "))
	}
	if a.Silent > 0 {
		lines = append(lines, fmt.Sprintf("The model was never asked in %s; see the agent's output.", plain.Count(a.Silent, "run")))
	}
	return lines
}

func describeServer(server results.Server) string {
	var parts []string
	add := func(told bool, text string) {
		if told {
			parts = append(parts, text)
		}
	}
	add(server.Build != "", "build "+server.Build)
	add(server.File != "", server.File)
	add(server.Window > 0, fmt.Sprintf("a window of %d tokens", server.Window))
	add(server.Slots > 0, plain.Count(server.Slots, "slot"))
	add(server.Sampling != "", server.Sampling)
	add(server.Flags != "", "started as "+server.Flags)
	return strings.Join(parts, "; ")
}
