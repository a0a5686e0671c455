package feature

import "github.com/pith/pith/internal/config"

// Themes are the colour themes of a terminal. Each method is given the project whose settings and theme
// files apply, since the screen may not have heard of it yet. The methods may be called concurrently.
type Themes interface {
	// Current returns the theme in force.
	Current(*config.Project) Theme
	// List returns the name and the path of each theme.
	List(*config.Project) []Theme
	// Find returns the theme of a name, or says why there is none.
	Find(project *config.Project, name string) (Theme, error)
	// Use puts a theme in force, until the user chooses another. One without Roles is found by its name.
	Use(*config.Project, Theme) error
	// Watch sets the function that is called when another theme has come into force. It must not block.
	Watch(func())
}

// Theme describes a colour theme.
type Theme struct {
	Name string `json:"name"`
	// Path is the theme's file, if it has one.
	Path string `json:"path,omitzero"`
	// Appearance is "dark" or "light": the background that the theme is for.
	Appearance string `json:"appearance,omitzero"`
	// TrueColour says that the terminal shows more than 256 colours.
	TrueColour bool `json:"trueColour,omitzero"`
	// Roles has the colours, by their keys in a theme file.
	Roles map[string]Colour `json:"roles,omitzero"`
}

// Colour is the colour of one role in a [Theme].
type Colour struct {
	// Value is "#rrggbb", an index into the palette, "faint", or "" for the terminal's default.
	Value string `json:"value"`
	// On and Off are the sequences that go around text in this terminal. Both may be empty.
	On  string `json:"on,omitzero"`
	Off string `json:"off,omitzero"`
}
