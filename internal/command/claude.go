package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/internal/feature/todo"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// yielding returns the commands of pith's own that give way to a file of the same name.
func yielding() []Command {
	return []Command{
		builtIn("plan", "[off|TASK]", "Have the model plan, and change nothing", (*call).plan),
		builtIn("rewind", "[N|undo|redo|purge]", "Take files and conversation back to before a prompt", whenIdle((*call).rewind)),
		builtIn("permissions", "[MODE]", "Show the rules, or change the mode", (*call).permissions),
		builtIn("hooks", "", "Show the hooks", (*call).hooks),
		builtIn("agents", "", "Show the subagents", (*call).agents),
		builtIn("tasks", "[stop ID]", "Show what runs in the background", (*call).tasks),
		builtIn("todos", "", "Show the model's list", (*call).todos),
		builtIn("memory", "", "Show which instructions are loaded", (*call).memory),
		builtIn("output-style", "[NAME]", "Choose how the model answers", (*call).outputStyle),
		builtIn("init", "", "Have the model write this project's instructions", (*call).initProject),
	}
}

// claudeCommands returns the commands and skills from Claude Code's folders.
func claudeCommands(a *app.App) (list []Command) {
	for _, s := range a.Project().Claude.Skills {
		if !s.ForUser {
			continue
		}
		command := Command{
			Name:        s.Name,
			Usage:       s.Hint,
			Description: s.Description,
			Origin:      Template,
			Source:      config.Source{Path: s.Path, Source: "auto", Scope: "user", Origin: "top-level"},
			run: func(c *call) error {
				c.ui.Busy("Running /" + s.Name)
				return c.send(c.app.Features().Skills.Prompt(c.ctx, s, c.args))
			},
		}
		if s.Root != "" {
			command.Source.Scope = "project"
		}
		if s.Folder {
			command.Origin = Skill
		}
		list = append(list, command)
	}
	return list
}

func (c *call) path(path string) string { return plain.Path(path, c.app.User.Home) }

func (c *call) plan() error {
	features := c.app.Features()
	if planning := features.Policy.Mode() == permission.Plan; c.args == "off" || c.args == "" && planning {
		c.ui.Show("Plan mode is off.")
		return features.SetMode(features.Policy.Base())
	}
	if err := features.SetMode(permission.Plan); err != nil || c.args != "" && c.args != "on" {
		return c.send(c.args, err)
	}
	c.ui.Show("Plan mode is on: nothing is changed until you approve a plan. /plan turns it off.")
	return nil
}

func (c *call) permissions() error {
	features := c.app.Features()
	if c.args != "" {
		mode, err := permission.ParseMode(c.args)
		if err == nil {
			err = features.SetMode(mode)
		}
		if err == nil {
			c.showf("The mode is %s, until pith exits.", mode)
		}
		return err
	}
	rules := features.Policy.InForce()
	rows := [][2]string{{"mode", string(features.Policy.Mode())}}
	for _, kind := range []permission.Kind{permission.Deny, permission.Ask, permission.Allow} {
		for _, rule := range *rules.List(kind) {
			rows = append(rows, [2]string{fmt.Sprintf("%s %s", kind, plain.Visible(rule.Text)), c.path(rule.Source)})
		}
	}
	c.ui.Show(Columns(rows))
	return nil
}

func (c *call) hooks() error {
	var lines []string
	runner := c.app.Features().Hooks
	for _, h := range runner.List() {
		line := fmt.Sprintf("%s: %s (%s)", strings.TrimSpace(h.Event+" "+h.Matcher), strings.Join(strings.Fields(plain.Visible(h.Action())), " "), c.path(h.Source))
		if lacks := h.Lacks(); lacks != "" {
			line = "NOT RUN, since " + lacks + ". " + line
		}
		lines = append(lines, line)
	}
	if runner.Disabled {
		lines = append(lines, "The setting disableAllHooks keeps all of them from running.")
	}
	c.ui.Show(cmp.Or(strings.Join(lines, "\n"), "There are no hooks."))
	return nil
}

