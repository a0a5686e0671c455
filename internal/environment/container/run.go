package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/environment"
	"github.com/pith/pith/internal/environment/agents"
)

// These are in the container.
const (
	home = "/home/agent"
	// Program is pith itself, and Files has what the adapter generated.
	Program       = "/run/pith/pith"
	Files         = "/run/pith/files"
	belongings    = "/run/pith/home"
	controlSocket = "/run/pith/control"
	proxySocket   = "/run/pith/proxy"
	proxyAddress  = "127.0.0.1:31280"
)

const (
	namePrefix = "pith-env-"
	// endTime is how long an agent that was asked to end may take, and removeTime the engine.
	endTime, removeTime = 5 * time.Second, 30 * time.Second
)

// Run is one launch in a container.
type Run struct {
	Engine Engine
	Image  string
	Job    *agents.Job
	// Current is the folder that pith was started in, and Environ its variables.
	Current, AuditDir string
	Environ           []string
	InWorktree, TTY   bool
	// SessionDir keeps the sessions of the environment's agent.
	SessionDir string
	// Confirm asks the user a question at the terminal, once the agent has ended.
	Confirm func(ctx context.Context, question string) bool
}

// orders is what the first process in the container is told. It goes through a socket, so that no secret is in a file or the engine's records.
type orders struct {
	Argv, Env []string
	Dir       string
	Ports     []int
	Items     []agents.Item
	Sessions  lasting
}

// Check says why there can be no such container here.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("--docker needs a Linux host, since pith itself runs in the container; on another system, use pith's --sandbox docker:IMAGE")
	}
	return nil
}

// Do runs the command, removes all that it made, and returns the agent's exit code.
func (r *Run) Do(ctx context.Context, command agents.Command) (code int, err error) {
	mounts, workdir, err := r.projectMounts()
	if err != nil {
		return 0, err
	}
	protected, mounts, err := r.protect(mounts)
	if err != nil {
		return 0, fmt.Errorf("cannot protect the project's files: %w", err)
	}
	defer func() { err = errors.Join(err, protected.guard.Close()) }()
	h := r.Job.Belongings()
	launchDir := r.Job.Dir
	sessions, sessionEnv, err := r.keepSessions(h, mounts)
	if err != nil {
		return 0, fmt.Errorf("cannot make the folder for the agent's sessions: %w", err)
	}
	if sessions.Dir != "" {
		mounts = append(mounts, environment.Mount{Source: sessions.Dir, Target: sessions.Dir, Writable: true})
	}
	h.Items = append(h.Items, agents.Item{Source: filepath.Join(launchDir, "gitconfig"), Name: ".gitconfig"})
	self, selfErr := os.Executable()
	if err := errors.Join(selfErr, os.WriteFile(filepath.Join(launchDir, "gitconfig"), identity(ctx, r.Job.Workdir), 0o600)); err != nil {
		return 0, err
	}
	for _, item := range h.Items {
		mounts = append(mounts, environment.Mount{Source: item.Source, Target: path.Join(belongings, item.Name)})
	}
	mounts = append(mounts, environment.Mount{Source: self, Target: Program}, environment.Mount{Source: r.Job.Files, Target: Files},
		environment.Mount{
			Source: filepath.Join(launchDir, "control"),
			Target: controlSocket,
		}, environment.Mount{
			Source: filepath.Join(launchDir, "proxy"),
			Target: proxySocket,
		})

	o := orders{
		Argv:     command.Argv,
		Env:      slices.Concat(r.variables(h), sessionEnv, command.Env),
		Dir:      workdir,
		Items:    h.Items,
		Sessions: sessions,
	}
	log, err := r.openAudit(o.Argv)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.closeAudit(log)) }()
	proxy, ports, err := r.newProxy(r.services(ctx, h, o.Env), log)
	o.Ports = ports
	if err != nil {
		return 0, err
	}
	control, controlErr := listen(ctx, launchDir, "control")
	requests, proxyErr := listen(ctx, launchDir, "proxy")
	if err := errors.Join(controlErr, proxyErr); err != nil {
		return 0, err
	}
	defer proxy.Serve(requests)()
	return protected.during(ctx, func(ctx context.Context) (int, error) { return r.start(ctx, mounts, control, o) })
}

// listen reaches the folder by its descriptor, since a socket's path must be short.
func listen(ctx context.Context, dir, name string) (net.Listener, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
	if err == nil {
		listener.(*net.UnixListener).SetUnlinkOnClose(false) // that path will mean another folder by then
	}
	return listener, err
}

// user returns who, in a container, is this process's user outside it.
func (r *Run) user(ctx context.Context) (string, error) {
	idMap, err := r.Engine.output(ctx, "run", "--rm", "--network=none", "--userns=host", "--entrypoint=cat", r.Image, "/proc/self/uid_map")
	first := strings.Fields(idMap)
	if len(first) >= 3 && first[0] == "0" && first[2] == "1" { // a rootless engine maps root alone to the user
		return "0:0", nil
	}
	return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), err
}

func (r *Run) start(ctx context.Context, mounts []environment.Mount, control net.Listener, o orders) (code int, err error) {
	defer control.Close()
	e := r.Engine
	name := namePrefix + r.Job.ID
	user, err := r.user(ctx)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, e.remove(name)) }()
	if _, err := e.output(ctx, "volume", "create", "--label="+e.label, name); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, e.program, slices.Concat([]string{
		"run", "--rm", "--interactive", fmt.Sprint("--tty=", r.TTY), "--name=" + name, "--label=" + e.label, "--user=" + user, "--userns=host", "--network=none",
		"--cap-drop=ALL", "--sysctl=net.ipv4.ip_unprivileged_port_start=0", "--security-opt=no-new-privileges", "--security-opt=label=disable", "--log-driver=none", "--init=false", "--no-healthcheck", "--stop-timeout=0",
		"--detach-keys=ctrl-@,ctrl-^,ctrl-@", // the usual Ctrl+P is a key of the agents
		"--entrypoint=" + Program, "--mount=type=volume,source=" + name + ",target=" + home,
	}, mountFlags(mounts), []string{r.Image, InsideCommand})...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	// the end of the control connection asks it to end
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = 2 * endTime
	ordered := make(chan struct{})
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		conn, err := control.Accept()
		_ = control.Close()
		if err != nil { // nobody else gets the orders
			return
		}
		context.AfterFunc(running, func() { _ = conn.Close() })
		close(ordered)
		_, _ = conn.Write(append(jsonio.MustMarshal(o), '\n')) // if that fails, the container says so
		_, _ = io.Copy(io.Discard, conn)
	}()
	err = cmd.Run()
	select {
	case <-ordered:
		return cmd.ProcessState.ExitCode(), ctx.Err()
	default:
		return 0, cmp.Or(ctx.Err(), fmt.Errorf("the container did not start (%w). The engine must be on this machine, and pith built with CGO_ENABLED=0", cmp.Or(err, io.EOF)))
	}
}

// remove tries until the engine has let go of the volume, which it does after the container.
func (e Engine) remove(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), removeTime)
	defer cancel()
	for {
		_, _ = e.output(ctx, "rm", "--force", "--volumes", name) // it has usually gone
		_, err := e.output(ctx, "volume", "rm", "--force", name)
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			return fmt.Errorf("the container's volume is left; pith env clean removes it: %w", err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}
