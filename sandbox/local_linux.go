package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/sandbox/guard"
)

const bubblewrapDescription = "local (bubblewrap)"

func openLocal(ctx context.Context, opts Options) (Owned, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return openLandlock(ctx, opts, landlockVersion(), errors.New("bubblewrap is not installed"))
	}
	prepare := newBubblewrap
	if !hasHelper.Load() {
		prepare = newBubblewrapShell
	}
	c, err := prepare(opts, bwrap, landlockVersion())
	if err != nil {
		return nil, err
	}
	box, err := c.open(ctx)
	if err == nil || ctx.Err() != nil {
		return box, err
	}
	// Only the machine may be a reason to settle for less, and never the project's files.
	probe := exec.CommandContext(ctx, bwrap, append(isolationFlags(), "/bin/sh", "-c", ":")...)
	probe.Env = []string{}
	if output, probeErr := probe.CombinedOutput(); probeErr != nil && ctx.Err() == nil {
		return openLandlock(ctx, opts, landlockVersion(), fmt.Errorf("bubblewrap does not work here (%s)", bytes.TrimSpace(output)))
	}
	return nil, err
}

// newBubblewrap adds Landlock, if it is of a version that keeps commands from the host's sockets.
func newBubblewrap(opts Options, bwrap string, landlock int) (*confined, error) {
	c, err := newConfined(opts, guard.Namespaces, bubblewrapDescription)
	if err != nil {
		return nil, err
	}
	c.dial = dialHelper
	c.start = func(ctx context.Context) (instance, net.Listener, error) {
		plan, err := c.guard.Plan(proxyAddress)
		if err != nil {
			return nil, nil, err
		}
		// By its descriptor, the program is found although it is hidden or was replaced.
		program, err := os.Open("/proc/self/exe")
		if err != nil {
			return nil, nil, err
		}
		defer program.Close()
		files := []*os.File{program}
		helper := []string{"/proc/self/fd/" + strconv.Itoa(programFile), helperFlag, "supervise", string(allowSockets)}
		if landlock >= landlockSockets {
			rules, err := socketRuleset(plan)
			if err != nil {
				return nil, nil, err
			}
			defer rules.Close()
			files = append(files, rules)
			helper = append(helper, withRuleset)
		} else {
			plan.Mounts = append(plan.Mounts, boundSockets(plan)...)
		}
		mounts, err := mountFlags(plan)
		if err != nil {
			return nil, nil, err
		}
		cmd := exec.Command(bwrap, slices.Concat(isolationFlags(), mounts, []string{"--"}, helper)...)
		cmd.ExtraFiles = files
		return startHelper(ctx, cmd, opts.HostOptions, plan, proxyAddress)
	}
	return c, nil
}

func isolationFlags() []string {
	return strings.Fields("--unshare-user --unshare-pid --unshare-ipc --unshare-net --as-pid-1 --new-session --cap-drop ALL " +
		"--ro-bind / / --dev /dev --proc /proc")
}

func mountFlags(plan guard.Plan) (flags []string, err error) {
	mounts := plan.Mounts
	if plan.Shows(plan.Home) {
		entries, err := os.ReadDir(plan.Home)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil {
			mounts = withHome(plan, entries)
		}
	}
	var last []string
	for _, m := range mounts {
		target, err := os.Readlink(m.Source)
		switch {
		case err == nil:
			flags = append(flags, "--symlink", target, m.Target)
		case m.Access == guard.Writable:
			flags = append(flags, "--bind", m.Source, m.Target)
		case m.Access == guard.ReadOnly && filepath.Dir(m.Source) == plan.Home:
			// An entry of the home folder may be a lock file, which can vanish before it is mounted.
			flags = append(flags, "--ro-bind-try", m.Source, m.Target)
		case m.Access == guard.ReadOnly:
			flags = append(flags, "--ro-bind", m.Source, m.Target)
		case m.Folder:
			if m.Sealed {
				flags = append(flags, "--perms", "0444")
			}
			flags = append(flags, "--tmpfs", m.Target)
			last = append(last, "--remount-ro", m.Target)
		default:
			flags = append(flags, "--ro-bind", os.DevNull, m.Target)
		}
	}
	return append(flags, last...), nil
}

// withHome returns the plan's mounts, with a readable home folder made up of its
// entries. A secret among them then stays hidden when a program replaces it.
func withHome(plan guard.Plan, entries []fs.DirEntry) []guard.Mount {
	home := []guard.Mount{{Target: plan.Home, Access: guard.Hidden, Folder: true}}
	for _, entry := range entries {
		path := filepath.Join(plan.Home, entry.Name())
		if plan.Shows(path) && entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 {
			home = append(home, guard.Mount{Source: path, Target: path, Access: guard.ReadOnly})
		}
	}
	var outside []guard.Mount
	for _, m := range plan.Mounts {
		switch {
		case !guard.Within(plan.Home, m.Target):
			outside = append(outside, m)
		case m.Target != plan.Home && (m.Access != guard.Hidden || filepath.Dir(m.Target) != plan.Home):
			home = append(home, m)
		}
	}
	return append(outside, home...)
}

// boundSockets covers the sockets that the host listens on at the moment, unless
// the policy names them. A read-only mount does not stop a connection.
func boundSockets(plan guard.Plan) (covers []guard.Mount) {
	list, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(list)) {
		_, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		path, err := filepath.EvalSymlinks("/" + name)
		if err != nil || !isSocket(path) || !plan.Shows(path) || guard.Within("/dev", path) {
			continue
		}
		listed := func(m guard.Mount) bool { return m.Target == path }
		if !slices.ContainsFunc(plan.Mounts, listed) && !slices.ContainsFunc(covers, listed) {
			covers = append(covers, guard.Mount{Source: path, Target: path, Access: guard.Hidden})
		}
	}
	return covers
}

func isSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}
