package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/sandbox"
)

// maxOutput is how much of a stream is kept.
const maxOutput = 1 << 20

// Launcher runs the programs that configuration files name: the user's on this
// machine, and a project's in the sandbox if there is one.
type Launcher struct {
	// Dir is the working directory on this machine, and Root the project around it.
	Dir, Root string
	// Environ is what a program on this machine inherits.
	Environ []string
	// Sandbox is nil if none is in force.
	Sandbox sandbox.Sandbox
	// Linger closes when what the programs have left running must end.
	Linger <-chan struct{}
}

// Output is what a program has left.
type Output struct {
	Code           int
	Stdout, Stderr Stream
}

// Stream is the start of what a program has written.
type Stream struct{ *bounded.Head }

func newStream() Stream { return Stream{&bounded.Head{Max: maxOutput}} }

func (s Stream) String() string {
	return strings.TrimSpace(strings.TrimPrefix(s.Head.String(), "\uFEFF"))
}

func (l *Launcher) confines(p claude.Program) bool { return p.Dir != "" && l.Sandbox != nil }

// Run gives a program its input, and further variables.
func (l *Launcher) Run(ctx context.Context, p claude.Program, input []byte, more ...string) (out Output, err error) {
	out = Output{Stdout: newStream(), Stderr: newStream()}
	if p.Verify != nil {
		if err := p.Verify(); err != nil {
			return out, err
		}
	}
	dir := cmp.Or(p.Dir, l.Dir)
	project := cmp.Or(p.Dir, l.Root)
	if l.confines(p) {
		up, _ := filepath.Rel(l.Dir, p.Dir) // both are absolute
		dir = path.Join(l.Sandbox.Dir(), filepath.ToSlash(up))
		project = dir
	}
	env := slices.Concat([]string{"CLAUDE_PROJECT_DIR=" + project, "CLAUDECODE=1"}, p.Env, more)
	argv := append([]string{p.Command}, p.Args...)
	for i := 0; p.Args != nil && i < len(argv); i++ { // no shell will do this
		for _, pair := range env {
			name, value, _ := strings.Cut(pair, "=")
			argv[i] = strings.ReplaceAll(argv[i], "${"+name+"}", value)
		}
	}
	if l.confines(p) {
		if p.Args != nil {
			p.Command = "exec " + words.Quote(argv...)
		}
		script := "cd -- " + words.Quote(dir) + " || exit 126\n" + p.Command
		out.Code, err = l.Sandbox.Run(ctx, sandbox.Command{
			Script: script,
			Env:    env,
			Stdin:  bytes.NewReader(input),
			Stdout: out.Stdout,
			Stderr: out.Stderr,
		})
		return out, err
	}
	if p.Args == nil {
		argv = []string{"sh", "-c", p.Command}
		if _, err := exec.LookPath("bash"); err == nil { // under dash, a guard that uses [[ lets everything pass
			argv[0] = "bash"
		}
	}
	out.Code, err = tether.Run(ctx, tether.Command{
		Argv:    argv,
		Dir:     dir,
		Env:     slices.Concat(l.Environ, env),
		Stdin:   bytes.NewReader(input),
		Stdout:  out.Stdout,
		Stderr:  out.Stderr,
		Linger:  l.Linger,
		Daemons: true,
	})
	return out, err
}

// runWithEnvFile also returns what the program has written to $CLAUDE_ENV_FILE.
func (l *Launcher) runWithEnvFile(ctx context.Context, p claude.Program, input []byte) (Output, string, error) {
	box := sandbox.NewHost(sandbox.HostOptions{Dir: l.Dir, Env: l.Environ})
	if l.confines(p) {
		box = l.Sandbox
	}
	created, name, err := box.CreateTemp(ctx, "pith-env-*.sh")
	if err != nil {
		return Output{}, "", err
	}
	if !l.confines(p) {
		defer os.Remove(name) //nolint:errcheck // the hook's outcome matters more
	}
	out, err := l.Run(ctx, p, input, "CLAUDE_ENV_FILE="+name)
	if err = errors.Join(err, created.Close()); err != nil {
		return out, "", err
	}
	exports := newStream()
	if file, err := box.Open(ctx, name); err == nil { // the hook may have removed it
		defer file.Close()
		_, _ = io.Copy(exports, io.LimitReader(file, maxOutput))
	}
	return out, exports.String(), nil
}
