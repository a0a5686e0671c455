package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/pith/pith/sandbox/internal/link"
)

// route is the way to a shell: over ssh, into a pod or into a container.
type route struct {
	// dir is the working directory at the far end.
	dir, description string
	// program is the client, and args give it the arguments that run [link.Boot].
	program string
	args    func(ctx context.Context) ([]string, error)
	// files are open in the client, after the three standard ones.
	files []*os.File
	// remedy ends the error for a link that does not open.
	remedy string
	// abandon, if set, removes what a client that failed may have left.
	abandon func()
	// once is for an instance, which is replaced and not reopened.
	once bool
	// noPorts says why the far end's ports cannot be published. It is nil for ssh.
	noPorts error
}

// remote is a sandbox behind a link. The first call opens the link, and the
// first after a drop reopens it.
type remote struct {
	route
	options RemoteOptions
	// turn is a lock that a context can interrupt. It is held while link is checked, opened or closed.
	turn   chan struct{}
	link   *link.Link
	closed context.Context
	close  context.CancelFunc

	tunnels tunnels
}

func newRemote(route route, options RemoteOptions) *remote {
	options.Env = slices.Clone(options.Env)
	options.Variables = slices.Clone(options.Variables)
	r := &remote{route: route, options: options, turn: make(chan struct{}, 1)}
	r.closed, r.close = context.WithCancel(context.Background())
	return r
}

func findClient(program, description string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("the sandbox %s needs %s, which is not on PATH; install it", description, program)
	}
	return nil
}

// clientCommand has no terminal: a question would garble the screen, and Ctrl+C
// is for the command only.
func clientCommand(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = env
	cmd.SysProcAttr = withoutTerminal()
	return cmd
}

func (r *remote) Dir() string { return r.dir }

func (r *remote) Description() string { return r.description }

func (r *remote) Close() error {
	r.close()
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	r.disconnect()
	return r.tunnels.close()
}

// current returns the link without opening one: nil if there is none.
func (r *remote) current(ctx context.Context) (*link.Link, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		return r.link, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// busy is for a sandbox that has a process namespace of its own, where all other processes are those of commands.
func (r *remote) busy(ctx context.Context) (bool, error) {
	l, err := r.current(ctx)
	if l == nil {
		return false, err
	}
	return l.OthersRun(ctx)
}

// connect returns a link that was working a moment ago.
func (r *remote) connect(ctx context.Context) (*link.Link, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case r.closed.Err() != nil:
		return nil, link.ErrClosed
	case r.link != nil && r.link.Err() == nil:
		return r.link, nil
	case r.link != nil && r.once:
		return nil, errInstanceGone
	case r.link != nil:
		r.notify(fmt.Sprintf("Reopening the sandbox %s, whose background processes have ended: %v", r.description, r.link.Err()))
		r.disconnect()
	}
	opening, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(r.closed, cancel)
	defer stop()
	err := r.open(opening)
	switch {
	case err == nil:
		return r.link, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case r.closed.Err() != nil:
		return nil, link.ErrClosed
	case errors.Is(err, errInstanceGone):
		return nil, err
	}
	// The cause is not wrapped: no caller may take it for a missing file.
	err = fmt.Errorf("cannot start the sandbox %s: %s (%s)", r.description, err.Error(), r.remedy)
	r.notify(err.Error())
	return nil, err
}

func (r *remote) open(ctx context.Context) error {
	args, err := r.args(ctx)
	if err != nil {
		return err
	}
	client := clientCommand(context.WithoutCancel(ctx), r.options.Env, r.program, args...)
	client.ExtraFiles = r.files
	r.link, err = link.Open(ctx, client)
	if err != nil {
		if r.abandon != nil {
			r.abandon()
		}
		return err
	}
	info, err := r.link.Stat(ctx, r.dir, true)
	if err == nil && !info.IsDir() {
		err = errors.New("not a folder")
	}
	if err != nil {
		r.disconnect()
		return fmt.Errorf("cannot enter the working directory %s: %w", r.dir, err)
	}
	return nil
}

func (r *remote) disconnect() {
	if r.link != nil && !r.link.Close() && r.abandon != nil {
		r.abandon()
	}
	r.link = nil
}

func (r *remote) notify(text string) {
	if r.options.Notify != nil {
		r.options.Notify(text)
	}
}

func (r *remote) Run(ctx context.Context, command Command) (int, error) {
	l, err := r.connect(ctx)
	if err != nil {
		return 0, err
	}
	if r.options.CommandPrefix != "" {
		command.Script = r.options.CommandPrefix + "\n" + command.Script
	}
	shell, err := expandHome(l, r.options.Shell)
	if err != nil {
		return 0, err
	}
	var left func(<-chan struct{}, func())
	if command.Left != nil {
		left = func(done <-chan struct{}, stop func()) { command.Left(Leftovers{Done: done, Stop: stop}) }
	}
	code, err := l.Run(ctx, link.Command{
		Dir:        r.dir,
		Shell:      shell,
		Script:     command.Script,
		Env:        slices.Concat(r.options.Variables, command.Env),
		Stdin:      command.Stdin,
		Stdout:     command.Stdout,
		Stderr:     command.Stderr,
		Merged:     sameWriter(command.Stdout, command.Stderr),
		NearestDir: command.NearestDir,
		Left:       left,
	})
	if errors.Is(err, link.ErrDropped) {
		err = fmt.Errorf("%w; the command may have run in part, and the next call reopens the sandbox", err)
	}
	return code, err
}
