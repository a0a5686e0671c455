package container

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

// Inside is the container's first process. It fills the home folder, forwards ports to the proxy, and runs the agent until that
// exits or the pith outside has gone. It returns the agent's exit code.
func Inside(ctx context.Context) (int, error) {
	control, err := new(net.Dialer).DialContext(ctx, "unix", controlSocket)
	if err != nil {
		return 0, err
	}
	defer control.Close()
	var spec startSpec
	lines := bufio.NewReader(control)
	line, err := lines.ReadBytes('\n')
	err = errors.Join(err, jsonio.Unmarshal(line, &spec))
	if err != nil {
		return 0, err
	}
	for _, item := range spec.Items {
		err = errors.Join(err, installItem(item))
	}
	err = errors.Join(err, spec.Sessions.link(), forward(ctx, proxyAddress, ""))
	for _, port := range spec.Ports {
		number := strconv.Itoa(port)
		err = errors.Join(err, forward(ctx, "127.0.0.1:"+number, "localhost:"+number))
		// The container may have no IPv6.
		_ = forward(ctx, "[::1]:"+number, "localhost:"+number)
	}
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, lines)
		stop()
	}()
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...) //nolint:noctx // reap waits for it, and ends it
	cmd.Dir = spec.Dir
	cmd.Env = append(os.Environ(), "HOME="+home, "NODE_USE_ENV_PROXY=1")
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	proxyVariables := map[string]string{
		"HTTP_PROXY":  "http://" + proxyAddress,
		"HTTPS_PROXY": "http://" + proxyAddress,
		"ALL_PROXY":   "",
		"FTP_PROXY":   "",
		"NO_PROXY":    "localhost,127.0.0.1,::1",
	}
	for name, value := range proxyVariables {
		cmd.Env = append(cmd.Env, name+"="+value, strings.ToLower(name)+"="+value)
	}
	cmd.Env = append(cmd.Env, spec.Env...)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("the image cannot run the agent; agent.install can add it: %w", err)
	}
	return reap(ctx, cmd.Process), nil
}

// installItem links or copies one of the user's files into the container's home.
func installItem(item agents.Item) error {
	from := filepath.Join(userFilesDir, item.Name)
	to := filepath.Join(home, item.Name)
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	// The environment may have mounted a file of its own there.
	if _, err := os.Lstat(to); err == nil {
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
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, client, target)
		}
	}()
	return nil
}

func relay(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	upstream, err := new(net.Dialer).DialContext(context.WithoutCancel(ctx), "unix", proxySocket)
	if err != nil {
		return
	}
	defer upstream.Close()
	answers := bufio.NewReader(upstream)
	if target != "" {
		_, _ = fmt.Fprintf(upstream, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
		resp, err := http.ReadResponse(answers, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the rest is the tunnel
		if err != nil || resp.StatusCode != http.StatusOK {
			return
		}
	}
	go egress.CopyAndClose(upstream, client)
	egress.CopyAndClose(client, answers)
}
