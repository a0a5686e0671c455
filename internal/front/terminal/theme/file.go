package theme

import (
	"image/color"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/jsonfile"
)

// A file is a theme file whose colours have not been looked at yet.
type file struct {
	name string
	path string
	json *jsonfile.File
	err  error // If err is set, json is nil.
}

// files yields the theme files at paths, reading each when its turn comes.
func files(paths []string) iter.Seq[file] {
	return func(yield func(file) bool) {
		for _, path := range paths {
			for _, path := range expand(path) {
				info, err := os.Stat(path)
				if err != nil || !info.Mode().IsRegular() {
					continue
				}
				if !yield(read(path)) {
					return
				}
			}
		}
	}
}

// expand returns the JSON files of a folder, and any other path as it is.
func expand(path string) []string {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths
}

// read parses a file. One that gives no usable name goes by its file name.
func read(path string) file {
	f := file{name: strings.TrimSuffix(filepath.Base(path), ".json"), path: path}
	f.json, f.err = jsonfile.Read(path)
	if f.err == nil {
		name := f.json.Root().Get("name")
		switch {
		case name.IsNull():
		case strings.Contains(name.Text(), "/"):
			name.Failf("must not contain a slash, which separates a light theme from a dark one")
		case name.Text() != "":
			f.name = name.Text()
		}
	}
	f.name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, f.name)
	return f
}

// colours returns the file's colours, over those of a built-in theme for the
// roles that it leaves out. Unknown keys are ignored: they may be a later Pi's.
func (f file) colours(term terminal) (colours, error) {
	if f.err != nil {
		return nil, f.err
	}
	root := f.json.Root()
	base := system
	if appearance := root.Get("appearance"); !appearance.IsNull() {
		base = appearance.OneOf(dark, light)
	}
	all := term.builtIn(base)
	given := root.Get("colors")
	if given.IsNull() {
		root.Failf(`has no "colors"`)
	}
	for key, value := range given.Fields() {
		if _, known := all[Role(key)]; known {
			all[Role(key)] = resolve(value, root.Get("vars"))
		}
	}
	fallbacks := map[Role]Role{
		ScrollbarTrack:  Muted,
		ScrollbarThumb:  Text,
		SearchMatchBg:   SelectedBg,
		SearchMatchText: Text,
		ThinkingMax:     ThinkingXhigh,
	}
	for role, from := range fallbacks {
		if given.Get(string(role)).IsNull() {
			all[role] = all[from]
		}
	}
	return all, f.json.Err()
}

// resolve follows variables to a colour. A fault is recorded in value's file.
func resolve(value, vars jsonfile.Value) color.Color {
	seen := map[string]bool{}
	for {
		if raw := string(value.Raw()); !strings.HasPrefix(raw, `"`) {
			c, ok := parseIndex(raw)
			if !ok {
				value.Failf("must be a colour in quotes or a number from 0 to 255, not %s", raw)
			}
			return c
		}
		text := value.Text()
		if c, ok := parseColour(text); ok {
			return c
		}
		next := vars.Get(text)
		switch {
		case next.IsNull():
			value.Failf(`must be a name from "vars" or a colour such as "#0af", "oklch(62%% 0.1 200)" or "okhsl(250 60%% 55%%)", not %q`, text)
			return nil
		case seen[text]:
			value.Failf("refers to %q, which leads back here", text)
			return nil
		default:
			seen[text] = true
			value = next
		}
	}
}
