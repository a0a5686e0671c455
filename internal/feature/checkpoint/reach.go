package checkpoint

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// reach is what a call says that it changes. The zero value is for a call that could change anything.
type reach struct {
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

func newReach() *reach {
	return &reach{complete: true, named: map[string]bool{}, trees: map[string]bool{}, above: map[string]bool{}}
}

// add takes a path of the project.
func (r *reach) add(name string, whole bool) {
	if name == "." {
		r.complete = r.complete && !whole
		return
	}
	name = strings.ToLower(name)
	r.named[name] = true
	if whole {
		r.trees[name] = true
	}
	for parent := range parents(name) {
		r.above[parent] = true
	}
}

// leadsInto reports whether the call names a path beneath this folder.
func (r *reach) leadsInto(folder string) bool { return r.above[strings.ToLower(folder)] }

// leadsTo reports whether the call names this path, or one beneath it.
func (r *reach) leadsTo(name string) bool { return r.named[strings.ToLower(name)] || r.leadsInto(name) }

func (r *reach) coversAllOf(folder string) bool { return r.trees[strings.ToLower(folder)] }

// covers reports whether the call says that it changes this path.
func (r *reach) covers(name string) bool {
	for parent := range parents(name) {
		if r.coversAllOf(parent) {
			return true
		}
	}
	return r.named[strings.ToLower(name)]
}

// reachOf reads a call's arguments. Root is the project's folder.
func reachOf(ctx context.Context, call tool.Call, root string) *reach {
	var args struct {
		Path    string `json:"path"`
		Command string `json:"command"`
	}
	if jsonio.Unmarshal(call.Arguments, &args) != nil {
		return &reach{}
	}
	host := sandbox.NewHost(sandbox.HostOptions{Dir: root})
	root, err := host.Resolve(ctx, root)
	if err != nil {
		return &reach{}
	}
	switch {
	case call.Name == "bash":
		dir, err := call.Sandbox.Resolve(ctx, ".")
		if err != nil {
			return &reach{}
		}
		resolve := func(path string) (string, error) { return host.Resolve(ctx, path) }
		return reachOfScript(args.Command, root, dir, resolve)
	case (call.Name == "write" || call.Name == "edit") && args.Path != "":
		absolute, err := call.Sandbox.Resolve(ctx, args.Path)
		if err != nil {
			return &reach{}
		}
		return reachOfFile(root, absolute)
	}
	return &reach{}
}

func reachOfFile(root, absolute string) *reach {
	r := newReach()
	if name, ok := inProject(root, absolute); ok {
		r.file = name
		r.add(name, false)
	}
	return r
}

// inProject returns an absolute path as a path of the project.
func inProject(root, absolute string) (name string, ok bool) {
	name, err := filepath.Rel(root, absolute)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}
