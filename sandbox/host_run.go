package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pith/pith/internal/sandbox/pipes"
	"github.com/pith/pith/sandbox/internal/launch"
)

// graceTime is how long a shell that was asked to end may take to do so.
const graceTime = 500 * time.Millisecond

// familyMark is what a shell is given so that its descendants can be found: variables, and commands that it runs first.
type familyMark struct {
	env   []string
	setup string
}

func (h *host) Run(ctx context.Context, command Command) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	script := command.Script
	if h.options.CommandPrefix != "" {
		script = h.options.CommandPrefix + "\n" + script
	}
	if strings.Contains(script, "\x00") {
		return 0, errors.New(`the command holds a NUL byte, which a shell cannot take; write it as printf '\0'`)
	}
	shell, err := h.shell(ctx)
	if err != nil {
		return 0, err
	}
	script, command.Env = pipes.Instrument(shell, script, command.Env)
	var processes *family
	var mark familyMark
	if command.Left != nil {
		processes, mark = newFamily()
	}
	argument, scriptEnv := launch.Script(shell, mark.setup, script)
	args := []string{"-c", argument}
	if len(script) > maxScriptArgument {
		path, err := h.saveScript(ctx, script)
		if err != nil {
			return 0, fmt.Errorf("the command is too long for an argument and could not be saved to a file: %w", err)
		}
		defer os.Remove(path) //nolint:errcheck // The command's result matters more.
		args = []string{path}
		scriptEnv = nil
	}
	dir, err := h.startDir(command)
	if err != nil {
		return 0, err
	}
	env := h.options.Env
	if env == nil {
		env = os.Environ()
	}
	cmd := exec.Command(shell, args...) //nolint:noctx // wait ends the whole session, not just the shell.
	cmd.Dir = dir
	cmd.Env = slices.Concat(env, []string{"PWD=" + dir}, command.Env, scriptEnv, mark.env)
	cmd.SysProcAttr = withoutTerminal()
	code, err := h.run(ctx, cmd, command)
	if processes != nil && cmd.Process != nil {
		processes.started(cmd.Process.Pid)
		if ctx.Err() != nil {
			processes.awaitKilled(cmd.Process.Pid)
		}
		processes.report(command.Left)
	}
	return code, err
}

// startDir returns the folder in which a command starts. It checks that first, since Start would blame the shell for a missing folder.
func (h *host) startDir(command Command) (string, error) {
	dir := h.options.Dir
	for {
		info, err := os.Stat(dir)
		if err == nil && info.IsDir() {
			break
		}
		if err == nil {
			err = &fs.PathError{Op: "stat", Path: dir, Err: syscall.ENOTDIR}
		}
		gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		if !gone || !command.NearestDir || dir == filepath.Dir(dir) {
			return "", fmt.Errorf("cannot enter the working directory: %w", err)
		}
		dir = filepath.Dir(dir)
	}
	if dir != h.options.Dir && command.Stderr != nil {
		_, _ = io.WriteString(command.Stderr, launch.DirNote(h.options.Dir, dir)) // The command's own writes report a failure.
	}
	return dir, nil
}

func (h *host) shell(ctx context.Context) (string, error) {
	if strings.HasPrefix(h.options.Shell, "~") {
		return h.absolute(ctx, h.options.Shell)
	}
	if h.options.Shell != "" {
		return h.options.Shell, nil
	}
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash, nil
	}
	return "sh", nil
}

func (h *host) saveScript(ctx context.Context, script string) (string, error) {
	file, path, err := h.CreateTemp(ctx, "pith-script-*.sh")
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(file, script)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

func (h *host) run(ctx context.Context, cmd *exec.Cmd, command Command) (int, error) {
	var relays relays
	dismiss, err := h.start(cmd, command, &relays)
	if err != nil {
		return 0, errors.Join(fmt.Errorf("cannot start the shell: %w", err), relays.drain())
	}
	defer dismiss()
	var waitErr error
	exited := make(chan struct{})
	go func() {
		waitErr = cmd.Wait()
		close(exited)
	}()
	select {
	case <-exited:
		drainErr := relays.drain()
		if cmd.ProcessState == nil {
			return 0, waitErr
		}
		return exitCode(cmd.ProcessState), drainErr
	case <-ctx.Done():
	}
	// Asking first lets programs remove their lock files.
	terminate(cmd.Process.Pid)
	select {
	case <-exited:
	case <-time.After(graceTime):
	}
	_ = relays.drain()
	kill(cmd.Process.Pid)
	return 0, ctx.Err()
}

// start connects the streams and starts the shell. They are pipes of our own,
// because [exec.Cmd.Wait] would wait for every process that holds one of its.
func (h *host) start(cmd *exec.Cmd, command Command, relays *relays) (dismiss func(), err error) {
	cmd.Stdout, err = relays.add(command.Stdout)
	if err != nil {
		return nil, err
	}
	if sameWriter(command.Stdout, command.Stderr) {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = relays.add(command.Stderr); err != nil {
		return nil, err
	}
	var stdin io.WriteCloser
	if command.Stdin != nil {
		stdin, err = cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
	}
	dismiss = func() {}
	if h.started == nil {
		dismiss, err = startWatched(cmd)
	} else if err = cmd.Start(); err == nil {
		h.started(cmd.Process.Pid)
	}
	if err == nil && stdin != nil {
		go feed(stdin, command.Stdin)
	}
	return dismiss, err
}

func feed(stdin io.WriteCloser, from io.Reader) {
	// A command need not read its input, so a failure here is no fault.
	_, _ = io.Copy(stdin, from)
	_ = stdin.Close()
}

func sameWriter(a, b io.Writer) bool {
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}
