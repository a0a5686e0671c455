package children

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
)

// This file has the server's side of a [parentBox]. Nobody is asked about these uses, so one that needs a yes is refused.

// maxData bounds a file that is read, and each stream of a command.
const maxData = 64 << 20

type fileParams struct {
	place `json:",inline"`
	Path  string `json:"path"`
	Data  []byte `json:"data,omitzero"`
}

type commandParams struct {
	place  `json:",inline"`
	Script string   `json:"script"`
	Env    []string `json:"env"`
	// Merged sends both streams to the standard output, in their true order.
	Merged bool `json:"merged"`
}

type commandOutcome struct {
	Code   int    `json:"code"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

// boxFor judges a use as if the child's model had made it with a tool, and returns the sandbox in which to do it.
func (p *proxy) boxFor(ctx context.Context, toolName string, use dialect.Use) (sandbox.Sandbox, error) {
	if !p.mayUse(toolCall{Name: toolName}) {
		return nil, fmt.Errorf("the session that has started this child has no tool %s", toolName)
	}
	return permission.Of(p.agent).Check(ctx, p.agent.Session.Sandbox(), access.Limit{}, use, nil)
}

func (p *proxy) open(ctx context.Context, path string) (io.ReadCloser, error) {
	path = dialect.Absolute(ctx, p.agent.Session.Sandbox(), path)
	box, err := p.boxFor(ctx, "read", dialect.NewUse(access.Read, "file_path", path))
	if err != nil {
		return nil, err
	}
	return box.Open(ctx, path)
}

// checkReadable returns why the session's model could not read a file, or all of a folder.
func (s *Server) checkReadable(ctx context.Context, at place, path string) error {
	return s.use(ctx, at, func(ctx context.Context, p *proxy) error {
		box, err := p.boxFor(ctx, "read", dialect.NewUse(access.Read, "file_path", path))
		if err != nil {
			return err
		}
		if info, err := box.Stat(ctx, path); err != nil || info.IsDir() {
			return err
		}
		file, err := box.Open(ctx, path)
		if err != nil {
			return err
		}
		return file.Close()
	})
}

// readFile answers nil for a file that does not exist.
func (s *Server) readFile(ctx context.Context, _ *link.Caller, f fileParams) (content *[]byte, err error) {
	err = s.use(ctx, f.place, func(ctx context.Context, p *proxy) error {
		file, err := p.open(ctx, f.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, maxData+1))
		if len(data) > maxData {
			return errors.New(f.Path + " is over the limit of 64 MB")
		}
		content = &data
		return err
	})
	return content, err
}

func (s *Server) writeFile(ctx context.Context, _ *link.Caller, f fileParams) (bool, error) {
	return true, s.use(ctx, f.place, func(ctx context.Context, p *proxy) error {
		path := dialect.Absolute(ctx, p.agent.Session.Sandbox(), f.Path)
		box, err := p.boxFor(ctx, "write", dialect.NewUse(access.Write, "file_path", path))
		if err != nil {
			return err
		}
		return box.WriteFile(ctx, path, f.Data)
	})
}

func (s *Server) runCommand(ctx context.Context, _ *link.Caller, c commandParams) (outcome commandOutcome, err error) {
	stdout := bounded.Head{Max: maxData}
	stderr := bounded.Head{Max: maxData}
	command := sandbox.Command{Script: c.Script, Env: c.Env, Stdout: &stdout, Stderr: &stderr}
	if c.Merged {
		command.Stderr = &stdout
	}
	err = s.use(ctx, c.place, func(ctx context.Context, p *proxy) error {
		box, err := p.boxFor(ctx, "bash", dialect.NewUse(access.Bash, "command", c.Script))
		if err != nil {
			return err
		}
		outcome.Code, err = box.Run(ctx, command)
		return err
	})
	outcome.Stdout = s.host.Mask(stdout.String())
	outcome.Stderr = s.host.Mask(stderr.String())
	return outcome, err
}
