package goal

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/feature/goal/testguard"
	"github.com/pith/pith/internal/feature/tasks"
)

// mostNamed is how many files a message names.
const mostNamed = 20

// goal is one check, from when it is set until it is cleared or replaced.
type goal struct {
	command string
	tests   *testguard.Guard
	// status says in a word or two how the latest check has gone. It is nil before the first.
	status atomic.Pointer[string]

	// The fields below belong to the run.

	// objected and refused are the keys of the changes to the tests that the model was last told to
	// take back, and that the user has last refused.
	objected, refused string
}

func (g *gate) newGoal(command string, changes testguard.Changes) *goal {
	agent := g.agent
	box := agent.Session.Sandbox()
	root := box.Dir()
	if root == agent.Project.Dir && !agent.Sandbox.IsRemote() {
		root = checkpoint.RootOf(agent)
	}
	opts := testguard.Options{
		Sandbox:       box,
		Root:          root,
		Command:       command,
		Home:          agent.Host.User.Home,
		HasBackground: func() bool { return len(tasks.Of(agent.Host).List()) > 0 },
		Foreign: func(names []string) {
			agent.Session.Notify("These tests have changed outside the model's calls, and count as they are now: " + list(names))
		},
	}
	return &goal{command: command, tests: testguard.New(opts, changes)}
}

// list joins the names of files for a message.
func list(names []string) string {
	return strings.ReplaceAll(plain.Visible(plain.List(names, mostNamed)), "\n", `\n`)
}

// quote returns the command as it stands in a message.
func (g *gate) quote(current *goal) string {
	return "`" + plain.Visible(g.agent.Host.Mask(current.command)) + "`"
}

func (g *gate) setStatus(current *goal, status string) {
	current.status.Store(&status)
	g.showStatus()
}

// showStatus puts the goal in the footer.
func (g *gate) showStatus() {
	const widest = 40
	panel := feature.Panel{Key: "goal", Place: feature.Status}
	if current := g.goal.Load(); current != nil {
		command := plain.Line(g.agent.Host.Mask(current.command))
		if letters := []rune(command); len(letters) > widest {
			command = string(letters[:widest-1]) + "…"
		}
		text := "goal: " + command
		if status := current.status.Load(); status != nil && *status != "" {
			text += " (" + *status + ")"
		}
		panel.Lines = []string{text}
	}
	g.agent.Host.Show(panel)
}

func goalCommand(c *feature.Call) error {
	g := gateOf(c.Agent())
	switch strings.ToLower(c.Args) {
	case "":
		c.UI.Show(g.describe())
	case "off", "clear", "none":
		g.set(nil)
		c.UI.Show("There is no goal now.")
	default:
		g.set(g.newGoal(withoutBackticks(c.Args), nil))
		c.UI.Show(g.describe())
	}
	return nil
}

// withoutBackticks takes a command that was pasted as Markdown for what it says. A shell would run its output.
func withoutBackticks(command string) string {
	inner := strings.Trim(command, "`")
	if command != "`"+inner+"`" || strings.Contains(inner, "`") || strings.TrimSpace(inner) == "" {
		return command
	}
	return strings.TrimSpace(inner)
}

// set puts a goal in force, or none, and stores that.
func (g *gate) set(next *goal) {
	g.goal.Store(next)
	g.resetTries()
	g.save()
	g.showStatus()
}

func (g *gate) describe() string {
	current := g.goal.Load()
	if current == nil {
		return "There is no goal. /goal COMMAND sets a check that must pass before the model may stop."
	}
	text := fmt.Sprintf("The goal is that %s passes. pith runs it whenever the model would stop, up to %s for a prompt. /goal off clears it.",
		g.quote(current), plain.Count(maxTries.In(g.agent.Host.Settings()), "time"))
	if status := current.status.Load(); status != nil && *status != "" {
		text += "\nThe latest check: " + *status + "."
	}
	return text
}
