package subagent

import (
	"testing"

	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/internal/testkit"
)

func TestOfManyAgentsThoseAtWorkStayInView(t *testing.T) {
	all := []*run{{number: 1, agent: "Plan", doing: engine.Progress{Step: "done"}, ended: true}, {number: 2, agent: "Plan", doing: engine.Progress{Step: "thinking"}}}
	testkit.Equal(t, rows(all), "1. Plan: done\n2. Plan: thinking")
	for range maxRows {
		all = append(all, &run{doing: engine.Progress{Step: engine.WaitingForSlot}})
	}
	testkit.Equal(t, rows(all), "2. Plan: thinking\n1 ended, 5 waiting")
}
