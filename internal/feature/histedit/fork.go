package histedit

import (
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func fork(c *feature.Call) (err error) {
	var from indexedMessage
	if c.Args == "" {
		from.EntryID, err = pickFork(c)
	} else {
		from, err = selectedOne(c)
	}
	if err != nil {
		return err
	}
	draft, err := c.Sessions.Fork(c.Context(), from.EntryID)
	if err != nil {
		return err
	}
	c.UI.Show("This is a fork. The old session stays as it was.")
	if draft != "" {
		c.UI.Draft(draft)
	}
	return nil
}

// pickFork offers what was said on this branch, before its compactions too.
func pickFork(c *feature.Call) (entryID string, err error) {
	picker := feature.Picker{
		Title:   "Fork before a prompt, or after a reply",
		Verb:    "fork",
		Ordered: true,
		Empty:   "There is no message yet.",
	}
	var ids []string
	for _, n := range c.Log().Outline() {
		if n.Active && n.Role == llm.RoleUser {
			picker.Start = len(ids)
		}
		if n.Active && (n.Role == llm.RoleUser || n.Role == llm.RoleAssistant) {
			picker.Items = append(picker.Items, treeItem(n, "", false))
			ids = append(ids, n.ID)
		}
	}
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil {
		return "", err
	}
	return ids[pick.Index], nil
}
