package checkpoint

import (
	"iter"
	"strings"
)

// parents yields the folders above a path of the project, the nearest first and without the top.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			slash := strings.LastIndexByte(name, '/')
			if slash <= 0 {
				return
			}
			name = name[:slash]
			if !yield(name) {
				return
			}
		}
	}
}

// pathSet is a set of the project's paths. It also holds the folders above them, with the value false.
type pathSet map[string]bool

func (set pathSet) add(name string) {
	set[name] = true
	for parent := range parents(name) {
		if set.leadsTo(parent) {
			return
		}
		set[parent] = false
	}
}

// leadsTo reports whether the path, or one beneath it, is in the set.
func (set pathSet) leadsTo(name string) bool {
	_, found := set[name]
	return found
}
