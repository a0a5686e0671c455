// Package workspace is the view of a sandbox that a session's tools and
// extensions get: a work directory that is prepared at its first use, and a
// path policy for files. Until then it makes no call to the sandbox.
package workspace

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/sandbox"
)

// Options shape a [View].
type Options struct {
	// Dir, if set, is made and used in place of the sandbox's own directory.
	Dir string
	// Prepare runs before the first use, on a view that has no policy.
	Prepare func(context.Context, sandbox.Sandbox) error
	// Roots is nil for no policy.
	Roots *Roots
	// Changed is told of each file that is written in the work directory, by its relative path.
	Changed func(path string)
}

// View implements [sandbox.Sandbox], and hides whatever else its sandbox can do.
type View struct {
	box  sandbox.Sandbox
	opts Options
	dir  string
	// hasOwnDir says that dir is not the sandbox's.
	hasOwnDir bool

	prepared once[struct{}]
	policy   once[*policy]

	// mu guards the places that can be read besides the roots.
	mu sync.Mutex
	// skillDirs are the folders of the session's skills, and childSkillDirs those
	// that views of this view have written.
	skillDirs, childSkillDirs []string
	resolvedSkillDirs         *once[[]string]
	// temps are the files of saved output.
	temps []string
}

// New returns a view of box.
func New(box sandbox.Sandbox, opts Options) *View {
	v := &View{box: box, opts: opts, dir: box.Dir(), resolvedSkillDirs: new(once[[]string])}
	if opts.Dir != "" {
		v.dir = path.Clean(within(box.Dir(), opts.Dir))
		v.hasOwnDir = true
	}
	return v
}

// within returns name as seen from dir. It leaves ".." to the sandbox, which knows the links.
func within(dir, name string) string {
	if path.IsAbs(name) || filepath.IsAbs(name) || name == "~" || strings.HasPrefix(name, "~/") {
		return name
	}
	return dir + "/" + name
}

func (v *View) locate(name string) string {
	if v.hasOwnDir {
		return within(v.dir, name)
	}
	return name
}

// prepare readies the work directory, unless that has been done.
func (v *View) prepare(ctx context.Context) error {
	_, err := v.prepared.get(ctx, func() (struct{}, error) {
		if err := v.setUp(ctx); err != nil {
			return struct{}{}, fmt.Errorf("cannot prepare %s: %w", v.dir, err)
		}
		return struct{}{}, nil
	})
	return err
}

func (v *View) setUp(ctx context.Context) error {
	if v.hasOwnDir {
		if err := makeDir(ctx, v.box, v.dir); err != nil {
			return err
		}
	}
	if v.opts.Prepare == nil {
		return nil
	}
	withoutPolicy := New(v.box, Options{Dir: v.opts.Dir})
	withoutPolicy.prepared.done = true
	return v.opts.Prepare(ctx, withoutPolicy)
}

// Dir implements [sandbox.Sandbox].
func (v *View) Dir() string { return v.dir }

// Resolve implements [sandbox.Sandbox].
func (v *View) Resolve(ctx context.Context, name string) (string, error) {
	if err := v.prepare(ctx); err != nil {
		return "", err
	}
	return v.box.Resolve(ctx, v.locate(name))
}

// Stat implements [sandbox.Sandbox].
func (v *View) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	allowed, err := v.allow(ctx, name, reading)
	if err != nil {
		return nil, err
	}
	return v.box.Stat(ctx, allowed)
}

// ReadDir implements [sandbox.Sandbox]. It leaves out what is denied.
func (v *View) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	allowed, err := v.allow(ctx, name, reading)
	if err != nil {
		return nil, err
	}
	entries, err := v.box.ReadDir(ctx, allowed)
	if err != nil || v.opts.Roots == nil {
		return entries, err
	}
	p, err := v.resolvePolicy(ctx)
	if err != nil {
		return nil, err
	}
	isDenied := func(e fs.DirEntry) bool { return below(filepath.Join(allowed, e.Name()), p.denied...) }
	return slices.DeleteFunc(entries, isDenied), nil
}

// Open implements [sandbox.Sandbox].
func (v *View) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	allowed, err := v.allow(ctx, name, reading)
	if err != nil {
		return nil, err
	}
	return v.box.Open(ctx, allowed)
}

// WriteFile implements [sandbox.Sandbox].
func (v *View) WriteFile(ctx context.Context, name string, data []byte) error {
	allowed, err := v.allow(ctx, name, writing)
	if err != nil {
		return err
	}
	if err := v.box.WriteFile(ctx, allowed, data); err != nil {
		return err
	}
	if v.opts.Changed != nil {
		v.announce(ctx, allowed)
	}
	return nil
}

// announce reports a written file if it is in the work directory. It says nothing of one that it cannot resolve.
func (v *View) announce(ctx context.Context, name string) {
	p, err := v.resolvePolicy(ctx)
	if err == nil && v.opts.Roots == nil {
		name, err = v.box.Resolve(ctx, name)
	}
	if err == nil && below(name, p.dir) {
		v.opts.Changed(strings.TrimPrefix(filepath.ToSlash(name[len(p.dir):]), "/"))
	}
}

// CreateTemp implements [sandbox.Sandbox].
func (v *View) CreateTemp(ctx context.Context, pattern string) (io.WriteCloser, string, error) {
	if err := v.prepare(ctx); err != nil {
		return nil, "", err
	}
	w, name, err := v.box.CreateTemp(ctx, pattern)
	if err == nil && v.opts.Roots != nil {
		v.AllowTemps(name)
	}
	return w, name, err
}

// Run implements [sandbox.Sandbox]. The policy does not bind commands.
func (v *View) Run(ctx context.Context, cmd sandbox.Command) (int, error) {
	if err := v.prepare(ctx); err != nil {
		return 0, err
	}
	if v.hasOwnDir {
		cmd.Script = v.enter(cmd.NearestDir) + cmd.Script
	}
	return v.box.Run(ctx, cmd)
}

// enter returns the start of a script that runs in the view's own directory; see [sandbox.Command.NearestDir].
func (v *View) enter(orNearest bool) string {
	dir := quote(v.dir)
	if !orNearest {
		return "cd -- " + dir + " || exit; "
	}
	const notice = `printf '[pith] The working directory %s does not exist, so the command starts in %s.\n' `
	return "cd -- " + dir + " 2>/dev/null || { _dir=" + dir + `; until [ -e "$_dir" ]; do _dir=$(dirname -- "$_dir") || exit; done; ` +
		`cd -- "$_dir" || exit; ` + notice + dir + ` "$_dir" >&2; }; `
}
