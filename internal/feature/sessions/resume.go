package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
)

var (
	renameSession = feature.Action{Binding: "app.session.rename", Verb: "rename"}
	deleteSession = feature.Action{Binding: "app.session.delete", Verb: "delete"}
)

func resume(c *feature.Call) error {
	picker := feature.Picker{Verb: "resume", Query: c.Args}
	everywhere := false
	for {
		dir := c.Project().Dir
		if everywhere {
			dir = ""
		}
		sessions, err := c.Store.List(dir)
		if err != nil {
			return err
		}
		widen := feature.Action{Binding: "tui.input.tab", Verb: "all folders"}
		picker.Title = "Sessions in this folder"
		picker.Empty = "There are no sessions here."
		if everywhere {
			picker.Title = "Sessions in all folders"
			widen.Verb = "this folder"
		}
		picker.Actions = []feature.Action{widen, renameSession, deleteSession}
		picker.Items = sessionItems(c, sessions, everywhere)
		pick, err := c.UI.Pick(c.Context(), picker)
		picker.Start = pick.Index
		picker.Query = pick.Query
		switch {
		case err != nil:
			return err
		case pick.Action == widen:
			everywhere = !everywhere
			picker.Start = 0
		case pick.Index < 0:
		case pick.Action == feature.Action{}:
			c.UI.Busy("Opening the session")
			return c.Sessions.Switch(c.Context(), sessions[pick.Index].Path)
		default:
			if err := changeSession(c, sessions[pick.Index], pick.Action); err != nil && !errors.Is(err, feature.ErrDismissed) {
				c.Showf("Nothing was changed: %v.", err)
			}
		}
	}
}

func sessionItems(c *feature.Call, sessions []history.Summary, withFolder bool) []feature.Item {
	items := make([]feature.Item, len(sessions))
	for i, s := range sessions {
		details := []string{age(time.Since(s.Modified)), plain.Count(s.Messages, "message")}
		if origin := cmp.Or(s.Name, s.Opening); s.IsFork && !strings.HasSuffix(s.Title(), origin) {
			details = append(details, "from "+history.Quote(origin))
		}
		if withFolder {
			details = append(details, c.Path(s.Cwd))
		}
		if c.Store.BelongsToPi(s.Path) {
			details = append(details, "Pi's")
		}
		items[i] = feature.Item{
			Label:    s.Title(),
			Detail:   strings.Join(details, " · "),
			Keywords: s.ID,
			Marked:   s.Path == c.Log().Path(),
		}
		if s.Name != "" || s.IsFork {
			items[i].Keywords = s.Name + " " + s.Opening + " " + s.ID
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

func changeSession(c *feature.Call, s history.Summary, action feature.Action) error {
	current := s.Path == c.Log().Path()
	switch {
	case c.Store.BelongsToPi(s.Path):
		return errors.New("pith does not write in Pi's folder")
	case action == deleteSession && current:
		return errors.New("that is the session that you are in")
	case action == deleteSession:
		const yes = "Delete it"
		q := pith.Question{Title: "Delete this session for good?", Body: s.Title()}
		q.Offer(pith.ChoiceRefuse, "Keep it")
		q.Offer(pith.ChoiceAllow, yes)
		answer, err := c.UI.Ask(c.Context(), q)
		if err != nil || answer != yes {
			return err
		}
		return c.Sessions.Delete(c.Context(), s)
	}
	name, err := c.UI.Ask(c.Context(), pith.Question{Title: "Name the session", Body: s.Opening, Text: s.Name})
	if err != nil {
		return err
	}
	if current {
		return c.Session().SetName(name)
	}
	return s.Rename(name)
}
