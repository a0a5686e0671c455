package config

import (
	"cmp"
	"slices"
)

// SettingRow is a row of /settings.
type SettingRow struct {
	Key, Meaning string
	// Value is the one in force. It has the type of the Choices, but need not be among them.
	Value   any
	Choices []any
}

// Next returns the choice after the value in force, or the first choice if there is none after it.
func (r SettingRow) Next() any {
	return r.Choices[(slices.Index(r.Choices, r.Value)+1)%len(r.Choices)]
}

// SettingRows returns the rows of /settings: pith's own, and then those of the features.
// The themes are the choices for the setting "theme", which only the terminal knows.
func (u *User) SettingRows(settings Settings, themes []string) []SettingRow {
	var rows []SettingRow
	for _, descriptor := range u.descriptors() {
		row, listed := descriptor.row(settings)
		if row.Key == themeKey {
			row.Value = cmp.Or(settings.Display.Theme, "system")
			row.Choices = asAny(themes)
			listed = len(themes) > 0
		}
		if listed {
			rows = append(rows, row)
		}
	}
	return rows
}

func asAny[T any](values []T) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}
