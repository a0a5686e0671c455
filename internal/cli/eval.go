package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/eval"
	"github.com/pith/pith/internal/eval/commits"
	"github.com/pith/pith/internal/eval/report"
	"github.com/pith/pith/internal/eval/results"
	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/internal/eval/workspace"
)

// serverPatience is how long an eval waits for a server that has gone down.
const serverPatience = 2 * time.Minute

type evalCommand struct {
	CommonFlags
	Folders []string `arg:"" optional:"" sep:"none" name:"tasks" help:"A task's folder, or a folder of tasks. Without one, the built-in tasks."`

	Only       []string `group:"Tasks" placeholder:"PATTERN" help:"Take only the tasks with these names; * stands for any text."`
	History    *int     `group:"Tasks" placeholder:"N" help:"Make N tasks of this repository's commits, whose tests fail before and pass after."`
	Test       string   `group:"Tasks" placeholder:"COMMAND" help:"With --history, the command that runs the tests. {tests} stands for a commit's test files."`
	Dependency []string `group:"Tasks" sep:"none" placeholder:"DIR" help:"With --history, an ignored folder that the tests need, beside node_modules, .venv and the like."`
	Commits    int      `group:"Tasks" default:"300" placeholder:"N" help:"With --history, how many commits to look at (300)."`
	Verify     bool     `group:"Tasks" xor:"what" help:"Run no model, but see that each check fails at first and passes with the solution."`

	Arm      []string `group:"Arms" sep:"none" placeholder:"[NAME=]COMMAND" help:"An agent to try: pith with any flags, another build of pith, pi, or another command. Repeat it to compare."`
	Model    []string `group:"Arms" sep:"none" placeholder:"PATTERN" help:"The model for the arms that name none. Repeat it to compare models."`
	Readable []string `group:"Arms" sep:"none" type:"path" placeholder:"PATH" help:"Show this path in the sandbox, such as an agent's installation."`

	Repeats        int           `group:"Runs" default:"1" placeholder:"N" help:"How often each arm tries each task (1)."`
	TimeLimit      time.Duration `group:"Runs" default:"10m" placeholder:"TIME" help:"The time for each run, such as 150s (10m)."`
	MaxTurns       int           `group:"Runs" default:"50" placeholder:"N" help:"The requests to the model in each run (50)."`
	CheckTimeLimit time.Duration `group:"Runs" default:"5m" placeholder:"TIME" help:"The time for each check (5m)."`

	Out    string `group:"Results" type:"path" placeholder:"DIR" help:"Keep the results here, and not in ~/.pith/evals. The same command resumes from them."`
	JSON   bool   `group:"Results" name:"json" help:"Print the report as JSON."`
	Report bool   `group:"Results" xor:"what" help:"Run nothing, but make the report again from the results."`
}

func (*evalCommand) Help() string {
	return "Compare models, settings and agents on tasks with hidden checks. Each run has a fresh copy of its task, in the sandbox."
}

func (f *evalCommand) check() error {
	switch {
	case f.History != nil && len(f.Folders) > 0:
		return errors.New("give either --history or folders of tasks")
	case f.History == nil && (f.Test != "" || len(f.Dependency) > 0):
		return errors.New("--test and --dependency need --history; a task in a folder has its own check")
	case f.History != nil && *f.History < 1, f.Commits < 1, f.MaxTurns < 1:
		return errors.New("--history, --commits and --max-turns must be at least 1")
	case f.Repeats < 1 || f.Repeats > 1000:
		return errors.New("--repeats must be from 1 to 1000")
	case f.TimeLimit <= 0 || f.CheckTimeLimit <= 0:
		return errors.New("a time limit must be above zero, such as 150s or 10m")
	case f.Verify && f.JSON:
		return errors.New("--verify has no report, so it does not go with --json")
	case slices.Contains(f.Model, ""):
		return errors.New("--model is empty; name one that pith --list-models shows")
	}
	for _, path := range f.Readable {
		if !disk.Exists(path) {
			return errors.New("--readable: there is no " + path)
		}
	}
	return nil
}

func (f *evalCommand) Run(ctx context.Context, c *cli) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	a, err := c.userApp(ctx, f.CommonFlags)
	if err != nil {
		return err
	}
	defer a.Close()
	if f.Out == "" {
		f.Out = filepath.Join(a.User.Dir, "evals", f.defaultName(a.Dir))
	}
	if f.Report {
		return f.showReport(c)
	}
	arms, err := eval.ParseArms(f.Arm, f.Model)
	if err != nil {
		return err
	}

	space, err := f.openWorkspace(ctx, a)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, space.Close()) }()
	var tasks []*task.Task
	if f.History == nil {
		tasks, err = f.loadTasks()
		if err != nil {
			return err
		}
		if f.Verify {
			return verifyTasks(ctx, c, space, tasks)
		}
	}
	store, err := results.Open(f.Out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if f.History != nil {
		tasks, err = f.findTasks(ctx, c, a.Dir, space)
		if err != nil {
			return err
		}
		if f.Verify {
			return verifyTasks(ctx, c, space, tasks)
		}
	}
	return f.compare(ctx, c, f.newEval(a, tasks, arms, space, store))
}

