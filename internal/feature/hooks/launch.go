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

// Output is a program's exit code, and what it has printed.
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

// confines reports whether a program must run in the sandbox.
func (l *Launcher) confines(p claude.Program) bool { return p.Dir != "" && l.Sandbox != nil }

// Run runs a program with input as its standard input. ExtraEnv holds more "NAME=value" pairs for it.
func (l *Launcher) Run(ctx context.Context, p claude.Program, input []byte, extraEnv ...string) (out Output, err error) {
	out = Output{Stdout: newStream(), Stderr: newStream()}
	if p.Verify != nil {
		if err := p.Verify(); err != nil {
			return out, err
		}
	}
	if l.confines(p) {
		relative, _ := filepath.Rel(l.Dir, p.Dir) // Both paths are absolute.
		dir := path.Join(l.Sandbox.Dir(), filepath.ToSlash(relative))
		env := programEnv(p, dir, extraEnv)
		out.Code, err = l.Sandbox.Run(ctx, sandbox.Command{
			Script: sandboxScript(p, dir, env),
			Env:    env,
			Stdin:  bytes.NewReader(input),
			Stdout: out.Stdout,
			Stderr: out.Stderr,
		})
		return out, err
	}
	env := programEnv(p, cmp.Or(p.Dir, l.Root), extraEnv)
	out.Code, err = tether.Run(ctx, tether.Command{
		Argv:    hostArgv(p, env),
		Dir:     cmp.Or(p.Dir, l.Dir),
		Env:     slices.Concat(l.Environ, env),
		Stdin:   bytes.NewReader(input),
		Stdout:  out.Stdout,
		Stderr:  out.Stderr,
		Linger:  l.Linger,
		Daemons: true,
	})
	return out, err
}

func programEnv(p claude.Program, projectDir string, extra []string) []string {
	return slices.Concat([]string{"CLAUDE_PROJECT_DIR=" + projectDir, "CLAUDECODE=1"}, p.Env, extra)
}

// sandboxScript returns the script that runs a program in a folder of the sandbox.
func sandboxScript(p claude.Program, dir string, env []string) string {
	command := p.Command
	if p.Args != nil {
		command = "exec " + words.Quote(expandedArgv(p, env)...)
	}
	return "cd -- " + words.Quote(dir) + " || exit 126\n" + command
}

// hostArgv returns the command line that runs a program on this machine.
func hostArgv(p claude.Program, env []string) []string {
	if p.Args != nil {
		return expandedArgv(p, env)
	}
	// Bash is preferred, since under dash a guard that uses [[ lets everything pass.
	if _, err := exec.LookPath("bash"); err == nil {
		return []string{"bash", "-c", p.Command}
	}
	return []string{"sh", "-c", p.Command}
}

// expandedArgv replaces each ${NAME} in the words of a program that runs without a shell.
func expandedArgv(p claude.Program, env []string) []string {
	argv := append([]string{p.Command}, p.Args...)
	for i := range argv {
		for _, pair := range env {
			name, value, _ := strings.Cut(pair, "=")
			argv[i] = strings.ReplaceAll(argv[i], "${"+name+"}", value)
		}
	}
	return argv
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
	// The hook may have removed the file.
	if file, err := box.Open(ctx, name); err == nil {
		defer file.Close()
		_, _ = io.Copy(exports, io.LimitReader(file, maxOutput))
	}
	return out, exports.String(), nil
}
