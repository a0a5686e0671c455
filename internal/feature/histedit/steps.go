package histedit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func deleteMessages(c *feature.Call) error {
	if _, isCount := feature.Number(c.Args); isCount || c.Args == "" {
		return repeat(c, "Deleted", "delete", c.Session().DeleteLast)
	}
	m, err := selectedOne(c)
	if err != nil {
		return err
	}
	return changeHistory(c, func() (string, error) {
		return "Deleted " + history.Describe(m.Message) + ".", c.Session().Delete(m.EntryID)
	})
}

func restore(c *feature.Call) error { return repeat(c, "Restored", "restore", c.Session().Restore) }

// repeat calls steps with the count in the arguments, and says which steps it took. Verb names the action, and did is
// its past tense.
func repeat(c *feature.Call, did, verb string, steps func(count int) ([]string, error)) error {
	count, ok := feature.Number(cmp.Or(c.Args, "1"))
	if !ok || count == 0 {
		return fmt.Errorf("say how many to %s, as in: /%[1]s 2", verb)
	}
	return changeHistory(c, func() (string, error) {
		done, err := steps(count)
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

func continueRun(c *feature.Call) error {
	if c.Args != "" {
		return errors.New("/continue takes no text; to have the reply go on from your words, add them to it with /edit")
	}
	last, ok := c.Log().Last()
	continuesReply := ok && last.Continuable() && c.Session().Routed().Model.API == llm.APIChatCompletions
	// The terminal shows a continued reply again from its start.
	if continuesReply && c.InTerminal() {
		c.UI.Show("The reply, continued:")
	}
	c.Result.Start = c.Session().Continue
	return nil
}

func swipe(c *feature.Call) error {
	last, ok := c.Log().Last()
	if !ok || last.Role != llm.RoleAssistant {
		return errors.New("the last message is not a reply; /continue asks for one")
	}
	versions, current, err := c.Session().Versions(last.EntryID)
	if err != nil {
		return err
	}
	wanted, isNumber := feature.Number(c.Args)
	switch {
	case c.Args == "":
		c.Showf("Version %d:", len(versions)+1)
		c.Result.Start = c.Session().Regenerate
		return nil
	case c.Args == "list":
		rows := make([][2]string, len(versions))
		for i, version := range versions {
			rows[i] = [2]string{fmt.Sprint(i + 1), history.Describe(version.Message)}
		}
		rows[current][0] += " *"
		c.UI.Show(feature.Columns(rows))
		return nil
	case c.Args == "prev":
		wanted = current
	case c.Args == "next":
		wanted = current + 2
	case !isNumber:
		return errors.New("/swipe takes a version's number, prev, next or list")
	}
	if wanted < 1 || wanted > len(versions) {
		return fmt.Errorf("there is no such version: this is %d of %d, and /swipe makes another", current+1, len(versions))
	}
	did := fmt.Sprintf("This is version %d of %d.", wanted, len(versions))
	if wanted == current+1 {
		c.UI.Show(did)
		return nil
	}
	return changeHistory(c, func() (string, error) {
		return did, c.Session().UseVersion(last.EntryID, versions[wanted-1].ID)
	})
}
