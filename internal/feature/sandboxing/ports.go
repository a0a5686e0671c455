package sandboxing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/sandbox/ports"
)

var errNoSandbox = errors.New("no port needs publishing, since no sandbox is in use: a server that a command starts is on this machine already")

// publisher holds the published ports. They outlast a session, and lead into the sandbox of whichever is current.
type publisher struct {
	host *feature.Host
	// configured are the ports that the settings had when they were last read. It is for the driver.
	configured []ports.Mapping

	mu sync.Mutex
	// byHostPort is keyed by the port of this machine.
	byHostPort map[int]publication
}

type publication struct {
	ports.Mapping
	*ports.Published
}

func publisherOf(host *feature.Host) *publisher {
	return feature.Value(&host.Values, func() *publisher {
		return &publisher{host: host, byHostPort: map[int]publication{}}
	})
}

// serversOf returns the way to the servers in an agent's sandbox, or says why there is none.
func serversOf(agent *feature.Agent) (ports.Sandbox, error) {
	b := boxOf(agent)
	if b == nil {
		return nil, errNoSandbox
	}
	servers := b.Owned.(ports.Sandbox)
	return servers, servers.CheckPorts()
}

// list returns the published ports in order.
func (p *publisher) list() (list []ports.Mapping) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(p.byHostPort)) {
		list = append(list, p.byHostPort[port].Mapping)
	}
	return list
}

// publish does nothing if the port is published so already.
func (p *publisher) publish(agent *feature.Agent, m ports.Mapping) error {
	if _, err := serversOf(agent); err != nil {
		return err
	}
	defer p.showPorts()
	p.mu.Lock()
	defer p.mu.Unlock()
	old, isPublished := p.byHostPort[m.Host]
	if old.Mapping == m {
		return nil
	}
	if isPublished {
		return fmt.Errorf("localhost:%d leads to the sandbox's port %d already; first say /ports stop %[1]d", m.Host, old.Sandbox)
	}
	published, err := p.listen(agent, m)
	if err != nil {
		other := ports.Mapping{Host: freePortAfter(m.Host), Sandbox: m.Sandbox}
		return fmt.Errorf("cannot publish at localhost:%d, since %w; choose another port for this side, as in %s", m.Host, err, other)
	}
	p.byHostPort[m.Host] = publication{m, published}
	return nil
}

func (p *publisher) listen(agent *feature.Agent, m ports.Mapping) (*ports.Published, error) {
	// While the model's server is down its port is free, and the sandbox would get the requests with their key.
	if isModelPort(agent, m.Host) {
		return nil, errors.New("the model's server has that address")
	}
	dial := func(ctx context.Context) (net.Conn, error) {
		servers, err := serversOf(p.host.Agent())
		if err != nil {
			return nil, err
		}
		return servers.DialPort(ctx, m.Sandbox)
	}
	// A page that waits for its server tries again and again.
	var told sync.Map
	return ports.Publish(m.Host, dial, func(err error) {
		if _, again := told.LoadOrStore(errors.Is(err, ports.ErrNoServer), true); !again {
			go p.host.Notify(describeFailure(m, err)) // Withdrawing the port must not wait for a listener.
		}
	})
}

func describeFailure(m ports.Mapping, err error) string {
	if errors.Is(err, ports.ErrNoServer) {
		const text = "A connection to localhost:%d found no server on port %d in the sandbox. Start one in the background, and try again."
		return fmt.Sprintf(text, m.Host, m.Sandbox)
	}
	return fmt.Sprintf("A connection to localhost:%d did not reach the sandbox: %v.", m.Host, err)
}

func isModelPort(agent *feature.Agent, port int) bool {
	open := agent.Model()
	if open == nil {
		return false
	}
	address, err := url.Parse(open.Model.BaseURL)
	if err != nil || address.Port() != strconv.Itoa(port) {
		return false
	}
	ip := net.ParseIP(address.Hostname())
	return address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// freePortAfter returns a port to suggest in place of one that cannot be had.
func freePortAfter(port int) int {
	const firstUnprivileged, usual, tries = 1024, 8000, 20
	if port < firstUnprivileged {
		port = usual
	}
	for other := port + 1; other <= port+tries; other++ {
		if ports.IsFree(other) {
			return other
		}
	}
	return usual
}

// withdraw ends the publications that match, with their connections, and returns them.
func (p *publisher) withdraw(matches func(ports.Mapping) bool) (withdrawn []ports.Mapping) {
	defer p.showPorts()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(p.byHostPort)) {
		if old := p.byHostPort[port]; matches(old.Mapping) {
			old.Close()
			delete(p.byHostPort, port)
			withdrawn = append(withdrawn, old.Mapping)
		}
	}
	return withdrawn
}

func anyPort(ports.Mapping) bool { return true }

// showPorts keeps the published ports in view, since each is an opening in the sandbox.
func (p *publisher) showPorts() {
	panel := feature.Panel{Key: "ports", Place: feature.Status}
	if list := p.list(); len(list) > 0 {
		panel.Lines = []string{joinHostPorts(list)}
	}
	p.host.Show(panel)
}

func joinHostPorts(list []ports.Mapping) string {
	names := make([]string, len(list))
	for i, m := range list {
		names[i] = ports.Address("localhost", m.Host)
	}
	return strings.Join(names, ", ")
}
