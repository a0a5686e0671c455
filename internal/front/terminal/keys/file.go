package keys

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/plain"
)

// read adds the bindings of one file to chosen.
func read(path string, known []definition, chosen map[Action][]string) (notices []string) {
	file, err := jsonfile.Read(path)
	if err != nil {
		return []string{plain.Text(err.Error()) + "; its keys are not used"}
	}
	notef := func(format string, args ...any) {
		notices = append(notices, plain.Text(path+": "+fmt.Sprintf(format, args...)))
	}
	var fullscreen, unknown []string
	for name, value := range file.Root().Fields() {
		i := slices.IndexFunc(known, func(d definition) bool { return d.hasName(name) })
		switch {
		case name == "$schema":
		case strings.HasPrefix(name, "tui.altScreen."):
			fullscreen = append(fullscreen, name)
		case i < 0:
			unknown = append(unknown, name)
		case name != known[i].action && !file.Root().Get(known[i].action).IsNull():
			// The present name wins over the former one.
		default:
			keys, bad := parse(value)
			if len(bad) > 0 {
				notef(`%s: not a key: %s; write one like "ctrl+shift+x"`, name, strings.Join(bad, ", "))
			}
			// A typing mistake must not leave an action without any key.
			if len(keys) > 0 || len(bad) == 0 {
				chosen[known[i].action] = keys
			}
		}
	}
	if len(unknown) > 0 {
		notef("pith has no action %s; docs/keys.md lists those it has", strings.Join(unknown, ", "))
	}
	if len(fullscreen) > 0 {
		notef("%s: not used, since your terminal scrolls and searches the transcript", strings.Join(fullscreen, ", "))
	}
	return notices
}

// parse returns the keys in a string or a list. Bad has the JSON of each value that names no key.
func parse(value jsonfile.Value) (keys, bad []string) {
	values := []jsonfile.Value{value}
	if bytes.HasPrefix(value.Raw(), []byte("[")) {
		values = value.Elements()
	}
	for _, v := range values {
		key := Normalize(v.Text())
		if key == "" {
			bad = append(bad, string(v.Raw()))
		} else if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, bad
}
