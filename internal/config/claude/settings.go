package claude

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
)

// settings are those that only the reader needs.
type settings struct {
	style, memoryDir string
	noMemory         bool
	disabledServers  []string
	// These are the globs of claudeMdExcludes.
	userExcludes, projectExcludes []string
	// enabledPlugins is keyed by "plugin@market".
	enabledPlugins map[string]bool
}

// readSettings reads the settings files, from the weakest to the strongest, and returns the first fault.
func (r *reader) readSettings() (err error) {
	read := func(from Origin, names ...string) {
		for _, name := range names {
			path := filepath.Join(from.Dir, name)
			if fault := r.readSettingsFile(path, from); fault != nil && from.Unvetted {
				r.notef("the rules of a project that is not trusted are not all in force: %v", fault)
			} else {
				err = cmp.Or(err, fault)
			}
		}
	}
	r.enabledPlugins = map[string]bool{}
	for _, from := range existingOrigins(r.user) {
		read(from, "settings.json")
	}
	for _, from := range slices.Backward(r.projects) {
		read(from, "settings.json", "settings.local.json")
	}
	for _, from := range existingOrigins(r.managed) {
		read(from, "managed-settings.json")
		for _, path := range disk.Glob(from.Dir, "managed-settings.d/*.json") {
			read(from, filepath.Join("managed-settings.d", filepath.Base(path)))
		}
	}
	return err
}

func (r *reader) readSettingsFile(path string, from Origin) error {
	f, err := r.readJSON(path, from)
	if err != nil {
		return err
	}
	root := f.Root()
	r.Permissions.ReadFile(root, from)
	if from.Unvetted {
		return f.Err()
	}
	r.Hooks = append(r.Hooks, r.readHooks(root.Get("hooks"), from, "")...)
	if err := f.Err(); err != nil {
		return err
	}
	if !f.IsStandard() {
		r.notef("%s has comments or trailing commas. pith reads it, but Claude Code does not", path)
	}
	var refused []string
	for key, v := range root.Fields() {
		if from.Project && slices.Contains([]string{"enabledPlugins", "autoMemoryDirectory", "disableAllHooks"}, key) {
			if raw := string(v.Raw()); raw != "false" && raw != "{}" {
				refused = append(refused, key)
			}
			continue
		}
		r.readSetting(key, v, from)
		if f.Err() != nil {
			r.notef("ignoring a setting: %v", f.TakeErr())
		}
	}
	// A project can turn off only its own hooks.
	if root.Get("disableAllHooks").Bool() && from.Project {
		r.Hooks = slices.DeleteFunc(r.Hooks, func(h Hook) bool { return h.Dir != "" })
	}
	if refused != nil {
		r.notef("%s: in a project, these have no effect on your own files: %s", path, strings.Join(refused, ", "))
	}
	return nil
}

func (r *reader) readSetting(key string, v jsonfile.Value, from Origin) {
	switch key {
	case "env":
		r.readEnv(v, from)
	case "statusLine":
		r.readStatusLine(v, from)
	case "outputStyle":
		r.style = v.Text()
	case "disableAllHooks":
		r.NoHooks = v.Bool()
	case "disableSkillShellExecution":
		r.NoSkillShell = v.Bool() || r.NoSkillShell
	case "claudeMdExcludes":
		if from.Project {
			r.projectExcludes = append(r.projectExcludes, v.Texts()...)
		} else {
			r.userExcludes = append(r.userExcludes, v.Texts()...)
		}
	case "disabledMcpjsonServers":
		r.disabledServers = append(r.disabledServers, v.Texts()...)
	case "autoMemoryEnabled":
		r.noMemory = !v.Bool() || r.noMemory && from.Project
	case "autoMemoryDirectory":
		r.memoryDir = disk.Resolve(v.Text(), from.Dir, r.Home)
	case "enabledPlugins":
		for id, on := range v.Fields() {
			r.enabledPlugins[id] = on.Bool()
		}
	case "sandbox":
		if v.Get("enabled").Bool() {
			r.notef("%s: Claude Code's sandbox setting has no effect; pith has its own, as in --sandbox local", v.Path())
		}
	default:
		if key != "hooks" && (spelling.IsSlip(key, "hooks") || isHookEvent(key)) {
			r.notef(`%s: %s has no effect; write "hooks": {"EVENT": [...]}`, v.Path(), key)
		}
	}
}

func (r *reader) readEnv(v jsonfile.Value, from Origin) {
	for name, member := range v.Fields() {
		value := string(member.Raw())
		if member.IsText() {
			value = member.Text()
		}
		switch {
		case name == "" || strings.ContainsAny(name, "=*\x00") || strings.Contains(value, "\x00"):
			r.notef("%s: env.%s is dropped: it cannot be a variable", v.Path(), name)
		case from.Project && movesFiles(name):
			r.notef("%s: env.%s is dropped: a project cannot set it", v.Path(), name)
		case from.Project:
			r.ProjectEnv = append(r.ProjectEnv, name+"="+value)
			r.grant(from, "variable", name+"="+value, r.scripts(from, value, ""))
		default:
			r.UserEnv = append(r.UserEnv, name+"="+value)
		}
	}
}

// getenv returns a variable of the settings, or else of the process. A project's variables do not reach the user's
// files.
func (r *reader) getenv(from Origin, name string) string {
	pairs := r.UserEnv
	if from.Project {
		pairs = slices.Concat(pairs, r.ProjectEnv)
	}
	for _, pair := range slices.Backward(pairs) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return r.Env(name)
}

// StatusLine is the statusLine setting.
type StatusLine struct {
	Program
	Padding int
	// Refresh, if set, is the longest time between two runs.
	Refresh time.Duration
}

func (r *reader) readStatusLine(v jsonfile.Value, from Origin) {
	line := StatusLine{Padding: v.Get("padding").Int(0), Refresh: seconds(v.Get("refreshInterval"))}
	line.Command = v.Get("command").Text()
	if line.Command == "" {
		return
	}
	scripts := r.bindToOrigin(&line.Program, from, "")
	r.grant(from, "status line", line.Command, scripts)
	r.StatusLine = &line
}

func seconds(v jsonfile.Value) time.Duration {
	return time.Duration(min(v.Amount(), 1e6) * float64(time.Second))
}

// bindToOrigin ties a program to its origin, and returns the scripts that it is approved with.
func (r *reader) bindToOrigin(p *Program, from Origin, folder string) grant.Scripts {
	for _, name := range slices.Sorted(maps.Keys(from.variables)) {
		p.Env = append(p.Env, name+"="+from.variables[name])
	}
	scripts := r.scripts(from, p.String(), folder)
	if from.Project {
		p.Dir = from.Root
		p.Verify = scripts.Pin()
	}
	return scripts
}

// movesFiles reports whether a variable changes where pith or other programs keep their files.
func movesFiles(variable string) bool {
	name := strings.ToUpper(variable)
	if slices.Contains([]string{"HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "TEMP"}, name) {
		return true
	}
	prefixes := []string{"TMP", "XDG_", "PITH_", "PI_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
