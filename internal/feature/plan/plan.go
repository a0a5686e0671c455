// Package plan is plan mode as the model and the user meet it. The permission
// policy enforces it, and no tool comes or goes with it.
package plan

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

const (
	noteKind = "plan mode"
	onNote   = "[Plan mode is on. Look into the task, and change nothing: writes are refused, and commands have a read-only file system and no network. " +
		"When you know what to do, answer with a plan under the heading \"# Plan\", and stop. The user decides on it.]"
	offNote      = "[Plan mode is off: you can change files again.]"
	approvedNote = offNote + " The user has approved the plan. Carry it out."
)

// Options connect plan mode to a session.
type Options struct {
	Policy *permission.Policy
	// SetMode changes the policy's mode, and stores and shows that.
	SetMode func(access.Mode) error
}

// newHooks returns the hooks that keep the model informed of the mode, and put its plan to the user.
func newHooks(opts Options, s *pith.Session) pith.Hooks {
	p := &planner{Options: opts, session: s}
	return pith.Hooks{
		BeforePrompt: p.beforePrompt,
		AfterCalls:   p.afterCalls,
		BeforeStop:   p.propose,
		OnEvent:      p.observe,
	}
}

// planner is used only by the run's goroutine.
type planner struct {
	Options
	session *pith.Session
	// toldOn says that the model was last told that plan mode is on.
	toldOn bool
}

func (p *planner) beforePrompt(context.Context, *llm.Message) error {
	p.inform(p.historySaysOn())
	return nil
}

func (p *planner) afterCalls(context.Context, []*llm.Message) error {
	p.inform(p.toldOn)
	return nil
}

func (p *planner) observe(e llm.Event) {
	if e.Type == llm.CompactionEnd && e.Compaction != nil && e.Text != "manual" {
		p.inform(p.historySaysOn())
	}
}

// historySaysOn reports whether the last note about plan mode says that it is on. It reads
// the conversation, since that may have been resumed, rewound or compacted.
func (p *planner) historySaysOn() bool {
	for _, m := range slices.Backward(p.session.Messages()) {
		text := noteText(m)
		onAt := strings.LastIndex(text, onNote)
		offAt := strings.LastIndex(text, offNote)
		if onAt >= 0 || offAt >= 0 {
			return onAt > offAt
		}
	}
	return false
}

// noteText returns the part of a message in which a note about plan mode can be, or "".
func noteText(m *llm.Message) string {
	blocks := len(m.Content)
	isNote := m.CustomType == noteKind && blocks > 0
	endsWithNote := m.Role == llm.RoleToolResult && blocks > 1
	if !isNote && !endsWithNote {
		return ""
	}
	return m.Content[blocks-1].Text
}

// inform tells the model of the mode, unless it knows already.
func (p *planner) inform(believesOn bool) {
	p.toldOn = p.Policy.Mode() == access.Plan
	if p.toldOn != believesOn {
		text := offNote
		if p.toldOn {
			text = onNote
		}
		p.session.Tell(pith.Note{Kind: noteKind, Text: text})
	}
}

// isPlan reports whether a reply has a heading for a plan. It is lenient, since models format headings in many ways.
func isPlan(text string) bool {
	return regexp.MustCompile(`(?im)^\s*(#+.*\bplan\b|\*\*[^*\n]*\bplan\b[^*\n]*\*\*:?\s*$|plan:?\s*$)`).MatchString(text)
}

func (p *planner) propose(ctx context.Context, reply *llm.Message) error {
	if p.Policy.Mode() != access.Plan || !isPlan(reply.Content.Text()) {
		return nil
	}
	const carryOut, withEdits = "Carry it out", "Carry it out, and accept its edits"
	mode := p.Policy.Base()
	q := pith.Question{Title: "Go ahead with this plan?"}
	q.Offer(pith.ChoiceRefuse, "Keep planning")
	q.Offer(pith.ChoiceAllow, carryOut)
	if mode == access.Default {
		q.Offer(pith.ChoiceAllowAlways, withEdits)
	}
	switch answer, err := p.session.Ask(ctx, q); {
	case errors.Is(err, pith.ErrUnattended):
		p.session.Notify("Nobody can approve the plan, so plan mode stays on. To go ahead: pith -c -p \"/plan off\" \"Carry it out\"")
		return nil
	case answer == withEdits:
		mode = access.AcceptEdits
	case answer != carryOut:
		return nil
	}
	if err := p.SetMode(mode); err != nil {
		return err
	}
	p.toldOn = false
	p.session.Tell(pith.Note{Kind: noteKind, Text: approvedNote, Wake: true})
	return nil
}
