package review

import (
	"testing"

	agents "github.com/pith/pith/internal/subagent"
	. "github.com/pith/pith/internal/testkit"
)

func TestStatusNamesThePartInHand(t *testing.T) {
	reviewers := []agents.Progress{
		{Step: agents.Done, Calls: 2, Tokens: 9000},
		{Step: "thinking", Tokens: 1000},
		{Step: agents.WaitingForSlot},
	}
	Equal(t, status(reviewers), "Reviewing part 2 of 3 · thinking")
}

func TestStatusKeepsAStepThatLooksLikeCounts(t *testing.T) {
	Equal(t, status([]agents.Progress{{Step: "grep 5 tokens · done"}}), "Reviewing · grep 5 tokens · done")
}
