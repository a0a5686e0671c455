package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// maxCompared is the size of the largest file that a dry run can replace.
const maxCompared = 16 << 20

var errDryRun = errors.New("a dry run can only read and write files")

// Trial lets a guard find out what a call would do, before it asks the user. See [tool.Tool.DryRun].
type Trial struct {
	// Early says that earlier calls of the reply have yet to run, and may change the outcome.
	Early bool

	pipeline  *Pipeline
	admission *admission
}

type trialKey struct{}

// TrialOf returns the trial of the call that a guard is shown. It is nil if the tool has no dry run, or if nobody can be asked.
func TrialOf(ctx context.Context) *Trial {
	trial, _ := ctx.Value(trialKey{}).(*Trial)
	return trial
}

// offerTrial returns the context in which the guards see a call. Earlier are the calls that are admitted together with it.
func (p *Pipeline) offerTrial(ctx context.Context, a *admission, earlier []admission) context.Context {
	var trial *Trial
	if p.Attended && a.tool.DryRun != nil && a.tool.Run != nil {
		willRun := func(other admission) bool { return other.refusal == nil }
		trial = &Trial{Early: slices.ContainsFunc(earlier, willRun), pipeline: p, admission: a}
	}
	return context.WithValue(ctx, trialKey{}, trial)
}

// Outcome is what a call would come to.
type Outcome struct {
	// Result and Err are those of the tool. They are not masked.
	Result tool.Result
	Err    error
	// Preview is empty if the call would fail.
	Preview Preview
}

// Failed reports whether the call would fail.
func (o Outcome) Failed() bool { return o.Err != nil || o.Result.IsError }

// write is what would become of one file.
type write struct {
	path          string
	before, after string
	created       bool
}

// Run makes a dry run of the call, which reads through the call's sandbox.
func (t *Trial) Run(ctx context.Context, call tool.Call) Outcome {
	if screen := t.pipeline.Screen; screen != nil {
		if err := screen(ctx, call); err != nil {
			return Outcome{Err: err}
		}
	}
	box := &drySandbox{Sandbox: call.Sandbox}
	call.Sandbox = box
	call.Progress = nil
	result, err := t.admission.tool.DryRun(ctx, call)
	outcome := Outcome{Result: result, Err: err}
	if !outcome.Failed() {
		outcome.Preview = previewOf(ctx, box.writes)
	}
	return outcome
}

// Intercept has a function make the call when its turn has come, inside all other hooks.
func (t *Trial) Intercept(around func(ctx context.Context, call tool.Call, run runFunc) (tool.Result, error)) {
	run := t.admission.tool.Run
	t.admission.tool.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		return around(ctx, call, run)
	}
}

// drySandbox notes what is written to it, and changes nothing.
type drySandbox struct {
	sandbox.Sandbox
	writes []write
}

func (d *drySandbox) indexOf(name string) int {
	return slices.IndexFunc(d.writes, func(w write) bool { return w.path == name })
}

func (d *drySandbox) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if at := d.indexOf(name); at >= 0 {
		return io.NopCloser(strings.NewReader(d.writes[at].after)), nil
	}
	return d.Sandbox.Open(ctx, name)
}

func (d *drySandbox) WriteFile(ctx context.Context, name string, data []byte) error {
	if at := d.indexOf(name); at >= 0 {
		d.writes[at].after = string(data)
		return nil
	}
	w := write{path: name, after: string(data)}
	info, err := d.Stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		w.created = true
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("write %s: is a folder, not a file", name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("write %s: is a pipe, socket or device, not a regular file", name)
	case info.Mode()&0o444 != 0 && info.Mode()&0o222 == 0:
		return fmt.Errorf("write %s: the file is read-only: %w", name, fs.ErrPermission)
	case info.Size() > 0:
		w.before, err = d.read(ctx, name)
		if err != nil {
			return err
		}
	}
	d.writes = append(d.writes, w)
	return nil
}

func (d *drySandbox) read(ctx context.Context, name string) (string, error) {
	file, err := d.Sandbox.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxCompared+1))
	if len(text) > maxCompared {
		return "", fmt.Errorf("%s is over %s, too large to show its change to the user", name, output.Size(maxCompared))
	}
	return string(text), err
}

func (*drySandbox) CreateTemp(context.Context, string) (io.WriteCloser, string, error) {
	return nil, "", errDryRun
}

func (*drySandbox) Run(context.Context, sandbox.Command) (int, error) { return 0, errDryRun }
