package guard

import (
	"fmt"
	"path/filepath"
	"strings"
)

// seatbeltBase leaves out Apple Events and Launch Services, which start programs
// outside the sandbox. Go needs trustd to verify certificates.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.trustd.agent"))
(allow file-read*)
(deny file-read-data (regex #"^/dev/tty"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
`

// Seatbelt returns the arguments with which macOS's sandbox-exec applies the
// plan. Of two rules the later decides, as with mounts. Paths are parameters,
// so that none can be taken for a part of the profile.
func (p Plan) Seatbelt(proxyPort int) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	fmt.Fprintf(&profile, "(allow network-outbound (remote ip \"localhost:%d\"))\n", proxyPort)
	parameter := func(path string) string {
		name := fmt.Sprint("P", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return `(param "` + name + `")`
	}
	var parents strings.Builder
	pinned := map[string]bool{}
	for _, m := range p.Mounts {
		rules := "(deny file-read* file-write* (subpath PATH))\n(allow file-read-metadata (subpath PATH))\n"
		switch m.Access {
		case ReadOnly:
			rules = "(allow file-read* (subpath PATH))\n(deny file-write* (subpath PATH))\n"
		case Writable:
			rules = "(allow file-read* file-write* (subpath PATH))\n"
		}
		profile.WriteString(strings.ReplaceAll(rules, "PATH", parameter(m.Target)))
		// A rule does not follow a folder that is renamed.
		for dir := range upwards(m.Target) {
			if !pinned[dir] && dir != filepath.Dir(dir) {
				pinned[dir] = true
				parents.WriteString(" (literal " + parameter(dir) + ")")
			}
		}
	}
	profile.WriteString("(deny file-write-unlink" + parents.String() + ")\n")
	return append(args, "-p", profile.String())
}
