package callhelp

import (
	"context"
	"slices"

	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// dataKey is where the history holds the models that are guided, so that they stay so after a resume.
const dataKey = "pith.guidedModels"

// record counts the replies in which a model has made valid calls by itself, and those in which it has failed to.
type record struct{ valid, failed int }

// needsGuiding reports whether the failures are more than the slips that any model makes.
func (r *record) needsGuiding() bool {
	const validPerSlip = 4
	return r.failed > 0 && r.valid == 0 || r.failed > 1 && r.valid < r.failed*validPerSlip
}

// observe keeps the model's record, and notes whether its next reply is another try at a call. The caller holds mu.
func (h *helper) observe(ctx context.Context, req *llm.Request, reply *llm.Message, err error) {
	if err != nil && !fault.IsUnparsedCall(err) {
		return
	}
	j := &h.job
	hasCalls := err == nil && len(reply.Content.ToolCalls()) > 0
	failed := err != nil || hasMalformedCall(reply)
	// A first call that comes after a nudge shows that the nudge was needed.
	neededNudge := j.nudged && j.callingReplies == 0 && hasCalls
	j.askAgain = failed
	j.nudged = false
	if hasCalls {
		j.callingReplies++
	}

	r := h.recordOf(req)
	wasGuided := r.needsGuiding()
	switch {
	case failed || neededNudge:
		r.failed++
	case hasCalls && !j.constrained:
		r.valid++
	}
	if r.needsGuiding() == wasGuided {
		return
	}
	h.setGuided(req.Model, !wasGuided)
	if !wasGuided {
		h.startGuide(ctx, req.Tools)
	}
}

// recordOf returns the record of a request's model. A new one starts from what the history tells.
func (h *helper) recordOf(req *llm.Request) *record {
	if r := h.records[req.Model.String()]; r != nil {
		return r
	}
	r := new(record)
	h.records[req.Model.String()] = r
	if slices.Contains(h.guidedModels(), req.Model.String()) {
		r.failed = 2
		return r
	}
	for _, m := range req.Messages {
		if m.Model == req.Model.ID && len(m.Content.ToolCalls()) > 0 && !hasMalformedCall(m) {
			r.valid++
		}
	}
	return r
}

// hasMalformedCall leaves out a reply that the output limit has cut, which is not the model's doing.
func hasMalformedCall(reply *llm.Message) bool {
	_, cut := wire.CutCall(reply)
	return !cut && slices.ContainsFunc(reply.Content, func(b llm.Block) bool { return b.Fault != "" })
}

func (h *helper) guidedModels() []string {
	var models []string
	h.agent.Session.LoadData(dataKey, &models)
	return models
}

func (h *helper) setGuided(model llm.Model, guided bool) {
	models := slices.DeleteFunc(h.guidedModels(), func(name string) bool { return name == model.String() })
	if guided {
		models = append(models, model.String())
	}
	// If the disk fails, recording the reply will say so.
	_ = h.agent.Session.StoreData(dataKey, models)
}
