// Package config turns the user's and the project's files into data.
//
// Files come in layers, each laid out like Pi's agent directory: a trusted
// project's .pi, over ~/.pith, over Pi's own directory. Only ~/.pith is ever
// written. The package sees variables only through an [Env] and prints
// nothing: what the user should hear about comes back as notices.
package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/tool"
)

// Env looks up an environment variable, like [os.Getenv].
type Env func(name string) string

// Var returns PITH_<name>, else PI_<name>.
func (e Env) Var(name string) string { return cmp.Or(e("PITH_"+name), e("PI_"+name)) }

// On reports whether [Env.Var] is 1, true or yes.
func (e Env) On(name string) bool {
	return slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(e.Var(name)))
}

// Offline reports whether downloads are forbidden.
func (e Env) Offline() bool { return e.On("OFFLINE") }

func (e Env) home() string {
	if runtime.GOOS == "windows" {
		return e("USERPROFILE")
	}
	return e("HOME")
}

// User is what belongs to the user, whatever the project. Its methods may be
// called concurrently.
type User struct {
	// Dir is ~/.pith, the only place written.
	Dir string
	// PiDir is the read-only layer beneath Dir. It is empty when --agent-dir
	// or PITH_DIR replaces both.
	PiDir string
	// Home is empty if only the agent directory is known.
	Home    string
	Notices []string

	env      Env
	declared declarations
	// keyFiles holds a [keyFile] by its path.
	keyFiles sync.Map

	mu sync.Mutex
	// layers has the layer of Dir, and then that of PiDir.
	layers []layer
	// stored has the credentials of the same folders. It is nil until they are needed.
	stored []credentials
}

// declarations are what the features have told config, which knows none of them.
type declarations struct {
	settings []Descriptor
	tools    access.ToolNames
}

// Option passes something that the features declare to [LoadUser].
type Option func(*declarations)

// WithSettings adds the settings of features to those that pith reads.
func WithSettings(settings ...Descriptor) Option {
	return func(d *declarations) { d.settings = append(d.settings, settings...) }
}

// WithTools gives all tools that pith has, whether a session offers them or not. Only their names and aliases
// are used: to tell which tool a rule is about, and which of a skill's allowed-tools need approval.
func WithTools(tools []tool.Tool) Option {
	return func(d *declarations) { d.tools = append(d.tools, access.NamesOf(tools)...) }
}

// LoadUser finds the user's folders and reads their settings. It creates nothing.
func LoadUser(env Env, agentDirFlag string, options ...Option) (*User, error) {
	var declared declarations
	for _, option := range options {
		option(&declared)
	}
	return loadUser(env, agentDirFlag, declared)
}

func loadUser(env Env, agentDirFlag string, declared declarations) (*User, error) {
	u := &User{Home: env.home(), env: env, declared: declared}
	if err := u.findDirs(cmp.Or(agentDirFlag, env("PITH_DIR"))); err != nil {
		return nil, err
	}

	settings := u.defaultSettings()
	for _, dir := range slices.Backward(u.dirs()) {
		l, err := u.loadLayer(dir, scopeUser, settings)
		if err != nil {
			return nil, err
		}
		settings = l.settings
		u.layers = slices.Insert(u.layers, 0, l)
		u.Notices = append(u.Notices, l.notices...)
	}
	return u, nil
}

func (u *User) findDirs(agentDir string) (err error) {
	if agentDir != "" {
		u.Dir, err = filepath.Abs(disk.ExpandHome(agentDir, u.Home))
		return err
	}
	if u.Home == "" {
		return errors.New("the home folder is unknown: set HOME, or name a folder for pith's files with PITH_DIR or --agent-dir")
	}
	u.Dir = filepath.Join(u.Home, ".pith")
	u.PiDir, err = filepath.Abs(disk.ExpandHome(cmp.Or(u.env("PI_CODING_AGENT_DIR"), "~/.pi/agent"), u.Home))
	if disk.SameFile(u.Dir, u.PiDir) {
		u.PiDir = ""
	}
	return err
}

// Reload reads the user's files again, from the same folders and with the same options.
func (u *User) Reload() (*User, error) {
	if u.PiDir == "" {
		return loadUser(u.env, u.Dir, u.declared)
	}
	return loadUser(u.env, "", u.declared)
}

// dirs returns the user's folders, the one that wins first.
func (u *User) dirs() []string {
	if u.PiDir == "" {
		return []string{u.Dir}
	}
	return []string{u.Dir, u.PiDir}
}

func (u *User) currentLayers() []layer {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.layers)
}

// Settings returns the user's settings, without any project's.
func (u *User) Settings() Settings { return u.currentLayers()[0].settings.clone() }

// SaveSetting stores one value in the settings.json of [User.Dir], keeping the
// file's comments and order. It writes nothing if the file would not load
// afterwards. Later calls of [User.Settings] and [User.LoadProject] see the value.
func (u *User) SaveSetting(value any, keyPath ...string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	beneath := u.defaultSettings()
	if len(u.layers) > 1 {
		beneath = u.layers[1].settings
	}
	var saved layer
	err := jsonfile.Set(filepath.Join(u.Dir, settingsFile), keyPath, value, func(f *jsonfile.File) (err error) {
		saved, err = u.readLayer(f, scopeUser, beneath)
		return err
	})
	if err == nil {
		u.layers[0] = saved
	}
	return err
}

// isOwnDir reports whether dir is one of the user's folders.
func (u *User) isOwnDir(dir string) bool {
	return slices.ContainsFunc(u.dirs(), func(own string) bool { return disk.SameFile(own, dir) })
}
