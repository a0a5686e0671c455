package command

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
)

func (c *call) newSession() error { return c.app.NewSession(c.ctx, "") }

func (c *call) clone() error {
	if err := c.app.Clone(c.ctx); err != nil {
		return err
	}
	c.ui.Show("This is a copy; the session that it came from stays as it was.")
	return nil
}

func (c *call) importSession() error {
	if c.args == "" {
		return errors.New("name the file: /import SESSION.jsonl")
	}
	return c.app.Import(c.ctx, pathArgument(c.args))
}

// pathArgument undoes what completion and dragging a file add to its path.
func pathArgument(args string) string { return strings.Trim(strings.TrimPrefix(args, "@"), `"'`) }

func (c *call) name() (err error) {
	name := c.args
	if name == "" {
		name, err = c.ui.Ask(c.ctx, Question{Title: "Name this session", Text: c.app.Session().Name()})
		if err != nil {
			return err
		}
	}
	if err = c.app.Session().SetName(name); err == nil && name != "" {
		c.showf("This session is named %s.", c.app.Session().Name())
	}
	return err
}

func (c *call) session() error {
	session := c.app.Session()
	log := c.app.Log()
	stats := log.Stats()
	model := c.app.CurrentModel(c.ctx)
	rows := [][2]string{
		{"Session", strings.TrimSpace(session.Name() + " " + session.ID())},
		{"File", cmp.Or(log.Path(), "none: it is kept in memory")},
		{"Model", fmt.Sprintf("%s, thinking %s", model, session.Thinking())},
		{"Messages", fmt.Sprintf("%d from you, %d from the model, %s", stats.UserMessages, stats.AssistantMessages, plain.Count(stats.ToolCalls, "tool call"))},
		{"Tokens", fmt.Sprintf("%d read, %d from the cache, %d written", stats.Input+stats.CacheWrite, stats.CacheRead, stats.Output)},
	}
	if tokens, measured := log.Tokens(); measured && model.ContextWindow > 0 {
		rows = append(rows, [2]string{"Context", fmt.Sprintf("%d of %d tokens", tokens, model.ContextWindow)})
	}
	if stats.Cost > 0 {
		rows = append(rows, [2]string{"Cost", fmt.Sprintf("$%.3f", stats.Cost)})
	}
	c.ui.Show(Columns(rows))
	return nil
}

var (
	renameSession = Action{"app.session.rename", "rename"}
	deleteSession = Action{"app.session.delete", "delete"}
)

func (c *call) resume() error {
	picker := Picker{Verb: "resume", Query: c.args}
	for everywhere := false; ; {
		sessions, err := c.app.Sessions(everywhere)
		if err != nil {
			return err
		}
		widen := Action{"tui.input.tab", "all folders"}
		picker.Title = "Sessions in this folder"
		picker.Empty = "There are no sessions here."
		if everywhere {
			picker.Title = "Sessions in all folders"
			widen.Verb = "this folder"
		}
		picker.Actions, picker.Items = []Action{widen, renameSession, deleteSession}, c.sessionItems(sessions, everywhere)
		pick, err := c.ui.Pick(c.ctx, picker)
		picker.Start = pick.Index
		picker.Query = pick.Query
		switch {
		case err != nil:
			return err
		case pick.Action == widen:
			everywhere = !everywhere
			picker.Start = 0
		case pick.Index < 0:
		case pick.Action == Action{}:
			c.ui.Busy("Opening the session")
			return c.app.SwitchSession(c.ctx, sessions[pick.Index].Path)
		default:
			if err := c.changeSession(sessions[pick.Index], pick.Action); err != nil && !errors.Is(err, ErrDismissed) {
				c.showf("Nothing was changed: %v.", err)
			}
		}
	}
}

func (c *call) sessionItems(sessions []history.Summary, withFolder bool) []Item {
	items := make([]Item, len(sessions))
	for i, s := range sessions {
		details := []string{age(time.Since(s.Modified)), plain.Count(s.Messages, "message")}
		if withFolder {
			details = append(details, plain.Path(s.Cwd, c.app.User.Home))
		}
		if c.app.BelongsToPi(s.Path) {
			details = append(details, "Pi's")
		}
		items[i] = Item{
			Label:    cmp.Or(s.Name, s.Opening, s.ID),
			Detail:   strings.Join(details, " · "),
			Keywords: s.ID,
			Marked:   s.Path == c.app.Log().Path(),
		}
		if s.Name != "" {
			items[i].Keywords = s.Opening + " " + s.ID
		}
	}
	return items
}

func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	}
	return fmt.Sprintf("%dd ago", d/day)
}

func (c *call) changeSession(s history.Summary, action Action) error {
	current := s.Path == c.app.Log().Path()
	switch {
	case c.app.BelongsToPi(s.Path):
		return errors.New("pith does not write in Pi's folder")
	case action == deleteSession && current:
		return errors.New("that is the session that you are in")
	case action == deleteSession:
		const yes = "Delete it"
		q := Question{Title: "Delete this session for good?", Body: cmp.Or(s.Name, s.Opening)}
		q.Offer(pith.ChoiceRefuse, "Keep it")
		q.Offer(pith.ChoiceAllow, yes)
		answer, err := c.ui.Ask(c.ctx, q)
		if err != nil || answer != yes {
			return err
		}
		return c.app.DeleteSession(c.ctx, s)
	}
	name, err := c.ui.Ask(c.ctx, Question{Title: "Name the session", Body: s.Opening, Text: s.Name})
	if err != nil {
		return err
	}
	if current {
		return c.app.Session().SetName(name)
	}
	return s.Rename(name)
}
