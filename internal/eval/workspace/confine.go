package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/sandbox"
)

// maxOutput is how much of the start of an output is kept, and how much of its end.
const maxOutput = 1 << 20

// Command is a program to run on a copy.
type Command struct {
	Words []string
	Stdin string
	// Readable are the paths that this command needs, such as its program.
	Readable []string
	Limit    time.Duration
}

// Outcome is how a command ended.
type Outcome struct {
	ExitCode int
	TimedOut bool
	Took     time.Duration
	Output   string
}

// Passed reports whether the command exited with 0 in time.
func (o Outcome) Passed() bool { return o.ExitCode == 0 && !o.TimedOut }

// trySandbox refuses the backends other than bubblewrap. They have no loopback of their own, on which an agent would find its model.
func (w *Workspace) trySandbox(ctx context.Context) error {
	const remedy = "pith eval runs agents only in a sandbox, which needs Linux and a bubblewrap that may make namespaces. " +
		"Install the package bubblewrap, and check it with: pith doctor --sandbox local"
	if err := w.root.Mkdir(projectFolder, 0o755); err != nil {
		return err
	}
	box, err := sandbox.Open(ctx, "local", w.sandboxOptions(w.opts.Environ, agentCache, nil))
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, remedy)
	}
	if !strings.Contains(box.Description(), "bubblewrap") {
		return errors.Join(errors.New(remedy), box.Close())
	}
	return box.Close()
}

func (w *Workspace) sandboxOptions(environ []string, cache string, readable []string) sandbox.Options {
	user := w.opts.Policy
	return sandbox.Options{
		HostOptions: sandbox.HostOptions{Dir: w.Path(projectFolder), Env: environ},
		Policy: sandbox.Policy{
			Readable:     w.allowed(user.Readable, slices.Concat(w.opts.Readable, readable)),
			Secret:       append(slices.Clip(w.secret), w.root.Name()),
			Denied:       slices.Concat(user.Denied, w.denied),
			Variables:    user.Variables,
			AllowedHosts: user.AllowedHosts,
		},
		CacheDir:      w.Path(cache),
		QuarantineDir: w.Path("quarantine"),
	}
}

// Run runs an agent. When it returns, every process that the agent started has ended. If ctx ends first,
// it returns the outcome so far with ctx's error.
func (c *Copy) Run(ctx context.Context, command Command) (Outcome, error) {
	return c.run(ctx, command, agentCache)
}

func (c *Copy) run(ctx context.Context, command Command, cache string) (Outcome, error) {
	// A virtual environment of the repository that is active here is thus active in the copy.
	var environ []string
	for _, pair := range c.workspace.opts.Environ {
		if !strings.HasPrefix(pair, "HOME=") {
			pair = c.task.Relocate(pair, c.root.Name())
		}
		environ = append(environ, pair)
	}
	box, err := sandbox.Open(ctx, "local", c.workspace.sandboxOptions(environ, cache, command.Readable))
	if err != nil {
		return Outcome{}, err
	}

	limited, cancel := context.WithTimeout(ctx, command.Limit)
	defer cancel()
	output := newOutput()
	began := time.Now()
	exitCode, err := box.Run(limited, sandbox.Command{
		Script: words.Quote(command.Words...),
		Stdin:  strings.NewReader(command.Stdin),
		Stdout: output,
		Stderr: output,
	})
	outcome := Outcome{ExitCode: exitCode, Took: time.Since(began), Output: output.String()}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil:
		outcome.TimedOut = true
		outcome.Took = command.Limit
		err = nil
	default:
		// The command has ended its own sandbox, as a kill of all processes does.
		outcome.ExitCode = -1
		outcome.Output += "\n" + err.Error() + "\n"
		err = nil
	}
	if closeErr := box.Close(); closeErr != nil {
		return outcome, closeErr
	}
	return outcome, err
}

// Check copies the hidden files over the project, and runs the task's check in a sandbox of its own.
func (c *Copy) Check(ctx context.Context) (Outcome, error) {
	if err := os.Chmod(c.root.Name(), 0o755); err != nil { // The agent may have locked it.
		return Outcome{}, err
	}
	if err := c.task.CopyTo(c.root, task.Hidden); err != nil {
		return Outcome{}, err
	}
	w := c.workspace
	if err := w.root.WriteFile(task.CheckFile, []byte(c.task.Check), 0o700); err != nil {
		return Outcome{}, err
	}
	script := w.Path(task.CheckFile)
	command := Command{Words: []string{"sh", script}, Readable: []string{script}, Limit: w.opts.CheckLimit}
	if strings.HasPrefix(c.task.Check, "#!") {
		command.Words = []string{script}
	}
	outcome, err := c.run(ctx, command, checkCache)
	if outcome.TimedOut {
		outcome.Output += fmt.Sprintf("\nThe check was stopped after %v. --check-time-limit gives it more time.\n", w.opts.CheckLimit)
	}
	return outcome, errors.Join(err, w.root.Remove(task.CheckFile))
}

// output keeps the start and the end of what a command prints.
type output struct {
	head bounded.Head
	tail bounded.Tail
	size int
}

func newOutput() *output {
	return &output{head: bounded.Head{Max: maxOutput}, tail: bounded.Tail{Max: maxOutput}}
}

func (o *output) Write(data []byte) (int, error) {
	room := min(len(data), max(maxOutput-o.size, 0))
	o.size += len(data)
	// Neither writer can fail.
	_, _ = o.head.Write(data[:room])
	_, _ = o.tail.Write(data[room:])
	return len(data), nil
}

func (o *output) String() string {
	if left := o.size - 2*maxOutput; left > 0 {
		return fmt.Sprintf("%s\n[%d bytes are left out]\n%s", o.head.String(), left, o.tail.String())
	}
	return o.head.String() + o.tail.String()
}
