package config

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
)

// keySorter parts the keys of a settings.json into those to read and those to report.
type keySorter struct {
	scope string
	// known has all keys of pith and of Pi, and userOnly those that a project cannot set.
	known, userOnly []string

	values  []jsonfile.Value
	ignored ignoredKeys
}

func newKeySorter(scope string, descriptors []Descriptor) *keySorter {
	s := &keySorter{scope: scope}
	for _, descriptor := range descriptors {
		s.known = append(s.known, descriptor.keys()...)
		if descriptor.isUserOnly() {
			s.userOnly = append(s.userOnly, descriptor.keys()...)
		}
	}
	for _, unsupported := range unsupportedKeys {
		s.known = append(s.known, unsupported.key)
	}
	s.known = slices.Concat(s.known, silentKeys, unsupportedDisplayKeys)
	return s
}

// sort goes through the members of an object, and through those of the groups in it, such as "retry".
func (s *keySorter) sort(object jsonfile.Value) {
	inProject := s.scope == scopeProject
	for name, v := range object.Members() {
		isKnown := slices.Contains(s.known, v.Key)
		isGroup := slices.ContainsFunc(s.known, func(key string) bool { return strings.HasPrefix(key, v.Key+".") })
		atTop := v.Key == name
		switch {
		case v.IsNull() && v.Key != maxRetriesKey:
			// Null leaves the value of the layers beneath.
		case !isKnown && atTop && claude.IsStrayPermission(name):
			// The key gets a notice where permissions are read.
		case strings.Contains(name, ".") && (isKnown || isGroup):
			// The trust gate would not see a key that is written with a dot.
			outer, inner, _ := strings.Cut(name, ".")
			v.Failf("must be nested: write %q: {%q: ...}", outer, inner)
		case isGroup && (v.IsObject() || !isKnown):
			s.sort(v)
		case !isKnown && strings.HasPrefix(v.Key, "sandbox."):
			// To pass over the key could leave commands unconfined.
			v.Failf("is unknown: a sandbox has use, writable, readable, denied, variables, allowedHosts and ports")
		case !isKnown:
			s.ignored.addUnknown(v, v.Key, withGroups(s.known))
		case inProject && v.Key == "permissions":
			// The trust gate reads a project's permissions.
		case inProject && slices.Contains(s.userOnly, v.Key):
			s.ignored.userOnly = append(s.ignored.userOnly, v.Key)
		case v.IsNegative() && slices.Contains(signedKeys, v.Key):
			s.ignored.negative = append(s.ignored.negative, v.Key)
		case asksForUnsupported(v):
			s.ignored.unsupported = append(s.ignored.unsupported, v.Key)
		default:
			s.values = append(s.values, v)
		}
	}
}

// find returns the value to read for a key, if the file has one.
func (s *keySorter) find(key string) (jsonfile.Value, bool) {
	for _, v := range s.values {
		if v.Key == key {
			return v, true
		}
	}
	return jsonfile.Value{}, false
}

// withGroups adds "retry" for "retry.enabled", and so on.
func withGroups(keys []string) []string {
	all := slices.Clone(keys)
	for _, key := range keys {
		if group, _, ok := strings.Cut(key, "."); ok {
			all = append(all, group)
		}
	}
	return all
}
