package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
)

func newSession(c *feature.Call) error { return c.Sessions.New(c.Context(), "") }

func clone(c *feature.Call) error {
	if err := c.Sessions.Clone(c.Context()); err != nil {
		return err
	}
	c.UI.Show("This is a copy; the session that it came from stays as it was.")
	return nil
}

func importSession(c *feature.Call) error {
	if c.Args == "" {
		return errors.New("name the file: /import SESSION.jsonl")
	}
	return c.Sessions.Import(c.Context(), feature.PathArgument(c.Args))
}

func nameSession(c *feature.Call) (err error) {
	name := c.Args
	if name == "" {
		name, err = c.UI.Ask(c.Context(), pith.Question{Title: "Name this session", Text: c.Session().Name()})
		if err != nil {
			return err
		}
	}
	if err = c.Session().SetName(name); err == nil && name != "" {
		c.Showf("This session is named %s.", c.Session().Name())
	}
	return err
}

func showSession(c *feature.Call) error {
	session := c.Session()
	log := c.Log()
	stats := log.Stats()
	model := c.Models.Current(c.Context())
	chosen := fmt.Sprintf("%s, thinking %s", model, session.Thinking())
	if routed := session.Routed(); routed.Model.String() != model.String() {
		chosen += fmt.Sprintf(" → %s, thinking %s", routed.Model, routed.Thinking)
	}
	calls := plain.Count(stats.ToolCalls, "tool call")
	rows := [][2]string{
		{"Session", strings.TrimSpace(session.Name() + " " + session.ID())},
		{"File", cmp.Or(log.Path(), "none: it is kept in memory")},
		{"Model", chosen},
		{"Messages", fmt.Sprintf("%d from you, %d from the model, %s", stats.UserMessages, stats.AssistantMessages, calls)},
		{"Tokens", fmt.Sprintf("%d read, %d from the cache, %d written", stats.Input+stats.CacheWrite, stats.CacheRead, stats.Output)},
	}
	if tokens, measured := log.Tokens(); measured && model.ContextWindow > 0 {
		rows = append(rows, [2]string{"Context", fmt.Sprintf("%d of %d tokens", tokens, model.ContextWindow)})
	}
	if stats.Cost > 0 {
		rows = append(rows, [2]string{"Cost", fmt.Sprintf("$%.3f", stats.Cost)})
	}
	if costs := log.ReplyCosts(); len(costs) > 1 {
		for _, name := range slices.Sorted(maps.Keys(costs)) {
			rows = append(rows, [2]string{"", fmt.Sprintf("$%.3f for the replies of %s", costs[name], name)})
		}
	}
	c.UI.Show(feature.Columns(rows))
	return nil
}
