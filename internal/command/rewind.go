package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/ext/checkpoint"
	"github.com/pith/pith/internal/history"
	"github.com/pith/pith/internal/plain"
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
		ref, pop, ok := keeper.Top(stack)
		if !ok {
			return errors.New("this session has nothing to " + c.args)
		}
		if err := c.goBack(keeper, ref); err != nil {
			return err
		}
		return pop()
	}
	prompts := c.app.Log().Prompts()
	slices.Reverse(prompts)
	n, err := strconv.Atoi(c.args)
	switch {
	case len(prompts) == 0:
		return errors.New("there is no prompt to go back to")
	case c.args == "":
		return c.offerRewind(keeper, prompts)
	case err != nil || n < 1 || n > len(prompts):
		return fmt.Errorf("give a number from 1, for the latest prompt, to %d; or undo, redo or purge", len(prompts))
	}
	tree := keeper.Before(prompts[n-1].Timestamp)
	if tree == "" {
		return errors.New("that prompt has no checkpoint: it is from a one-shot run, or too old. /tree takes only the conversation back")
	}
	return c.goBack(keeper, checkpoint.Ref{Tree: tree, Entry: prompts[n-1].EntryID})
}

func (c *call) offerRewind(keeper *checkpoint.Keeper, prompts []history.Item) error {
	picker := Picker{Title: "Go back to before which prompt?", Verb: "choose", Ordered: true}
	for i, prompt := range prompts {
		picker.Items = append(picker.Items, Item{Prefix: fmt.Sprint(i+1, " "), Label: history.Preview(prompt.Content.Text())})
	}
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return err
	}
	const both, files, conversation = "Files and conversation", "Only the files", "Only the conversation"
	ref := checkpoint.Ref{Tree: keeper.Before(prompts[pick.Index].Timestamp), Entry: prompts[pick.Index].EntryID}
	q := Question{Title: "Take what back?", Body: "That prompt has no checkpoint.", Choices: []string{conversation}}
	if ref.Tree != "" {
		c.ui.Busy("Comparing the files")
		plan, err := keeper.Plan(c.ctx, ref.Tree)
		if err != nil {
			return err
		}
		if q.Body = "The files are as they were."; plan.Files() > 0 {
			c.ui.Show(plan.Diff(diffLines) + skipped(plan))
			q.Body, q.Choices = "That changes "+plain.Count(plan.Files(), "file")+".", []string{both, files, conversation}
		}
	}
	switch answer, err := c.ui.Ask(c.ctx, q); {
	case err != nil:
		return err
	case answer == files:
		ref.Entry = ""
	case answer == conversation:
		ref.Tree = ""
	}
	return c.goBack(keeper, ref)
}

// goBack first stores the state that it leaves.
func (c *call) goBack(keeper *checkpoint.Keeper, to checkpoint.Ref) (err error) {
	stack := checkpoint.Undo
	if c.args == string(stack) {
		stack = checkpoint.Redo
	}
	var from checkpoint.Ref
	var plan *checkpoint.Plan
	var said []string
	if to.Entry != "" {
		from.Entry = c.app.Log().Leaf()
	}
	if c.ui.Busy("Rewinding"); to.Tree != "" {
		if plan, err = keeper.Plan(c.ctx, to.Tree); err != nil {
			return err
		}
		from.Tree = plan.Now
	}
	if err := keeper.Push(c.ctx, stack, from); err != nil {
		return err
	}
	if plan != nil {
		if err := plan.Apply(); err != nil {
			return fmt.Errorf("%w\nThe conversation is as it was. /rewind %s takes back what has changed", err, stack)
		}
		said = append(said, plain.Count(plan.Files(), "file")+" changed.", skipped(plan))
	}
	draft := ""
	if to.Entry == "" && plan.Files() > 0 {
		c.app.Session().Tell(pith.Note{Kind: "rewind", Text: "[The user has taken files back to an earlier state:]\n" + plan.Diff(0)})
	} else if to.Entry != "" {
		if draft, err = c.app.MoveTo(c.ctx, to.Entry, pith.MoveOptions{}); err != nil {
			return err
		}
	}
	c.ui.Show(strings.Join(strings.Fields("Rewound. "+strings.Join(said, " ")+" /rewind "+string(stack)+" takes this back."), " "))
	if _, interactive := c.ui.(Terminal); interactive && draft != "" {
		c.ui.Draft(draft)
	}
	return nil
}

func skipped(plan *checkpoint.Plan) string {
	const most = 10
	if len(plan.Skipped) == 0 {
		return ""
	}
	more := ""
	if len(plan.Skipped) > most {
		more = fmt.Sprintf(" and %d more", len(plan.Skipped)-most)
	}
	return "Left as they are, like all that git ignores, since they are secret or large: " + strings.Join(plan.Skipped[:min(len(plan.Skipped), most)], ", ") + more + "."
}
