package subagent

import (
	"context"
	"errors"
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

// echo returns a job that answers with its task in brackets, and fails if that is "fail".
func echo(agent, task string) Job {
	run := func(_ context.Context, task string, progress func(Progress)) (string, error) {
		progress(Progress{Step: "working"})
		if task == "fail" {
			return "half", errors.New("broken")
		}
		return "[" + task + "]", nil
	}
	return Job{Agent: agent, Task: task, Run: run}
}

func TestTheReport(t *testing.T) {
	for _, test := range []struct {
		name            string
		jobs            []Job
		chained, failed bool
		want            string
	}{
		{name: "one job has no heading", jobs: []Job{echo("a", "x")}, want: "[x]"},
		{
			name:   "a failure keeps the other answers",
			jobs:   []Job{echo("a", "fail"), echo("b", "y")},
			failed: true,
			want:   "## 1. a\nIt failed: broken\nhalf\n\n## 2. b\n[y]",
		},
		{
			name:    "a chain fills in the answer before",
			jobs:    []Job{echo("a", "x"), echo("b", "{previous}!")},
			chained: true,
			want:    "## 1. a\n[x]\n\n## 2. b\n[[x]!]",
		},
		{
			name:    "a chain adds the answer before",
			jobs:    []Job{echo("a", "x"), echo("b", "y")},
			chained: true,
			want:    "## 1. a\n[x]\n\n## 2. b\n[y\n\nThe agent before you answered:\n[x]]",
		},
		{
			name:    "a chain stops at a failure",
			jobs:    []Job{echo("a", "fail"), echo("b", "y")},
			chained: true,
			failed:  true,
			want:    "## 1. a\nIt failed: broken\nhalf",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := RunAll(t.Context(), test.jobs, test.chained, nil)
			testkit.Equal(t, result.Content.Text(), test.want)
			testkit.Equal(t, result.IsError, test.failed)
		})
	}
}

func TestProgressHasALineForEachJobThatHasBegun(t *testing.T) {
	var shown []string
	RunAll(t.Context(), []Job{echo("a", "x"), echo("b", "y")}, true, func(r tool.Result) {
		shown = append(shown, r.Content.Text())
	})
	testkit.Equal(t, len(shown), 2)
	testkit.Equal(t, shown[0], "a: working")
	testkit.Equal(t, shown[1], "a: working\nb: working")
}
