package tasks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// leftoverStopTime is how long processes that have been killed may take to go.
const leftoverStopTime = 5 * time.Second

// adopt makes a task of what a script has left running, and returns its id.
func (s *scope) adopt(script string, left sandbox.Leftovers) string {
	adopted := &task{Task: Task{Title: script, Began: time.Now()}, owner: s, leftovers: &left, cancel: left.Stop}
	_ = s.tasks.add(adopted, 0) // Leftovers that have an owner are never refused.
	go func() {
		<-left.Done
		s.tasks.finish(adopted, tool.Text("The processes of task "+adopted.ID+" have ended."), "")
	}()
	return adopted.ID
}

func describeLeftovers(left *sandbox.Leftovers) string {
	if pids := listPIDs(left); pids != "" {
		return "left running by that command, as process " + pids
	}
	return "left running by that command"
}

func listPIDs(left *sandbox.Leftovers) string {
	if left.PIDs == nil {
		return ""
	}
	var pids []string
	for _, pid := range left.PIDs() {
		pids = append(pids, strconv.Itoa(pid))
	}
	return strings.Join(pids, " ")
}

// releaseLeftovers is for the last session's end. It stops what cannot or should not outlive pith, and names the rest.
func (s *scope) releaseLeftovers(tasks []*task) {
	var ending []*task
	for _, left := range tasks {
		pids := listPIDs(left.leftovers)
		switch {
		case left.leftovers.PIDs != nil && pids == "": // They have ended since the last look.
		case left.leftovers.PIDs == nil || dependsOnPith(left.Title):
			ending = append(ending, left)
		default:
			s.session.Notify(fmt.Sprintf("Still running: %s\nTo stop it: kill -- %s", left.shortTitle(), pids))
		}
	}
	s.stopAll(ending)
}

// dependsOnPith reports whether a script starts a job that writes to pith, and shows no wish for that job to stay.
// Without pith, the job would fail at its next write, and a server would keep its port all the same.
func dependsOnPith(script string) bool {
	detaches := func(word string) bool { return strings.Contains(script, word) }
	return startsJob(script) && !slices.ContainsFunc([]string{">", "nohup", "setsid", "disown"}, detaches)
}

// startsJob reports whether a script seems to have a "&" that starts a job. Other scripts leave processes
// running only by the way, such as a build tool's daemon.
func startsJob(script string) bool {
	script = strings.NewReplacer("&&", "", "|&", "", ">&", "").Replace(script) + "\n"
	return slices.ContainsFunc([]string{"& ", "&\t", "&\n", "&)", "&'", `&"`}, func(operator string) bool {
		return strings.Contains(script, operator)
	})
}
