package piext

import (
	"context"
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestWhichRequestsFireNoEvent(t *testing.T) {
	for _, c := range []struct {
		name    string
		purpose llm.Purpose
		events  []string
	}{
		{"a side request", llm.PurposeSide, []string{"context", "message_end"}},
		{"a child's request", llm.PurposeChild, []string{"context", "message_end"}},
		{"the reply to a summary", llm.PurposeSummary, []string{"message_end"}},
		{"the reply to a warm-up", llm.PurposeWarm, []string{"message_end"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			// The set has no process, so firing an event would panic.
			var set Set
			set.registry.Store(&registrations{Events: c.events})
			sent := new(llm.Message)
			send := func(context.Context, *llm.Request) (*llm.Message, error) { return sent, nil }

			reply, err := set.aroundRequest(t.Context(), &llm.Request{Purpose: c.purpose}, send)
			testkit.NoError(t, err)
			testkit.Equal(t, reply, sent)
		})
	}
}
