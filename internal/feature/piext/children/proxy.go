package children

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	core "github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// kind is the agent_type under which hooks hear of a child's calls.
const kind = "extension"

// place says which child makes a call, and where.
type place struct {
	// Child is the id of its session.
	Child string `json:"child"`
	// Dir is its working directory on this machine.
	Dir string `json:"cwd"`
	// Mode, if set, is the child's own. It counts only if it is stricter than the session's.
	Mode access.Mode `json:"mode,omitzero"`
}

// proxy is the subagent that stands for a child in the session. It never asks a model. The child's calls
// go through its pipeline, and so meet all that a subagent's calls do: rules, hooks, guards, the sandbox and the masks.
type proxy struct {
	agent   *feature.Agent
	outside *core.Outside
	// lifetime ends the calls, which are counted in running.
	lifetime context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
}

type proxyKey struct {
	root       *feature.Agent
	child, dir string
	mode       access.Mode
}

// proxies holds a proxy for each child that has made a call.
type proxies struct {
	mu  sync.Mutex
	all map[proxyKey]*proxy
	// left is the agent whose session has ended last.
	left *feature.Agent
}

// use calls work with the proxy for a place, in a context that also ends with that proxy.
func (s *Server) use(ctx context.Context, at place, work func(context.Context, *proxy) error) error {
	root, err := s.session()
	if err != nil {
		return err
	}
	p, err := s.proxies.acquire(ctx, root, at)
	if err != nil {
		return err
	}
	defer p.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(p.lifetime, cancel)
	defer stop()
	return work(ctx, p)
}

// acquire counts a call in the proxy's running.
func (ps *proxies) acquire(ctx context.Context, root *feature.Agent, at place) (*proxy, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if root == ps.left {
		return nil, errors.New("the session that has started this child is ending")
	}
	key := proxyKey{root: root, child: at.Child, dir: at.Dir, mode: at.Mode}
	if ps.all[key] == nil {
		opened, err := openProxy(context.WithoutCancel(ctx), root, at)
		if err != nil {
			return nil, err
		}
		if ps.all == nil {
			ps.all = map[proxyKey]*proxy{}
		}
		ps.all[key] = opened
	}
	ps.all[key].running.Add(1)
	return ps.all[key], nil
}

func (ps *proxies) closeFor(root *feature.Agent) {
	ps.mu.Lock()
	ps.left = root
	ps.mu.Unlock()
	ps.closeIf(func(key proxyKey) bool { return key.root == root })
}

func (ps *proxies) closeIf(matches func(proxyKey) bool) {
	var closing []*proxy
	ps.mu.Lock()
	for key, p := range ps.all {
		if matches(key) {
			closing = append(closing, p)
			delete(ps.all, key)
		}
	}
	ps.mu.Unlock()
	for _, p := range closing {
		p.close()
	}
}

func openProxy(ctx context.Context, root *feature.Agent, at place) (*proxy, error) {
	workDir, err := workDirFor(ctx, root, at.Dir)
	if err != nil {
		return nil, err
	}
	agent := root.NewSubagent(history.New("", history.NewHeader("", root.Project.Dir)))
	agent.HasToolList = true
	// The report of a command in the background could not reach the child.
	agent.Choice.Excluded = append(slices.Clip(agent.Choice.Excluded), background)
	agent.SetModel(&models.Open{Entry: root.Model().Entry, Model: root.Model().Model, Provider: silent{}})
	permission.Inherit(agent, access.Limit{}, at.Mode, "")
	hooks.Inherit(agent, at.Child, kind, nil)

	p := &proxy{agent: agent}
	agent.Options.WorkDir = workDir
	agent.Options.Ask = askingForChild(agent.Options.Ask, workDir)
	agent.Options.OnEvent = func(e llm.Event) {
		if e.Type == llm.Notice {
			root.Host.Notify(e.Text)
		}
	}
	findPipeline := func(ctx context.Context, _ *pith.Session) (pith.Hooks, error) {
		p.outside = core.OutsideOf(ctx)
		return pith.Hooks{}, nil
	}
	agent.Options.Extensions = []pith.Extension{{Name: "child", Setup: findPipeline}}
	if err := agent.Start(ctx); err != nil {
		return nil, errors.Join(err, agent.Release(), agent.Log.Close())
	}
	p.lifetime, p.end = context.WithCancel(ctx)
	return p, nil
}

// askFunc is the type of [pith.Options.Ask].
type askFunc = func(context.Context, pith.Question) (string, error)

// askingForChild has each question say whose call it is about, since a child may work while the session does something else.
func askingForChild(ask askFunc, workDir string) askFunc {
	if ask == nil {
		return nil
	}
	whose := " It is from an agent that an extension has started."
	if workDir != "" {
		whose = " It is from an agent that an extension has started in " + plain.Visible(workDir) + "."
	}
	return func(ctx context.Context, q pith.Question) (string, error) {
		q.Title += whose
		return ask(ctx, q)
	}
}

// workDirFor returns the [pith.Options.WorkDir] for a child that works in a directory of this machine.
func workDirFor(ctx context.Context, root *feature.Agent, dir string) (string, error) {
	if dir == "" || disk.Canonical(dir) == root.Project.Dir {
		return "", nil
	}
	dir = disk.Canonical(dir)
	box := root.Session.Sandbox()
	inBox := dir
	if root.Sandbox.IsRemote() {
		relative, _ := filepath.Rel(root.Project.Dir, dir) // Both paths are absolute.
		inBox = path.Join(box.Dir(), filepath.ToSlash(relative))
	}
	if info, err := box.Stat(ctx, inBox); err == nil && info.IsDir() {
		return inBox, nil
	}
	if root.Sandbox == nil {
		return "", fmt.Errorf("the child's directory %s does not exist", dir)
	}
	return "", fmt.Errorf("the child's directory %s is not in the sandbox; start the child within %s", dir, root.Project.Dir)
}

func (p *proxy) close() {
	p.end()
	p.running.Wait()
	if err := errors.Join(p.agent.Session.Close(), p.agent.Release(), p.agent.Log.Close()); err != nil {
		p.agent.Host.Notify("Ending an extension's child has failed: " + err.Error())
	}
}

// silent is the provider of a proxy.
type silent struct{}

// Stream implements [llm.Provider].
func (silent) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Message, error) {
	return nil, errors.New("the proxy of a child has no model")
}
