package testkit

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// startTimeout is generous for the sake of busy machines; a start usually
// takes a fraction of a second.
const startTimeout = time.Minute

// A Llama is a real llama-server that serves the tiny model as "tiny".
// See [TinyReasoning] for what it says and [TokenToolCall] for how to steer it.
type Llama struct {
	// URL is the server's root, such as http://127.0.0.1:8080, without /v1.
	URL string

	t    testing.TB
	home string
	argv []string

	mu      sync.Mutex
	process *os.Process
	exited  chan struct{} // This closes once the process has been waited for.
}

// StartLlama starts the llama-server on PATH, which the test [Need]s, waits
// until it is ready, and kills it when the test ends. The server has one slot
// of 32768 tokens and listens on a free loopback port, unless args, which
// override the defaults, say otherwise ("-c", "1024", "--port", "8080").
// CI runs such a test once with each build of llama.cpp on PATH.
func StartLlama(t testing.TB, args ...string) *Llama {
	t.Helper()
	program, err := exec.LookPath("llama-server")
	Need(t, "llama-server", err)
	return startLlama(t, program, args)
}

func startLlama(t testing.TB, program string, args []string) *Llama {
	t.Helper()
	home := t.TempDir()
	model := filepath.Join(home, "tiny.gguf")
	if err := os.WriteFile(model, TinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	port := listenPort(t, args)
	l := &Llama{
		URL:  "http://127.0.0.1:" + port,
		t:    t,
		home: home,
		argv: slices.Concat([]string{
			program, "-m", model, "--alias", "tiny", "--host", "127.0.0.1", "--port", port,
			"-c", "32768", "-np", "1", "-t", "1", "--offline",
		}, args),
	}
	t.Cleanup(l.Kill)
	l.start()
	return l
}

// Kill ends the server as a crash would and waits until it is gone.
// It does nothing if the server has exited. Any goroutine may call it.
func (l *Llama) Kill() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.process != nil {
		_ = l.process.Kill() // This fails only if the process has exited.
		<-l.exited
	}
}

// Signal sends sig to the running server and does not wait for the effect.
// Any goroutine may call it.
func (l *Llama) Signal(sig os.Signal) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.process.Signal(sig); err != nil {
		l.t.Errorf("signalling llama-server: %v", err)
	}
}

// Restart kills the server if it is running, starts another at the same URL
// with an empty cache, and waits until that is ready. It may end the test, so
// call it from the test's goroutine.
func (l *Llama) Restart() {
	l.t.Helper()
	l.Kill()
	l.start()
}

// Processed returns how many prompt tokens a server with --metrics has read.
func (l *Llama) Processed() (tokens int) {
	l.t.Helper()
	resp, err := http.Get(l.URL + "/metrics")
	NoError(l.t, err)
	defer resp.Body.Close()
	metrics, err := io.ReadAll(resp.Body)
	NoError(l.t, err)
	_, value, _ := strings.Cut(string(metrics), "\nllamacpp:prompt_tokens_total ")
	_, err = fmt.Sscan(value, &tokens)
	NoError(l.t, err)
	return tokens
}

func (l *Llama) start() {
	l.t.Helper()
	var log bytes.Buffer // The log is safe to read once exited is closed.
	cmd := exec.Command(l.argv[0], l.argv[1:]...)
	cmd.Env = []string{"HOME=" + l.home} // The server takes settings from both.
	cmd.Stdout = &log
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		l.t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
	}()
	l.mu.Lock()
	l.process = cmd.Process
	l.exited = exited
	l.mu.Unlock()

	timeout := time.After(startTimeout)
	for !l.healthy() {
		select {
		case <-exited:
			l.t.Fatalf("llama-server did not start (%v):\n%s", cmd.ProcessState, &log)
		case <-timeout:
			l.Kill()
			l.t.Fatalf("llama-server was not ready after %v:\n%s", startTimeout, &log)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (l *Llama) healthy() bool {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	resp, err := client.Get(l.URL + "/health")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// listenPort returns the last --port in args, or else any port, having checked
// that it is free: otherwise some other server could pass for ours.
func listenPort(t testing.TB, args []string) string {
	t.Helper()
	port := "0"
	for i := 1; i < len(args); i++ {
		if args[i-1] == "--port" {
			port = args[i]
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatalf("no port for llama-server: %v", err)
	}
	defer listener.Close()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}
