package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/tasks"
)

func rewind(c *feature.Call) error {
	if c.Args == "purge" {
		err := engine.Forget(c.Context(), dirOf(c.Host), "")
		if err == nil {
			c.UI.Show("The checkpoints of all projects are deleted.")
		}
		return err
	}
	keeper := keeperOf(c.Agent())
	if keeper == nil {
		return errors.New("there are no checkpoints, since " + WhyNone(c.Agent()) + "; /tree takes the conversation back")
	}
	if err := needFilesAtRest(c); err != nil {
		return err
	}
	if err := keeper.Await(c.Context()); err != nil {
		return err
	}
	if stack := engine.Stack(c.Args); stack == engine.Undo || stack == engine.Redo {
		return undoOrRedo(c, keeper, stack)
	}
	prompts := c.Log().Prompts()
	n, err := strconv.Atoi(c.Args)
	switch {
	case len(prompts) == 0:
		return errors.New("there is no prompt to go back to")
	case c.Args == "":
		return offerRewind(c, keeper, prompts)
	case err != nil || n < 1 || n > len(prompts):
		return fmt.Errorf("give a number from 1, for the latest prompt, to %d; or undo, redo or purge", len(prompts))
	}
	prompts = prompts[len(prompts)-n:]
	plan, err := planRewind(c, keeper, prompts)
	if err != nil {
		return err
	}
	return goBack(c, keeper, plan, prompts[0].EntryID)
}

// needFilesAtRest returns an error if the agent or a subagent could change a file now.
func needFilesAtRest(c *feature.Call) error {
	if tasks.Of(c.Host).Awaited() != nil {
		return errors.New("a subagent is at work in the background; wait for it, or stop it with /tasks")
	}
	return c.NeedIdle()
}

// planRewind takes the prompts from the one to go back to, up to the latest.
func planRewind(c *feature.Call, keeper *engine.Keeper, prompts []history.Item) (*engine.Plan, error) {
	c.UI.Busy("Comparing the files")
	plan, err := planBefore(c.Context(), keeper, c.Log(), prompts)
	if errors.Is(err, engine.ErrNoCheckpoint) {
		return nil, fmt.Errorf("%w: it is from a one-shot run that took none, or too old. /tree takes only the conversation back", err)
	}
	return plan, err
}

// planBefore plans the return to before the first of a log's latest prompts.
func planBefore(ctx context.Context, keeper *engine.Keeper, log *history.Log, prompts []history.Item) (*engine.Plan, error) {
	return keeper.PlanRewind(ctx, timestampsOf(prompts), creationTime(log))
}

func timestampsOf(prompts []history.Item) (timestamps []int64) {
	for _, prompt := range prompts {
		timestamps = append(timestamps, prompt.Timestamp)
	}
	return timestamps
}

func creationTime(log *history.Log) time.Time {
	created, _ := time.Parse(time.RFC3339, log.Header().Timestamp) // Without it, a fork owns none of its parent's changes.
	return created
}

func undoOrRedo(c *feature.Call, keeper *engine.Keeper, stack engine.Stack) error {
	record, ok := keeper.Top(stack)
	if !ok {
		return errors.New("there is nothing to " + c.Args)
	}
	c.UI.Busy("Comparing the files")
	plan, err := keeper.PlanReturn(c.Context(), record)
	if err != nil {
		return err
	}
	entry := record.Entry
	if record.Foreign {
		entry = ""
	}
	if err := goBack(c, keeper, plan, entry); err != nil {
		return err
	}
	if record.Foreign && record.Entry != "" {
		c.UI.Show("That was in another session, whose conversation stays as it is. /resume and /tree lead to it.")
	}
	return keeper.Pop(record)
}

