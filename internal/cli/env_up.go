package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment"
	"github.com/pith/pith/internal/environment/agents"
	"github.com/pith/pith/internal/environment/container"
)

// UpFlags say how to start an environment.
type UpFlags struct {
	EnvFlags
	Model        string `placeholder:"MODEL" help:"In place of the file's."`
	Prompt       string `short:"p" placeholder:"TEXT" help:"The starter prompt, in place of the file's. It comes first among the instructions."`
	Once         bool   `short:"x" help:"Run the agent once, without a terminal, on the message after --."`
	Docker       bool   `help:"Run the agent and its servers in a container."`
	Engine       string `enum:"docker,podman," default:"" placeholder:"NAME" help:"As --docker, with docker or podman; otherwise $PITH_CONTAINER_ENGINE, or the first that is installed."`
	Worktree     string `short:"w" placeholder:"BRANCH" help:"Work in a git worktree of this branch."`
	WorktreeBase string `placeholder:"REF" help:"Where a new branch starts; otherwise the main line."`
	WorktreeKeep bool   `help:"Keep the worktree even if removing it would lose nothing."`
	Approve      bool   `short:"a" help:"Trust a project's environment for this run."`
	Offline      bool   `help:"Install no skill."`

	agentArgs []string
	shell     bool
}

func (f *UpFlags) setAgentArgs(args []string) { f.agentArgs = args }

type envUpCommand struct {
	UpFlags
}

func (*envUpCommand) Help() string {
	return "Start an environment. What follows -- goes to the agent."
}

func (f *envUpCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	return e.launch(ctx, &f.UpFlags)
}

type envShellCommand struct {
	UpFlags
}

func (*envShellCommand) Help() string {
	return "Open a shell in an environment's container. What follows -- goes to the shell."
}

func (f *envShellCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	f.Docker = true
	f.shell = true
	return e.launch(ctx, &f.UpFlags)
}

type envBuildCommand struct {
	EnvFlags
	Engine  string `enum:"docker,podman," default:"" env:"PITH_CONTAINER_ENGINE" placeholder:"NAME" help:"docker or podman."`
	Approve bool   `short:"a" help:"Trust a project's environment for this run."`
}

func (*envBuildCommand) Help() string {
	return "Build an environment's image anew, without the engine's cache."
}

func (f *envBuildCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	l, err := e.loadTrusted(ctx, f.Name, f.Approve)
	if err != nil {
		return err
	}
	engine, err := container.FindEngine(f.Engine, e.user.Dir)
	if err == nil {
		_, err = engine.Image(ctx, l.Definition, true, e.stderr)
	}
	return err
}

// loadTrusted loads an environment, and takes a project's through the trust gate before anything is done.
func (e *envManager) loadTrusted(ctx context.Context, name string, approve bool) (*environment.Launch, error) {
	entry, err := e.store.Find(name)
	if err != nil {
		return nil, err
	}
	d, text, err := entry.Load()
	if err == nil && entry.Project != "" && !approve {
		var ask func(config.Approval) (bool, error)
		if isTerminal(e.stdin) && isTerminal(e.stderr) {
			ask = e.askTrust(ctx)
		}
		err = e.user.AdmitEnvironment(e.store.Dir, entry, text, ask)
	}
	return &environment.Launch{
		AgentDir:   e.user.Dir,
		Definition: d,
		Entry:      entry,
		Home:       e.user.Home,
		Getenv:     os.Getenv,
		Warn:       e.status.Say,
	}, err
}

