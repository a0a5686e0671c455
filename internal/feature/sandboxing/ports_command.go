package sandboxing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/sandbox/ports"
)

func portsCommand() feature.Command {
	return feature.Command{
		Name:        "ports",
		Usage:       "[PORT|stop [PORT]]",
		Description: "Let your browser reach a server in the sandbox",
		Run:         managePorts,
		Details:     feature.Details{Yields: true},
	}
}

func managePorts(c *feature.Call) error {
	servers, err := serversOf(c.Agent())
	if errors.Is(err, errNoSandbox) {
		c.UI.Show("No sandbox is in use, so no port needs publishing: a server that a command starts is on this machine already.")
		return nil
	}
	if err != nil {
		return err
	}
	words := strings.Fields(c.Args)
	stops := len(words) > 0 && words[0] == "stop"
	if stops {
		words = words[1:]
	}
	named, err := ports.ParseAll(words)
	if err != nil {
		return fmt.Errorf("%w. To withdraw one: /ports stop PORT", err)
	}
	switch {
	case stops:
		return stopPorts(c, named)
	case len(named) > 0:
		return publishPorts(c, servers, named)
	}
	c.UI.Show(describePorts(c.Context(), c.Agent(), servers))
	return nil
}

func publishPorts(c *feature.Call, servers ports.Sandbox, named []ports.Mapping) error {
	if c.OneShot {
		return errors.New("this pith ends with its prompts, and its ports with it; to publish one for that time, give --publish")
	}
	listening, known := listeningPorts(c.Context(), servers)
	for _, m := range named {
		if err := publisherOf(c.Host).publish(c.Agent(), m); err != nil {
			return err
		}
		text := fmt.Sprintf("%s leads to port %d in the sandbox", m.URL(), m.Sandbox)
		if known && !slices.Contains(listening, m.Sandbox) {
			text += ", where nothing listens yet"
		}
		c.Showf("%s. To withdraw it: /ports stop %d", text, m.Host)
	}
	return nil
}

// stopPorts withdraws all ports if none is named. A lone number may be the port of either side.
func stopPorts(c *feature.Call, named []ports.Mapping) error {
	p := publisherOf(c.Host)
	published := p.list()
	chosen := published
	if len(named) > 0 {
		chosen = nil
	}
	for _, m := range named {
		at := slices.IndexFunc(published, func(other ports.Mapping) bool { return other.Host == m.Host })
		if at < 0 {
			at = slices.IndexFunc(published, func(other ports.Mapping) bool { return other.Sandbox == m.Host })
		}
		if at < 0 {
			return fmt.Errorf("port %d is not published; /ports lists those that are", m.Host)
		}
		chosen = append(chosen, published[at])
	}
	withdrawn := p.withdraw(func(m ports.Mapping) bool { return slices.Contains(chosen, m) })
	if len(withdrawn) == 0 {
		c.UI.Show("No port is published.")
		return nil
	}
	c.Showf("Withdrew %s.", joinHostPorts(withdrawn))
	return nil
}

// describePorts lists the published ports, and then the servers that could be published.
func describePorts(ctx context.Context, agent *feature.Agent, servers ports.Sandbox) string {
	listening, known := listeningPorts(ctx, servers)
	published := publisherOf(agent.Host).list()
	var rows [][2]string
	for _, m := range published {
		text := fmt.Sprint("port ", m.Sandbox, " in the sandbox")
		if known && !slices.Contains(listening, m.Sandbox) {
			text += ", no server"
		}
		rows = append(rows, [2]string{m.URL(), text})
	}
	for _, port := range boxOf(agent).servers.unpublished(listening, published) {
		rows = append(rows, [2]string{"not published", fmt.Sprintf("port %d in the sandbox: /ports %[1]d", port)})
	}
	if len(rows) == 0 {
		return "No port is published. To reach a server in the sandbox from your browser, name its port: /ports 3000"
	}
	return feature.Columns(rows)
}
