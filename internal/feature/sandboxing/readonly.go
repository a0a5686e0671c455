package sandboxing

import (
	"context"
	"sync"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/sandbox"
)

// readOnlyBox is where commands run in plan mode. It is opened at the first of them.
type readOnlyBox struct {
	agent *feature.Agent
	// user and sessions are read while the agent is built, since only the driver may read them.
	user     *config.User
	sessions string

	mu      sync.Mutex
	box     sandbox.Owned
	failure error
}

func provideReadOnly(agent *feature.Agent) {
	r := &readOnlyBox{agent: agent, user: agent.Host.User, sessions: secretSessions(agent.Host, agent.Project)}
	agent.OpenReadOnly = r.get
	agent.Defer(r.close)
}

// get remembers a failure, unless the context has caused it.
func (r *readOnlyBox) get(ctx context.Context) (sandbox.Sandbox, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.box != nil {
		return r.box, nil
	}
	if r.failure != nil {
		return nil, r.failure
	}
	opened, err := r.open(ctx)
	if err == nil {
		r.box = opened
		return opened, nil
	}
	if ctx.Err() == nil {
		r.failure = err
		r.agent.Host.Notify("Without a read-only sandbox, only plain commands that read are run, and no interpreter: " + err.Error())
	}
	return nil, err
}

func (r *readOnlyBox) open(ctx context.Context) (sandbox.Owned, error) {
	chosen := choiceOf(r.agent)
	if chosen.Use == config.SandboxOff {
		chosen.Use = "local"
	}
	chosen.Policy.ReadOnly = true
	chosen.Policy.AllowedHosts = nil
	options, err := optionsFor(r.agent.Host, r.user, r.agent.Project, chosen, r.sessions)
	if err != nil {
		return nil, err
	}
	options.Notify = r.agent.Host.Notify
	return sandbox.Open(ctx, chosen.Use, options)
}

func (r *readOnlyBox) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.box == nil {
		return nil
	}
	return r.box.Close()
}
