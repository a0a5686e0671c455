package callhelp

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature/goal"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// NudgeKind is the kind of the note that nudges a model.
const NudgeKind = "pith.nudge"

const (
	guideKind = "pith.guide"
	// Each nudge leaves a way out, since the wording of a request or a reply can mislead.
	announcedNudge = "[You said what you would do next, but called no tool. Make the call now, or give your final answer.]"
	talkedNudge    = "[No file has changed, because you made no call that changes one. Do the work yourself with your tools, " +
		"starting now. If nothing needs to change, or you need something from the user, say so briefly.]"
)

// maxNudges bounds the nudges of one job. Each but the first needs a call since the one before.
const maxNudges = 3

// beforeStop nudges a model that stops short of what it has announced, or of the change that it was asked for.
func (h *helper) beforeStop(ctx context.Context, reply *llm.Message) error {
	if h.mode() == off || reply.StopReason != llm.StopDone {
		return nil
	}
	if text := h.instruction(ctx, ""); text != "" {
		h.agent.Session.Tell(pith.Note{Kind: guideKind, Text: text, Wake: true})
		goal.SkipCheck(h.agent)
		return nil
	}
	nudge, leftUndone := h.judge(reply.Content.Text(), h.agent.Session.Offered())
	if nudge == announcedNudge {
		// Advice is an answer that a check can judge, but an announcement is not.
		goal.SkipCheck(h.agent)
	}
	if nudge != "" {
		h.agent.Session.Tell(pith.Note{Kind: NudgeKind, Text: nudge, Shown: true, Wake: true})
	} else if rest := h.describeRest(ctx); rest != "" {
		h.agent.Session.Notify(rest)
	} else if leftUndone {
		h.agent.Session.Notify("The model has changed no file.")
	}
	return nil
}

// judge returns the nudge for a last reply, if it gets one. Otherwise it reports whether a nudge has failed to bring the change.
func (h *helper) judge(text string, tools []llm.ToolSpec) (nudge string, leftUndone bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	j := &h.job
	if len(tools) == 0 || j.wasRefused() || permission.Of(h.agent).Mode() == access.Plan {
		return "", false
	}
	isUndone := !j.acted && h.wantsChange(tools)
	mayNudge := j.nudges == 0 || j.nudges < maxNudges && j.callingReplies > j.nudgedAt
	hasHadTries := j.guide != nil && j.guide.tries > 0
	onlyTalks := showsWork(text) || j.callingReplies == 0 && !asksUser(text)
	switch {
	case hasHadTries:
		return "", isUndone
	case isUndone && j.nudges == 0 && onlyTalks:
		nudge = talkedNudge
	case mayNudge && announcesAction(text):
		nudge = announcedNudge
	default:
		return "", isUndone && j.nudges > 0
	}
	j.nudges++
	j.nudgedAt = j.callingReplies
	j.askAgain = true
	j.nudged = true
	return nudge, false
}
