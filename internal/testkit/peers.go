package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Peer is a real program that serves HTTP on a loopback port.
type Peer struct {
	// URL is the server's root.
	URL string
	// Home is the program's home and working directory.
	Home string
	// PID is the program's process while it runs.
	PID int
	// Stop ends the program, and waits for that.
	Stop func()

	t       testing.TB
	port    string
	command func(home, port string) *exec.Cmd
	// stopSignal is a kill, unless the program must end children of its own.
	stopSignal os.Signal
}

// startPeer starts a program on any free port.
func startPeer(t testing.TB, command func(home, port string) *exec.Cmd) *Peer {
	t.Helper()
	p := newPeer(t, "0", command)
	p.Start()
	return p
}

func newPeer(t testing.TB, port string, command func(home, port string) *exec.Cmd) *Peer {
	t.Helper()
	NeedIsolation(t)
	port = listenPort(t, []string{"--port", port})
	return &Peer{
		URL:        "http://127.0.0.1:" + port,
		Home:       t.TempDir(),
		t:          t,
		port:       port,
		command:    command,
		stopSignal: os.Kill,
	}
}

// Start starts the program, again after Stop, and waits until it listens.
func (p *Peer) Start() {
	p.t.Helper()
	log, err := os.Create(filepath.Join(p.t.TempDir(), "log"))
	NoError(p.t, err)
	defer log.Close()

	cmd := p.command(p.Home, p.port)
	cmd.Dir = p.Home
	cmd.Env = append(cmd.Env, "HOME="+p.Home, "PATH="+os.Getenv("PATH"))
	cmd.Stdout = log
	cmd.Stderr = log
	NoError(p.t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
	}()
	p.PID = cmd.Process.Pid
	p.Stop = func() { stopProcess(cmd.Process, p.stopSignal, exited) }
	p.t.Cleanup(p.Stop)

	timeout := time.After(startTimeout)
	for !p.listens() {
		select {
		case <-exited:
			p.t.Fatalf("%q did not start (%v):\n%s", cmd.Args, cmd.ProcessState, ReadFile(p.t, log.Name()))
		case <-timeout:
			p.t.Fatalf("%q does not listen after %v:\n%s", cmd.Args, startTimeout, ReadFile(p.t, log.Name()))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *Peer) listens() bool {
	conn, err := net.Dial("tcp", "127.0.0.1:"+p.port)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// stopProcess sends a signal and waits for the process to exit. It kills one that takes too long.
func stopProcess(process *os.Process, signal os.Signal, exited <-chan struct{}) {
	_ = process.Signal(signal) // This fails only if the process has exited.
	select {
	case <-exited:
	case <-time.After(startTimeout):
		_ = process.Kill()
		<-exited
	}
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
