package config

import "github.com/pith/pith/internal/base/jsonfile"

// Descriptor is a [Setting] of any type.
type Descriptor interface {
	// keys returns the keys under which a file may have the setting. Of two that a file has, the later wins.
	keys() []string
	isUserOnly() bool
	setDefault(*Settings)
	// readInto checks a value that a layer's file has, and stores it.
	readInto(*layer, jsonfile.Value)
	// row returns the setting's row in /settings, if it has one.
	row(Settings) (SettingRow, bool)
}

// Setting describes one key of settings.json. Reading, the checks, the default and the row in /settings all
// follow from it. A feature declares its own as a variable, and pith passes that to [WithSettings]:
//
//	var maxItems = config.Setting[int]{Key: "example.maxItems", Default: 50, Min: 1, Max: 1000}
//
// The feature then gets the value with maxItems.In(project.Settings).
type Setting[T any] struct {
	// Key has a dot for each level of the file, as in "retry.enabled".
	Key string
	// Meaning explains the setting in /settings, which lists it if it also has choices. A bool has choices by nature.
	Meaning string
	// Default is the value if no file has one.
	Default T
	// Min and Max bound an int. A smaller value is a fault, and a greater one is taken as Max, unless that is zero.
	Min, Max int
	// Choices are the values that /settings goes through. A string can have no other value.
	Choices []T
	// UserOnly keeps a project from changing the setting. It is for one that would let a
	// project approve itself, redirect requests, or act on other projects.
	UserOnly bool
	// Read, if set, replaces the checks above, and reports a fault with [jsonfile.Value.Failf].
	// A setting needs it unless it is a bool, an int or a string.
	Read func(jsonfile.Value) T
	// Merge, if set, combines a file's value with that of the files beneath it, and must change neither.
	// Without it, the file's value replaces theirs.
	Merge func(beneath, own T) T

	// formerKey is another key for the setting, over which Key wins.
	formerKey string
	// field, if set, returns the field of [Settings] that holds the value.
	field func(*Settings) *T
}

// In returns the setting's value. The caller must not change a map or a slice that it gets.
func (s Setting[T]) In(settings Settings) T {
	if s.field != nil {
		return *s.field(&settings)
	}
	if value, ok := settings.values[s.Key].(T); ok {
		return value
	}
	return s.Default
}

func (s Setting[T]) keys() []string { return keysOf(s.Key, s.formerKey) }

func keysOf(key, formerKey string) []string {
	if formerKey == "" {
		return []string{key}
	}
	return []string{formerKey, key}
}

func (s Setting[T]) isUserOnly() bool { return s.UserOnly }

func (s Setting[T]) setDefault(settings *Settings) {
	if s.field != nil {
		*s.field(settings) = s.Default
	}
}

func (s Setting[T]) readInto(l *layer, v jsonfile.Value) {
	value := s.parse(v)
	if s.Merge != nil {
		value = s.Merge(s.In(l.settings), value)
	}
	if s.field != nil {
		*s.field(&l.settings) = value
		return
	}
	if l.settings.values == nil {
		l.settings.values = map[string]any{}
	}
	l.settings.values[s.Key] = value
}

func (s Setting[T]) parse(v jsonfile.Value) T {
	if s.Read != nil {
		return s.Read(v)
	}
	var value T
	switch target := any(&value).(type) {
	case *bool:
		*target = v.Bool()
	case *int:
		*target = v.Int(s.Min)
		if s.Max != 0 {
			*target = min(*target, s.Max)
		}
	case *string:
		if choices, _ := any(s.Choices).([]string); len(choices) > 0 {
			*target = v.OneOf(choices...)
		} else {
			*target = v.Text()
		}
	default:
		v.Failf("cannot be read, since pith declares it as a %T without a Read function", value)
	}
	return value
}

func (s Setting[T]) row(settings Settings) (SettingRow, bool) {
	row := SettingRow{Key: s.Key, Meaning: s.Meaning, Value: s.In(settings), Choices: asAny(s.Choices)}
	if _, isBool := row.Value.(bool); isBool {
		row.Choices = []any{false, true}
	}
	return row, row.Meaning != "" && len(row.Choices) > 0
}

// layerSetting describes a key whose value does not simply replace or join that of the layers
// beneath. Its paths may start at the layer's folder, or the layer's scope may matter.
type layerSetting struct {
	key, formerKey string
	read           func(*layer, jsonfile.Value)
	// defaults is nil if the zero value is the default.
	defaults func(*Settings)
}

func (s layerSetting) keys() []string { return keysOf(s.key, s.formerKey) }

func (s layerSetting) isUserOnly() bool { return false }

func (s layerSetting) setDefault(settings *Settings) {
	if s.defaults != nil {
		s.defaults(settings)
	}
}

func (s layerSetting) readInto(l *layer, v jsonfile.Value) { s.read(l, v) }

func (s layerSetting) row(Settings) (SettingRow, bool) { return SettingRow{}, false }
