package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// ChildOptions describe what a child session has of its own. All are optional.
type ChildOptions struct {
	// Model, Provider, Thinking and Instructions default to those in force in the
	// parent, and SystemPrompt defaults to the parent's [Options.SystemPrompt].
	Model        llm.Model
	Provider     llm.Provider
	Thinking     llm.ThinkingLevel
	SystemPrompt string
	Instructions string

	// Tools and Skills are all that the child is offered. Where one of the parent's
	// extensions has a tool of the same name, the child gets that one instead.
	Tools  []tool.Tool
	Skills []Skill
	// Extensions come before the parent's hooks, which therefore have the last word.
	Extensions []Extension

	// History and OnEvent are as in [Options].
	History *History
	OnEvent func(llm.Event)
}

// NewChild starts a session with a conversation of its own, which can do no more than its
// parent. It has the parent's sandbox, paths, secrets, context files and behavior. Its calls
// pass the parent's [Options.Approve] and the hooks BeforeTool, PermitTool, AroundTool and
// AfterTool, and its requests pass the parent's AroundRequest. Its usage counts in the parent.
//
// A child does not pause for approval, since the parent's turn is in the middle of a call.
// A call that needs approval is put to [Options.Ask], and is denied without a yes.
//
// The child is the caller's to close. Once the parent is closed, it can make no request or call.
func (s *Session) NewChild(ctx context.Context, child ChildOptions) (*Session, error) {
	s.mu.Lock()
	err := s.checkReady()
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if child.Model.ID == "" && child.Provider != nil {
		return nil, errors.New("a child with a Provider needs a Model")
	}
	config := s.config.Load()
	opts := Options{
		Model:           config.model,
		Provider:        config.provider,
		Thinking:        cmp.Or(child.Thinking, config.thinking),
		ThinkingBudgets: s.opts.ThinkingBudgets,
		Sandbox:         s.sandbox,
		Approve:         s.opts.Approve,
		Ask:             s.opts.Ask,
		Secrets:         s.opts.Secrets,
		Tools:           s.toolsForChild(child.Tools),
		Extensions:      slices.Concat(child.Extensions, s.inheritedExtensions()),
		SystemPrompt:    cmp.Or(child.SystemPrompt, s.opts.SystemPrompt),
		Instructions:    cmp.Or(child.Instructions, config.instructions),
		ContextFiles:    s.opts.ContextFiles,
		Skills:          child.Skills,
		Environment:     s.opts.Environment,
		Hints:           s.opts.Hints,
		History:         child.History,
		Behavior:        s.Behavior(),
		OnEvent:         child.OnEvent,
	}
	if child.Model.ID != "" {
		opts.Model = child.Model
	}
	if child.Provider != nil {
		opts.Provider = child.Provider
	}
	return newSession(ctx, opts, s)
}

// toolsForChild puts the extensions' tools in the place of those that they replace, since they may be guards.
func (s *Session) toolsForChild(tools []tool.Tool) []tool.Tool {
	tools = slices.Clone(tools)
	for i, t := range tools {
		if replacement, ok := s.extensionTool(t.Name); ok {
			tools[i] = replacement
		}
	}
	return tools
}

// extensionTool finds a tool among those of this session's extensions, and then among those of its ancestors'.
func (s *Session) extensionTool(name string) (tool.Tool, bool) {
	for owner := s; owner != nil; owner = owner.parent {
		if at := indexOfTool(owner.extensionTools, name); at >= 0 {
			return owner.extensionTools[at], true
		}
	}
	return tool.Tool{}, false
}

// inheritedExtensions returns what binds a child to this session: a check that the session
// is open, and then the hooks of each extension that see calls and requests.
func (s *Session) inheritedExtensions() []Extension {
	extensions := []Extension{{Name: "parent", Setup: s.setUpChild}}
	for i, hooks := range s.hooks {
		inherited := Hooks{
			BeforeTool:    hooks.BeforeTool,
			PermitTool:    hooks.PermitTool,
			AroundTool:    hooks.AroundTool,
			AfterTool:     hooks.AfterTool,
			AroundRequest: aroundChildRequest(hooks),
		}
		extensions = append(extensions, Extension{
			Name:  s.opts.Extensions[i].Name,
			Setup: func(context.Context, *Session) (Hooks, error) { return inherited, nil },
		})
	}
	return extensions
}

// aroundChildRequest keeps a parent's hook from taking a child's request for one of its own conversation.
func aroundChildRequest(hooks Hooks) func(context.Context, *llm.Request, Send) (*llm.Message, error) {
	if hooks.AroundRequest == nil {
		return nil
	}
	return func(ctx context.Context, req *llm.Request, send Send) (*llm.Message, error) {
		if req.Purpose == llm.PurposeReply {
			req.Purpose = llm.PurposeChild
		}
		return hooks.AroundRequest(ctx, req, send)
	}
}

// setUpChild returns the hooks that stop a child when this session's guards are gone, and count what it spends.
func (s *Session) setUpChild(context.Context, *Session) (Hooks, error) {
	return Hooks{
		BeforeTool: func(context.Context, *tool.Call) error { return s.checkOpenAsParent() },
		AroundRequest: func(ctx context.Context, req *llm.Request, send Send) (*llm.Message, error) {
			if err := s.checkOpenAsParent(); err != nil {
				return nil, err
			}
			purpose := req.Purpose
			reply, err := send(ctx, req)
			req.Purpose = purpose // The parent's hooks have had it as a child's, and the child's own hooks see it next.
			if reply != nil && req.Purpose != llm.PurposeWarm {
				usage := reply.Usage
				usage.Cost = req.Model.Cost.Price(usage)
				// The reply is worth more than its count.
				_ = s.RecordUsage(SideUsage{Purpose: "subagent", Model: req.Model, Usage: usage})
			}
			return reply, err
		},
	}, nil
}

// checkOpenAsParent fails from the start of [Session.Close], which closes the extensions that guard a child.
func (s *Session) checkOpenAsParent() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fmt.Errorf("the parent's guards are gone: %w", ErrClosed)
	}
	return nil
}

// confirmCall asks the user about a child's call on which the parent would have paused.
func (s *Session) confirmCall(ctx context.Context, call tool.Call) error {
	trial := agent.TrialOf(ctx)
	if trial == nil || trial.Early {
		return s.askAboutCall(ctx, call, agent.Preview{})
	}
	ask := func(shown agent.Preview, _ bool) error { return s.askAboutCall(ctx, call, shown) }
	foresee := func() (agent.Preview, bool, error) {
		current := trial.Run(ctx, call)
		return current.Preview, !current.Failed(), nil
	}
	return agent.AskUntilCurrent(trial.Run(ctx, call).Preview, ask, foresee)
}

func (s *Session) askAboutCall(ctx context.Context, call tool.Call, shown agent.Preview) error {
	const allow = "Allow"
	q := Question{
		Title:  "Allow a child session this call to " + call.Name + "?",
		CallID: call.ID,
	}
	if !shown.Complete {
		q.Body = string(call.Arguments)
	}
	for _, diff := range shown.Diffs {
		q.Diffs = append(q.Diffs, FileDiff(diff))
	}
	q.Offer(ChoiceRefuse, "Refuse")
	q.Offer(ChoiceAllow, allow)
	answer, err := s.Ask(ctx, q)
	switch {
	case answer == allow:
		return nil
	case err != nil:
		return agent.Denial("the call needs approval, and got none: " + err.Error())
	}
	return agent.Denial("the user refused the call")
}
