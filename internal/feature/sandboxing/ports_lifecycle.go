package sandboxing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/sandbox/ports"
)

// publishFlags publishes the ports of --publish as pith starts. An editor starts several
// sessions with the same flags, so there a port that is taken stops none of them.
func publishFlags(agent *feature.Agent) error {
	if agent.Reason != feature.Startup {
		return nil
	}
	host := agent.Host
	for _, m := range host.Publish {
		switch err := publisherOf(host).publish(agent, m); {
		case err == nil:
		case errors.Is(err, errNoSandbox) || host.Pinned:
			host.NotifyOnce("--publish: " + err.Error() + ".")
		default:
			return fmt.Errorf("--publish: %w", err)
		}
	}
	return nil
}

// followSession publishes the ports that are new in the settings, and withdraws those that the new session has no use for.
// A port that the user has withdrawn stays so.
func followSession(agent *feature.Agent) {
	p := publisherOf(agent.Host)
	_, unreachable := serversOf(agent)
	old := agent.Previous
	changedProject := old != nil && old.Project.Dir != agent.Project.Dir
	if changedProject || unreachable != nil {
		p.configured = nil
		if withdrawn := p.withdraw(anyPort); len(withdrawn) > 0 {
			agent.Host.Notify("This session has another project or sandbox, so pith has withdrawn " + joinHostPorts(withdrawn) + ".")
		}
	}
	if errors.Is(unreachable, errNoSandbox) {
		return
	}
	yieldToModel(agent, feature.Change{})
	wanted := choiceOf(agent).Ports
	p.withdraw(func(m ports.Mapping) bool { return slices.Contains(p.configured, m) && !slices.Contains(wanted, m) })
	var configured []ports.Mapping
	for _, m := range wanted {
		var err error
		if !slices.Contains(p.configured, m) {
			err = p.publish(agent, m)
		}
		if err != nil {
			agent.Host.NotifyOnce("sandbox.ports: " + err.Error() + ".")
			continue
		}
		configured = append(configured, m)
	}
	p.configured = configured
}

// yieldToModel withdraws a port at which the agent's model is now expected.
func yieldToModel(agent *feature.Agent, _ feature.Change) {
	withdrawn := publisherOf(agent.Host).withdraw(func(m ports.Mapping) bool { return isModelPort(agent, m.Host) })
	if len(withdrawn) > 0 {
		agent.Host.Notify(joinHostPorts(withdrawn) + " is no longer published, since the model's server has that address.")
	}
}

func withdrawAll(host *feature.Host) error {
	publisherOf(host).withdraw(anyPort)
	return nil
}
