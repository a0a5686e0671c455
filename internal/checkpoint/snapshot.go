package checkpoint

import "slices"

// snapshot is the state of a project, or of a part of it.
type snapshot struct {
	states map[string]state
	// unread has the folders that could not be listed.
	unread map[string]bool
	// newlyIgnored has the files that an earlier scan kept, and that an ignore rule matches now.
	newlyIgnored []string
}

// hides reports whether the path is in a folder that could not be listed.
func (s *snapshot) hides(name string) bool {
	for parent := range parents(name) {
		if s.unread[parent] {
			return true
		}
	}
	return false
}

// knows reports whether the scan could have seen the path. A scan enters no folder that it leaves out.
func (s *snapshot) knows(name string) bool {
	for parent := range parents(name) {
		if s.states[parent].leftOut() && s.states[parent].isFolder() {
			return false
		}
	}
	return !s.hides(name)
}

func (s *snapshot) identities() map[identity]bool {
	all := make(map[identity]bool, len(s.states))
	for _, found := range s.states {
		all[found.ID] = true
	}
	return all
}

// differences returns the paths that have another state after than before, in order.
func differences(before, after *snapshot) (names []string) {
	for name, found := range after.states {
		if !found.equal(before.states[name]) {
			names = append(names, name)
		}
	}
	for name := range before.states {
		if !after.states[name].exists() {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return before.hides(name) || after.hides(name) })
	slices.Sort(names)
	return names
}
