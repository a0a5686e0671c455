package clipboard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/plain"
)

const (
	// timeout ends the wait for a clipboard whose owner hangs.
	timeout = 10 * time.Second
	// maxOutput is the limit on what a program hands over, in bytes.
	maxOutput = 64 << 20
)

// A system is where the clipboard's programs run.
type system struct {
	os  string
	env func(string) string
}

// isWindows reports whether the clipboard is that of Windows, as it also is under WSL.
func (s system) isWindows() bool {
	return s.os == "windows" || s.env("WSL_DISTRO_NAME")+s.env("WSL_INTEROP") != ""
}

// find returns the path of a program, or "".
func (s system) find(program string) string {
	for _, folder := range filepath.SplitList(s.env("PATH")) {
		// A relative folder would run a program from the project.
		if filepath.IsAbs(folder) {
			if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
				return path
			}
		}
	}
	return ""
}

// output runs a program, and returns what it prints.
func (s system) output(ctx context.Context, program string, args ...string) ([]byte, error) {
	stdout := bounded.Head{Max: maxOutput}
	stderr := bounded.Head{Max: 4096}
	err := s.run(ctx, program, args, func(cmd *exec.Cmd) {
		cmd.Stdout = &stdout
		cmd.Stderr = &stderr
	})
	if stdout.Cut {
		return nil, fmt.Errorf("it holds over %d MB; save that as a file, and name it", maxOutput>>20)
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(plain.Text(stderr.String())), "\n")
	if err != nil && firstLine != "" {
		err = fmt.Errorf("%w: %s", err, firstLine)
	}
	return []byte(stdout.String()), err
}

// feed runs a program on some input. Its output is not collected: the process
// that it leaves behind to own the clipboard would hold the pipes open.
func (s system) feed(ctx context.Context, input, program string, args ...string) error {
	return s.run(ctx, program, args, func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader(input) })
}

func (s system) run(ctx context.Context, program string, args []string, connect func(*exec.Cmd)) error {
	path := s.find(program)
	if path == "" {
		return fmt.Errorf("%s is not on PATH", program)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("no answer"))
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.WaitDelay = time.Second
	if s.os == "darwin" {
		cmd.Env = append(os.Environ(), "LC_ALL=en_US.UTF-8") // pbcopy takes its encoding from the locale.
	}
	connect(cmd)
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
