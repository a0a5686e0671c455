package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/shell"
	"github.com/pith/pith/tool"
)

// maxDoublings bounds how often a wait lasts twice as long as the one before. So a long build costs few
// requests, and the loop breaker still ends a model that keeps waiting for a server.
const maxDoublings = 4

// noteControl remembers a wait or a kill before hooks see it, since some of those wrap every command in another.
func (s *scope) noteControl(_ context.Context, call *tool.Call) (*tool.Tool, error) {
	s.controls.Delete(call.ID)
	if call.Name == "bash" {
		script := bash.Shown(call.Arguments)
		if _, ok := shell.ParseControl(script); ok {
			s.controls.Store(call.ID, script)
		}
	}
	return nil, nil
}

// controlOf returns the wait or kill that a call is, if any. Script is its command as the hooks have left it.
func (s *scope) controlOf(call tool.Call, script string) (shell.Control, bool) {
	stored, _ := s.controls.LoadAndDelete(call.ID)
	if written, _ := stored.(string); written != "" && strings.Contains(script, written) {
		script = written
	}
	return shell.ParseControl(script)
}

// control carries out a wait or a kill. Timeout, unless it is zero, bounds each wait.
func (s *scope) control(ctx context.Context, call tool.Call, control shell.Control, timeout time.Duration) (tool.Result, error) {
	var named []*task
	for _, id := range control.IDs {
		found, err := s.tasks.find(id, s)
		if err != nil {
			return tool.Result{}, err
		}
		named = append(named, found)
	}
	var texts []string
	var combined tool.Result
	held, endHold := s.hold(true)
	defer endHold()
	for _, each := range named {
		var result tool.Result
		if control.Stop {
			result = s.tasks.kill(each)
		} else {
			result = s.wait(ctx, call, each, timeout, held)
		}
		if len(named) == 1 {
			return result, nil
		}
		texts = append(texts, "## "+each.ID+"\n"+result.Content.Text())
		combined.IsError = combined.IsError || result.IsError
		combined.Unfinished = combined.Unfinished || result.Unfinished
	}
	combined.Content = tool.Text(strings.Join(texts, "\n\n")).Content
	return combined, nil
}

// kill stops a task for the model.
func (t *Tasks) kill(killed *task) tool.Result {
	if isClosed(killed.done) {
		return tool.Text("Task " + killed.ID + " had already ended.")
	}
	if err := t.stop(killed); err != nil {
		result := tool.Text(err.Error())
		result.IsError = true
		return result
	}
	text := "Task " + killed.ID + " is stopped."
	if killed.command != nil {
		text = killed.command.withLeftovers(text)
	}
	return tool.Text(text)
}

// wait returns a task's result, or says that it is still running. It never ends the task.
func (s *scope) wait(ctx context.Context, call tool.Call, awaited *task, timeout time.Duration, held *hold) tool.Result {
	t := s.tasks
	t.mu.Lock()
	limit := s.MoveAfter << min(awaited.waits, maxDoublings)
	awaited.waits++
	awaited.reminded = false
	takesResult := awaited.owner == s // A subagent must still be told of its own command.
	if takesResult {
		awaited.waiters++
	}
	t.mu.Unlock()
	if timeout > 0 {
		limit = min(timeout, s.MoveAfter<<maxDoublings)
	}
	if awaited.command != nil {
		stop := awaited.command.follow(call)
		defer stop()
	}

	var why string
	select {
	case <-awaited.done:
	case <-ctx.Done():
		why = "The wait was cancelled"
	case <-call.Steered:
		why = "The user has sent a message"
	case <-held.released:
		why = "The user does not want to wait"
	case <-time.After(limit):
		why = "The wait has lasted " + plain.Duration(limit)
	}

	t.mu.Lock()
	if takesResult {
		awaited.waiters--
	}
	ending := awaited.ending
	t.mu.Unlock()
	if ending {
		<-awaited.done
		result := awaited.result
		result.Content = slices.Clone(result.Content) // Hooks may change it, and it can be asked for again.
		return result
	}
	held.id = awaited.ID
	soFar := ""
	if awaited.command != nil {
		soFar = awaited.command.soFar()
	}
	result := tool.Text(output.WithNote(soFar, fmt.Sprintf("%s, and task %s is still running. A server never ends by itself.", why, awaited.ID)))
	result.Unfinished = true
	return result
}

type stopArguments struct {
	tool.Compact
	ID string `json:"id"`
}

// StopTool returns task_stop.
func (t *Tasks) StopTool() tool.Tool {
	stop := tool.Func("task_stop", "End a task that runs in the background.", t.runStop)
	stop.Aliases = []string{"TaskStop", "KillShell", "KillBash"}
	stop.ParameterAliases = map[string]string{"id": "task_id"}
	stop.Subject = arguments.Subject("id")
	stop.Harmless = true
	return stop
}

func (t *Tasks) runStop(ctx context.Context, _ tool.Call, args stopArguments) (tool.Result, error) {
	found, err := t.find(args.ID, scopeOf(ctx))
	if err != nil {
		return tool.Result{}, err
	}
	return t.kill(found), nil
}