func (c *call) agents() error {
	var rows [][2]string
	for _, agent := range c.app.Features().Team.Agents {
		rows = append(rows, [2]string{agent.Name, fmt.Sprintf("%.80s (%s)", agent.Description, cmp.Or(c.path(agent.Source), "built in"))})
	}
	text := Columns(rows)
	if !slices.ContainsFunc(c.app.Session().Request().Tools, func(t llm.ToolSpec) bool { return t.Name == subagent.ToolName }) {
		text += "\nThe model is not offered them. For that, start with --tools +subagent."
	}
	c.ui.Show(text)
	return nil
}

func (c *call) tasks() error {
	tasks := c.app.Features().Tasks
	if id, stops := strings.CutPrefix(c.args, "stop "); stops {
		err := tasks.Stop(strings.TrimSpace(id))
		if err == nil {
			c.ui.Show("The task is stopped.")
			c.app.Session().Tell(pith.Note{Kind: "task", Text: "[The user has ended the background task " + id + ".]"})
		}
		return err
	} else if c.args != "" {
		return errors.New("usage: /tasks [stop ID]")
	}
	var rows [][2]string
	for _, task := range tasks.List() {
		text := fmt.Sprintf("%.100s", strings.Join(strings.Fields(task.Title), " "))
		rows = append(rows, [2]string{task.ID + " " + plain.Duration(time.Since(task.Began)), strings.TrimSpace(text + "\n" + task.Progress)})
	}
	c.ui.Show(cmp.Or(Columns(rows), "Nothing runs in the background."))
	return nil
}

func (c *call) todos() error {
	c.ui.Show(cmp.Or(strings.Join(todo.Lines(c.app.Log(), false), "\n"), "There is no list. The model keeps one if it has the tool: --tools +todo."))
	return nil
}

func (c *call) memory() error {
	var rows [][2]string
	for _, file := range c.app.Project().ContextFiles {
		rows = append(rows, [2]string{output.Size(int64(len(file.Content))), c.path(file.Path)})
	}
	for _, file := range c.app.Project().Claude.Memory() {
		rows = append(rows, [2]string{output.Size(int64(len(file.Content))), c.path(file.Path)})
	}
	c.ui.Show(cmp.Or(Columns(rows), "No instructions are loaded. /init has the model write some."))
	return nil
}

func (c *call) outputStyle() error {
	setup := c.app.Project().Claude
	picker := Picker{
		Title: "Output style",
		Verb:  "choose",
		Items: []Item{{Label: "default", Marked: setup.Style == ""}},
	}
	var names []string
	for _, style := range setup.AllStyles() {
		picker.Items = append(picker.Items, Item{
			Label:  style.Name,
			Detail: style.Description,
			Marked: style.Name == setup.Style,
		})
		names = append(names, style.Name)
	}
	at := slices.IndexFunc(picker.Items, func(item Item) bool { return strings.EqualFold(item.Label, c.args) })
	if _, interactive := c.ui.(Terminal); at < 0 && (c.args != "" || !interactive) {
		return errors.New("name one of the styles: default, " + strings.Join(names, ", "))
	} else if at < 0 {
		pick, err := c.ui.Pick(c.ctx, picker)
		at = pick.Index
		if err != nil {
			return err
		}
	}
	return whenIdle(func(c *call) error {
		if err := errors.Join(c.app.SaveSetting(picker.Items[at].Label, "outputStyle"), c.app.Reload(c.ctx)); err != nil {
			return err
		}
		c.showf("The style is %s. The server reads the conversation anew.", cmp.Or(c.app.Project().Claude.Style, "default"))
		return nil
	})(c)
}

func (c *call) initProject() error {
	return c.send(strings.TrimSpace("Study this project, and write AGENTS.md in its root for agents that will work here. If it or a CLAUDE.md exists, improve that file instead. "+
		"Give the commands that build, test and lint, also for one test; the layout that takes several files to grasp; and the conventions that the code does not show. "+
		"Take over what matters from the README and from other agents' rule files. Check each command, leave out general advice, and stay under 100 lines.\n\n"+c.args), nil)
}
