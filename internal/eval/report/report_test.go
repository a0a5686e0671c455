package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/eval/results"
	. "github.com/pith/pith/internal/testkit"
)

// reportOf has the arms a and b. Each letter of a text is a task, which the arm solves (y), fails (n) or has not tried (-).
// A run of a takes 10 seconds, and one of b about 20.
func reportOf(repeats int, a, b string) *Report {
	plan := results.Plan{Repeats: repeats, Arms: []results.Arm{{Name: "a"}, {Name: "b"}}}
	stored := map[results.Key]results.Run{}
	for i := range a {
		task := results.Task{Name: fmt.Sprint("task", i)}
		plan.Tasks = append(plan.Tasks, task)
		for arm, letter := range []byte{a[i], b[i]} {
			for repeat := 1; repeat <= repeats && letter != '-'; repeat++ {
				key := results.KeyOf(task, plan.Arms[arm], repeat)
				tokens := results.Tokens{Input: 1000, Cached: 600, Output: 100}
				stored[key] = results.Run{Key: key, Solved: letter == 'y', Seconds: float64(10 + arm*(9+i)), Tokens: tokens}
			}
		}
	}
	return build(plan, stored)
}

func TestSharesHaveWilsonsInterval(t *testing.T) {
	for outcomes, want := range map[string]string{
		"yyyyynnnnn": "50% (24 to 76)",
		"nnnnnnnnnn": "0% (0 to 28)",
		"yyyyyyyyyy": "100% (72 to 100)",
	} {
		t.Run(outcomes, func(t *testing.T) {
			Equal(t, describeShare(*reportOf(1, outcomes, outcomes).Arms[0].Share), want)
		})
	}
}

func TestStudentsQuantileBeyondTheTable(t *testing.T) {
	for degrees, want := range map[int]string{11: "2.20", 19: "2.09", 100: "1.98"} {
		t.Run(fmt.Sprint(degrees), func(t *testing.T) { Equal(t, fmt.Sprintf("%.2f", student(degrees)), want) })
	}
}

// An exact sign test draws the same line, between five tasks and six.
func TestWhatIsNoise(t *testing.T) {
	rest := strings.Repeat("n", 14)
	for _, c := range []struct {
		name       string
		repeats    int
		a, b, want string
	}{
		{"five of twenty", 1, "yyyyyn" + rest, "nnnnnn" + rest, "may be only noise"},
		{"six of twenty", 1, "yyyyyy" + rest, "nnnnnn" + rest, "a solves more, beyond the noise"},
		{"five of five", 1, "yyyyy", "nnnnn", "may be only noise"},
		{"six of six, the other way", 1, "nnnnnn", "yyyyyy", "b solves more, beyond the noise"},
		{"two tasks, often repeated", 50, "yy", "nn", "may be only noise"},
		{"tasks that one arm has not tried", 1, "yyyyyyyy", "n-------", "better on 1 of 1 task"},
		{"the same", 1, "yn", "yn", "no difference"},
		{"time", 1, "yyy", "yyy", "a takes 0.50 times the time (0.44 to 0.57) and 1.00 times the tokens (1.00 to 1.00, which may be only noise)"},
	} {
		t.Run(c.name, func(t *testing.T) { Contains(t, reportOf(c.repeats, c.a, c.b).Comparisons[0].Summary, c.want) })
	}
}

func TestFailedRunsArePartOfTheCost(t *testing.T) {
	r := reportOf(1, "ynnn", "----")
	Equal(t, *r.Arms[0].PerSolved, Cost{Seconds: 40, Tokens: 2000})
	Equal(t, *r.Arms[0].Median, Cost{Seconds: 10, Tokens: 500})
	Contains(t, r.Text(false), "Only 4 of 8 runs are done.")
	data, err := r.JSON()
	NoError(t, err)
	Contains(t, string(data), `"share": null`)
}

func TestNamesStayText(t *testing.T) {
	const name = "<script>\"\x1b[2J"
	plan := results.Plan{Repeats: 1, Tasks: []results.Task{{Name: name}}, Arms: []results.Arm{{Name: name, Command: name}, {Name: "b"}}}
	stored := map[results.Key]results.Run{}
	for _, arm := range plan.Arms {
		key := results.KeyOf(plan.Tasks[0], arm, 1)
		stored[key] = results.Run{Key: key, Ended: name, Server: results.Server{Build: name}, Files: results.Files{Session: "javascript:" + name}}
	}
	r := build(plan, stored)
	Contains(t, r.page(), "&lt;script&gt;&#34;", "<svg")
	Lacks(t, r.page(), "<script", "\x1b", `href="javascript`)
	Lacks(t, r.Text(true), "\x1b[2J")
}
