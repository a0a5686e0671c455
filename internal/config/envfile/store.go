package envfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
)

const fileName = "env.yaml"

// Store has the user's environments, and those of the project around a working directory.
type Store struct {
	// AgentDir is pith's own folder. Dir is in the project at Root.
	AgentDir, Dir, Root string
}

// Entry is where an environment is kept.
type Entry struct {
	Name, Path string
	// Project is the folder whose .pi has it, or "" for the user's own.
	Project string
	root    string
}

// Place returns where a new environment would be.
func (s Store) Place(name string, inProject bool) Entry {
	path := filepath.Join(s.envsDir(inProject), name, fileName)
	if inProject {
		return Entry{Name: name, Path: path, Project: s.Dir, root: s.Root}
	}
	return Entry{Name: name, Path: path}
}

// List returns the environments, the user's first. A project's environment cannot replace one of the user's.
func (s Store) List() []Entry {
	entries := s.appendEntries(nil, false)
	for dir := range disk.Ancestors(s.Dir) {
		project := Store{Dir: dir, Root: s.Root}
		entries = project.appendEntries(entries, true)
		if dir == s.Root {
			break
		}
	}
	return entries
}

// appendEntries adds the user's environments, or those in s.Dir, whose names are not among entries yet.
func (s Store) appendEntries(entries []Entry, inProject bool) []Entry {
	// The folder need not exist.
	folders, _ := os.ReadDir(s.envsDir(inProject))
	for _, folder := range folders {
		e := s.Place(folder.Name(), inProject)
		taken := slices.ContainsFunc(entries, func(other Entry) bool { return other.Name == e.Name })
		if !taken && CheckName(e.Name) == nil && disk.Exists(e.Path) {
			entries = append(entries, e)
		}
	}
	return entries
}

// envsDir returns the folder that has a folder for each environment.
func (s Store) envsDir(inProject bool) string {
	if inProject {
		return filepath.Join(s.Dir, ".pi", "envs")
	}
	return filepath.Join(s.AgentDir, "envs")
}

// Find returns the environment that has this name.
func (s Store) Find(name string) (Entry, error) {
	var names []string
	for _, e := range s.List() {
		names = append(names, e.Name)
		if e.Name == name {
			return e, nil
		}
	}
	if guess := spelling.Nearest(name, names); guess != "" {
		return Entry{}, fmt.Errorf("there is no environment %q; did you mean %s?", name, guess)
	}
	return Entry{}, fmt.Errorf("there is no environment %q; see pith env list, or pith env create", name)
}

// Load reads the environment's file. It also returns the text that it has read, since the user approves that text.
func (e Entry) Load() (d *Definition, text string, err error) {
	if !disk.StaysIn(e.root, e.Path) {
		return nil, "", errors.New(e.Path + " links to a place outside the project")
	}
	text, err = textfile.Read(e.Path)
	if err == nil {
		d, err = Parse(e.Path, e.Name, text)
	}
	return d, text, err
}

// Encode returns the file for a definition, if that would load.
func (d *Definition) Encode() ([]byte, error) {
	data, err := d.marshal()
	if err == nil {
		_, err = Parse("", d.Name, string(data))
	}
	// The position at the start of the error is dropped, since the file does not exist yet.
	if _, cause, placed := strings.Cut(fmt.Sprint(err), ": "); placed {
		return nil, errors.New(cause)
	}
	return data, err
}

// Create writes a definition. It never replaces an existing file.
func (e Entry) Create(d *Definition) error {
	data, err := d.Encode()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(e.Path), 0o700)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(e.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return e.ErrExists()
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// ErrExists returns the error for an attempt to create this environment again.
func (e Entry) ErrExists() error {
	return fmt.Errorf("the environment %s exists already; to change it: pith env edit %[1]s", e.Name)
}

// Delete removes the environment's file and its audit logs. Its folder stays if the user has put anything else there.
func (s Store) Delete(e Entry) error {
	if !disk.StaysIn(e.root, filepath.Dir(filepath.Dir(e.Path))) {
		return errors.New(e.Path + " links to a place outside the project")
	}
	dir := filepath.Dir(e.Path)
	// If the folder is a link, its target is not pith's to remove.
	if _, err := os.Readlink(dir); err == nil {
		return errors.Join(os.Remove(dir), os.RemoveAll(s.AuditDir(e.Name)))
	}
	if err := os.Remove(e.Path); err != nil {
		return err
	}
	_ = os.Remove(dir) // This fails unless it is empty.
	return os.RemoveAll(s.AuditDir(e.Name))
}

// SessionDir has the sessions that an environment's agent has had in containers.
func (s Store) SessionDir(e Entry) string {
	name := e.Name
	// Another project can have an environment of this name.
	if e.Project != "" {
		name += fmt.Sprintf(".%.6x", sha256.Sum256([]byte(e.Project)))
	}
	return filepath.Join(s.AgentDir, "env-sessions", name)
}

// AuditDir has a folder for each of an environment's launches in a container.
func (s Store) AuditDir(name string) string { return filepath.Join(s.AgentDir, "env-audit", name) }

// Summary describes a definition. It shows references, and no other value of a variable or header.
func (d *Definition) Summary() (rows [][2]string) {
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows = append(rows, [2]string{label, strings.Join(strings.Fields(value), " ")})
				label = ""
			}
		}
	}
	variables := func(pairs []Pair) (text string) {
		for _, pair := range pairs {
			if _, _, ok := Reference(pair.Value); !ok {
				pair.Value = "…"
			}
			text += " " + pair.Key + "=" + pair.Value
		}
		return text
	}
	add("name", d.Name)
	add("description", d.Description)
	add("agent", strings.Join(slices.Concat([]string{d.Agent.Name}, d.Agent.Command, d.Agent.Args), " ")+variables(d.Agent.Env))
	add("model", d.Model)
	add("prompt", d.Prompt)
	workdir := "the folder that it is started in"
	if d.Agent.Mounts != nil {
		workdir = "its first mount"
	}
	add("workdir", cmp.Or(d.Workdir, workdir))
	for _, s := range d.Servers {
		add("server", s.Name+": "+s.Target()+variables(s.Env)+variables(s.Headers))
	}
	for _, s := range d.Skills {
		add("skill", s.Name+": "+s.Package+s.Path)
	}
	add("rules", d.Rules...)
	add("read", describe(d.Read))
	add("edit", describe(d.Edit))
	add("bash", describe(d.Bash))
	add("allowed hosts", strings.Join(d.Allow, ", "))
	add("denied hosts", strings.Join(d.Deny, ", "))
	for _, m := range d.Agent.Mounts {
		access := "read-only"
		if m.Writable {
			access = "writable"
		}
		add("mount", m.Source+" at "+cmp.Or(m.Target, "its own path")+", "+access)
	}
	add("image", slices.Concat([]string{d.Base, strings.Join(d.Packages, " ")}, d.Agent.Install, d.Custom)...)
	return rows
}

func describe(rules []Pair) string {
	var parts []string
	for _, rule := range rules {
		parts = append(parts, rule.Value+" "+rule.Key)
	}
	return strings.Join(parts, ", ")
}
