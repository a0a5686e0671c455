// Package callhelp gets a model that means to act to make its calls. It nudges a model that only
// talks, and has the server constrain the replies of one that cannot write a call by itself.
package callhelp

import (
	"context"
	"slices"
	"sync"

	"github.com/pith/pith/internal/feature/goal"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// dataKey is where the history holds the models that are guided, so that they stay so after a resume.
const dataKey = "pith.guidedModels"

// The values of the setting.
const (
	auto   = "auto"
	always = "always"
	off    = "off"
)

var mode = config.Setting[string]{
	Key:     "callHelp",
	Meaning: "Nudge a model that only talks, and guide one that fails to call tools",
	Default: auto,
	Choices: []string{auto, always, off},
}

// Feature has the setting callHelp. It stands before the features that refuse calls or check a run's end.
func Feature() feature.Feature {
	return feature.Feature{Name: "callhelp", Settings: []config.Descriptor{mode}, Setup: setUp, Subagents: true}
}

// helper follows one session.
type helper struct {
	agent *feature.Agent

	// mu guards the other fields, since calls run side by side.
	mu  sync.Mutex
	job job
	// records holds how each model has done, by its name.
	records map[string]*record
}

// record counts a model's replies that had calls, and those that should have had.
type record struct{ valid, failed int }

// needsGuiding reports whether the failures are more than the slips that any model makes.
func (r *record) needsGuiding() bool {
	const validPerSlip = 4
	return r.failed > 0 && r.valid == 0 || r.failed > 1 && r.valid < r.failed*validPerSlip
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	h := &helper{agent: agent, records: map[string]*record{}}
	return pith.Hooks{
		BeforePrompt:  h.beginJob,
		AroundRequest: h.request,
		BeforeTool:    h.beforeTool,
		AfterTool:     h.afterTool,
		AfterCalls:    h.afterCalls,
		BeforeStop:    h.beforeStop,
	}, nil
}

func (h *helper) mode() string { return mode.In(h.agent.Host.Settings()) }

func (h *helper) beginJob(_ context.Context, prompt *llm.Message) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.job = job{request: prompt.Content.Text()}
	return nil
}

// request lets the provider ask for a constraint, and sees how the reply turned out.
func (h *helper) request(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
	if req.Purpose != llm.PurposeReply || h.mode() == off {
		return send(ctx, req)
	}
	h.prepare(ctx, req)
	choose := func(unparsed bool) *constraint.Reply { return h.constrain(ctx, req, unparsed) }
	reply, err := send(constraint.With(ctx, choose), req)

	h.mu.Lock()
	defer h.mu.Unlock()
	if g := h.job.guide; g != nil && err == nil {
		reply = g.take(reply)
	}
	h.observe(ctx, req, reply, err)
	return reply, err
}

// prepare starts the guide for a model that is known to need it. After a failed check, the job begins anew.
func (h *helper) prepare(ctx context.Context, req *llm.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	last := req.Messages[len(req.Messages)-1]
	if last.CustomType == goal.NoteKind && h.job.guide != nil {
		h.job = job{request: h.job.request, asked: new(change)}
	}
	if h.mode() == always || slices.Contains(h.guidedModels(), req.Model.String()) {
		h.startGuide(ctx, req.Tools)
	}
}

func (h *helper) startGuide(ctx context.Context, tools []llm.ToolSpec) {
	j := &h.job
	if j.guide != nil || j.acted {
		return
	}
	box := h.agent.Session.Sandbox()
	wantsChange := h.wantsChange(tools)
	j.guide = &guide{
		survey:      surveyFiles(ctx, box, j.request, wantsChange),
		box:         box,
		request:     j.request,
		tools:       tools,
		wantsChange: wantsChange,
	}
}

// constrain returns the constraint for the next reply, or nil if the model is left to itself.
// Where the server cannot parse its calls, the model is guided from the start.
func (h *helper) constrain(ctx context.Context, req *llm.Request, unparsed bool) *constraint.Reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	j := &h.job
	if unparsed {
		h.startGuide(ctx, req.Tools)
	}
	if j.guide != nil && !j.wasRefused() {
		if limits := j.guide.next(); limits != nil {
			return limits
		}
	}
	if j.askAgain {
		return &constraint.Reply{Tools: req.Tools, MayAnswer: j.nudged || j.intent() == question}
	}
	return nil
}

// wantsChange reports whether the user has asked for a change that the model is able and allowed to make.
func (h *helper) wantsChange(tools []llm.ToolSpec) bool {
	policy := permission.Of(h.agent)
	mayChange := policy.Mode() != access.Plan && !policy.ReadsOnly() && !h.job.wasRefused()
	hasTool := slices.ContainsFunc(tools, func(spec llm.ToolSpec) bool { return changesFiles(spec.Name) })
	return mayChange && hasTool && h.job.intent() == change
}

// observe keeps the model's record, and notes whether its next reply is another try at a call. The caller holds mu.
func (h *helper) observe(ctx context.Context, req *llm.Request, reply *llm.Message, err error) {
	model := req.Model
	var calls []llm.Block
	if err == nil {
		calls = reply.Content.ToolCalls()
	} else if !fault.IsUnparsedCall(err) {
		return
	}
	failed := err != nil || hasMalformedCall(reply)
	// A call after a nudge shows that the nudge was needed.
	neededNudge := h.job.nudged && h.job.callingReplies == 0 && len(calls) > 0
	h.job.askAgain = failed
	h.job.nudged = false
	if len(calls) > 0 {
		h.job.callingReplies++
	}
	r := h.records[model.String()]
	if r == nil {
		r = new(record)
		h.records[model.String()] = r
	}
	if failed || neededNudge {
		r.failed++
		if r.needsGuiding() {
			h.markGuided(model)
			h.startGuide(ctx, req.Tools)
		}
	} else if len(calls) > 0 {
		r.valid++
	}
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

func (h *helper) markGuided(model llm.Model) {
	if models := h.guidedModels(); !slices.Contains(models, model.String()) {
		// If the disk fails, recording the reply will say so.
		_ = h.agent.Session.StoreData(dataKey, append(models, model.String()))
	}
}

func (h *helper) beforeTool(context.Context, *tool.Call) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.job.proposed++
	return nil
}

func (h *helper) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.job.noteResult(ctx, call, result)
	return nil
}

// afterCalls adds the guide's instruction to the last result.
func (h *helper) afterCalls(ctx context.Context, _ []*llm.Message) error {
	if text := h.instruction(ctx); text != "" {
		h.agent.Session.Tell(pith.Note{Kind: guideKind, Text: text})
	}
	return nil
}

func (h *helper) instruction(ctx context.Context) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.job.guide == nil || h.job.wasRefused() || h.mode() == off {
		return ""
	}
	return h.job.guide.instruct(ctx)
}
