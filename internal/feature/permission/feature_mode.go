package permission

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/feature"
	engine "github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
)

// planKey is where the history holds whether plan mode is on, so that the mode outlasts a restart.
const planKey = "pith.plan"

// chosenMode is the mode that the user has switched to, if any. It holds for the later sessions of this pith too.
type chosenMode struct {
	atomic.Pointer[access.Mode]
	// refreshing keeps an older mode from being stored or shown after a newer one.
	refreshing sync.Mutex
}

func chosenIn(host *feature.Host) *chosenMode {
	return feature.Value(&host.Values, func() *chosenMode { return new(chosenMode) })
}

// startMode sets the mode with which a session starts. The user's choice or flag comes before the
// setting. Plan mode lies on top of that, if the setting, the history, a flag or the session before has it.
func startMode(agent *feature.Agent, policy *engine.Policy) {
	setting := agent.Project.Claude.Permissions
	mode := cmp.Or(setting.Mode, access.Open)
	planning := mode == access.Plan
	if planning || (mode == access.Open && setting.NoBypass) {
		mode = access.Default
	}
	agent.Log.LoadData(planKey, &planning)

	chosen := chosenIn(agent.Host)
	flag := access.Mode(agent.Host.Mode)
	if agent.Previous == nil && flag != "" && flag != access.Plan {
		planning = false
		chosen.Store(&flag)
	}
	if choice := chosen.Load(); choice != nil {
		if err := checkMode(agent, *choice); err != nil {
			agent.Host.NotifyOnce(err.Error())
		} else {
			mode = *choice
		}
	}
	policy.SetMode(mode)
	if planning || inheritsPlanMode(agent) {
		policy.SetMode(access.Plan)
	}
}

// inheritsPlanMode reports whether plan mode was on just before this session, by a flag or in the session that it replaces.
func inheritsPlanMode(agent *feature.Agent) bool {
	if agent.Previous == nil {
		return agent.Host.Plan || access.Mode(agent.Host.Mode) == access.Plan
	}
	return Of(agent.Previous).Mode() == access.Plan
}

func checkMode(agent *feature.Agent, mode access.Mode) error {
	if mode == access.Open && agent.Project.Claude.Permissions.NoBypass {
		return errors.New("the setting disableBypassPermissionsMode forbids the mode " + string(mode))
	}
	return nil
}

// SetMode changes the mode of the user's agent, and of the sessions that follow in this pith. It may be called concurrently.
func SetMode(agent *feature.Agent, mode access.Mode) error {
	if err := checkMode(agent, mode); err != nil {
		return err
	}
	policy := Of(agent)
	onlyEndsPlanMode := policy.Mode() == access.Plan && mode == policy.Base()
	if mode != access.Plan && !onlyEndsPlanMode {
		chosenIn(agent.Host).Store(&mode)
	}
	policy.SetMode(mode)
	refreshMode(agent)
	return nil
}

// refreshMode brings the footer, and what the history says about plan mode, in line with the policy.
func refreshMode(agent *feature.Agent) {
	refreshing := &chosenIn(agent.Host).refreshing
	refreshing.Lock()
	defer refreshing.Unlock()
	mode := Of(agent).Mode()
	stored := agent.Project.Claude.Permissions.Mode == access.Plan
	agent.Session.LoadData(planKey, &stored)
	if planning := mode == access.Plan; planning != stored {
		if err := agent.Session.StoreData(planKey, planning); err != nil {
			agent.Host.Notify("The mode is not stored: " + err.Error())
		}
	}
	panel := feature.Panel{Key: "mode", Place: feature.Status}
	if mode != access.Open {
		panel.Lines = []string{"mode " + mode.Label()}
	}
	agent.Host.Show(panel)
}
