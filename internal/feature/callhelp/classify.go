package callhelp

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/llm"
)

const runningAim = "run a program"

// A small model tells these aims apart far better than it answers yes or no.
var (
	changingAims = []string{"fix a bug", "edit a file"}
	otherAims    = []string{"answer a question", "show a file", runningAim, "chat"}
)

// classify asks the model what a request is after, and returns its reading. The exchange does not enter the history.
func (h *helper) classify(r *request, model llm.Model, server constraint.Server) intent {
	const opening = "The user wants me to "
	aims := slices.Concat(changingAims, otherAims)
	var answers []string
	for _, aim := range aims {
		answers = append(answers, opening+aim)
	}
	last := len(aims) - 1
	reply, err := server.Pick("[What does the user want you to do: "+strings.Join(aims[:last], ", ")+", or "+aims[last]+"?]", answers)
	if err != nil {
		return unclear
	}
	// The reading is worth more than its count.
	_ = h.agent.Session.RecordUsage(pith.SideUsage{Purpose: "guide", Model: model, Usage: reply.Usage})
	aim := strings.TrimPrefix(reply.Content.Text(), opening)
	// A small model takes almost any order for one to run something.
	isOtherOrder := aim == runningAim && r.hasChangingVerb() && !r.asksToRun()
	if slices.Contains(changingAims, aim) || isOtherOrder {
		return change
	}
	return question
}

// unclearRequest returns the request of a job that is about to be guided, if its wording does not tell what it is after.
func (h *helper) unclearRequest(req *llm.Request, unparsed bool) *request {
	h.mu.Lock()
	defer h.mu.Unlock()
	j := &h.job
	isGuided := unparsed || j.guide != nil
	if !isGuided || j.request.intent != unclear || j.request.text == "" || j.ran > 0 || !h.canChange(req.Tools) {
		return nil
	}
	return j.request
}

// settle starts the guide anew for a request that has turned out to be about a change.
func (h *helper) settle(ctx context.Context, r *request, asked intent, tools []llm.ToolSpec) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.intent = asked
	if asked == change && r == h.job.request {
		h.job.guide = nil
		h.startGuide(ctx, tools)
	}
}
