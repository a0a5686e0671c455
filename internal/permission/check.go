package permission

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
)

// Check judges what pith does for a command's file, as if the model had called the tool, with the
// command's own lists in force. It returns the sandbox in which to do it. Variables are known to a script.
func (p *Policy) Check(
	ctx context.Context, box sandbox.Sandbox, limit access.Limit, use dialect.Use, variables map[string]string,
) (sandbox.Sandbox, error) {
	isScript := use.Name == access.Bash
	trial := &Policy{shared: p.shared, parent: p, mode: p.mode, readOnly: p.readOnly, worktree: p.worktree}
	// A command that allows no tools can still quote files.
	if len(limit.Allowed) > 0 || isScript {
		trial.commands = []access.Limit{limit}
	}
	for _, running := range p.newJudge(ctx, box).commands {
		trial.commands = append(trial.commands, access.Limit{Disallowed: running.Disallowed})
	}
	j := trial.newJudge(ctx, box)
	guarded := p.guard(ctx, j, isScript)
	guarded.hidesAsked = true
	p.denied.refresh(j)
	j.confined = guarded.runner != nil
	j.variables = variables
	if v := j.decide(use, false); v.Kind != access.Allow {
		return nil, errors.New(v.Reason)
	}
	return guarded, nil
}
