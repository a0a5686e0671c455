package subagent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/feature/window"
	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/llm"
)

const usage = "[N | stop N | list]"

// manageAgents is /agents.
func manageAgents(c *feature.Call) error {
	all := runsOf(c.Agent()).list()
	words := strings.Fields(c.Args)
	switch {
	case len(words) == 0 && len(all) > 0 && c.InTerminal():
		return pickRun(c, all)
	case len(words) == 0 || c.Args == "list":
		listAgents(c, all)
		return nil
	}
	number, isNumber := feature.Number(words[len(words)-1])
	stops := len(words) == 2 && words[0] == "stop"
	switch {
	case !isNumber || len(words) > 1 && !stops:
		return errors.New("usage: /agents " + usage)
	case len(all) == 0:
		return errors.New("no subagent has worked in this session")
	case number < 1 || number > len(all):
		return fmt.Errorf("there is no agent %s; the latest is %d, and /agents lists them", words[len(words)-1], len(all))
	case stops:
		return stopRun(c, all[number-1])
	}
	return showRun(c, all[number-1], func() error { return stopRun(c, all[number-1]) })
}

// listAgents shows the kinds of agent, and then those that have worked in the session.
func listAgents(c *feature.Call, all []*run) {
	var kinds [][2]string
	for _, agent := range Of(c.Agent()).Agents {
		kinds = append(kinds, [2]string{agent.Name, fmt.Sprintf("%.80s (%s)", agent.Description, cmp.Or(c.Path(agent.Source), "built in"))})
	}
	lines := []string{feature.Columns(kinds)}
	if !slices.ContainsFunc(c.Session().Request().Tools, func(t llm.ToolSpec) bool { return t.Name == engine.ToolName }) {
		lines = append(lines, "The model is not offered them. For that, start with --tools +subagent.")
	}
	if len(all) > 0 {
		lines = append(lines, "", "In this session ("+howToOpen(all)+"):")
	}
	for _, r := range all {
		lines = append(lines, r.row(), "   "+r.shortTask())
	}
	c.UI.Show(c.Mask(strings.Join(lines, "\n")))
}

func (r *run) shortTask() string {
	return fmt.Sprintf("%.100s", strings.Join(strings.Fields(r.task), " "))
}

func (r *run) title() string { return fmt.Sprintf("%d. %s: %s", r.number, r.agent, r.shortTask()) }

// pickRun offers the agents that are at work, and then the others, the latest first.
func pickRun(c *feature.Call, all []*run) error {
	var atWork, over []*run
	for _, r := range all {
		if _, ended := r.state(); ended {
			over = slices.Insert(over, 0, r)
		} else {
			atWork = append(atWork, r)
		}
	}
	offered := slices.Concat(atWork, over)
	picker := feature.Picker{Title: "Subagents", Ordered: true, Verb: "show", Actions: []feature.Action{tasks.StopAction}}
	for _, r := range offered {
		doing, ended := r.state()
		picker.Items = append(picker.Items, feature.Item{Label: c.Mask(r.title()), Detail: doing.Step, Quiet: ended})
	}
	picker.Items = append(picker.Items, feature.Item{Label: "All kinds of agent", Detail: "/agents list", Quiet: true})
	pick, err := c.UI.Pick(c.Context(), picker)
	switch {
	case err != nil || pick.Index < 0:
		return err
	case pick.Index == len(offered):
		listAgents(c, nil)
		return nil
	}
	stop := func() error { return stopRun(c, offered[pick.Index]) }
	if pick.Action == tasks.StopAction {
		return stop()
	}
	return showRun(c, offered[pick.Index], stop)
}

func stopRun(c *feature.Call, r *run) error {
	if err := r.interrupt(); err != nil {
		return err
	}
	c.Showf("The agent %d is stopped.", r.number)
	return nil
}

// showRun shows a transcript: live in the terminal, and elsewhere as it is now. Stop is what the key for that does.
func showRun(c *feature.Call, r *run, stop func() error) error {
	messages, err := r.messages()
	if err != nil {
		return fmt.Errorf("cannot show the agent %d: %w", r.number, err)
	}
	terminal, inTerminal := c.UI.(feature.Terminal)
	if !inTerminal {
		c.UI.Show(c.Mask(r.row() + "\n\n" + asText(messages)))
		return nil
	}
	page := feature.Page{Title: c.Mask(r.title()), Changed: r.transcript.changed}
	page.Messages = func() []*llm.Message {
		if now, err := r.messages(); err == nil { // If its file has gone, the page stays as it was.
			messages = now
		}
		return messages
	}
	if _, ended := r.state(); !ended {
		page.Actions = []feature.Action{tasks.StopAction}
	}
	if _, err := terminal.Page(c.Context(), page); err != nil {
		return err
	}
	return stop()
}

func asText(messages []*llm.Message) string {
	isSystem := func(m *llm.Message) bool { return m.Role == llm.RoleSystem }
	return strings.TrimSpace(window.DescribeMessages(slices.DeleteFunc(messages, isSystem)))
}

// showTask shows the agents of a task in the background.
func showTask(c *feature.Call, id string, runs []*run) error {
	switch {
	case len(runs) == 1:
		return showRun(c, runs[0], func() error { return tasks.StopForUser(c, id) })
	case c.InTerminal():
		return pickRun(c, runs)
	}
	c.UI.Show(rows(runs) + "\n" + howToOpen(runs))
	return nil
}
