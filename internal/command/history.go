package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

func historyCommands() []Command {
	return []Command{
		builtIn("edit", "[N|text]", "Rewrite a message; 0 is the newest", whenIdle((*call).edit)),
		builtIn("continue", "", "Have the model go on, even in mid-thought", whenIdle((*call).continueRun)),
		builtIn("swipe", "[N|prev|next|list]", "Get another version of the last reply", whenIdle((*call).swipe)),
		builtIn("delete", "[N|text]", "Drop the newest results, calls and messages", whenIdle((*call).delete)),
		builtIn("restore", "[N]", "Undo deletes", whenIdle((*call).restore)),
		builtIn("copy", `[N|"text"]`, "Copy a message to the clipboard", (*call).copy),
		builtIn("fork", "[N|text]", "Start a new session from a message", (*call).fork),
		builtIn("schedule", "[when]", "Send the lines below this one later", (*call).schedule),
		builtIn("compact", "[N] [20K] [focus]", "Summarize the older messages", whenIdle((*call).compact)),
		builtIn("context", "[full]", "Show what fills the window", (*call).context),
		builtIn("cache", "[N]", "Show what recent requests reused, and why not", (*call).cache),
	}
}

func whenIdle(run func(*call) error) func(*call) error {
	return func(c *call) error {
		if c.app.Session().Running() != nil {
			return errors.New("the agent is at work: interrupt it first, or put this on the line below /schedule")
		}
		return run(c)
	}
}

// rewrite changes the history, and says what that did and what it will cost. A
// change that stops halfway returns both what it did and the error.
func (c *call) rewrite(change func(*history.Log) (string, error)) error {
	log := c.app.Log()
	before := log.Prompt().Messages
	rebuilds := log.Rebuilds()
	count := len(log.Messages())
	thought := lastThought(log)
	did, err := change(log)
	if log.Rebuilds() == rebuilds && len(log.Messages()) == count {
		return err
	}
	c.app.Revise()
	if cost := c.cost(before, log.Prompt().Messages) + c.thoughtCost(thought); cost == 0 {
		c.ui.Show(did + "\nThe model has nothing to read again.")
	} else if cost == 1 {
		c.ui.Show(did + "\nThe model has about 1 token to read anew.")
	} else {
		c.showf("%s\nThe model has about %s tokens to read anew.", did, c.tokens(cost))
	}
	return err
}

// cost returns the tokens of a prompt that follow what it shares with the one
// before: the server's count if that comes soon, and else an estimate.
func (c *call) cost(before, now []*llm.Message) int {
	changed := beyond(before, now, func(a, b *llm.Message) bool { return a.Role == b.Role && sameJSON(a.Content, b.Content) })
	if len(changed) == 0 {
		return 0
	}
	ctx, cancel := context.WithTimeout(c.ctx, 2*time.Second)
	defer cancel()
	old := c.app.PromptTokens(ctx, before)
	tokens := c.app.PromptTokens(ctx, now)
	if old != nil && tokens != nil {
		return len(beyond(old, tokens, func(a, b int) bool { return a == b }))
	}
	return max(c.app.Log().Scale().Tokens(changed...), 1)
}

// lastThought returns the thinking of the last message, if that is a reply.
func lastThought(log *history.Log) string {
	if last, ok := log.Last(); ok {
		return last.Content.Thinking()
	}
	return ""
}

// thoughtCost estimates what /continue has to read of a last reply that is only
// a thought, and so is in no prompt. Old is the thought that was last before.
func (c *call) thoughtCost(old string) int {
	log := c.app.Log()
	last, ok := log.Last()
	if !ok || last.Content.Text() != "" || !last.Continuable() || c.app.Session().Model().API != llm.APIChatCompletions {
		return 0
	}
	changed := beyond([]byte(old), []byte(last.Content.Thinking()), func(a, b byte) bool { return a == b })
	return log.Scale().Tokens(history.UserText(string(changed)))
}

// beyond returns what follows the start that now shares with old.
func beyond[T any](old, now []T, same func(a, b T) bool) []T {
	shared := 0
	for shared < min(len(old), len(now)) && same(old[shared], now[shared]) {
		shared++
	}
	return now[shared:]
}

func (c *call) tokens(n int) string { return plain.Tokens(n, c.app.Settings().Display.TokenCountBase) }

