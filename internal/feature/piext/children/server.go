// Package children keeps the agents that extensions start under the session's sandbox and rules.
//
// Such a child is made with Pi's SDK, in the Node host or in any Node process below it, or it is a pith that runs in the
// place of the program pi. Either way it holds its own conversation, and hands each tool call and each request to the
// pith that has started it. The [Server] is that pith's side. [Join] and [Feature] are the side of a child that is a pith,
// and host/sdk is the side of a child in Node.
package children

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
)

// object is the parameters of a call, or its answer.
type object = map[string]any

// Server answers the children of one pith. Its methods may be called concurrently.
type Server struct {
	host *feature.Host
	// more are the methods that the children share with extensions.
	more map[string]link.Method
	// began is a time before any extension ran. It allows for the coarse clocks of file systems.
	began time.Time

	mu sync.Mutex
	// link and folder are nil until Node is started.
	link   *link.Server
	folder *folder
	// These are of the last [Server.Follow], since only the driver may read the host's.
	user    *config.User
	load    config.ProjectOptions
	project *config.Project

	proxies proxies
	// judged holds a [*judgedCall] by its ticket, for as long as the child runs that call.
	judged sync.Map
}

// NewServer returns a server that does not listen yet. It is for the driver.
func NewServer(host *feature.Host, more map[string]link.Method) *Server {
	began := time.Now().Add(-2 * time.Second)
	return &Server{host: host, more: more, began: began, user: host.User, load: host.Load, project: new(config.Project)}
}

// Open has the server listen, unless it does already. It returns environ with the variables that lead
// children to it. HostFolder is where the JavaScript of the Node host is.
func (s *Server) Open(hostFolder string, environ []string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil {
		if err := s.listen(hostFolder); err != nil {
			return nil, err
		}
	}
	return s.folder.variables(environ), s.writeCard()
}

// Command returns the arguments and the variables with which an extension's program is run, so that it finds the stand-in for pi.
func (s *Server) Command(argv, environ []string) (args, variables []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(argv) > 0 && argv[0] == "pi" {
		argv = slices.Concat([]string{s.folder.program()}, argv[1:])
	}
	return argv, s.folder.variables(environ)
}

func (s *Server) listen(hostFolder string) error {
	folder, err := makeFolder(s.user.Dir, hostFolder)
	if err != nil {
		return err
	}
	methods := map[string]link.Method{
		"terms":     link.NewMethod(s.terms),
		"admit":     link.NewMethod(s.admit),
		"hides":     link.NewMethod(s.hides),
		"resources": link.NewMethod(s.resources),
		"tool":      link.NewMethod(s.runTool),
		"leave":     link.NewMethod(s.leave),
		"request":   link.NewMethod(s.request),
		"run":       link.NewMethod(s.runCommand),
		"readFile":  link.NewMethod(s.readFile),
		"writeFile": link.NewMethod(s.writeFile),
	}
	maps.Copy(methods, s.more)
	s.link, err = link.Listen(folder.socket, methods)
	if err != nil {
		return errors.Join(err, folder.remove())
	}
	s.folder = folder
	return nil
}

// Follow takes note of the configuration that extensions are about to be loaded with. It is for the driver.
func (s *Server) Follow(project *config.Project) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user = s.host.User
	s.load = s.host.Load
	s.project = project
	if s.link == nil {
		return
	}
	if err := s.writeCard(); err != nil {
		s.host.Notify("The children of extensions keep the project's earlier trust: " + err.Error())
	}
}

// writeCard expects the caller to hold s.mu.
func (s *Server) writeCard() error {
	c := card{Address: s.link.Address, AgentDir: s.user.Dir, PiDir: s.user.PiDir}
	if s.project.Trusted {
		c.TrustedDir = s.project.Dir
	}
	return s.folder.writeCard(c)
}

func (s *Server) configuration() (*config.User, config.ProjectOptions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.user, s.load
}

func (s *Server) verdict() config.Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.project.Verdict()
}

// Busy reports whether pith is at work for a child.
func (s *Server) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link != nil && s.link.Busy()
}

// Leave ends the calls that children have running in an agent's session. Their next calls go to the session that follows.
func (s *Server) Leave(agent *feature.Agent) { s.proxies.closeFor(agent) }

// Close ends all calls. A child that lives on can make no more.
func (s *Server) Close() error {
	s.mu.Lock()
	listening := s.link
	folder := s.folder
	s.mu.Unlock()
	if listening == nil {
		return nil
	}
	return errors.Join(listening.Close(), folder.remove())
}

// session returns the user's agent, once that has a session.
func (s *Server) session() (*feature.Agent, error) {
	agent := s.host.Agent()
	if agent.Session == nil {
		return nil, errors.New("pith has no session yet whose rules a child could obey; start the child on session_start or later")
	}
	return agent, nil
}

type leaveParams struct {
	Child string `json:"child"`
}

// leave forgets a child that has ended.
func (s *Server) leave(_ context.Context, _ *link.Caller, p leaveParams) (bool, error) {
	s.proxies.closeIf(func(key proxyKey) bool { return key.child == p.Child })
	return true, nil
}
