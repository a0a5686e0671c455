package piext

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/sandbox"
)

// maxData bounds a file that is read, and each stream of a program.
const maxData = 64 << 20

type file struct {
	Path string `json:"path"`
	Data []byte `json:"data"`
}

// programMethods returns pi.exec, which runs on this machine, and the methods of the session's sandbox.
func (s *Set) programMethods() map[string]method {
	return map[string]method{
		"exec":      slow(newMethod(s.exec)),
		"run":       slow(newMethod(s.runInSandbox)),
		"readFile":  newMethod(s.readFile),
		"writeFile": newMethod(func(ctx context.Context, f file) (any, error) { return nil, s.box().WriteFile(ctx, f.Path, f.Data) }),
	}
}

func (s *Set) box() sandbox.Sandbox {
	if session := s.session.Load(); session != nil {
		return session.Sandbox()
	}
	return s.Sandbox
}

type program struct {
	Argv    []string `json:"argv"`
	Dir     string   `json:"cwd"`
	Timeout float64  `json:"timeout"`
}

func (s *Set) exec(ctx context.Context, p program) (object, error) {
	if p.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(p.Timeout, 1e9)*float64(time.Millisecond)))
		defer cancel()
	}
	stdout := bounded.Head{Max: maxData}
	stderr := bounded.Head{Max: maxData}
	argv, environ := s.host.Children.Command(p.Argv, s.host.Environ)
	code, err := tether.Run(ctx, tether.Command{
		Argv:   argv,
		Dir:    disk.Resolve(cmp.Or(p.Dir, "."), s.Dir, ""),
		Env:    environ,
		Stdout: &stdout,
		Stderr: &stderr,
		Linger: s.lifetime.Done(),
	})
	if ctx.Err() != nil {
		code = 143 // This is the code of a program that SIGTERM has ended.
	} else if err != nil {
		code = 1
		_, _ = io.WriteString(&stderr, err.Error()) // The buffer never fails.
	}
	return object{
		"stdout":    stdout.String(),
		"stderr":    stderr.String(),
		"code":      code,
		"killed":    ctx.Err() != nil,
		"truncated": stdout.Cut || stderr.Cut,
	}, nil
}

type script struct {
	Command string            `json:"command"`
	Dir     string            `json:"workingDirectory"`
	Env     map[string]string `json:"env"`
}

func (s *Set) runInSandbox(ctx context.Context, p script) (object, error) {
	stdout := bounded.Head{Max: maxData}
	stderr := bounded.Head{Max: maxData}
	command := sandbox.Command{Script: p.Command, Stdout: &stdout, Stderr: &stderr}
	if p.Dir != "" {
		command.Script = "cd -- " + words.Quote(p.Dir) + " || exit\n" + p.Command
	}
	for name, value := range p.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	code, err := s.box().Run(ctx, command)
	return object{"exitCode": code, "stdout": stdout.String(), "stderr": stderr.String()}, err
}

func (s *Set) readFile(ctx context.Context, f file) (*[]byte, error) {
	opened, err := s.box().Open(ctx, f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, maxData+1))
	if len(data) > maxData {
		return nil, errors.New(f.Path + " is over the limit of 64 MB")
	}
	return &data, err
}