// launch runs an environment's agent until it ends.
func (e *envManager) launch(ctx context.Context, f *UpFlags) (err error) {
	l, err := e.loadTrusted(ctx, f.Name, f.Approve)
	if err != nil {
		return err
	}
	l.Model = cmp.Or(f.Model, l.Model)
	l.Prompt = cmp.Or(f.Prompt, l.Prompt)
	run := &container.Run{
		Current:    e.store.Dir,
		AuditDir:   e.store.AuditDir(l.Name),
		SessionDir: e.store.SessionDir(l.Entry),
		Environ:    os.Environ(),
		TTY:        !f.Once && isTerminal(e.stdin) && isTerminal(e.stdout),
		Confirm:    e.confirm,
		InWorktree: f.Worktree != "",
	}
	f.Docker = f.Docker || f.Engine != ""
	if f.Docker {
		if err := e.prepareImage(ctx, run, l, f.Engine); err != nil {
			return err
		}
	} else if len(l.Allow)+len(l.Deny)+len(l.Agent.Mounts) > 0 {
		l.Warn("Without --docker, the network rules and mounts of " + l.Name + " are NOT in force.")
	}

	workdir := l.FindWorkdir(e.store.Dir)
	if run.InWorktree {
		tree, err := environment.OpenWorktree(ctx, workdir, f.Worktree, f.WorktreeBase)
		if err != nil {
			return err
		}
		defer e.closeWorktree(tree, f.WorktreeKeep)
		workdir = tree.Dir
	}
	if err := l.Begin(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.End()) }()
	job, command, err := e.prepareJob(ctx, l, workdir, f)
	if err != nil {
		return err
	}

	var code int
	if f.Docker {
		run.Job = job
		code, err = run.Do(ctx, command)
	} else {
		code, err = e.runAgent(ctx, job, command)
	}
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}

// prepareImage gives a run its container engine and its image, which is built if it is missing.
func (e *envManager) prepareImage(ctx context.Context, run *container.Run, l *environment.Launch, engineName string) (err error) {
	if err := container.Check(); err != nil {
		return err
	}
	run.Engine, err = container.FindEngine(cmp.Or(engineName, os.Getenv("PITH_CONTAINER_ENGINE")), e.user.Dir)
	if err != nil {
		return err
	}
	run.Image, err = run.Engine.Image(ctx, l.Definition, false, e.stderr)
	return err
}

// prepareJob writes the files that the agent needs, and returns the command that starts it.
func (e *envManager) prepareJob(ctx context.Context, l *environment.Launch, workdir string, f *UpFlags) (*agents.Job, agents.Command, error) {
	var err error
	l.DropUnset()
	job := &agents.Job{
		Launch:  l,
		Workdir: workdir,
		Files:   filepath.Join(l.Dir, "files"),
		SeenAt:  container.Files,
		Self:    container.Program,
		Dirs:    []string{e.user.Dir, e.user.PiDir},
		Once:    f.Once,
		Args:    f.agentArgs,
	}
	if !f.Docker {
		job.SeenAt = job.Files
		job.Self, err = os.Executable()
	}
	if err = errors.Join(err, os.Mkdir(job.Files, 0o700)); err != nil {
		return nil, agents.Command{}, err
	}
	offline := f.Offline || config.Env(os.Getenv).Offline()
	job.Skills = l.GatherSkills(ctx, workdir, filepath.Join(job.Files, agents.SkillsDir), os.Environ(), offline)
	command, err := job.Command()
	if f.shell {
		command.Argv = append([]string{"sh", "-c", `exec "$(command -v bash || echo sh)" "$@"`, "sh"}, f.agentArgs...)
	}
	if f.AgentDir != "" && !f.Docker {
		command.Env = append(command.Env, "PITH_DIR="+e.user.Dir)
	}
	return job, command, cmp.Or(err, ctx.Err())
}

func (e *envManager) runAgent(ctx context.Context, job *agents.Job, command agents.Command) (int, error) {
	cmd := exec.CommandContext(ctx, command.Argv[0], command.Argv[1:]...)
	cmd.Dir = job.Workdir
	cmd.Env = slices.Concat(os.Environ(), []string{"PWD=" + job.Workdir}, command.Env)
	code, err := e.foreground(ctx, cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return 0, fmt.Errorf("%s is not installed; install it, or use --docker. The agents with an adapter are %s",
			command.Argv[0], strings.Join(envfile.Adapted, ", "))
	}
	return code, err
}

func (e *envManager) closeWorktree(tree *environment.Worktree, keep bool) {
	why := "you asked for that"
	if !keep {
		why = tree.Close(context.Background())
	}
	if why != "" {
		e.status.Say("The worktree " + tree.Top + " stays: " + why + ".")
	}
}
