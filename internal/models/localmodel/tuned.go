package localmodel

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/localmodel/tune"
)

// record is what pith has learned about a model's speed under one set of conditions. Each has a file of its own,
// so machines that share a home folder keep their own, and going back to an earlier build brings its record back.
type record struct {
	Conditions conditions   `json:"conditions"`
	Result     *tune.Result `json:"result,omitempty"`
	// UserDrafted says that the user's own arguments decided the drafting when the result was measured.
	UserDrafted bool `json:"userDrafted,omitzero"`
	// Failed is a digest of the arguments with which the server did not work.
	Failed string `json:"failed,omitempty"`
}

// conditions are digests of all that a measurement depends on.
type conditions struct {
	Model   string `json:"model"`
	Build   string `json:"build"`
	Machine string `json:"machine"`
}

// changedFrom names what is no longer as it was.
func (c conditions) changedFrom(before conditions) string {
	switch {
	case c.Build != before.Build:
		return "llama.cpp has changed"
	case c.Machine != before.Machine:
		return "the machine, or the model's place on it, has changed"
	default:
		return "the model or its draft file has changed"
	}
}

func (r *Runner) conditionsOf(ctx context.Context, m config.LocalModel, program Program) conditions {
	files := []string{fileIdentity(m.File)}
	for _, d := range r.draftsOf(m) {
		files = append(files, fileIdentity(d.File))
	}
	// The program can be a script, which stays the same when the build that it runs is replaced.
	versions := make(chan string, 1)
	go func() {
		// If this fails, the program's file still tells most builds apart.
		output, _ := program.output(ctx, "--version")
		versions <- regexp.MustCompile(`(?m)^version: .*`).FindString(output)
	}()
	// An old build cannot list its devices.
	output, _ := program.output(ctx, "--list-devices")
	devices := regexp.MustCompile(`(?m)^\s+\w+: .*\(\d+ MiB`).FindAllString(output, -1)
	return conditions{
		Model:   digest(files),
		Build:   digest(program.Identity(), <-versions),
		Machine: digest(processorName(), usableCores(), totalMemory()>>30, devices, r.placementOf(m)),
	}
}

// usableCores heeds a container's limit, which llama-server does not.
func usableCores() int { return runtime.GOMAXPROCS(0) }

// processorName is as exact as can be had without running a program.
func processorName() string {
	// Only Linux has this file. On a Mac, the name of the GPU is that of the processor.
	info, _ := os.ReadFile("/proc/cpuinfo")
	return runtime.GOARCH + string(regexp.MustCompile(`(?m)^model name.*`).Find(info))
}

// placementOf returns the user's arguments and variables that divide a model between the GPU and the processor.
func (r *Runner) placementOf(m config.LocalModel) []string {
	flag := regexp.MustCompile(`^(-ngl|--(n-)?gpu-layers|-dev|--device|-n?cmoe|--(n-)?cpu-moe|-ot|--override-tensor)$`)
	variable := regexp.MustCompile(`^LLAMA_ARG_(N_GPU_LAYERS|DEVICE|(N_)?CPU_MOE|OVERRIDE_TENSOR)=`)
	var placement []string
	for _, setting := range r.Environ {
		if variable.MatchString(setting) {
			placement = append(placement, setting)
		}
	}
	slices.Sort(placement)
	for _, option := range splitOptions(m.Args) {
		if flag.MatchString(option[0]) {
			placement = append(placement, option...)
		}
	}
	return placement
}

func (r *Runner) tuningDir() string { return filepath.Join(r.Dir, "tuning") }

func (r *Runner) recordsDir(m config.LocalModel) string {
	return filepath.Join(r.tuningDir(), digest(m.File))
}

// records returns a model's records. One that cannot be read counts as absent, and the next measurement replaces it.
func (r *Runner) records(m config.LocalModel) []record {
	var records []record
	// Most models have no folder of records.
	entries, _ := os.ReadDir(r.recordsDir(m))
	for _, entry := range entries {
		var stored record
		if strings.HasSuffix(entry.Name(), ".json") && readJSON(filepath.Join(r.recordsDir(m), entry.Name()), &stored) == nil {
			records = append(records, stored)
		}
	}
	return records
}

func (r *Runner) store(m config.LocalModel, stored record) error {
	return writeAtomic(filepath.Join(r.recordsDir(m), digest(stored.Conditions)+".json"), jsonio.MustMarshal(stored))
}

// lookUp returns the record for some conditions, if there is one. If that has no result, lapsed says why the latest one no longer holds.
func (r *Runner) lookUp(m config.LocalModel, now conditions) (stored record, found bool, staleReason string) {
	stored.Conditions = now
	var latest *record
	for _, other := range r.records(m) {
		if other.Conditions == now {
			stored = other
			found = true
		} else if other.Result != nil && (latest == nil || other.Result.Date.After(latest.Result.Date)) {
			latest = &other
		}
	}
	if stored.Result == nil && latest != nil {
		staleReason = now.changedFrom(latest.Conditions)
	}
	return stored, found, staleReason
}

// recordFor returns the record that holds now. The first time that a tuning is found to have lapsed, the user is told.
func (r *Runner) recordFor(ctx context.Context, m config.LocalModel, program Program) record {
	stored, found, staleReason := r.lookUp(m, r.conditionsOf(ctx, m, program))
	if !found && staleReason != "" && ctx.Err() == nil {
		r.Notify(fmt.Sprintf("The tuning of %s has lapsed, since %s. To measure again: pith tune %[1]s", m.ID, staleReason))
		// If the record cannot be stored, the user is told again next time.
		_ = r.store(m, stored)
	}
	return stored
}

// Tuning describes in words the settings with which pith starts a model, and how they came about.
func (r *Runner) Tuning(ctx context.Context, m config.LocalModel) (string, error) {
	c, err := r.command(ctx, m, false)
	if err != nil {
		return "", err
	}
	stored, _, staleReason := r.lookUp(m, r.conditionsOf(ctx, m, c.program))
	var text string
	switch {
	case stored.Result != nil:
		text = fmt.Sprintf("%s was tuned on %s.\n\n%v\n", m.ID, stored.Result.Date.Format("2 January 2006"), stored.Result)
	case staleReason != "":
		text = fmt.Sprintf("The tuning of %s has lapsed, since %s.", m.ID, staleReason)
	default:
		text = m.ID + " is not tuned."
	}
	args := r.argsFrom(m, c.flags, stored)
	switch {
	case len(args) == 0:
		text += "\npith adds no arguments for speed."
	case stored.rulesOut(args, m):
		text += "\npith leaves out these arguments, since llama-server failed with them: " + strings.Join(args, " ")
	default:
		text += "\npith adds these arguments: " + strings.Join(args, " ")
	}
	return text, ctx.Err()
}

// ResetTuning forgets all that was learned about a model's speed.
func (r *Runner) ResetTuning(m config.LocalModel) error { return os.RemoveAll(r.recordsDir(m)) }

// rulesOut reports whether the server has failed with some arguments for speed. After a change of the user's own they get another try.
func (stored record) rulesOut(args []string, m config.LocalModel) bool {
	return stored.Failed == digest(args, m.Args)
}
