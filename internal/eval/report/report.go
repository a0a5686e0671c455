// Package report sums up the results of an eval, for the terminal, as JSON and as a page.
package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2/maybe"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/eval/results"
)

// These files are written beside the results.
const (
	PageFile = "report.html"
	JSONFile = "report.json"
)

// Report is all that the three forms show.
type Report struct {
	// Folder is where the paths of the runs' files start.
	Folder  string         `json:"folder"`
	Limits  results.Limits `json:"limits"`
	Repeats int            `json:"repeats"`
	// Planned is the number of runs that a whole eval has.
	Planned     int           `json:"planned"`
	Tasks       []string      `json:"tasks"`
	Arms        []Arm         `json:"arms"`
	Comparisons []Comparison  `json:"comparisons"`
	Runs        []results.Run `json:"runs"`

	cells map[cell][]results.Run
}

// cell names the runs of one arm on one task.
type cell struct{ task, arm string }

// Arm sums up the runs of one arm.
type Arm struct {
	results.Arm `json:",inline"`
	Runs        int `json:"runs"`
	Solved      int `json:"solved"`
	// Share is the part of the tasks that is solved. It is nil if the arm has no run.
	Share *Estimate `json:"share"`
	// PerSolved is what all runs cost, divided by the solved ones. Median is the cost of the middle solved run.
	// Both are nil if nothing is solved.
	PerSolved *Cost `json:"perSolved"`
	Median    *Cost `json:"medianSolved"`
	// Estimated says that some tokens were not counted by the server.
	Estimated bool `json:"tokensEstimated"`
	// Silent counts the runs in which the model was never asked.
	Silent int `json:"silent"`
	// Endings counts the runs by how they ended.
	Endings map[string]int   `json:"endings"`
	Servers []results.Server `json:"servers"`
}

// Cost is time and work. Its tokens are those that the server read anew or wrote.
type Cost struct {
	Seconds float64 `json:"seconds"`
	Tokens  float64 `json:"tokens"`
}

// Read makes the report of a folder of results.
func Read(dir string) (*Report, error) {
	plan, err := results.ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	stored, err := results.ReadRuns(dir)
	if err != nil {
		return nil, err
	}
	r := build(plan, stored)
	r.Folder = dir
	return r, nil
}

func build(plan results.Plan, stored map[results.Key]results.Run) *Report {
	r := &Report{
		Limits:  plan.Limits,
		Repeats: plan.Repeats,
		Planned: len(plan.Tasks) * len(plan.Arms) * plan.Repeats,
		cells:   map[cell][]results.Run{},
	}
	for _, task := range plan.Tasks {
		r.Tasks = append(r.Tasks, task.Name)
		for _, arm := range plan.Arms {
			for repeat := range plan.Repeats {
				if run, ok := stored[results.KeyOf(task, arm, repeat+1)]; ok {
					at := cell{task.Name, arm.Name}
					r.cells[at] = append(r.cells[at], run)
					r.Runs = append(r.Runs, run)
				}
			}
		}
	}
	for i, arm := range plan.Arms {
		r.Arms = append(r.Arms, r.sumUp(arm))
		for _, other := range plan.Arms[i+1:] {
			if comparison, ok := r.compare(arm.Name, other.Name); ok {
				r.Comparisons = append(r.Comparisons, comparison)
			}
		}
	}
	return r
}

func (r *Report) sumUp(planned results.Arm) Arm {
	arm := Arm{Arm: planned, Endings: map[string]int{}}
	var rates, seconds, tokens []float64
	var total Cost
	for _, task := range r.Tasks {
		runs := r.cells[cell{task, arm.Name}]
		if len(runs) > 0 {
			rates = append(rates, rate(runs))
		}
		for _, run := range runs {
			arm.note(run)
			total.Seconds += run.Seconds
			total.Tokens += float64(run.Tokens.Processed())
			if run.Solved {
				seconds = append(seconds, run.Seconds)
				tokens = append(tokens, float64(run.Tokens.Processed()))
			}
		}
	}
	if arm.Runs > 0 {
		arm.Share = new(share(rates))
	}
	if arm.Solved > 0 {
		arm.PerSolved = &Cost{Seconds: total.Seconds / float64(arm.Solved), Tokens: total.Tokens / float64(arm.Solved)}
		arm.Median = &Cost{Seconds: median(seconds), Tokens: median(tokens)}
	}
	return arm
}

func (a *Arm) note(run results.Run) {
	a.Runs++
	if run.Solved {
		a.Solved++
	}
	if run.Turns == 0 {
		a.Silent++
	}
	a.Endings[run.Ended]++
	a.Estimated = a.Estimated || run.Tokens.Estimated
	if run.Server != (results.Server{}) && !slices.Contains(a.Servers, run.Server) {
		a.Servers = append(a.Servers, run.Server)
	}
}

func solvedOf(runs []results.Run) []results.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run results.Run) bool { return !run.Solved })
}

func rate(runs []results.Run) float64 { return float64(len(solvedOf(runs))) / float64(len(runs)) }

// meanCost needs at least one run.
func meanCost(runs []results.Run) Cost {
	var cost Cost
	for _, run := range runs {
		cost.Seconds += run.Seconds / float64(len(runs))
		cost.Tokens += float64(run.Tokens.Processed()) / float64(len(runs))
	}
	return cost
}

// JSON returns the report as indented JSON.
func (r *Report) JSON() ([]byte, error) {
	data, err := jsonio.Marshal(r)
	if err != nil {
		return nil, err
	}
	data, err = jsontext.AppendFormat(nil, data, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// Save writes the page and the JSON into the folder of the results.
func (r *Report) Save() error {
	data, err := r.JSON()
	if err != nil {
		return err
	}
	err = errors.Join(
		maybe.WriteFile(filepath.Join(r.Folder, JSONFile), data, 0o600),
		maybe.WriteFile(filepath.Join(r.Folder, PageFile), []byte(r.page()), 0o600),
	)
	if err != nil {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	return nil
}
