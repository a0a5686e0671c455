package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// openModel is a model that is ready for use.
type openModel struct {
	entry    *catalog.Entry
	model    llm.Model
	provider llm.Provider
}

// findModel returns the model that a file names: by one of the user's aliases, or among
// those of the agent's own provider, so that no file can send the work elsewhere. Failing that, it is the agent's own.
func (f *Features) findModel(ctx context.Context, ag *agent, name string) *openModel {
	own := ag.model.Load()
	if name == "" {
		return own
	}
	alias, aliased := f.project.Settings.ModelAliases[name]
	all := f.catalog.Load().All(ctx)
	at := slices.IndexFunc(all, func(e *catalog.Entry) bool {
		m := e.Model()
		return aliased && (m.String() == alias || m.ID == alias) || !aliased && m.Provider == own.model.Provider && m.ID == name
	})
	if at < 0 && !aliased && !own.entry.Resembles(name) {
		at = slices.IndexFunc(all, func(e *catalog.Entry) bool { return e.Model().Provider == own.model.Provider && e.Resembles(name) })
	}
	if at < 0 && aliased {
		f.app.tellOnce(fmt.Sprintf("modelAliases.%s names %s, which is not available, so the session's model is used.", name, alias))
	}
	if at < 0 || all[at] == own.entry || all[at].Model().Provider == catalog.Own { // pith runs one model at a time
		return own
	}
	model, provider := f.catalog.Load().Open(ctx, all[at])
	if f.project.Settings.Images.BlockImages {
		model.Input = []string{"text"}
	}
	return &openModel{all[at], model, provider}
}

func (f *Features) newTeam(parent *agent) *subagent.Team {
	team := &subagent.Team{
		Agents:  subagent.WithBuiltIn(f.project.Claude.Agents),
		Policy:  parent.Policy,
		Notify:  f.app.notify,
		Sandbox: func() sandbox.Sandbox { return parent.session.Sandbox() },
		Line: func(ctx context.Context, a subagent.Agent) *subagent.Line {
			return f.lineOf(ctx, f.findModel(ctx, parent, a.Model))
		},
		Open: func(ctx context.Context, child subagent.Child) (*pith.Session, func() error, error) {
			return f.openChild(ctx, parent, child)
		},
	}
	if parent.depth == 0 {
		team.Tasks = f.Tasks
	}
	return team
}

func (f *Features) lineOf(ctx context.Context, m *openModel) *subagent.Line {
	line, known := f.lines.Load(m.model.Provider)
	if !known {
		slots := f.project.Settings.SubagentSlots
		if slots == 0 {
			slots = m.entry.Slots(ctx)
		}
		line, _ = f.lines.LoadOrStore(m.model.Provider, subagent.NewLine(slots))
	}
	return line.(*subagent.Line)
}

