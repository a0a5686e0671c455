package container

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
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment/agents"
)

// These paths and this address are in the container.
const (
	home = "/home/agent"
	// Program is pith itself, and Files has what the adapter generated.
	Program       = "/run/pith/pith"
	Files         = "/run/pith/files"
	userFilesDir  = "/run/pith/home"
	controlSocket = "/run/pith/control"
	proxySocket   = "/run/pith/proxy"
	proxyAddress  = "127.0.0.1:31280"
)

const (
	namePrefix = "pith-env-"
	// exitTimeout is how long an agent may take to exit after it was asked to.
	exitTimeout = 5 * time.Second
	// removeTimeout is how long the engine may take to remove a container and its volume.
	removeTimeout = 30 * time.Second
)

// Run is one launch in a container.
type Run struct {
	Engine Engine
	Image  string
	Job    *agents.Job
	// Current is the folder that pith was started in.
	Current string
	// AuditDir gets a folder with the record of this launch.
	AuditDir string
	// Environ holds pith's variables.
	Environ         []string
	InWorktree, TTY bool
	// SessionDir keeps the sessions of the environment's agent.
	SessionDir string
	// Confirm asks the user a question at the terminal, once the agent has ended.
	Confirm func(ctx context.Context, question string) bool
}

// startSpec tells the container's first process what to run. It is sent through a socket, so that no secret is in a file or in the
// engine's records.
type startSpec struct {
	Argv, Env []string
	Dir       string
	Ports     []int
	Items     []agents.Item
	Sessions  sessionFolder
}

// Check returns an error if this system cannot run such a container.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("--docker needs a Linux host, since pith itself runs in the container; " +
			"on another system, use pith's --sandbox docker:IMAGE")
	}
	return nil
}

// Do runs the command in a new container, removes all that it made for that, and returns the agent's exit code.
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
	agentHome := r.Job.NeededHome()
	launchDir := r.Job.Dir
	sessions, sessionEnv, err := r.keepSessions(agentHome, mounts)
	if err != nil {
		return 0, fmt.Errorf("cannot make the folder for the agent's sessions: %w", err)
	}
	if sessions.Dir != "" {
		mounts = append(mounts, envfile.Mount{Source: sessions.Dir, Target: sessions.Dir, Writable: true})
	}
	gitConfig := filepath.Join(launchDir, "gitconfig")
	agentHome.Items = append(agentHome.Items, agents.Item{Source: gitConfig, Name: ".gitconfig"})
	self, selfErr := os.Executable()
	writeErr := os.WriteFile(gitConfig, gitIdentity(ctx, r.Job.Workdir), 0o600)
	if err := errors.Join(selfErr, writeErr); err != nil {
		return 0, err
	}
	mounts = append(mounts, r.launchMounts(self, agentHome.Items)...)

	spec := startSpec{
		Argv:     command.Argv,
		Env:      slices.Concat(r.variables(agentHome), sessionEnv, command.Env),
		Dir:      workdir,
		Items:    agentHome.Items,
		Sessions: sessions,
	}
	log, err := r.openAudit(spec.Argv)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.closeAudit(log)) }()
	proxy, ports, err := r.newProxy(r.services(ctx, agentHome, spec.Env), log)
	spec.Ports = ports
	if err != nil {
		return 0, err
	}
	control, controlErr := listen(ctx, launchDir, "control")
	requests, proxyErr := listen(ctx, launchDir, "proxy")
	if err := errors.Join(controlErr, proxyErr); err != nil {
		return 0, err
	}
	stopProxy := proxy.Serve(requests)
	defer stopProxy()
	return protected.during(ctx, func(ctx context.Context) (int, error) { return r.start(ctx, mounts, control, spec) })
}

