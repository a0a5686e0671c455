package sandboxing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/sandbox/ports"
	"github.com/pith/pith/tool"
)

const (
	// After the start of a command, the waits between two looks for servers double from firstLook up to lastLook.
	firstLook = 500 * time.Millisecond
	lastLook  = time.Minute
	// firstEphemeral is where the ports begin that Linux gives to a program that asks for any, as tests do.
	firstEphemeral = 32768
	// maxHints is how often a user is told how to publish, who by then knows.
	maxHints = 3
)

// serverWatch notices the servers that commands start in one sandbox.
type serverWatch struct {
	mu sync.Mutex
	// stop ends the looks that the latest command has started.
	stop context.CancelFunc
	// others are the ports that were in use before the first command, as on a remote machine.
	others    []int
	hasOthers bool
	// blind says that the sandbox's system does not list its ports.
	blind bool
}

// hinted is what the user has been told in all sessions.
type hinted struct {
	mu    sync.Mutex
	ports []int
	count int
}

// addServerHints adds the hooks that tell the user how to reach a server, once a command has started one.
func addServerHints(agent *feature.Agent, hooks *pith.Hooks) {
	servers, err := serversOf(agent)
	if err != nil || agent.Host.OneShot {
		return
	}
	w := &boxOf(agent).servers
	hooks.AroundTool = func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
		if call.Name == "bash" {
			w.begin(ctx, agent.Host, servers)
			// Other hooks may hold the command up until the first looks are over.
			defer w.begin(ctx, agent.Host, servers)
		}
		return run(ctx, call)
	}
	hooks.RunShell = func(ctx context.Context, _ string, _ pith.ShellOptions) (*int, error) {
		w.begin(ctx, agent.Host, servers)
		return nil, nil
	}
}

// listeningPorts returns the ports that have servers, and whether those can be known.
func listeningPorts(ctx context.Context, servers ports.Sandbox) (listening []int, known bool) {
	listening, err := servers.ListeningPorts(ctx)
	return listening, err == nil || errors.Is(err, ports.ErrIdle)
}

// begin starts the looks afresh. It is first called before any command has run.
func (w *serverWatch) begin(ctx context.Context, host *feature.Host, servers ports.Sandbox) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasOthers && !w.blind {
		listening, err := servers.ListeningPorts(ctx)
		w.others = listening
		w.hasOthers = err == nil || errors.Is(err, ports.ErrIdle)
		w.blind = errors.Is(err, fs.ErrNotExist)
	}
	if !w.hasOthers {
		return
	}
	if w.stop != nil {
		w.stop()
	}
	watching, stop := context.WithCancel(context.Background())
	w.stop = stop
	go w.watch(watching, host, servers)
}

// end is called when the sandbox closes.
func (w *serverWatch) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stop != nil {
		w.stop()
	}
}

// watch looks a few times while anything runs, since a server may take long to start. One counts
// if two looks in a row find it, so that those which a test starts for a moment do not.
func (w *serverWatch) watch(ctx context.Context, host *feature.Host, servers ports.Sandbox) {
	told := feature.Value(&host.Values, func() *hinted { return new(hinted) })
	look := func(wait time.Duration) (fresh []int, ok bool) {
		select {
		case <-ctx.Done():
			return nil, false
		case <-time.After(wait):
		}
		listening, err := servers.ListeningPorts(ctx)
		return told.fresh(w.unpublished(listening, publisherOf(host).list())), err == nil
	}
	for wait := firstLook; wait < lastLook; wait *= 2 {
		found, ok := look(wait)
		if ok && len(found) > 0 {
			var still []int
			still, ok = look(firstLook)
			told.tell(host, slices.DeleteFunc(found, func(port int) bool { return !slices.Contains(still, port) }))
		}
		if !ok {
			return
		}
	}
}

// unpublished returns the ports of the servers that commands have started, and that the user cannot reach.
func (w *serverWatch) unpublished(listening []int, published []ports.Mapping) []int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(listening), func(port int) bool {
		isPublished := slices.ContainsFunc(published, func(m ports.Mapping) bool { return m.Sandbox == port })
		return isPublished || !w.hasOthers || slices.Contains(w.others, port)
	})
}

// fresh returns the ports that are worth a hint.
func (h *hinted) fresh(found []int) []int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(found, func(port int) bool {
		return h.count >= maxHints || port >= firstEphemeral || slices.Contains(h.ports, port)
	})
}

func (h *hinted) tell(host *feature.Host, found []int) {
	if len(found) == 0 {
		return
	}
	h.mu.Lock()
	h.ports = append(h.ports, found...)
	h.count++
	h.mu.Unlock()
	const mostNamed = 5
	var numbers []string
	for _, port := range found[:min(len(found), mostNamed)] {
		numbers = append(numbers, strconv.Itoa(port))
	}
	text := "A server in the sandbox listens on port %s. To let your browser reach it: /ports %s"
	if len(numbers) > 1 {
		text = "Servers in the sandbox listen on the ports %s. To let your browser reach them: /ports %s"
	}
	host.Notify(fmt.Sprintf(text, strings.Join(numbers, ", "), strings.Join(numbers, " ")))
}
