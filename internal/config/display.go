package config

import (
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/config/disk"
)

const themesDirName = "themes"

// ThemePaths is [Project.ThemePaths] without any project's.
func (u *User) ThemePaths() []string { return themePaths(u.currentLayers(), u.Home) }

func themePaths(layers []layer, home string) []string {
	var paths []string
	for _, l := range layers {
		for _, entry := range l.themes.paths {
			paths = append(paths, disk.Resolve(entry, l.dir, home))
		}
		paths = append(paths, filepath.Join(l.dir, themesDirName))
	}
	return paths
}

// KeybindingPaths returns where keybindings.json can be, the one that wins last.
func (u *User) KeybindingPaths() []string {
	var paths []string
	for _, dir := range slices.Backward(u.dirs()) {
		paths = append(paths, filepath.Join(dir, "keybindings.json"))
	}
	return paths
}
