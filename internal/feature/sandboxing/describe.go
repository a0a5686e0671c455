package sandboxing

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/sandbox"
)

// maxHosts bounds the allowed hosts that the model is told of.
const maxHosts = 8

// Describe returns one line that tells the model of an agent's sandbox, or "" for the host.
func Describe(ctx context.Context, agent *feature.Agent) string {
	b := boxOf(agent.Root())
	if b == nil {
		return ""
	}
	b.describeOnce.Do(func() {
		place := "Commands run in a sandbox"
		if system := b.operatingSystem(ctx); system != "" {
			place += " on " + system
		}
		b.line = place + ", " + b.network() + "."
	})
	return b.line
}

// operatingSystem returns "" if a remote machine gives no answer that pith knows.
func (b *box) operatingSystem(ctx context.Context) string {
	name := "linux"
	if b.use == "local" {
		name = runtime.GOOS
	}
	if b.Remote {
		var output strings.Builder
		_, _ = b.Run(ctx, sandbox.Command{Script: "uname -s", Stdout: &output}) // A failure leaves no name.
		lines := strings.Split(strings.TrimSpace(output.String()), "\n")
		name = lines[len(lines)-1] // The user's command prefix may have printed more.
	}
	if strings.EqualFold(name, "darwin") {
		return "macOS"
	}
	for _, known := range []string{"Linux", "FreeBSD", "OpenBSD", "NetBSD", "SunOS", "AIX"} {
		if strings.EqualFold(name, known) {
			return known
		}
	}
	return ""
}

func (b *box) network() string {
	hosts := b.options.Policy.AllowedHosts
	switch {
	case b.Remote:
		return "with the network of that remote machine"
	case len(hosts) == 0 || b.use == "local" && strings.Contains(b.Name(), "Landlock"):
		return "with no network"
	case slices.Contains(hosts, "*"):
		return "with a network only through the HTTP proxy that is set"
	case len(hosts) > maxHosts:
		hosts = append(hosts[:maxHosts:maxHosts], "and more")
	}
	return "with no network except, through the HTTP proxy that is set: " + strings.Join(hosts, ", ")
}
