package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Kind is how a backend confines commands.
type Kind int

const (
	// Namespaces shows the host, read-only, with mounts on top.
	Namespaces Kind = iota
	// Paths has rules by path. It has no mounts, and so no /tmp of the sandbox's own.
	Paths
	// Container shows only what is mounted.
	Container
)

// Config is a policy, with the machine that it applies to.
type Config struct {
	Kind Kind
	Dir  string
	// Shell is the program that runs commands, if the user has chosen one.
	Shell string
	// Env holds the host's variables.
	Env                                           []string
	Writable, Readable, Denied, Secret, Variables []string
	Denials                                       []Denial
	CacheDir, QuarantineDir                       string
	ReadOnly                                      bool
}

// Guard watches over the files of one sandbox. Its methods may be called concurrently.
type Guard struct {
	Config
	dir, home string
	// private is a folder that Close removes. It holds temp, which the sandbox sees at tempAt.
	private, temp, tempAt string
	// cache is the folder for the caches of toolchains.
	cache string
	// git is the program, or "". It is looked up before any command has run.
	git string
	// policy are the rules that hold for the whole life of the sandbox.
	policy    rules
	denials   []*denial
	published atomic.Pointer[published]
	// settledCaches holds the tools whose caches are filled, or have been explained.
	settledCaches sync.Map

	mu sync.Mutex
	// rules are those of the policy, and those that the layout has added.
	rules rules
	layout
	folders map[string]*folder
	// parsed holds the settings of git configurations, by their text.
	parsed map[string][]setting
	baseline
	// held are the files that the running sandbox has mounts for. They are kept
	// open, so that no other file gets their identity.
	held map[identity]*os.File
	// adopted are files of git that commands made, and may change while they stay harmless.
	adopted map[string]bool
	// unmounted are the protected files that have lost their mounts.
	unmounted map[string]bool
	// covered are the files that denials hid in the plan.
	covered map[string]bool
	history
	// changes wait for the user's decision. They are keyed by path.
	changes map[string]Change
}

// New works out the rules, and makes the temporary folder. It also returns
// notices for the user.
func New(config Config) (g *Guard, notices []string, err error) {
	g = &Guard{
		Config:  config,
		rules:   rules{},
		parsed:  map[string][]setting{},
		adopted: map[string]bool{},
		changes: map[string]Change{},
	}
	g.history = history{repositories: map[string]*repository{}, tips: map[string]bool{}, suspects: map[string]author{}}
	if _, err := lstat(config.Dir); err != nil {
		return nil, nil, err
	}
	g.dir = resolve(config.Dir)
	g.home = resolve(g.getenv("HOME"))
	if g.home == "/" || !filepath.IsAbs(g.getenv("HOME")) {
		return nil, nil, errors.New("the sandbox cannot tell where your secrets are; set HOME to your home folder")
	}
	if slices.Contains(slices.Concat(config.Writable, config.Readable, config.Denied), "") {
		return nil, nil, errors.New("a path of the sandbox is empty; remove it from sandbox.writable, readable or denied")
	}
	for _, entry := range slices.Concat(config.Writable, config.Readable, config.Denied) {
		if strings.ContainsAny(entry, "*?") && !exists(g.expand(entry)) {
			return nil, nil, fmt.Errorf("the sandbox's path %s is a pattern, which it cannot enforce; name each file, or their folder", entry)
		}
	}
	g.git, _ = exec.LookPath("git") // Without it, no new configuration counts as harmless.
	g.addHostRules()
	if err := g.addPolicyRules(); err != nil {
		return nil, nil, err
	}
	if err := g.addDenials(); err != nil {
		return nil, nil, err
	}
	for _, entry := range config.Writable {
		path := resolve(g.expand(entry))
		if !exists(path) && g.rules.at(filepath.Dir(path)) != writable {
			notices = append(notices, fmt.Sprintf("sandbox.writable names %s, which commands cannot create; make it yourself.", path))
		}
	}
	notices = append(notices, g.hiddenFromGit()...)
	if err := g.makeScratch(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot make the sandbox's own folders: %w", err), g.Close())
	}
	g.policy = g.rules
	g.published.Store(&published{rules: g.rules})
	return g, notices, nil
}

func (g *Guard) makeScratch() error {
	private, err := os.MkdirTemp("", "pith-sandbox-")
	if err != nil {
		return err
	}
	g.private = resolve(private)
	g.temp = filepath.Join(g.private, "tmp")
	g.tempAt = "/tmp"
	g.cache = filepath.Join(g.private, "cache")
	if g.Kind == Paths {
		g.tempAt = g.temp
	}
	if g.CacheDir != "" {
		g.cache = resolve(g.expand(g.CacheDir))
	}
	if g.QuarantineDir != "" {
		g.QuarantineDir = resolve(g.expand(g.QuarantineDir))
		g.rules.add(g.QuarantineDir, secret)
	}
	g.rules[g.tempAt] = scratch
	g.rules[g.cache] = scratch
	if err := errors.Join(os.Mkdir(g.temp, 0o700), os.MkdirAll(g.cache, 0o700)); err != nil {
		return err
	}
	if g.Kind != Container {
		return nil
	}
	if err := os.Mkdir(g.containerHome(), 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (g *Guard) containerHome() string { return filepath.Join(g.cache, "home") }

// Project returns the resolved working directory.
func (g *Guard) Project() string { return g.dir }

// Private returns a folder of the host that no command sees, and Close removes.
func (g *Guard) Private() string { return g.private }

// Temp returns the folder of the host that is the sandbox's temporary folder.
func (g *Guard) Temp() string { return g.temp }

// Close removes the temporary folder. The sandbox must have ended.
func (g *Guard) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.release()
	return removeAll(g.private)
}

func (g *Guard) getenv(name string) string {
	for _, pair := range slices.Backward(g.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
