package report

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/plain"
)

// Comparison sets one arm against another, task by task.
type Comparison struct {
	Arm   string `json:"arm"`
	Other string `json:"other"`
	// Tasks counts those that both have tried. Arm has done better on some, and worse on some.
	Tasks  int `json:"tasks"`
	Better int `json:"better"`
	Worse  int `json:"worse"`
	// Difference is Arm's share of solved tasks less Other's. Noise says that its interval includes zero.
	Difference Estimate `json:"difference"`
	Noise      bool     `json:"noise"`
	// Time and Tokens are Arm's over Other's, on the tasks that both have solved. They are nil if those are too few.
	BothSolved int       `json:"bothSolved"`
	Time       *Estimate `json:"timeRatio"`
	Tokens     *Estimate `json:"tokenRatio"`
	// Summary says all this in sentences.
	Summary string `json:"summary"`
}

// compare returns false if the arms have no task in common.
func (r *Report) compare(arm, other string) (Comparison, bool) {
	c := Comparison{Arm: arm, Other: other}
	var differences, times, tokens []float64
	for _, task := range r.Tasks {
		ours := r.cells[cell{task, arm}]
		theirs := r.cells[cell{task, other}]
		if len(ours) == 0 || len(theirs) == 0 {
			continue
		}
		lead := rate(ours) - rate(theirs)
		differences = append(differences, lead)
		if lead > 0 {
			c.Better++
		} else if lead < 0 {
			c.Worse++
		}
		if rate(ours) == 0 || rate(theirs) == 0 {
			continue
		}
		c.BothSolved++
		ourCost := meanCost(solvedOf(ours))
		theirCost := meanCost(solvedOf(theirs))
		if ourCost.Seconds > 0 && theirCost.Seconds > 0 {
			times = append(times, ourCost.Seconds/theirCost.Seconds)
		}
		if ourCost.Tokens > 0 && theirCost.Tokens > 0 {
			tokens = append(tokens, ourCost.Tokens/theirCost.Tokens)
		}
	}
	c.Tasks = len(differences)
	if c.Tasks == 0 {
		return c, false
	}
	c.Difference = difference(differences)
	c.Noise = c.Difference.includes(0)
	c.Time = ratio(times)
	c.Tokens = ratio(tokens)
	c.Summary = strings.Join(c.sentences(), " ")
	return c, true
}

func (c Comparison) sentences() []string {
	d := c.Difference
	sentences := []string{fmt.Sprintf("%s against %s: %+.0f points (%+.0f to %+.0f), better on %d of %s and worse on %d.",
		c.Arm, c.Other, d.Value*100, d.Low*100, d.High*100, c.Better, plain.Count(c.Tasks, "task"), c.Worse)}
	switch {
	case c.Better+c.Worse == 0:
		sentences = append(sentences, "These tasks show no difference in what is solved.")
	case c.Noise:
		sentences = append(sentences, "This difference may be only noise; more tasks could tell.")
	case d.Value > 0:
		sentences = append(sentences, c.Arm+" solves more, beyond the noise.")
	default:
		sentences = append(sentences, c.Other+" solves more, beyond the noise.")
	}
	var costs []string
	if c.Time != nil {
		costs = append(costs, describeRatio(*c.Time, "time"))
	}
	if c.Tokens != nil {
		costs = append(costs, describeRatio(*c.Tokens, "tokens"))
	}
	if len(costs) > 0 {
		sentences = append(sentences, fmt.Sprintf("On the %d tasks that both solve, %s takes %s.", c.BothSolved, c.Arm, strings.Join(costs, " and ")))
	}
	return sentences
}

func describeRatio(r Estimate, what string) string {
	noise := ""
	if r.includes(1) {
		noise = ", which may be only noise"
	}
	return fmt.Sprintf("%.2f times the %s (%.2f to %.2f%s)", r.Value, what, r.Low, r.High, noise)
}
