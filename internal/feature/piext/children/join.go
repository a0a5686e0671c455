package children

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/permission/access"
)

// joinTime bounds the wait for the parent's terms.
const joinTime = time.Minute

var errOrphaned = errors.New("the pith that has started this agent has ended, and with it the sandbox and the rules that the agent " +
	"must obey; to run pith on its own, unset " + Variable)

func callParent(ctx context.Context, parent *feature.Parent, method string, params, result any, back link.Callback) error {
	err := parent.Address.Call(ctx, method, params, result, back)
	if errors.Is(err, link.ErrGone) {
		return errOrphaned
	}
	return err
}

// IsChild reports whether an extension of another pith has started this process.
func IsChild(env config.Env) bool { return env(Variable) != "" }

// Join makes options that come from a command line into those of a child, and loads the user's configuration with loadUser.
// Messages are the command line's. Whatever that says, the child has its parent's folders, trust, sandbox and models.
func Join(opts *feature.Options, messages []string, loadUser func(config.Env, string) (*config.User, error)) error {
	ctx, cancel := context.WithTimeout(context.Background(), joinTime)
	defer cancel()
	folder := opts.Env(Variable)
	c, err := readCard(folder)
	if err != nil {
		return errOrphaned
	}
	parent := &feature.Parent{Address: c.Address}
	var t terms
	if err := callParent(ctx, parent, "terms", struct{}{}, &t, nil); err != nil {
		return fmt.Errorf("the child is refused: %w", err)
	}
	if err := callParent(ctx, parent, "admit", wishesOf(opts, messages, t.Home), nil, nil); err != nil {
		return err
	}
	parent.Depth = t.Depth
	parent.Sandbox = t.Sandbox
	parent.Model = t.Model
	parent.Models = t.Models
	opts.Parent = parent
	applyTerms(opts, t)
	if err := hideStandIn(opts, folder); err != nil {
		return err
	}
	opts.User, err = loadUser(t.userIn(opts.Env))
	return err
}

func wishesOf(opts *feature.Options, messages []string, home string) wishes {
	load := opts.Load
	w := wishes{place: place{Dir: opts.Dir}, Extensions: load.ExtensionPaths}
	// A prompt is the text of the file that it names, if there is one.
	names := slices.Concat(load.AppendSystemPrompt, []string{load.SystemPrompt}, load.SkillPaths, load.TemplatePaths)
	for _, message := range messages {
		if name, isFile := strings.CutPrefix(message, "@"); isFile {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if name != "" && disk.Exists(disk.Resolve(name, opts.Dir, home)) {
			w.Files = append(w.Files, name)
		}
	}
	return w
}

func applyTerms(opts *feature.Options, t terms) {
	parent := opts.Parent
	if opts.Sandbox != "" {
		parent.Notices = append(parent.Notices, "--sandbox has no effect: the tools run where those of the parent's session do.")
	}
	opts.Sandbox = config.SandboxOff
	opts.Publish = nil
	// The parent asks the questions of the child's mode, since it has the user.
	if mode := access.Mode(opts.Mode); mode != access.Plan {
		parent.Mode = mode
		opts.Mode = ""
	}
	opts.Tools.Exclude = append(opts.Tools.Exclude, background)
	opts.Offline = opts.Offline || t.Offline
	opts.NoExtensions = opts.NoExtensions || t.NoExtensions

	load := &opts.Load
	verdict := t.Verdict
	if load.Approve != nil && !*load.Approve {
		verdict.Trusted = false
	}
	load.Approve = nil
	load.Settled = verdict.Settled(disk.Canonical(opts.Dir))
	load.Overlay = t.Overlay
	load.NoMCP = load.NoMCP || t.NoMCP
	load.NoExtensions = opts.NoExtensions
}

// hideStandIn takes the stand-in for pi off PATH, where it would hide an installed Pi and its packages.
// The child's extensions get a stand-in of its own.
func hideStandIn(opts *feature.Options, folder string) error {
	dirs := slices.DeleteFunc(filepath.SplitList(opts.Env("PATH")), func(dir string) bool { return dir == binOf(folder) })
	path := strings.Join(dirs, string(os.PathListSeparator))
	opts.Environ = append(opts.Environ, "PATH="+path)
	return os.Setenv("PATH", path)
}

// userIn returns the arguments with which the user's configuration is read from the parent's folders.
func (t terms) userIn(env config.Env) (config.Env, string) {
	fixed := map[string]string{"HOME": t.Home, "PITH_DIR": "", "PI_CODING_AGENT_DIR": t.PiDir}
	parents := func(name string) string {
		if value, ok := fixed[name]; ok {
			return value
		}
		return env(name)
	}
	if t.PiDir == "" {
		return parents, t.AgentDir
	}
	return parents, ""
}
