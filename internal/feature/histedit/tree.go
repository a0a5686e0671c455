package histedit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

var (
	editLabel  = feature.Action{Binding: "app.tree.editLabel", Verb: "label"}
	nextFilter = feature.Action{Binding: "app.tree.filter.cycleForward", Verb: "filter"}
)

func showTree(c *feature.Call) error {
	outline := c.Log().Outline()
	filter := c.Settings().Display.TreeFilter
	picker := feature.Picker{
		Verb:    "go there",
		Ordered: true,
		Actions: []feature.Action{editLabel, nextFilter},
		Empty:   "There is nothing to show.",
	}
	selected := -1
	for {
		var shown []int
		picker.Items, shown = drawTree(outline, filter)
		picker.Title = strings.TrimSuffix("Session tree: "+filter, ": default")
		picker.Start = slices.Index(shown, selected)
		if picker.Start < 0 {
			picker.Start = slices.IndexFunc(picker.Items, func(item feature.Item) bool { return item.Marked })
		}
		pick, err := c.UI.Pick(c.Context(), picker)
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
			err = askLabel(c, &outline[selected])
		default:
			if err = moveTo(c, outline[selected].ID); err == nil {
				return nil
			}
		}
		if err != nil && !errors.Is(err, feature.ErrDismissed) {
			return err
		}
	}
}

func askLabel(c *feature.Call, node *history.Node) error {
	label, err := c.UI.Ask(c.Context(), pith.Question{Title: "Label (empty to remove)", Body: node.Preview, Text: node.Label})
	if err != nil {
		return err
	}
	node.Label = history.Preview(label)
	return c.Session().SetLabel(node.ID, node.Label)
}

func moveTo(c *feature.Call, entryID string) error {
	move, err := c.Log().PlanMove(entryID)
	if err != nil {
		return err
	}
	var opts pith.MoveOptions
	if move.Left > 0 && !c.Settings().Display.SkipSummaryQuestion {
		opts, err = askAboutSummary(c, move.Left)
		if err != nil {
			return err
		}
	}
	if opts.Summarize {
		c.UI.Busy("Summarizing the branch")
	}
	draft, err := c.Sessions.MoveTo(c.Context(), entryID, opts)
	if err == nil && draft != "" {
		c.UI.Draft(draft)
	}
	return err
}

// askAboutSummary asks whether to summarize the messages that a move leaves behind.
func askAboutSummary(c *feature.Call, messagesLeft int) (opts pith.MoveOptions, err error) {
	const no, yes, focused = "No summary", "Summarize", "Summarize, with a focus"
	q := pith.Question{
		Title: "Take a summary along?",
		Body:  "You leave " + plain.Count(messagesLeft, "message") + " behind, and can come back at any time.",
	}
	q.Offer(pith.ChoiceRefuse, no)
	q.Offer(pith.ChoiceAllow, yes)
	q.Offer(pith.ChoiceAllow, focused)
	answer, err := c.UI.Ask(c.Context(), q)
	opts.Summarize = answer == yes || answer == focused
	if answer == focused {
		opts.Focus, err = c.UI.Ask(c.Context(), pith.Question{Title: "What should the summary focus on?"})
	}
	return opts, err
}

func passesFilter(n history.Node, filter string) bool {
	hasText := n.Role != "" && n.Role != llm.RoleSystem && !n.OnlyCalls
	switch filter {
	case "all":
		return true
	case "labeled-only":
		return n.Label != ""
	case "user-only":
		return n.Role == llm.RoleUser
	case "no-tools":
		return hasText && n.Role != llm.RoleToolResult
	}
	return hasText || n.Label != ""
}

// drawTree returns a row for each node that passes the filter, and which node
// that is. Rows are indented only where the tree branches.
func drawTree(outline []history.Node, filter string) (items []feature.Item, shown []int) {
	const root = -1
	// nearest has, for each node, the closest of itself and its ancestors that is shown.
	nearest := map[int]int{root: root}
	children := map[int][]int{}
	here := root
	for i, n := range outline {
		nearest[i] = nearest[n.Parent]
		if passesFilter(n, filter) {
			children[nearest[i]] = append(children[nearest[i]], i)
			nearest[i] = i
		}
		if n.Active {
			here = nearest[i]
		}
	}
	type row struct {
		node int
		// own is the prefix of this row, and below is that of its descendants.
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
		if indent := []rune(r.below); len(indent) > 2*deepest {
			r.below = string(indent[2:])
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

var speakers = map[llm.Role]string{
	llm.RoleUser:              "you",
	llm.RoleAssistant:         "model",
	llm.RoleBash:              "shell",
	llm.RoleCustom:            "note",
	llm.RoleBranchSummary:     "summary",
	llm.RoleCompactionSummary: "summary",
}

func treeItem(n history.Node, indent string, here bool) feature.Item {
	speaker := cmp.Or(n.Tool, speakers[n.Role], string(n.Role), string(n.Kind))
	item := feature.Item{Prefix: indent + speaker + ": ", Label: n.Preview, Keywords: speaker, Marked: here, Quiet: !n.Active}
	if n.Preview == "" { // An entry such as an edit says nothing but what it is.
		item.Prefix = indent
		item.Label = speaker
	}
	if n.Label != "" {
		item.Label = "[" + n.Label + "] " + item.Label
	}
	return item
}