func offerRewind(c *feature.Call, keeper *engine.Keeper, prompts []history.Item) error {
	picker := feature.Picker{Title: "Go back to before which prompt?", Verb: "choose", Ordered: true}
	for i, prompt := range slices.Backward(prompts) {
		picker.Items = append(picker.Items, feature.Item{
			Prefix: fmt.Sprint(len(prompts)-i, " "),
			Label:  history.Preview(prompt.Content.Text()),
		})
	}
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil {
		return err
	}
	prompts = prompts[len(prompts)-1-pick.Index:]
	const both, files, conversation = "Files and conversation", "Only the files", "Only the conversation"
	q := pith.Question{Title: "Take what back?"}
	plan, err := planRewind(c, keeper, prompts)
	switch {
	case errors.Is(err, engine.ErrNoCheckpoint):
		q.Body = "That prompt has no checkpoint."
	case err != nil:
		return err
	case plan.Files() == 0:
		q.Body = strings.TrimSpace("There is no change to a file that can be taken back.\n" + leftFiles(plan.Report()))
	default:
		q.Body = leftFiles(plan.Report()) + "Taking the files back changes " + plain.Count(plan.Files(), "file") + ":"
		q.Diffs = masked(c, plan.Diffs())
		q.Offer(pith.ChoiceAllow, both)
		q.Offer(pith.ChoiceAllow, files)
	}
	q.Offer(pith.ChoiceAllow, conversation)
	q.Offer(pith.ChoiceRefuse, "Nothing")
	answer, err := c.UI.Ask(c.Context(), q)
	switch answer {
	case both:
		return goBack(c, keeper, plan, prompts[0].EntryID)
	case files:
		return goBack(c, keeper, plan, "")
	case conversation:
		return goBack(c, keeper, keeper.NoFiles(), prompts[0].EntryID)
	}
	return err
}

// goBack carries out a plan, and moves the conversation to an entry if one is given.
func goBack(c *feature.Call, keeper *engine.Keeper, plan *engine.Plan, entry string) error {
	stack := engine.Undo
	if c.Args == string(stack) {
		stack = engine.Redo
	}
	if err := askAboutDoubts(c, plan); err != nil {
		return err
	}
	leaf := ""
	if entry != "" {
		leaf = c.Log().Leaf()
	}
	c.UI.Busy("Rewinding")
	err := keeper.Apply(c.Context(), plan, stack, leaf)
	report := plan.Report()
	draft := ""
	if err == nil && entry != "" {
		draft, err = c.Sessions.MoveTo(c.Context(), entry, pith.MoveOptions{})
	}
	if report.Changed() > 0 && (entry == "" || err != nil) {
		err = errors.Join(err, c.Session().Record(plan.Note())) // A note that only waited would be lost when pith quits.
	}
	if err != nil && report.Changed() > 0 {
		return fmt.Errorf("%w\n%sThe conversation is as it was. /rewind %s takes back what has changed", err, changedFiles(report), stack)
	}
	if err != nil {
		return err
	}
	summary := outcome(c.Args, report.Changed())
	c.UI.Show(strings.TrimSpace(summary + changedFiles(report) + leftFiles(report)))
	if c.InTerminal() && draft != "" {
		c.UI.Draft(draft)
	}
	return nil
}

// outcome returns the first line of the answer to /rewind with these arguments.
// That to an undo must also make sense to someone who has typed /redo.
func outcome(args string, changed int) string {
	files := plain.Count(changed, "file") + " changed."
	switch engine.Stack(args) {
	case engine.Undo:
		return "Brought back what was rewound. " + files + " To rewind it again, use /rewind redo.\n"
	case engine.Redo:
		return "Rewound again. " + files + " /rewind undo takes this back.\n"
	}
	return "Rewound. " + files + " /rewind undo takes this back.\n"
}

func changedFiles(r engine.Report) string {
	return fileList("Restored", r.Restored) + fileList("Removed", r.Removed) + fileList("Moved", r.Moved)
}

func leftFiles(r engine.Report) string {
	return fileList("Left, since they changed outside this session's calls", r.Left[engine.NotOurs]) +
		fileList("Left, since taking them back needs your yes", r.Left[engine.NotAllowed]) +
		fileList("Left, since they have changed again or something is in their way", r.Left[engine.ChangedMeanwhile]) +
		fileList("Not taken back, since pith keeps no copy of what is ignored, secret or large", r.Left[engine.NoCopy])
}

// fileList returns a line that names the files, or "" if there are none.
func fileList(label string, names []string) string {
	const most = 50
	if len(names) == 0 {
		return ""
	}
	return label + ": " + plain.List(names, most) + "\n"
}