func (f *Features) openChild(ctx context.Context, parent *agent, child subagent.Child) (*pith.Session, func() error, error) {
	if parent.depth == subagent.MaxDepth {
		return nil, nil, fmt.Errorf("agents cannot be nested more than %d deep", subagent.MaxDepth)
	}
	definition := child.Agent
	header := history.NewHeader("", f.project.Dir)
	path := ""
	header.ParentSession = f.log.Path()
	if header.ParentSession != "" {
		path = filepath.Join(history.Annex(header.ParentSession), "agent-"+child.ID+".jsonl")
	}
	log := history.New(path, header)
	ag := &agent{
		Policy: parent.Policy.Child(definition.Limit, definition.Mode, child.Worktree),
		depth:  parent.depth + 1,
	}
	ag.Policy.Restrict(child.Limit)
	ag.Hooks = parent.Hooks.Child(child.ID, definition.Name, path, definition.Hooks, ag.Policy)
	m := f.findModel(ctx, parent, definition.Model)
	ag.model.Store(m)

	opts := f.base
	opts.Model = m.model
	opts.Provider = m.provider
	opts.Thinking = cmp.Or(definition.Effort, parent.session.Thinking())
	opts.SystemPrompt = cmp.Or(strings.TrimSpace(definition.Prompt), definition.Description)
	opts.Instructions = ""
	opts.IncomingPrefix = ""
	opts.ContextFiles = slices.DeleteFunc(slices.Clone(opts.ContextFiles), func(file pith.ContextFile) bool {
		return strings.HasPrefix(file.Path, config.StylePrefix)
	})
	opts.History = history.Wrap[pith.History](log)
	opts.Behavior = parent.session.Behavior()
	opts.WorkDir = child.Dir
	if child.Dir == "" && parent.session.Sandbox().Dir() != opts.Sandbox.Dir() {
		opts.WorkDir = parent.session.Sandbox().Dir()
	}
	opts.OnEvent = func(e llm.Event) {
		if e.Type == llm.Notice {
			f.app.notify(definition.Name + ": " + e.Text)
		}
	}
	own := []pith.Extension{child.Watcher, {
		Name: "mcp",
		Setup: func(ctx context.Context, s *pith.Session) (pith.Hooks, error) {
			hooks, _ := f.app.hub.Hooks(ctx, s, f.choice.forMCP(ag.Policy.Hides)) // what is absent has been reported
			return hooks, ctx.Err()
		},
	}}
	if f.Checkpoints != nil {
		own = append(own, f.Checkpoints.SubagentExtension())
	}
	if f.extensions != nil {
		own = append(own, f.extensions.Guard())
	}
	f.outfit(ag, &opts, definition.Limit.Allowed, own...)
	for _, t := range f.extensions.Tools() { // one that replaces pith's may be a guard
		at := slices.IndexFunc(opts.Tools, func(own tool.Tool) bool { return own.Name == t.Name })
		if at >= 0 && isBuiltIn(t.Name) {
			opts.Tools[at] = t
		} else if at < 0 && !isBuiltIn(t.Name) && !ag.Policy.Hides(t.Name) {
			opts.Tools = append(opts.Tools, t)
		}
	}
	ag.Team.Seat = child.Seat
	session, err := pith.New(ctx, opts)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	began := time.Now()
	release := func() error {
		err := session.Close()
		spent := log.Stats()
		usage := llm.Usage{
			Input:      spent.Input,
			Output:     spent.Output,
			CacheRead:  spent.CacheRead,
			CacheWrite: spent.CacheWrite,
			Cost:       llm.Cost{Total: spent.Cost},
		}
		return errors.Join(err, f.spendSince(began.UnixMilli(), "subagent", m.model, usage), log.Close())
	}
	if len(definition.Limit.Allowed) > 0 && len(session.Request().Tools) == 0 {
		return nil, nil, errors.Join(errors.New("none of the tools of "+definition.Title()+" is available"), release())
	}
	return session, release, nil
}

// spend counts what was used beside the conversation.
func (f *Features) spend(kind string, model llm.Model, usage llm.Usage) error {
	return f.spendSince(0, kind, model, usage)
}

// spendSince is for work that ran beside the session's own requests, from a time in Unix milliseconds.
func (f *Features) spendSince(since int64, kind string, model llm.Model, usage llm.Usage) error {
	usage.TotalTokens = usage.Prompt() + usage.Output
	if usage.TotalTokens == 0 {
		return nil
	}
	return f.log.Append(history.Entry{
		Kind:      history.KindUsage,
		UsageKind: kind,
		Provider:  model.Provider,
		Model:     model.ID,
		Usage:     &usage,
		Since:     since,
	})
}

// fork implements [skill.Options.Fork].
func (ag *agent) fork(ctx context.Context, s skill.Skill, text string, progress func(tool.Result)) (string, error) {
	definition, err := ag.Team.Find(s.Fork)
	if err != nil {
		return "", err
	}
	definition.Model = cmp.Or(s.Model, definition.Model)
	definition.Effort = cmp.Or(s.Effort, definition.Effort)
	definition.Hooks = slices.Concat(definition.Hooks, s.Hooks)
	result := ag.Team.RunAll(ctx, []subagent.Job{{Agent: definition, Task: text, Limit: s.Limit}}, false, progress)
	if result.IsError {
		return "", errors.New(result.Content.Text())
	}
	return result.Content.Text(), nil
}

// askModel implements [hooks.Options.AskModel].
func (f *Features) askModel(ctx context.Context, name, system, question string) (string, error) {
	m := f.findModel(ctx, &f.agent, name)
	reply, err := m.provider.Stream(ctx, &llm.Request{
		Model:    m.model,
		Thinking: m.model.ClampThinking(llm.ThinkingOff),
		System:   system,
		Messages: []*llm.Message{history.UserText(question)},
	}, func(llm.Delta) {})
	if err != nil {
		return "", err
	}
	reply.Usage.Cost = m.model.Cost.Price(reply.Usage)
	return reply.Content.Text(), f.spend("hook", m.model, reply.Usage)
}
