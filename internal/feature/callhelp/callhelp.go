// Package callhelp gets a model that means to act to make its calls. It nudges a model that only
// talks, and has the server constrain the replies of one that cannot write a call by itself.
package callhelp

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/goal"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// The values of the setting.
const (
	auto   = "auto"
	always = "always"
	off    = "off"
)

// usualLevels are the thinking levels up to the default.
var usualLevels = []llm.ThinkingLevel{llm.ThinkingMinimal, llm.ThinkingLow, llm.ThinkingMedium}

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
	// earlier are the files that the guide has had read for the latest job that had any.
	earlier []string
	// records holds how each model has done, by its name.
	records map[string]*record
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	h := &helper{agent: agent, records: map[string]*record{}, job: job{request: readRequest("")}}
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
	if g := h.job.guide; g != nil && len(g.read) > 0 {
		h.earlier = g.read
	}
	h.job = job{prompt: prompt, request: h.job.request}
	return nil
}

// request lets the provider ask for a constraint, and sees how the reply turned out.
func (h *helper) request(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
	if req.Purpose != llm.PurposeReply || h.mode() == off {
		return send(ctx, req)
	}
	h.prepare(ctx, req)
	choose := func(server constraint.Server) *constraint.Reply {
		if r := h.unclearRequest(req, server.Unparsed); r != nil {
			h.settle(ctx, r, h.classify(r, req.Model, server), req.Tools)
		}
		return h.constrain(ctx, req, server.Unparsed)
	}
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
	h.job.constrained = false
	if h.job.prompt != nil {
		h.job = job{request: readRequest(withPipedAsPasted(h.job.prompt.Content.Text(), h.agent.Host))}
	}
	g := h.job.guide
	if g != nil && g.rewrite == nil && followsFailedCheck(req.Messages) {
		h.job.request.intent = change
		// A command has been carried out, and the same names may now stand for other files.
		h.job.request.command = nil
		h.job = job{request: h.job.request}
	}
	if h.mode() == always || h.recordOf(req).needsGuiding() {
		h.startGuide(ctx, req.Tools)
	}
}

// withPipedAsPasted puts the standard input at the start of a prompt into a block of code, so that its words are not taken for orders.
func withPipedAsPasted(prompt string, host *feature.Host) string {
	piped := host.Mask(host.Piped)
	typed, ok := strings.CutPrefix(prompt, piped)
	if piped == "" || !ok {
		return prompt
	}
	return fence + "\n" + strings.ReplaceAll(piped, fence, "") + "\n" + fence + typed
}

func followsFailedCheck(messages []*llm.Message) bool {
	for _, m := range slices.Backward(messages) {
		if m.CustomType == "" || m.CustomType == goal.NoteKind {
			return m.CustomType == goal.NoteKind
		}
	}
	return false
}

func (h *helper) startGuide(ctx context.Context, tools []llm.ToolSpec) {
	j := &h.job
	if j.guide != nil || j.acted {
		return
	}
	box := h.agent.Session.Sandbox()
	wantsChange := h.wantsChange(tools)
	j.guide = &guide{
		survey:      surveyFiles(ctx, box, j.request, wantsChange, h.earlier),
		box:         box,
		mask:        h.agent.Host.Mask,
		broken:      map[string]bool{},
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
		j.guide.isStrict = unparsed || h.mode() == always || h.recordOf(req).failed > 1
		if limits := j.guide.next(); limits != nil {
			j.constrained = true
			// A weak model thinks for minutes about each step. Only a level that is above the default says that this is wanted.
			limits.Direct = limits.Grammar == "" || slices.Contains(usualLevels, req.Thinking)
			return limits
		}
	}
	if j.askAgain {
		// What looked like a call may have been a quotation, so a call is forced only on the way to a change.
		j.constrained = true
		return &constraint.Reply{Tools: req.Tools, MayAnswer: j.nudged || j.acted || !h.wantsChange(req.Tools)}
	}
	return nil
}

// wantsChange reports whether the user has asked for a change that the model is able and allowed to make.
func (h *helper) wantsChange(tools []llm.ToolSpec) bool {
	return h.job.request.intent == change && h.canChange(tools)
}

func (h *helper) canChange(tools []llm.ToolSpec) bool {
	policy := permission.Of(h.agent)
	isAllowed := policy.Mode() != access.Plan && !policy.ReadsOnly() && !h.job.wasRefused()
	hasTool := slices.ContainsFunc(tools, func(spec llm.ToolSpec) bool { return changesFiles(spec.Name) })
	return isAllowed && hasTool
}

func (h *helper) beforeTool(ctx context.Context, call *tool.Call) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.job.proposed++
	if g := h.job.guide; g != nil && g.forcedCommand && call.Name == "bash" {
		g.taken = takenTargets(ctx, g.box, arguments.Display(call.Arguments, "command"))
	}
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
	if text := h.instruction(ctx, "\nNow tell the user in one sentence what you have changed."); text != "" {
		h.agent.Session.Tell(pith.Note{Kind: guideKind, Text: text})
	}
	return nil
}

// instruction returns what the guide has to tell the model now, or "". Closing is for a model that only has to answer.
func (h *helper) instruction(ctx context.Context, closing string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.job.guide == nil || h.job.wasRefused() || h.mode() == off {
		return ""
	}
	text := h.job.guide.instruct(ctx)
	if text == "" && h.job.guide.mustAnswer() && len(h.job.guide.taken) == 0 {
		return closing
	}
	return text
}
