package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
)

const usage = "[ID | stop ID | background]"

// StopAction is the key that stops a task, in the list and on the task's page.
var StopAction = feature.Action{Binding: "app.tasks.stop", Verb: "stop"}

// manageTasks is /tasks.
func manageTasks(c *feature.Call) error {
	words := strings.Fields(c.Args)
	switch {
	case len(words) == 0:
		return listTasks(c)
	case len(words) == 1 && words[0] == "background":
		return moveToBackground(c)
	case len(words) == 1 && words[0] != "stop":
		return showTask(c, words[0])
	case len(words) == 2 && words[0] == "stop":
		return StopForUser(c, words[1])
	}
	return errors.New("usage: /tasks " + usage)
}

func moveToBackground(c *feature.Call) error {
	outcome, err := MoveForUser(c.Agent())
	if err == nil {
		c.UI.Show(outcome)
	}
	return err
}

// MoveForUser is /tasks background, and returns what to tell the user. It may be called from any goroutine.
func MoveForUser(agent *feature.Agent) (outcome string, err error) {
	if !HasBackground(agent) {
		return "", errors.New(`background commands are off; to have them, take "-background" out of --tools and defaultTools`)
	}
	ids, err := Of(agent.Host).MoveToBackground()
	if err != nil {
		return "", err
	}
	if len(ids) == 0 {
		return "The command has already ended.", nil
	}
	var lines []string
	for _, id := range ids {
		lines = append(lines, "The command goes on in the background. /tasks "+id+" shows it.")
	}
	return strings.Join(lines, "\n"), nil
}

// StopForUser ends a task, and tells the user and the model.
func StopForUser(c *feature.Call, id string) error {
	if err := Of(c.Host).Stop(id); err != nil {
		return err
	}
	c.UI.Show("The task is stopped.")
	c.Session().Tell(pith.Note{Kind: "task", Text: "[The user has ended the background task " + id + ".]"})
	return nil
}

func listTasks(c *feature.Call) error {
	tasks := Of(c.Host)
	if items, ids := tasks.items(); c.InTerminal() && len(items) > 0 {
		return pickTask(c, items, ids)
	}
	var rows [][2]string
	for _, task := range tasks.List() {
		text := task.shortTitle()
		rows = append(rows, [2]string{task.ID + " " + plain.Duration(time.Since(task.Began)), strings.TrimSpace(text + "\n" + task.Progress)})
	}
	c.UI.Show(cmp.Or(feature.Columns(rows), "Nothing runs in the background."))
	return nil
}

func pickTask(c *feature.Call, items []feature.Item, ids []string) error {
	picker := feature.Picker{Title: "Background tasks", Items: items, Ordered: true, Verb: "show", Actions: []feature.Action{StopAction}}
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil || pick.Index < 0 {
		return err
	}
	if pick.Action == StopAction {
		return StopForUser(c, ids[pick.Index])
	}
	return showTask(c, ids[pick.Index])
}

// items returns the picker's rows with the id of each: the tasks that run, and then those that have ended, the latest first.
func (t *Tasks) items() (items []feature.Item, ids []string) {
	for _, running := range t.List() {
		latest, _, _ := strings.Cut(running.Progress, "\n")
		detail := plain.Duration(time.Since(running.Began))
		if latest != "" && !strings.HasPrefix(latest, savedIn) {
			detail += " · " + latest
		}
		items = append(items, feature.Item{Label: running.ID + " " + running.shortTitle(), Detail: detail})
		ids = append(ids, running.ID)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, ended := range slices.Backward(t.ended) {
		if !slices.Contains(ids, ended.ID) {
			items = append(items, feature.Item{Label: ended.ID + " " + ended.shortTitle(), Detail: ended.fate(), Quiet: true})
			ids = append(ids, ended.ID)
		}
	}
	return items, ids
}

// fate says in a word how a task has ended. The caller holds [Tasks.mu].
func (t *task) fate() string {
	switch {
	case t.stopped:
		return "stopped"
	case t.result.IsError:
		return "failed"
	}
	return "ended"
}

// showTask shows what a task has printed: live in the terminal, and elsewhere as it is now.
func showTask(c *feature.Call, id string) error {
	shown, err := Of(c.Host).find(id, nil)
	if err != nil {
		return err
	}
	terminal, inTerminal := c.UI.(feature.Terminal)
	switch {
	case shown.show != nil:
		return shown.show(c, id)
	case shown.leftovers != nil && isClosed(shown.done):
		c.UI.Show(shown.result.Content.Text())
	case shown.leftovers != nil:
		c.Showf("%s\nThe task was %s. What it prints is not kept.", shown.shortTitle(), describeLeftovers(shown.leftovers))
	case inTerminal:
		return pageOutput(c, terminal, shown)
	default:
		c.UI.Show(shown.command.status())
	}
	return nil
}

func pageOutput(c *feature.Call, terminal feature.Terminal, shown *task) error {
	page := feature.Page{
		Title:   fmt.Sprintf("%s $ %s", shown.ID, shown.shortTitle()),
		Text:    shown.command.watched,
		Changed: shown.command.recent.changed,
	}
	if !isClosed(shown.done) {
		page.Actions = []feature.Action{StopAction}
	}
	if _, err := terminal.Page(c.Context(), page); err != nil {
		return err
	}
	return StopForUser(c, shown.ID)
}
