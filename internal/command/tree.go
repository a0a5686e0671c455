package command

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

var (
	editLabel  = Action{"app.tree.editLabel", "label"}
	nextFilter = Action{"app.tree.filter.cycleForward", "filter"}
)

func (c *call) tree() error {
	outline := c.app.Log().Outline()
	filter := c.app.Settings().Display.TreeFilter
	picker := Picker{
		Verb:    "go there",
		Ordered: true,
		Actions: []Action{editLabel, nextFilter},
		Empty:   "There is nothing to show.",
	}
	for selected := -1; ; {
		var shown []int
		picker.Items, shown = drawTree(outline, filter)
		picker.Title = strings.TrimSuffix("Session tree: "+filter, ": default")
		picker.Start = slices.Index(shown, selected)
		if picker.Start < 0 {
			picker.Start = slices.IndexFunc(picker.Items, func(item Item) bool { return item.Marked })
		}
		pick, err := c.ui.Pick(c.ctx, picker)
		picker.Query = pick.Query
		if err == nil && pick.Index >= 0 {
			selected = shown[pick.Index]
		}
		switch {
		case err != nil:
			return err
		case pick.Action == nextFilter:
			filter = config.TreeFilters[(slices.Index(config.TreeFilters, filter)+1)%len(config.TreeFilters)]
		case pick.Index < 0:
		case pick.Action == editLabel:
			err = c.label(&outline[selected])
		default:
			if err = c.moveTo(outline[selected].ID); err == nil {
				return nil
			}
		}
		if err != nil && !errors.Is(err, ErrDismissed) {
			return err
		}
	}
}

func (c *call) label(node *history.Node) error {
	label, err := c.ui.Ask(c.ctx, Question{Title: "Label (empty to remove)", Body: node.Preview, Text: node.Label})
	if err != nil {
		return err
	}
	node.Label = history.Preview(label)
	return c.app.Log().Append(history.Entry{Kind: history.KindLabel, TargetID: node.ID, Label: node.Label})
}

func (c *call) moveTo(entryID string) error {
	move, err := c.app.Log().PlanMove(entryID)
	if err != nil {
		return err
	}
	var opts pith.MoveOptions
	if move.Left > 0 && !c.app.Settings().Display.SkipSummaryQuestion {
		const no, yes, focused = "No summary", "Summarize", "Summarize, with a focus"
		q := Question{
			Title: "Take a summary along?",
			Body:  "You leave " + plain.Count(move.Left, "message") + " behind, and can come back at any time.",
		}
		q.Offer(pith.ChoiceRefuse, no)
		q.Offer(pith.ChoiceAllow, yes)
		q.Offer(pith.ChoiceAllow, focused)
		answer, err := c.ui.Ask(c.ctx, q)
		opts.Summarize = answer == yes || answer == focused
		if answer == focused {
			opts.Focus, err = c.ui.Ask(c.ctx, Question{Title: "What should the summary focus on?"})
		}
		if err != nil {
			return err
		}
	}
	if opts.Summarize {
		c.ui.Busy("Summarizing the branch")
	}
	draft, err := c.app.MoveTo(c.ctx, entryID, opts)
	if err == nil && draft != "" {
		c.ui.Draft(draft)
	}
	return err
}

func passes(n history.Node, filter string) bool {
	spoken := n.Role != "" && n.Role != llm.RoleSystem && !n.OnlyCalls
	switch filter {
	case "all":
		return true
	case "labeled-only":
		return n.Label != ""
	case "user-only":
		return n.Role == llm.RoleUser
	case "no-tools":
		return spoken && n.Role != llm.RoleToolResult
	}
	return spoken || n.Label != ""
}

// drawTree returns a row for each node that passes the filter, and which node
// that is. Rows are indented only where the tree branches.
func drawTree(outline []history.Node, filter string) (items []Item, shown []int) {
	const root = -1
	nearest := map[int]int{root: root}
	children := map[int][]int{}
	here := root
	for i, n := range outline {
		nearest[i] = nearest[n.Parent]
		if passes(n, filter) {
			children[nearest[i]] = append(children[nearest[i]], i)
			nearest[i] = i
		}
		if n.Active {
			here = nearest[i]
		}
	}
	type row struct {
		node int
		// own stands before this row, and below before those of its descendants.
		own, below string
	}
	for stack := []row{{node: root}}; len(stack) > 0; {
		r := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if r.node != root {
			items = append(items, treeItem(outline[r.node], r.own, r.node == here))
			shown = append(shown, r.node)
		}
		const deepest = 12
		if rails := []rune(r.below); len(rails) > 2*deepest {
			r.below = string(rails[2:])
		}
		for i, child := range slices.Backward(children[r.node]) {
			switch siblings := len(children[r.node]); {
			case siblings == 1:
				stack = append(stack, row{child, r.below, r.below})
			case i == siblings-1:
				stack = append(stack, row{child, r.below + "└ ", r.below + "  "})
			default:
				stack = append(stack, row{child, r.below + "├ ", r.below + "│ "})
			}
		}
	}
	return items, shown
}

func treeItem(n history.Node, rails string, here bool) Item {
	speaker := cmp.Or(n.Tool, map[llm.Role]string{
		llm.RoleUser:              "you",
		llm.RoleAssistant:         "model",
		llm.RoleBash:              "shell",
		llm.RoleCustom:            "note",
		llm.RoleBranchSummary:     "summary",
		llm.RoleCompactionSummary: "summary",
	}[n.Role], string(n.Role), string(n.Kind))
	item := Item{Prefix: rails + speaker + ": ", Label: n.Preview, Keywords: speaker, Marked: here, Quiet: !n.Active}
	if n.Label != "" {
		item.Label = "[" + n.Label + "] " + n.Preview
	}
	return item
}
