package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pith/pith/internal/sandbox/guard"
)

// These are the versions of Landlock that added the features which pith uses.
const (
	landlockTruncate = 3 // Linux 6.2
	landlockScopes   = 6
	landlockSockets  = 9
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// allRights are those of landlockTruncate.
	allRights = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	// fileRights are those that a rule for a single file can have.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// landlockVersion is zero where the kernel has none.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// openLandlock is the fallback. Why says what is wrong with bubblewrap.
func openLandlock(ctx context.Context, opts Options, version int, why error) (Owned, error) {
	if version < landlockTruncate {
		return nil, fmt.Errorf("%w, and the kernel has no Landlock of Linux 6.2 or later; install your system's bubblewrap package", why)
	}
	if !hasHelper.Load() {
		// Only the helper can adopt and end every process, since Landlock has no namespaces.
		return nil, fmt.Errorf("%w, and with Landlock %w", why, errNoHelper)
	}
	c, err := newConfined(opts, guard.Paths, "local (Landlock, weaker)")
	if err != nil {
		return nil, err
	}
	lacks := ""
	sockets := noNetSockets
	if version < landlockScopes {
		lacks += " They can signal your other processes."
	}
	if version < landlockSockets {
		lacks += " They cannot use Unix sockets either, except as pairs."
		sockets = noSockets
	}
	notice := "The sandbox uses Landlock, since " + why.Error() + ". " +
		"That is weaker: commands can change the protected files that exist, such as .git/hooks, " +
		"read what is denied inside the project, list hidden folders, change any file's mode and times, and see your other processes. " +
		"They have no network at all: no localhost, and no allowed hosts." + lacks +
		" Install your system's bubblewrap package for the whole sandbox."
	c.pendingNotices = append(c.pendingNotices, notice)
	c.noPorts = errors.New("under Landlock no server can run, since commands have no network at all; install your system's bubblewrap package")
	c.start = func(ctx context.Context) (instance, net.Listener, error) {
		plan, err := c.guard.Plan("")
		if err != nil {
			return nil, nil, err
		}
		rules, err := planRuleset(plan, version)
		if err != nil {
			return nil, nil, err
		}
		defer rules.Close()
		cmd := exec.Command("/proc/self/exe", helperFlag, "supervise", string(sockets), withRuleset)
		cmd.ExtraFiles = []*os.File{nil, rules}
		return startHelper(ctx, cmd, opts.HostOptions, plan, "")
	}
	return c.open(ctx)
}

// ruleset denies the rights that it handles, except where they are granted.
type ruleset struct {
	file *os.File
	err  error
}

func newRuleset(handled unix.LandlockRulesetAttr) *ruleset {
	descriptor, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return &ruleset{err: os.NewSyscallError("landlock_create_ruleset", errno)}
	}
	return &ruleset{file: os.NewFile(descriptor, "ruleset")}
}

// grant passes over a path that cannot be opened, which then stays denied.
func (r *ruleset) grant(path string, rights uint64) {
	descriptor, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(descriptor), path)
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(descriptor)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && r.err == nil {
		r.err = &fs.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
}

// grantReading grants what the plan shows of a path. A rule cannot have
// exceptions, so a folder with something hidden in it is granted entry by entry.
func (r *ruleset) grantReading(plan guard.Plan, path string) {
	hides := func(m guard.Mount) bool { return m.Access == guard.Hidden && guard.Within(path, m.Target) }
	switch {
	case path == "/dev" || !plan.Shows(path):
	case !slices.ContainsFunc(plan.Mounts, hides):
		r.grant(path, readRights)
	default:
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				r.grantReading(plan, filepath.Join(path, entry.Name()))
			}
		}
	}
}

// grantSockets grants the host's sockets that the policy names. Those that
// commands make need no rule.
func (r *ruleset) grantSockets(plan guard.Plan) {
	for _, m := range plan.Mounts {
		if m.Access != guard.Hidden && isSocket(m.Source) {
			r.grant(m.Source, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
		}
	}
}

func (r *ruleset) finish() (*os.File, error) {
	if r.err != nil {
		_ = r.file.Close()
		return nil, r.err
	}
	return r.file, nil
}

// socketRuleset only keeps commands from the host's sockets.
func socketRuleset(plan guard.Plan) (*os.File, error) {
	// Every ruleset denies moving a file to another folder, unless it grants that.
	r := newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_REFER})
	r.grant("/", unix.LANDLOCK_ACCESS_FS_REFER)
	r.grantSockets(plan)
	return r.finish()
}

// planRuleset holds commands to as much of the plan as Landlock can.
func planRuleset(plan guard.Plan, version int) (*os.File, error) {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if version >= landlockScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if version >= landlockSockets {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	r := newRuleset(handled)
	r.grant("/", unix.LANDLOCK_ACCESS_FS_READ_DIR)
	r.grant("/proc/self/exe", readRights)
	for _, device := range []string{"null", "zero", "full", "random", "urandom"} {
		r.grant("/dev/"+device, unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	}
	r.grantReading(plan, "/")
	for _, m := range plan.Mounts {
		switch m.Access {
		case guard.Writable:
			r.grant(m.Source, allRights)
		case guard.ReadOnly:
			r.grantReading(plan, m.Source)
		}
	}
	if version >= landlockSockets {
		r.grantSockets(plan)
	}
	return r.finish()
}

// limitThread takes this thread's privileges for good, and applies the ruleset
// that the supervisor was given.
func limitThread(hasRuleset bool, sockets socketLimit) error {
	var none [2]unix.CapUserData
	privilegesErr := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	capabilitiesErr := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
	if err := errors.Join(privilegesErr, capabilitiesErr); err != nil {
		return fmt.Errorf("cannot drop privileges: %w", err)
	}
	if hasRuleset {
		if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetFile, 0, 0); errno != 0 {
			return os.NewSyscallError("landlock_restrict_self", errno)
		}
	}
	return filterCalls(sockets)
}
