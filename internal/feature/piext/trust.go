package piext

import (
	"context"
	"fmt"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/sandbox"
)

// trustDecider returns the function that asks the user's extensions about a project, for as long as ctx lasts.
// As in Pi, their yes or no holds for the folder until pith ends. A yes ends sooner if the project would run more.
func trustDecider(ctx context.Context, host *feature.Host) func(*config.Project, config.Approval) *config.TrustDecision {
	type answer struct {
		decision *config.TrustDecision
		about    string
	}
	answers := map[string]answer{}
	return func(project *config.Project, approval config.Approval) *config.TrustDecision {
		about := fmt.Sprint(approval.Files, approval.Grants)
		if known, ok := answers[project.Dir]; ok && known.about == about {
			return known.decision
		}
		decision, err := bridgeOf(host).askAboutTrust(ctx, project)
		if err != nil {
			host.NotifyOnce("This project is not trusted, since an extension could not judge it: " + err.Error())
			return &config.TrustDecision{}
		}
		answers[project.Dir] = answer{decision: decision, about: about}
		return decision
	}
}

// askAboutTrust fires project_trust, and returns nil if no handler decides. There is no session yet, so the extensions
// are loaded for this alone, and only those whose source names the event. The project has only what needs no trust.
func (b *bridge) askAboutTrust(ctx context.Context, project *config.Project) (*config.TrustDecision, error) {
	ui := UI{Screen: feature.Screen{Mode: b.host.Screen.Mode}, Ask: b.host.AskUser, Mask: b.host.Mask, Panel: func(string, string, []string) {}}
	if !b.host.Interactive {
		ui.Mode = "print" // A client does not answer before pith has started.
	}
	opts := Options{
		Dir:        project.Dir,
		Mentioning: "project_trust",
		Verify:     func() error { return nil },
		Flags:      flagsOf(b.host),
		Timeout:    time.Duration(timeoutSeconds.In(project.Settings)) * time.Second,
		UI:         ui,
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: project.Dir, Env: b.host.Environ}),
		Log:        history.New("", history.NewHeader("", project.Dir)),
		Methods:    b.hostMethods(project),
	}
	for _, source := range project.Extensions {
		opts.Paths = append(opts.Paths, source.Path)
	}
	if b.host.Agent().Session != nil {
		b.node.invalidateFiles() // This may be a reload, which must not get the files as they were.
	}
	set, failures, err := b.node.Load(ctx, opts)
	if err != nil {
		return nil, nil // No extension can run, which the loading of the session reports.
	}
	defer set.Abandon("")
	if len(failures) > 0 {
		return nil, fmt.Errorf("%s: %s", failures[0].Path, failures[0].Cause)
	}
	var decision *config.TrustDecision
	err = set.emit(ctx, "project_trust", object{"cwd": project.Dir}, &decision)
	return decision, err
}
