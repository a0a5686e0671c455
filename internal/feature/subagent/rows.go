package subagent

import (
	"fmt"
	"strings"

	engine "github.com/pith/pith/internal/subagent"
)

// maxRows is how many agents a call's progress shows one by one. The terminal shows its last six lines.
const maxRows = 5

// row says what the agent is doing.
func (r *run) row() string {
	doing, _ := r.state()
	return fmt.Sprintf("%d. %s: %s", r.number, r.agent, doing)
}

// rows returns a line for each run. Of many, those that are not at work share one.
func rows(runs []*run) string {
	var lines []string
	var waiting, over int
	for _, r := range runs {
		doing, ended := r.state()
		switch {
		case len(runs) > maxRows && ended:
			over++
		case len(runs) > maxRows && (doing.Step == engine.WaitingForSlot || doing.Step == waitingInChain):
			waiting++
		default:
			lines = append(lines, r.row())
		}
	}
	var others []string
	if over > 0 {
		others = append(others, fmt.Sprint(over, " ended"))
	}
	if waiting > 0 {
		others = append(others, fmt.Sprint(waiting, " waiting"))
	}
	if len(others) > 0 {
		lines = append(lines, strings.Join(others, ", "))
	}
	return strings.Join(lines, "\n")
}

// howToOpen says how the user gets to the transcripts.
func howToOpen(runs []*run) string {
	if len(runs) == 1 {
		return fmt.Sprintf("/agents %d shows its transcript", runs[0].number)
	}
	return "/agents NUMBER shows a transcript"
}
