package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/sandbox/guard"
)

// watchInterval is the least time between two searches for new protected files.
const watchInterval = 500 * time.Millisecond

// protection keeps an agent from the files that make the host run code, as in a sandbox.
// Those that exist are mounted read-only, and new ones go to quarantine.
type protection struct {
	run   *Run
	guard *guard.Guard
	// readOnly has the host's paths that are mounted read-only to protect them.
	readOnly []string
	// notices wait while the agent has the terminal.
	notices []string
}

// protect returns the mounts, and with them the read-only mounts for the protected files inside the writable ones.
func (r *Run) protect(mounts []envfile.Mount) (*protection, []envfile.Mount, error) {
	// The guard's notices are about paths that do not exist, and all mounts exist.
	g, _, err := guard.New(r.guardConfig(mounts))
	if err != nil {
		return nil, nil, err
	}
	plan, err := g.Plan("")
	if err != nil {
		return nil, nil, errors.Join(err, g.Close())
	}
	p := &protection{run: r, guard: g}
	all := slices.Clone(mounts)
	for _, planned := range plan.Mounts {
		if planned.Access == guard.Hidden || planned.Source != planned.Target {
			continue // An environment's container has its own home and temporary folder.
		}
		for _, target := range writableAt(planned.Source, mounts) {
			all = append(all, envfile.Mount{
				Source:   planned.Source,
				Target:   target,
				Writable: planned.Access == guard.Writable,
			})
			if planned.Access == guard.ReadOnly {
				p.readOnly = append(p.readOnly, planned.Source)
			}
		}
	}
	return p, all, nil
}

// guardConfig takes the first mount for the project, and the other writable ones for sandbox.writable.
func (r *Run) guardConfig(mounts []envfile.Mount) guard.Config {
	config := guard.Config{
		Kind:          guard.Container,
		Dir:           r.Job.Files, // This stands in for a project that cannot be written.
		Env:           append(guard.Passed(r.Environ, []string{"PATH", "XDG_CONFIG_HOME"}), "HOME="+r.Job.Home),
		QuarantineDir: filepath.Join(r.Job.Dirs[0], "quarantine"),
	}
	for i, m := range mounts {
		if !m.Writable {
			continue
		}
		info, err := os.Stat(m.Source)
		if i == 0 && err == nil && info.IsDir() {
			config.Dir = m.Source
		} else {
			config.Writable = append(config.Writable, m.Source)
		}
	}
	// What happens in a repository that the container does not have is the user's doing.
	repository := filepath.Join(disk.MainCheckout(disk.GitRoot(config.Dir)), ".git")
	hasRepository := slices.ContainsFunc(mounts, func(m envfile.Mount) bool { return disk.Within(m.Source, repository) })
	if disk.GitRoot(config.Dir) != config.Dir && !hasRepository {
		config.Denied = []string{repository}
	}
	return config
}

// writableAt returns the places at which the container could change a path of the host, and which have no mount of their own.
func writableAt(source string, mounts []envfile.Mount) (targets []string) {
	for _, m := range mounts {
		rest, inside := strings.CutPrefix(source, m.Source+"/")
		if !inside || !m.Writable {
			continue
		}
		target := path.Join(m.Target, rest)
		covers := func(other envfile.Mount) bool {
			return len(other.Target) > len(m.Target) && disk.Within(other.Target, target)
		}
		if !slices.ContainsFunc(mounts, covers) {
			targets = append(targets, target)
		}
	}
	return targets
}

// during watches the files while container runs, and looks once more when it has returned.
// It ends the container if a protected file has lost its mount.
func (p *protection) during(ctx context.Context, container func(context.Context) (int, error)) (int, error) {
	running, stop := context.WithCancel(ctx)
	exposed := make(chan string, 1)
	go func() {
		defer stop()
		exposed <- p.watch(running)
	}()
	code, err := container(running)
	stop()
	if path := <-exposed; path != "" {
		err = fmt.Errorf("%s was replaced from outside the container, which left it unguarded, so pith ended the agent; start it again", path)
	}
	p.sweep()
	p.review(ctx)
	return code, err
}

// watch sweeps until ctx ends, and spends at most a tenth of the time on that. It returns early if a path has lost its protection.
func (p *protection) watch(ctx context.Context) (exposed string) {
	pause := watchInterval
	for exposed == "" {
		if !retry.Sleep(ctx, pause) {
			return ""
		}
		began := time.Now()
		exposed = p.sweep()
		pause = max(watchInterval, 10*time.Since(began))
	}
	return exposed
}

// sweep moves new protected files to quarantine. A run without a terminal counts as one command. At a terminal the user works beside
// the agent, so only git's files are moved without a question.
func (p *protection) sweep() (exposed string) {
	var notices []string
	if p.run.TTY {
		notices, exposed = p.guard.SweepGit()
		p.notices = append(p.notices, notices...)
	} else {
		notices, exposed = p.guard.Sweep()
		p.tell(notices...)
	}
	if !slices.Contains(p.readOnly, exposed) {
		return "" // It is a file that a sandbox would hide, and that the environment has mounted.
	}
	return exposed
}

// review asks about each file that the user may have written themselves.
func (p *protection) review(ctx context.Context) {
	p.tell(p.notices...)
	if !p.run.TTY {
		return
	}
	for _, change := range p.guard.Changes() {
		if ctx.Err() == nil && p.run.Confirm(ctx, "Move "+strings.ReplaceAll(plain.Visible(change.Path), "\n", `\n`)+" to quarantine?") {
			p.tell(p.guard.Quarantine(change.Path))
		}
	}
}

func (p *protection) tell(notices ...string) {
	for _, notice := range notices {
		// An environment has no such setting.
		p.run.Job.Warn(strings.Replace(notice, "the setting sandbox.writable", "agent.mounts as writable", 1))
	}
}