// defaultName names the folder of the results after the source of the tasks, so that the same command finds it again.
func (f *evalCommand) defaultName(dir string) string {
	var sources []string
	for _, folder := range f.Folders {
		sources = append(sources, disk.Canonical(folder))
	}
	kind := ""
	if f.History != nil {
		kind = "history-"
		sources = []string{disk.Canonical(disk.GitRoot(dir))}
	}
	if len(sources) == 0 {
		return "builtin"
	}
	return fmt.Sprintf("%s%.40s-%.4x", kind, filepath.Base(sources[0]), sha256.Sum256([]byte(strings.Join(sources, "\x00"))))
}

func (f *evalCommand) openWorkspace(ctx context.Context, a *app.App) (*workspace.Workspace, error) {
	space, err := workspace.Open(ctx, workspace.Options{
		Environ:    os.Environ(),
		Policy:     a.User.Settings().Sandboxes.Choose("local").Policy,
		Readable:   f.Readable,
		CheckLimit: f.CheckTimeLimit,
	})
	if err != nil {
		return nil, err
	}
	space.Hide(a.User.Dir)
	space.HideRepository(a.Dir)
	return space, nil
}

func (f *evalCommand) loadTasks() ([]*task.Task, error) {
	if len(f.Folders) == 0 {
		tasks, err := eval.Builtin()
		if err != nil {
			return nil, err
		}
		return task.Select(tasks, trimmed(f.Only))
	}
	var all []*task.Task
	folders := map[string]string{}
	for _, folder := range f.Folders {
		tasks, err := task.Load(folder)
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			if other, taken := folders[t.Name]; taken {
				return nil, fmt.Errorf("the tasks %s and %s have the same name; rename one, or name it only once", other, t.Dir)
			}
			folders[t.Name] = t.Dir
		}
		all = append(all, tasks...)
	}
	return task.Select(all, trimmed(f.Only))
}

func (f *evalCommand) findTasks(ctx context.Context, c *cli, dir string, space *workspace.Workspace) ([]*task.Task, error) {
	line := c.newProgressLine()
	defer line.show("")
	search := commits.Search{
		Dir:          dir,
		Set:          filepath.Join(f.Out, "tasks"),
		Wanted:       *f.History,
		Depth:        f.Commits,
		Test:         f.Test,
		Dependencies: f.Dependency,
		Workspace:    space,
		Busy:         line.show,
		Say:          line.say,
	}
	tasks, err := search.Run(ctx)
	if err != nil {
		return nil, err
	}
	line.say(fmt.Sprintf("Using %s from %s, where you can edit or delete them.", plain.Count(len(tasks), "task"), search.Set))
	return task.Select(tasks, trimmed(f.Only))
}

// verifyTasks prints a line for each task, and fails if one has a flaw.
func verifyTasks(ctx context.Context, c *cli, space *workspace.Workspace, tasks []*task.Task) error {
	space.HideTasks(tasks)
	check := checkup{cli: c}
	for _, t := range tasks {
		flaw, err := space.Verify(ctx, t)
		switch {
		case err != nil:
			return err
		case flaw.Reason != "":
			check.report(t.Name, "", errors.New(strings.TrimSpace(flaw.Reason+"\n"+flaw.Output)))
		case t.Has(task.Solution):
			check.report(t.Name, "the check fails at first, and passes with the solution", nil)
		default:
			check.report(t.Name, "the check fails at first; there is no solution to try", nil)
		}
	}
	if check.err != nil || check.faults == 0 {
		return check.err
	}
	return errors.New("found a fault in " + plain.Count(check.faults, "task"))
}

func (f *evalCommand) newEval(a *app.App, tasks []*task.Task, arms []eval.Arm, space *workspace.Workspace, store *results.Store) *eval.Eval {
	e := &eval.Eval{
		Tasks:     tasks,
		Arms:      arms,
		Repeats:   f.Repeats,
		Limits:    results.Limits{Seconds: f.TimeLimit.Seconds(), Turns: f.MaxTurns, CheckSeconds: f.CheckTimeLimit.Seconds()},
		User:      a.User,
		Models:    a.Models,
		Workspace: space,
		Store:     store,
	}
	if !a.Models.Catalog().Retry.Disabled {
		e.Patience = serverPatience
	}
	return e
}

// compare makes the runs that are missing. It reports what there is even if they are cut short.
func (f *evalCommand) compare(ctx context.Context, c *cli, e *eval.Eval) error {
	progress := &evalProgress{line: c.newProgressLine(), folder: f.Out}
	e.Progress = progress
	run, err := e.Prepare(ctx)
	if err != nil {
		return err
	}
	stopBar := progress.animate()
	err = run(ctx)
	stopBar()
	if progress.done == 0 {
		return err
	}
	reportErr := f.showReport(c)
	if err != nil {
		c.status.Say("The finished runs are stored. The same command goes on from here.")
	}
	return errors.Join(err, reportErr)
}

func (f *evalCommand) showReport(c *cli) error {
	r, err := report.Read(f.Out)
	if err != nil {
		return err
	}
	saveErr := r.Save()
	text := []byte(r.Text(isTerminal(c.stdout) && os.Getenv("TERM") != "dumb"))
	if f.JSON {
		text, err = r.JSON()
		if err != nil {
			return err
		}
	}
	_, err = c.stdout.Write(text)
	return errors.Join(saveErr, err)
}
