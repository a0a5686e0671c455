package box

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/environment/agents"
	"github.com/pith/pith/internal/sandbox/egress"
)

// InsideCommand is the argument with which pith is a container's first process.
const InsideCommand = "__env-container"

// Inside furnishes the home, opens the ways to the proxy, and runs the agent until it
// ends or the pith outside has gone. It returns the agent's exit code.
func Inside(ctx context.Context) (int, error) {
	control, err := new(net.Dialer).DialContext(ctx, "unix", controlSocket)
	if err != nil {
		return 0, err
	}
	defer control.Close()
	var o orders
	lines := bufio.NewReader(control)
	line, err := lines.ReadBytes('\n')
	if err = errors.Join(err, jsonio.Unmarshal(line, &o)); err != nil {
		return 0, err
	}
	for _, item := range o.Items {
		err = errors.Join(err, furnish(item))
	}
	err = errors.Join(err, o.Sessions.link(), forward(ctx, proxyAddress, ""))
	for _, port := range o.Ports {
		err = errors.Join(err, forward(ctx, "127.0.0.1:"+strconv.Itoa(port), "localhost:"+strconv.Itoa(port)))
		_ = forward(ctx, "[::1]:"+strconv.Itoa(port), "localhost:"+strconv.Itoa(port)) // the container may have no IPv6
	}
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, lines)
		stop()
	}()
	cmd := exec.Command(o.Argv[0], o.Argv[1:]...) //nolint:noctx // reap waits for it, and ends it
	cmd.Dir = o.Dir
	cmd.Env = append(os.Environ(), "HOME="+home, "NODE_USE_ENV_PROXY=1")
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	for name, value := range map[string]string{
		"HTTP_PROXY":  "http://" + proxyAddress,
		"HTTPS_PROXY": "http://" + proxyAddress,
		"ALL_PROXY":   "",
		"FTP_PROXY":   "",
		"NO_PROXY":    "localhost,127.0.0.1,::1",
	} {
		cmd.Env = append(cmd.Env, name+"="+value, strings.ToLower(name)+"="+value)
	}
	cmd.Env = append(cmd.Env, o.Env...)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("the image cannot run the agent; agent.install can add it: %w", err)
	}
	return reap(ctx, cmd.Process), nil
}

func furnish(item agents.Item) error {
	from := filepath.Join(belongings, item.Name)
	to := filepath.Join(home, item.Name)
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if _, err := os.Lstat(to); err == nil { // the environment has mounted its own
		return nil
	}
	if !item.Copied {
		return os.Symlink(from, to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}

// forward passes the connections to an address on to the proxy: as they are, or through a tunnel to target.
func forward(ctx context.Context, address, target string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go relay(ctx, near, target)
		}
	}()
	return nil
}

func relay(ctx context.Context, near net.Conn, target string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(context.WithoutCancel(ctx), "unix", proxySocket)
	if err != nil {
		return
	}
	defer far.Close()
	answers := bufio.NewReader(far)
	if target != "" {
		_, _ = fmt.Fprintf(far, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
		resp, err := http.ReadResponse(answers, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the rest is the tunnel
		if err != nil || resp.StatusCode != http.StatusOK {
			return
		}
	}
	go egress.Pour(far, near)
	egress.Pour(near, answers)
}