func (c *call) delete() error {
	if _, isCount := number(c.args); isCount || c.args == "" {
		return c.repeat("Deleted", "delete", (*history.Log).DeleteLast)
	}
	m, err := c.selectedOne()
	if err != nil {
		return err
	}
	return c.rewrite(func(log *history.Log) (string, error) {
		return "Deleted " + history.Describe(m.Message) + ".", log.Delete(m.EntryID)
	})
}

func (c *call) restore() error { return c.repeat("Restored", "restore", (*history.Log).RestoreLast) }

// repeat takes as many steps as the arguments say, or as it can.
func (c *call) repeat(did, verb string, steps func(*history.Log, int) ([]string, error)) error {
	count, ok := number(cmp.Or(c.args, "1"))
	if !ok || count == 0 {
		return fmt.Errorf("say how many to %s, as in: /%[1]s 2", verb)
	}
	return c.rewrite(func(log *history.Log) (string, error) {
		done, err := steps(log, count)
		if len(done) == 0 && err == nil {
			return "", fmt.Errorf("there is nothing left to %s; /tree leads back to any earlier state", verb)
		}
		const named = 3
		if len(done) > named+1 {
			done = append(done[:named], fmt.Sprint("and ", len(done)-named, " more"))
		}
		return did + " " + strings.Join(done, ", ") + ".", err
	})
}

func (c *call) continueRun() error {
	if c.args != "" {
		return errors.New("/continue takes no text; to have the reply go on from your words, add them to it with /edit")
	}
	_, watched := c.ui.(Terminal)
	mayPrefill := c.app.Session().Model().API == llm.APIChatCompletions
	if last, ok := c.app.Log().Last(); ok && watched && mayPrefill && last.Continuable() { // it is shown again from its start
		c.ui.Show("The reply, continued:")
	}
	c.outcome.Start = c.app.Session().Continue
	return nil
}

func (c *call) swipe() error {
	last, ok := c.app.Log().Last()
	if !ok || last.Role != llm.RoleAssistant {
		return errors.New("the last message is not a reply; /continue asks for one")
	}
	versions, current := c.app.Log().Versions(last.EntryID)
	wanted, isNumber := number(c.args)
	switch {
	case c.args == "":
		c.showf("Version %d:", len(versions)+1)
		c.outcome.Start = c.app.Session().Regenerate
		return nil
	case c.args == "list":
		rows := make([][2]string, len(versions))
		for i, version := range versions {
			rows[i] = [2]string{fmt.Sprint(i + 1), history.Describe(version.Message)}
		}
		rows[current][0] += " *"
		c.ui.Show(Columns(rows))
		return nil
	case c.args == "prev":
		wanted = current
	case c.args == "next":
		wanted = current + 2
	case !isNumber:
		return errors.New("/swipe takes a version's number, prev, next or list")
	}
	if wanted < 1 || wanted > len(versions) {
		return fmt.Errorf("there is no such version: this is %d of %d, and /swipe makes another", current+1, len(versions))
	}
	did := fmt.Sprintf("This is version %d of %d.", wanted, len(versions))
	if wanted == current+1 {
		c.ui.Show(did)
		return nil
	}
	return c.rewrite(func(log *history.Log) (string, error) { return did, log.Revert(last.EntryID, versions[wanted-1]) })
}

func (c *call) fork() (err error) {
	var from indexed
	if c.args == "" {
		from.EntryID, err = c.pickFork()
	} else {
		from, err = c.selectedOne()
	}
	if err != nil {
		return err
	}
	draft, err := c.app.Fork(c.ctx, from.EntryID)
	if err != nil {
		return err
	}
	c.ui.Show("This is a fork. The old session stays as it was.")
	if draft != "" {
		c.ui.Draft(draft)
	}
	return nil
}

// pickFork offers what was said on this branch, before its compactions too.
func (c *call) pickFork() (entryID string, err error) {
	picker := Picker{
		Title:   "Fork before a prompt, or after a reply",
		Verb:    "fork",
		Ordered: true,
		Empty:   "There is no message yet.",
	}
	var ids []string
	for _, n := range c.app.Log().Outline() {
		if n.Active && n.Role == llm.RoleUser {
			picker.Start = len(ids)
		}
		if n.Active && (n.Role == llm.RoleUser || n.Role == llm.RoleAssistant) {
			picker.Items = append(picker.Items, treeItem(n, "", false))
			ids = append(ids, n.ID)
		}
	}
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return "", err
	}
	return ids[pick.Index], nil
}