// launchMounts returns the mounts that every run needs: the items of the agent's home, the pith executable at self,
// the job's files, and the two sockets.
func (r *Run) launchMounts(self string, homeItems []agents.Item) []envfile.Mount {
	var mounts []envfile.Mount
	for _, item := range homeItems {
		mounts = append(mounts, envfile.Mount{Source: item.Source, Target: path.Join(userFilesDir, item.Name)})
	}
	return append(mounts,
		envfile.Mount{Source: self, Target: Program},
		envfile.Mount{Source: r.Job.Files, Target: Files},
		envfile.Mount{Source: filepath.Join(r.Job.Dir, "control"), Target: controlSocket},
		envfile.Mount{Source: filepath.Join(r.Job.Dir, "proxy"), Target: proxySocket},
	)
}

// listen opens a Unix socket in dir. It reaches the folder by its descriptor, since a socket's path must be short.
func listen(ctx context.Context, dir, name string) (net.Listener, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
	if err == nil {
		// By the time the listener is closed, that path will mean another folder.
		listener.(*net.UnixListener).SetUnlinkOnClose(false)
	}
	return listener, err
}

// user returns the "uid:gid" inside a container that is this process's user outside it.
func (r *Run) user(ctx context.Context) (string, error) {
	idMap, err := r.Engine.output(ctx, "run", "--rm", "--network=none", "--userns=host", "--entrypoint=cat", r.Image, "/proc/self/uid_map")
	first := strings.Fields(idMap)
	// A rootless engine maps only root to the user.
	if len(first) >= 3 && first[0] == "0" && first[2] == "1" {
		return "0:0", nil
	}
	return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), err
}

// runArgs returns the engine's arguments that run a container of this name, which is also the name of its home's volume.
func (r *Run) runArgs(name, user string, mounts []envfile.Mount) []string {
	args := []string{
		"run", "--rm", "--interactive",
		fmt.Sprint("--tty=", r.TTY),
		"--name=" + name,
		"--label=" + r.Engine.label,
		"--user=" + user,
		"--userns=host",
		"--network=none",
		"--cap-drop=ALL",
		"--sysctl=net.ipv4.ip_unprivileged_port_start=0",
		"--security-opt=no-new-privileges",
		"--security-opt=label=disable",
		"--log-driver=none",
		"--init=false",
		"--no-healthcheck",
		"--stop-timeout=0",
		// The usual Ctrl+P is a key that the agents use.
		"--detach-keys=ctrl-@,ctrl-^,ctrl-@",
		"--entrypoint=" + Program,
		"--mount=type=volume,source=" + name + ",target=" + home,
	}
	args = append(args, mountFlags(mounts)...)
	return append(args, r.Image, InsideCommand)
}

// start runs the container, sends spec to its first process through control, and returns the agent's exit code.
func (r *Run) start(ctx context.Context, mounts []envfile.Mount, control net.Listener, spec startSpec) (code int, err error) {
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
	cmd := exec.CommandContext(ctx, e.program, r.runArgs(name, user, mounts)...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	// The engine is not killed. Closing the control connection asks the container to exit.
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = 2 * exitTimeout
	connected := make(chan struct{})
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		conn, err := control.Accept()
		// Only the first connection gets the secrets.
		_ = control.Close()
		if err != nil {
			return
		}
		context.AfterFunc(running, func() { _ = conn.Close() })
		close(connected)
		// If the write fails, the container reports that.
		_, _ = conn.Write(append(jsonio.MustMarshal(spec), '\n'))
		_, _ = io.Copy(io.Discard, conn)
	}()
	err = cmd.Run()
	select {
	case <-connected:
		return cmd.ProcessState.ExitCode(), ctx.Err()
	default:
		return 0, cmp.Or(ctx.Err(), fmt.Errorf("the container did not start (%w). "+
			"The engine must be on this machine, and pith built with CGO_ENABLED=0", cmp.Or(err, io.EOF)))
	}
}

// remove removes a container and its volume. It retries until the engine has released the volume, which happens after the container
// is gone.
func (e Engine) remove(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	for {
		// The container has usually been removed already.
		_, _ = e.output(ctx, "rm", "--force", "--volumes", name)
		_, err := e.output(ctx, "volume", "rm", "--force", name)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("the container's volume is left; pith env clean removes it: %w", err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}
