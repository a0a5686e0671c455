package sandbox

import "github.com/pith/pith/internal/sandbox/guard"

// Owned is a sandbox as the one who opened it sees it. Tools get only the
// [Sandbox] in it.
type Owned interface {
	Sandbox
	// Description says where commands run, in a few words: "local (bubblewrap)".
	Description() string
	// Close ends every process in the sandbox, and removes its temporary files.
	// It may be called more than once.
	Close() error
}

// Options configure a sandbox that confines its commands.
type Options struct {
	// HostOptions give the project's folder on this machine, and the shell. Env
	// is this machine's: the sandbox gets only what the policy lets through.
	HostOptions
	Policy Policy
	// CacheDir keeps the caches of build tools from one sandbox to the next. Give
	// each project its own. If it is "", they last as long as the sandbox.
	CacheDir string
	// QuarantineDir gets the protected files that calls create. If it is "",
	// a folder is made for them among the temporary files.
	QuarantineDir string
	// Notify, if set, gets what the user should hear: a quarantine, a restart, a
	// protection that is lacking. It may be called concurrently.
	Notify func(text string)
}

// Policy changes what a confined sandbox may reach. Under the zero policy, only
// the project, a temporary folder and the caches are writable; the files of git,
// editors, shells and agents that make the host run code are not; the home folder
// is hidden, but for the project and toolchains; secrets and the host's sockets
// are out of reach; and there is no network.
//
// A path is on this machine. It may start with "~", or be relative to the project.
type Policy struct {
	// ReadOnly leaves only the temporary folder and the caches writable.
	ReadOnly bool
	// Writable paths can be written. Naming a protected path lifts its protection.
	Writable []string
	// Readable paths can be read, although they are hidden or outside a container.
	Readable []string
	// Denied paths can be neither read nor written, whatever else names them.
	Denied []string
	// Denials deny by pattern. They hold whatever else names a path.
	Denials []Denial
	// Secret paths are hidden like ~/.ssh: Readable and Writable can open parts of them.
	Secret []string
	// Variables are passed to commands: "NAME" or "PREFIX*" from this machine,
	// and "NAME=value" as it stands.
	Variables []string
	// AllowedHosts can be reached through an HTTP proxy: "example.com",
	// "*.example.com" or "*" on ports 80 and 443, or with ":port" on that one. An
	// address that is not public must be listed itself, as in "10.0.0.5:8080".
	AllowedHosts []string
}

// Denial keeps the sandbox from the files that a pattern matches, in any case of
// letters. Commands can still use git's own folder, the temporary folder and the caches.
type Denial struct {
	// Name stands in refusals, as in "the rule Read(.env) in settings.json".
	Name  string
	Files Pattern
	// Except are the files that the denial leaves alone. Their case of letters counts.
	Except []Pattern
	// Readable denies only changes.
	Readable bool
}

// Pattern names files, with all that is beneath them.
type Pattern struct {
	// Dir is a path as in [Policy], and is taken literally.
	Dir string
	// Glob starts at Dir, and may use *, **, ?, [] and {}. If it is "", the pattern names Dir itself.
	Glob string
}

func guardDenials(denials []Denial) (converted []guard.Denial) {
	for _, d := range denials {
		denial := guard.Denial{Name: d.Name, Files: guard.Pattern(d.Files), Readable: d.Readable}
		for _, exception := range d.Except {
			denial.Except = append(denial.Except, guard.Pattern(exception))
		}
		converted = append(converted, denial)
	}
	return converted
}
