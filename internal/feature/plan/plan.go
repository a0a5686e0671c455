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
	kind = "plan mode"
	on   = "[Plan mode is on. Look into the task, and change nothing: writes are refused, and commands have a read-only file system and no network. " +
		"When you know what to do, answer with a plan under the heading \"# Plan\", and stop. The user decides on it.]"
	off      = "[Plan mode is off: you can change files again.]"
	approved = off + " The user has approved the plan. Carry it out."
)

// Options connect plan mode to a session.
type Options struct {
	Policy *permission.Policy
	// SetMode changes the policy's mode, and stores and shows that.
	SetMode func(access.Mode) error
}

// Extension keeps the model informed of the mode, and puts its plan to the user.
func Extension(opts Options) pith.Extension {
	return pith.Extension{
		Name: "plan",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			p := &planner{Options: opts, session: s}
			return pith.Hooks{
				BeforePrompt: func(context.Context, *llm.Message) error {
					p.inform(p.lastWord())
					return nil
				},
				AfterCalls: func(context.Context, []*llm.Message) error {
					p.inform(p.told)
					return nil
				},
				BeforeStop: p.propose,
				OnEvent: func(e llm.Event) {
					if e.Type == llm.CompactionEnd && e.Compaction != nil && e.Text != "manual" {
						p.inform(p.lastWord())
					}
				},
			}, nil
		},
	}
}

// planner is used only by the run.
type planner struct {
	Options
	session *pith.Session
	// told is what the model believes: that plan mode is on.
	told bool
}

// lastWord reads that from the conversation, which may have been resumed, rewound or compacted.
func (p *planner) lastWord() bool {
	for _, m := range slices.Backward(p.session.Messages()) {
		if n := len(m.Content); n > 0 && (m.CustomType == kind || m.Role == llm.RoleToolResult && n > 1) {
			if text := m.Content[n-1].Text; strings.Contains(text, on) || strings.Contains(text, off) {
				return strings.LastIndex(text, on) > strings.LastIndex(text, off)
			}
		}
	}
	return false
}

func (p *planner) inform(believed bool) {
	p.told = p.Policy.Mode() == access.Plan
	if p.told != believed {
		p.session.Tell(pith.Note{Kind: kind, Text: map[bool]string{true: on, false: off}[p.told]})
	}
}

// isPlan is lenient, since models dress headings up.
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
	p.told = false
	p.session.Tell(pith.Note{Kind: kind, Text: approved, Wake: true})
	return nil
}
