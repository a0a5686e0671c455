package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Peer is a real program that serves HTTP on a loopback port.
type Peer struct {
	// URL is the server's root.
	URL  string
	t    testing.TB
	port string
	new  func() *exec.Cmd
	// Stop kills it, and waits for that.
	Stop func()
}

func startPeer(t testing.TB, command func(home, port string) *exec.Cmd) *Peer {
	t.Helper()
	NeedIsolation(t)
	home, port := t.TempDir(), listenPort(t, nil)
	p := &Peer{URL: "http://127.0.0.1:" + port, t: t, port: port, new: func() *exec.Cmd {
		cmd := command(home, port)
		cmd.Dir, cmd.Env = home, append(cmd.Env, "HOME="+home, "PATH="+os.Getenv("PATH"))
		return cmd
	}}
	p.Start()
	return p
}

// Start starts the program, again after Stop, and waits until it listens.
func (p *Peer) Start() {
	p.t.Helper()
	cmd := p.new()
	NoError(p.t, cmd.Start())
	p.Stop = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	p.t.Cleanup(p.Stop)
	for end := time.Now().Add(startTimeout); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+p.port); err == nil {
			_ = conn.Close()
			return
		}
	}
	p.t.Fatalf("%q does not listen", cmd.Args)
}

// Everything returns the path of MCP's reference server, which the test [Need]s.
func Everything(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("mcp-server-everything")
	Need(t, "@modelcontextprotocol/server-everything", err)
	return program
}

// StartEverything serves it with a transport: "streamableHttp" at /mcp, or "sse" at /sse.
func StartEverything(t testing.TB, transport string) *Peer {
	t.Helper()
	program := Everything(t)
	return startPeer(t, func(_, port string) *exec.Cmd {
		cmd := exec.Command(program, transport)
		cmd.Env = []string{"PORT=" + port}
		return cmd
	})
}

// StartExecutor serves the real Executor at /mcp, behind a token.
func StartExecutor(t testing.TB, token string) *Peer {
	t.Helper()
	launcher, err := exec.LookPath("executor")
	if err == nil {
		launcher, err = filepath.EvalSymlinks(launcher)
	}
	// The launcher's child would outlive a kill.
	program := filepath.Join(filepath.Dir(launcher), "../../executor-linux-x64/bin/executor")
	if err == nil {
		_, err = os.Stat(program)
	}
	Need(t, "the npm package executor, for linux-x64", err)
	return startPeer(t, func(home, port string) *exec.Cmd {
		cmd := exec.Command(program, "web", "--port", port, "--scope", home, "--auth-token", token)
		cmd.Env = []string{"DO_NOT_TRACK=1", "EXECUTOR_DISABLE_INTEGRATIONS_FETCH=1", "EXECUTOR_DISABLE_UPDATE_CHECK=1"}
		return cmd
	})
}
