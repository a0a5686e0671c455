package terminal

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/front/terminal/cells"
)

// showsLinks reports whether the terminal is one that is known to take links (OSC 8), unless the user has said.
// Some of the others would print the address.
func showsLinks(setting string, env func(string) string) bool {
	for _, choice := range []string{setting, env("PITH_HYPERLINKS"), env("PI_HYPERLINKS")} {
		if wanted, err := strconv.ParseBool(choice); err == nil {
			return wanted
		}
	}
	program := env("TERM_PROGRAM")
	term := env("TERM")
	switch {
	case env("TMUX") != "":
		return true // tmux passes links on only to a terminal that has them.
	case env("STY") != "" || term == "linux":
		return false
	case slices.Contains([]string{"iTerm.app", "WezTerm", "vscode", "ghostty", "zed", "Hyper", "mintty"}, program):
		return true
	case slices.Contains([]string{"xterm-kitty", "xterm-ghostty", "alacritty", "foot", "foot-extra", "wezterm", "contour"}, term):
		return true
	}
	const firstVTE = 5002
	vte, _ := strconv.Atoi(env("VTE_VERSION")) // Other terminals have no such version.
	return vte >= firstVTE || env("WT_SESSION") != "" || env("KONSOLE_VERSION") != "" || env("ALACRITTY_WINDOW_ID") != ""
}

// linkPath returns shown as a link, if name is that of a file or folder on this machine. The name may end in a line number.
// It looks only in the project, the home and the temporary folder: elsewhere, looking can contact a host that the model names.
func (u *ui) linkPath(name, shown string) string {
	const longest = 1024
	if u.state.agent == nil || u.state.agent.Sandbox.IsRemote() || name == "" || len(name) > longest {
		return shown
	}
	path := filepath.Clean(name)
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		path = filepath.Join(u.look.user.Home, rest)
	} else if !filepath.IsAbs(name) {
		path = filepath.Join(u.state.dir, name)
	}
	holdsPath := func(dir string) bool { return dir != "" && disk.Within(dir, path) }
	if !slices.ContainsFunc([]string{u.state.dir, u.look.user.Home, os.TempDir()}, holdsPath) {
		return shown
	}
	for _, candidate := range []string{path, strings.TrimRight(path, "0123456789:-")} {
		if _, err := os.Lstat(candidate); err == nil && (candidate == path || path[len(candidate)] == ':') {
			return cells.Link(fileURL(candidate), shown)
		}
	}
	return shown
}

var hostname = sync.OnceValues(os.Hostname)

// fileURL names the host, so that a terminal on another machine does not open its own file of that name.
func fileURL(path string) string {
	host, _ := hostname() // Without a name, the URL means the terminal's machine.
	address := url.URL{Scheme: "file", Host: host, Path: filepath.ToSlash(path)}
	return address.String()
}
