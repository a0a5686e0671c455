package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/checkpoint"
)

// diffLines is how much of a rewind's diff is shown.
const diffLines = 200

func (c *call) rewind() error {
	if c.args == "purge" {
		err := checkpoint.Forget(c.ctx, c.app.CheckpointDir(), "")
		if err == nil {
			c.ui.Show("The checkpoints of all projects are deleted.")
		}
		return err
	}
	keeper := c.app.Features().Checkpoints
	if keeper == nil {
		return errors.New("there are no checkpoints, since " + c.app.Features().NoCheckpoints + "; /tree takes the conversation back")
	}
	if tasks := c.app.Features().Tasks; tasks.Awaited() != nil {
		return errors.New("a subagent is at work in the background; wait for it, or stop it with /tasks")
	}
	if err := keeper.Await(c.ctx); err != nil {
		return err
	}
	if stack := checkpoint.Stack(c.args); stack == checkpoint.Undo || stack == checkpoint.Redo {
		return c.undoOrRedo(keeper, stack)
	}
	prompts := c.app.Log().Prompts()
	n, err := strconv.Atoi(c.args)
	switch {
	case len(prompts) == 0:
		return errors.New("there is no prompt to go back to")
	case c.args == "":
		return c.offerRewind(keeper, prompts)
	case err != nil || n < 1 || n > len(prompts):
		return fmt.Errorf("give a number from 1, for the latest prompt, to %d; or undo, redo or purge", len(prompts))
	}
	prompts = prompts[len(prompts)-n:]
	plan, err := c.planRewind(keeper, prompts)
	if err != nil {
		return err
	}
	return c.goBack(keeper, plan, prompts[0].EntryID)
}

// planRewind takes the prompts from the one to go back to, up to the latest.
func (c *call) planRewind(keeper *checkpoint.Keeper, prompts []history.Item) (*checkpoint.Plan, error) {
	c.ui.Busy("Comparing the files")
	var timestamps []int64
	for _, prompt := range prompts {
		timestamps = append(timestamps, prompt.Timestamp)
	}
	created, _ := time.Parse(time.RFC3339, c.app.Log().Header().Timestamp) // without it, a fork owns none of its parent's changes
	return keeper.PlanRewind(c.ctx, timestamps, created)
}

func (c *call) undoOrRedo(keeper *checkpoint.Keeper, stack checkpoint.Stack) error {
	record, ok := keeper.Top(stack)
	if !ok {
		return errors.New("there is nothing to " + c.args)
	}
	c.ui.Busy("Comparing the files")
	plan, err := keeper.PlanReturn(c.ctx, record)
	if err != nil {
		return err
	}
	entry := record.Entry
	if record.Foreign {
		entry = ""
	}
	if err := c.goBack(keeper, plan, entry); err != nil {
		return err
	}
	if record.Foreign && record.Entry != "" {
		c.ui.Show("That was in another session, whose conversation stays as it is. /resume and /tree lead to it.")
	}
	return keeper.Pop(record)
}

func (c *call) offerRewind(keeper *checkpoint.Keeper, prompts []history.Item) error {
	picker := Picker{Title: "Go back to before which prompt?", Verb: "choose", Ordered: true}
	for i, prompt := range slices.Backward(prompts) {
		picker.Items = append(picker.Items, Item{
			Prefix: fmt.Sprint(len(prompts)-i, " "),
			Label:  history.Preview(prompt.Content.Text()),
		})
	}
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return err
	}
	prompts = prompts[len(prompts)-1-pick.Index:]
	const both, files, conversation = "Files and conversation", "Only the files", "Only the conversation"
	q := Question{Title: "Take what back?"}
	plan, err := c.planRewind(keeper, prompts)
	switch {
	case errors.Is(err, checkpoint.ErrNoCheckpoint):
		q.Body = "That prompt has no checkpoint."
	case err != nil:
		return err
	case plan.Files() == 0:
		q.Body = strings.TrimSpace("There is no change to a file that can be taken back.\n" + leftFiles(plan.Report()))
	default:
		c.ui.Show(plan.Diff(diffLines) + leftFiles(plan.Report()))
		q.Body = "That changes " + plain.Count(plan.Files(), "file") + "."
		q.Offer(pith.ChoiceAllow, both)
		q.Offer(pith.ChoiceAllow, files)
	}
	q.Offer(pith.ChoiceAllow, conversation)
	q.Offer(pith.ChoiceRefuse, "Nothing")
	answer, err := c.ui.Ask(c.ctx, q)
	switch answer {
	case both:
		return c.goBack(keeper, plan, prompts[0].EntryID)
	case files:
		return c.goBack(keeper, plan, "")
	case conversation:
		return c.goBack(keeper, keeper.NoFiles(), prompts[0].EntryID)
	}
	return err
}

// goBack carries out a plan, and moves the conversation to an entry if one is given.
func (c *call) goBack(keeper *checkpoint.Keeper, plan *checkpoint.Plan, entry string) error {
	stack := checkpoint.Undo
	if c.args == string(stack) {
		stack = checkpoint.Redo
	}
	if err := c.askAboutDoubts(plan); err != nil {
		return err
	}
	leaf := ""
	if entry != "" {
		leaf = c.app.Log().Leaf()
	}
	c.ui.Busy("Rewinding")
	err := keeper.Apply(c.ctx, plan, stack, leaf)
	report := plan.Report()
	draft := ""
	if err == nil && entry != "" {
		draft, err = c.app.MoveTo(c.ctx, entry, pith.MoveOptions{})
	}
	if report.Changed() > 0 && (entry == "" || err != nil) {
		c.app.Session().Tell(pith.Note{
			Kind: "rewind",
			Text: "[The user has taken files back to an earlier state:]\n" + plan.Actions(),
		})
	}
	if err != nil && report.Changed() > 0 {
		return fmt.Errorf("%w\n%sThe conversation is as it was. /rewind %s takes back what has changed", err, changedFiles(report), stack)
	}
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Rewound. %s changed. /rewind %s takes this back.\n", plain.Count(report.Changed(), "file"), stack)
	c.ui.Show(strings.TrimSpace(summary + changedFiles(report) + leftFiles(report)))
	if _, interactive := c.ui.(Terminal); interactive && draft != "" {
		c.ui.Draft(draft)
	}
	return nil
}

func changedFiles(r checkpoint.Report) string {
	return fileList("Restored", r.Restored) + fileList("Removed", r.Removed) + fileList("Moved", r.Moved)
}

func leftFiles(r checkpoint.Report) string {
	return fileList("Left, since they changed outside this session's calls", r.Left[checkpoint.NotOurs]) +
		fileList("Left, since taking them back needs your yes", r.Left[checkpoint.NotAllowed]) +
		fileList("Left, since they have changed again or something is in their way", r.Left[checkpoint.ChangedMeanwhile]) +
		fileList("Not taken back, since pith keeps no copy of what is ignored, secret or large", r.Left[checkpoint.NoCopy])
}

// fileList returns a line that names the files, or "" if there are none.
func fileList(label string, names []string) string {
	const most = 50
	if len(names) == 0 {
		return ""
	}
	return label + ": " + plain.List(names, most) + "\n"
}
