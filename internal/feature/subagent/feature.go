package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/models"
	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// slotsSetting is how many subagents may use one server at once. If it is not set, the server says.
var slotsSetting = config.Setting[int]{Key: "subagents.slots", Min: 1}

// Feature has the tool subagent, and /agents.
func Feature() feature.Feature {
	return feature.Feature{
		Name:     "subagent",
		Group:    feature.GroupWork,
		Settings: []config.Descriptor{slotsSetting},
		Commands: []feature.Command{
			{
				Name:        "agents",
				Usage:       usage,
				Description: "Show the subagents, or the transcript of one",
				Run:         manageAgents,
				Details:     feature.Details{Yields: true},
			},
		},
		Subagents: true,
		Tools:     []feature.Tool{{Tool: new(Team).Tool(), For: toolFor, Needed: isNeeded, Withheld: isDeepest, Leading: true}},
		Setup:     setUp,
	}
}

// Of returns the subagents that an agent can start.
func Of(agent *feature.Agent) *Team {
	return feature.Value(&agent.Values, func() *Team { return newTeam(agent) })
}

func toolFor(agent *feature.Agent) tool.Tool { return Of(agent).Tool() }

func isNeeded(agent *feature.Agent, name string) bool {
	return len(agent.Project.Claude.Agents) > 0 || permission.IsListed(agent, name)
}

func isDeepest(agent *feature.Agent) bool { return agent.Depth() == MaxDepth }

// setUp lets the parent of a subagent watch it.
func setUp(ctx context.Context, agent *feature.Agent) (pith.Hooks, error) {
	Of(agent) // A skill may need the team later, when it is too late to make one.
	child := feature.Value(&agent.Values, func() Child { return Child{} })
	if child.run == nil { // The agent is the user's, or stands for the child of an extension.
		return pith.Hooks{}, nil
	}
	watching, err := child.Watcher.Setup(ctx, agent.Session)
	watch := watching.OnEvent
	watching.OnEvent = func(e llm.Event) {
		child.run.transcript.observe(e)
		watch(e)
	}
	child.run.setPath(agent.Log.Path())
	return watching, errors.Join(err, agent.Session.StoreData(nameKey, child.Agent.Name))
}

func newTeam(parent *feature.Agent) *Team {
	team := &Team{
		Agents:  WithBuiltIn(parent.Project.Claude.Agents),
		Policy:  permission.Of(parent),
		Notify:  parent.Host.Notify,
		Sandbox: func() sandbox.Sandbox { return parent.Session.Sandbox() },
		Semaphore: func(ctx context.Context, definition claude.Agent) *engine.Semaphore {
			return slotsOf(ctx, parent.Root(), parent.ModelNamed(ctx, definition.Model))
		},
		Open: func(ctx context.Context, child Child) (*pith.Session, func() error, error) {
			return openChild(ctx, parent, child)
		},
		runs:        runsOf(parent),
		interactive: parent.Host.Interactive,
	}
	if parent.Parent == nil {
		team.Tasks = tasks.Of(parent.Host)
	}
	return team
}

// serverSlots holds a [*engine.Semaphore] for each provider.
type serverSlots struct{ sync.Map }

// slotsOf returns the queue in which all subagents of a session wait for a model's server.
func slotsOf(ctx context.Context, root *feature.Agent, open *models.Open) *engine.Semaphore {
	byProvider := feature.Value(&root.Values, func() *serverSlots { return new(serverSlots) })
	queue, known := byProvider.Load(open.Model.Provider)
	if !known {
		slots := slotsSetting.In(root.Project.Settings)
		if slots == 0 {
			slots = open.Entry.Slots(ctx)
		}
		queue, _ = byProvider.LoadOrStore(open.Model.Provider, engine.NewSemaphore(slots))
	}
	return queue.(*engine.Semaphore)
}

// openChild implements [Team.Open].
func openChild(ctx context.Context, parent *feature.Agent, child Child) (*pith.Session, func() error, error) {
	if isDeepest(parent) {
		return nil, nil, fmt.Errorf("agents cannot be nested more than %d deep", MaxDepth)
	}
	definition := child.Agent
	agent := parent.NewSubagent(newChildLog(parent.Root(), child.ID))
	agent.HasToolList = definition.Limit.Allowed != nil
	agent.SetModel(parent.ModelNamed(ctx, definition.Model))
	feature.SetValue(&agent.Values, child)
	permission.Inherit(agent, definition.Limit, definition.Mode, child.Worktree).Restrict(child.Limit)
	hooks.Inherit(agent, child.ID, definition.Name, definition.Hooks)
	Of(agent).Slot = child.Slot
	adaptOptions(&agent.Options, parent, child)
	if err := agent.Start(ctx); err != nil {
		return nil, nil, errors.Join(err, agent.Log.Close())
	}
	began := time.Now()
	release := func() error { return closeChild(agent, began) }
	if len(definition.Limit.Allowed) > 0 && len(agent.Session.Request().Tools) == 0 {
		return nil, nil, errors.Join(errors.New("none of the tools of "+definition.Title()+" is available"), release())
	}
	return agent.Session, release, nil
}

// newChildLog keeps a subagent's history beside that of the user's session.
func newChildLog(root *feature.Agent, id string) *history.Log {
	header := history.NewHeader("", root.Project.Dir)
	header.ParentSession = root.Log.Path()
	if header.ParentSession == "" {
		return history.New("", header)
	}
	return history.New(filepath.Join(history.Annex(header.ParentSession), "agent-"+id+".jsonl"), header)
}

// adaptOptions turns the options of the user's session into those of a subagent.
func adaptOptions(opts *pith.Options, parent *feature.Agent, child Child) {
	definition := child.Agent
	opts.Thinking = cmp.Or(definition.Effort, parent.Session.Thinking())
	opts.Behavior = parent.Session.Behavior()
	opts.SystemPrompt = cmp.Or(strings.TrimSpace(definition.Prompt), definition.Description)
	opts.Instructions = ""
	opts.IncomingPrefix = ""
	opts.ContextFiles = slices.DeleteFunc(slices.Clone(opts.ContextFiles), func(file pith.ContextFile) bool {
		return strings.HasPrefix(file.Path, config.StylePrefix)
	})
	opts.WorkDir = child.Dir
	if dir := parent.Session.Sandbox().Dir(); child.Dir == "" && dir != opts.Sandbox.Dir() {
		opts.WorkDir = dir
	}
	opts.OnEvent = func(e llm.Event) {
		if e.Type == llm.Notice {
			parent.Host.Notify(definition.Name + ": " + e.Text)
		}
	}
}

// closeChild ends a subagent's session, and counts its tokens toward the user's.
func closeChild(agent *feature.Agent, began time.Time) error {
	closeErr := agent.Session.Close()
	spent := agent.Log.Stats()
	recordErr := agent.Root().Session.RecordUsage(pith.SideUsage{
		Purpose: "subagent",
		Model:   agent.Model().Model,
		Since:   began,
		Usage: llm.Usage{
			Input:      spent.Input,
			Output:     spent.Output,
			CacheRead:  spent.CacheRead,
			CacheWrite: spent.CacheWrite,
			Cost:       llm.Cost{Total: spent.Cost},
		},
	})
	return errors.Join(closeErr, recordErr, agent.Release(), agent.Log.Close())
}
