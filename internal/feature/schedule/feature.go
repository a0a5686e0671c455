package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/histedit/editblock"
	"github.com/pith/pith/llm"
)

// Feature has /schedule, and submits each entry when it is due.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "schedule",
		Group: feature.GroupWork,
		Commands: []feature.Command{
			{
				Name:        "schedule",
				Usage:       "[when]",
				Description: "Send the lines below this one later",
				Run:         addEntry,
			},
		},
		Setup:     setUp,
		Lifecycle: feature.Lifecycle{Enter: dropOtherSessions},
		Input:     feature.Input{Due: submitDue, Pending: waitsForClock, Finish: reportLeft},
	}
}

func queueOf(host *feature.Host) *Queue {
	return feature.Value(&host.Values, func() *Queue { return New(host.Wake) })
}

func addEntry(c *feature.Call) error {
	// A fault in an edit block is better found now than at three in the morning.
	if _, payload, _ := strings.Cut(c.Raw, "\n"); editblock.Starts(payload) {
		if _, err := editblock.Parse(payload); err != nil {
			return err
		}
	}
	reply, err := queueOf(c.Host).Command(c.Raw, c.Session().Running() == nil)
	if err == nil {
		c.UI.Show(reply)
	}
	return err
}

// setUp keeps the queue up with the session.
func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	queue := queueOf(agent.Host)
	observe := func(e llm.Event) {
		switch {
		case e.Type == llm.MessageEnd && counts(e.Message):
			queue.MessageEnded()
		case e.Type == llm.AgentSettled:
			if !e.Aborted { // Whoever interrupts does not want the next task to start.
				queue.TaskEnded()
			}
			agent.Host.Wake()
		}
	}
	return pith.Hooks{OnEvent: observe}, nil
}

func counts(m *llm.Message) bool {
	return m.Role == llm.RoleUser || m.Role == llm.RoleAssistant && !m.Failed()
}

func dropOtherSessions(agent *feature.Agent) {
	if agent.Reason != feature.Reload && queueOf(agent.Host).Clear() > 0 {
		agent.Host.Notify("What was scheduled for the other session is cancelled.")
	}
}

// submitDue submits the next entry whose time has come. While the
// agent works, that is only ever a message, which becomes a follow-up.
func submitDue(_ context.Context, agent *feature.Agent, submit feature.Submit) (bool, error) {
	queue := queueOf(agent.Host)
	idle := agent.Session.Running() == nil
	entry, found := queue.Take(func(e Entry) bool { return idle || isMessage(e.Payload) })
	if !found {
		return false, nil
	}
	started, err := submit(cmp.Or(entry.Payload, "/continue"))
	if err == nil && editblock.Starts(entry.Payload) {
		started, err = submit("/continue")
	}
	// An entry that starts no run is a task all the same, or the next would wait for ever.
	if entry.FollowsTask && !started && !errors.Is(err, context.Canceled) {
		queue.TaskEnded()
	}
	return true, err
}

func isMessage(payload string) bool {
	return payload != "" && !editblock.Starts(payload) && !strings.HasPrefix(payload, "/")
}

func waitsForClock(agent *feature.Agent) (<-chan struct{}, bool) {
	_, timed := queueOf(agent.Host).Pending()
	return nil, timed > 0
}

func reportLeft(_ context.Context, agent *feature.Agent) bool {
	if left, _ := queueOf(agent.Host).Pending(); left > 0 {
		agent.Session.Notify(fmt.Sprintf("The work ended before %s came due.", plain.Count(left, "scheduled message")))
	}
	return false
}
