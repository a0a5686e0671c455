package eval

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/eval/gateway"
)

// InsideCommand is the first argument of the pith that starts an agent inside the sandbox.
const InsideCommand = "--pith-eval-agent"

// sharedFolders are those of a home folder in which many programs write, and in which toolchains may also be.
var sharedFolders = []string{".config", ".cache", ".local", ".local/share", ".local/state"}

// Inside runs an agent with a route to the gateway and a home folder that it can write, and returns its exit code.
// The arguments are the gateway's socket, that folder, and the agent's command.
func Inside(ctx context.Context, args []string) (exitCode int, err error) {
	if len(args) < 3 {
		return 0, errors.New(InsideCommand + " is only for pith eval")
	}
	socket, home := args[0], args[1]
	relay, err := gateway.ServeInside(socket)
	if err != nil {
		return 0, err
	}
	defer func() { _ = relay.Close() }() // The sandbox ends next.
	if err := linkToolchains(os.Getenv("HOME"), home, "."); err != nil {
		return 0, err
	}

	agent := exec.CommandContext(ctx, args[2], args[3:]...)
	agent.Env = append(os.Environ(),
		"HOME="+home,
		"XDG_CONFIG_HOME="+filepath.Join(home, ".config"),
		"XDG_DATA_HOME="+filepath.Join(home, ".local/share"),
		"PITH_DIR=",
		"PI_CODING_AGENT_DIR="+filepath.Join(home, ".pi/agent"),
		"PI_OFFLINE=1",
	)
	agent.Stdin = os.Stdin
	agent.Stdout = os.Stdout
	agent.Stderr = os.Stderr
	err = agent.Run()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exited.ExitCode(), nil
	}
	return 0, err
}

// linkToolchains links what the sandbox shows of the user's home folder into the agent's, where toolchains look for their files.
func linkToolchains(usersHome, home, folder string) error {
	if err := os.MkdirAll(filepath.Join(home, folder), 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(filepath.Join(usersHome, folder)) // The sandbox may show nothing of it.
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		var err error
		if slices.Contains(sharedFolders, name) {
			err = linkToolchains(usersHome, home, name)
		} else {
			err = os.Symlink(filepath.Join(usersHome, name), filepath.Join(home, name))
		}
		if err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
