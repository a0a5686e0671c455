package checkpoint

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// scope is what a call says that it changes. The zero value is for a call that could change anything.
type scope struct {
	// complete is set if the call can change only what it names.
	complete bool
	// named has the paths that the call changes, and trees those of them whose whole content it may
	// change. They are in lower case, since some file systems take one spelling for another.
	named, trees map[string]bool
	// above has the folders on the way to those paths.
	above map[string]bool
	// file is the path of a write or an edit.
	file string
	// moves is set for a command that runs mv, and detaches for one that leaves a part of itself running.
	moves, detaches bool
}

func newScope() *scope {
	return &scope{complete: true, named: map[string]bool{}, trees: map[string]bool{}, above: map[string]bool{}}
}

// add adds a path of the project. With whole, all that is beneath it may change too.
func (s *scope) add(name string, whole bool) {
	if name == "." {
		s.complete = s.complete && !whole
		return
	}
	name = strings.ToLower(name)
	s.named[name] = true
	if whole {
		s.trees[name] = true
	}
	for parent := range parents(name) {
		s.above[parent] = true
	}
}

// leadsInto reports whether the call names a path beneath this folder.
func (s *scope) leadsInto(folder string) bool { return s.above[strings.ToLower(folder)] }

// leadsTo reports whether the call names this path, or one beneath it.
func (s *scope) leadsTo(name string) bool { return s.named[strings.ToLower(name)] || s.leadsInto(name) }

func (s *scope) coversAllOf(folder string) bool { return s.trees[strings.ToLower(folder)] }

// covers reports whether the call says that it changes this path.
func (s *scope) covers(name string) bool {
	for parent := range parents(name) {
		if s.coversAllOf(parent) {
			return true
		}
	}
	return s.named[strings.ToLower(name)]
}

// scopeOf works out a call's scope from its arguments. Root is the project's folder.
func scopeOf(ctx context.Context, call tool.Call, root string) *scope {
	var args struct {
		Path    string `json:"path"`
		Command string `json:"command"`
	}
	if jsonio.Unmarshal(call.Arguments, &args) != nil {
		return &scope{}
	}
	host := sandbox.NewHost(sandbox.HostOptions{Dir: root})
	root, err := host.Resolve(ctx, root)
	if err != nil {
		return &scope{}
	}
	switch {
	case call.Name == "bash":
		dir, err := call.Sandbox.Resolve(ctx, ".")
		if err != nil {
			return &scope{}
		}
		resolve := func(path string) (string, error) { return host.Resolve(ctx, path) }
		return scopeOfScript(args.Command, root, dir, resolve)
	case (call.Name == "write" || call.Name == "edit") && args.Path != "":
		absolute, err := call.Sandbox.Resolve(ctx, args.Path)
		if err != nil {
			return &scope{}
		}
		return scopeOfFile(root, absolute)
	}
	return &scope{}
}

func scopeOfFile(root, absolute string) *scope {
	s := newScope()
	if name, ok := inProject(root, absolute); ok {
		s.file = name
		s.add(name, false)
	}
	return s
}

// inProject returns an absolute path as a path of the project.
func inProject(root, absolute string) (name string, ok bool) {
	name, err := filepath.Rel(root, absolute)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}
