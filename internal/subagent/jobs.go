package subagent

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/pith/pith/tool"
)

// Job is a task, together with the way to have it done.
type Job struct {
	// Agent is the name that stands in the report.
	Agent string
	Task  string
	// Run does the task, to which a chain may have added, and says how far it is, first before any wait.
	// It returns the agent's last message, which may be of some use even with an error.
	Run func(ctx context.Context, task string, progress func(Progress)) (answer string, err error)
}

type outcome struct {
	answer string
	err    error
}

// RunAll does jobs side by side, or chained, and returns the report for the model. Progress may be nil.
func RunAll(ctx context.Context, jobs []Job, chained bool, progress func(tool.Result)) tool.Result {
	lines := &progressLines{jobs: jobs, show: progress, lines: make([]string, len(jobs))}
	if chained {
		return report(jobs, runChain(ctx, jobs, lines))
	}
	return report(jobs, runSideBySide(ctx, jobs, lines))
}

// runSideBySide starts each job once the one before has reported, so that they come to the server in the order given.
func runSideBySide(ctx context.Context, jobs []Job, lines *progressLines) []outcome {
	outcomes := make([]outcome, len(jobs))
	var running sync.WaitGroup
	for i, job := range jobs {
		begun := make(chan struct{})
		markBegun := sync.OnceFunc(func() { close(begun) })
		running.Go(func() {
			defer markBegun()
			answer, err := job.Run(ctx, job.Task, func(now Progress) {
				lines.set(i, now)
				markBegun()
			})
			outcomes[i] = outcome{answer, err}
		})
		<-begun
	}
	running.Wait()
	return outcomes
}

// runChain gives each job the answer of the one before. It stops at the first that fails.
func runChain(ctx context.Context, jobs []Job, lines *progressLines) []outcome {
	var outcomes []outcome
	for i, job := range jobs {
		task := job.Task
		if i > 0 {
			task = withPrevious(task, outcomes[i-1].answer)
		}
		answer, err := job.Run(ctx, task, lines.setter(i))
		outcomes = append(outcomes, outcome{answer, err})
		if err != nil {
			break
		}
	}
	return outcomes
}

func withPrevious(task, previous string) string {
	if strings.Contains(task, "{previous}") {
		return strings.ReplaceAll(task, "{previous}", previous)
	}
	return task + "\n\nThe agent before you answered:\n" + previous
}

// report joins the outcomes of those jobs that have run.
func report(jobs []Job, outcomes []outcome) tool.Result {
	var parts []string
	failed := false
	for i, o := range outcomes {
		text := o.answer
		if o.err != nil {
			failed = true
			text = strings.TrimSpace("It failed: " + o.err.Error() + "\n" + text)
		}
		if len(jobs) > 1 {
			text = fmt.Sprintf("## %d. %s\n%s", i+1, jobs[i].Agent, text)
		}
		parts = append(parts, text)
	}
	result := tool.Text(strings.Join(parts, "\n\n"))
	result.IsError = failed
	return result
}

// progressLines shows a line for each job that has begun.
type progressLines struct {
	jobs []Job
	show func(tool.Result)

	mu    sync.Mutex
	lines []string
}

// setter returns the function through which a job replaces its line.
func (p *progressLines) setter(index int) func(Progress) {
	return func(now Progress) { p.set(index, now) }
}

func (p *progressLines) set(index int, now Progress) {
	if p.show == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lines[index] = p.jobs[index].Agent + ": " + now.String()
	var begun []string
	for _, line := range p.lines {
		if line != "" {
			begun = append(begun, line)
		}
	}
	p.show(tool.Text(strings.Join(begun, "\n")))
}
