package skilllist

import (
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/tool/output"
)

// Skill is a skill that the model reads from a file. Its description is one line.
type Skill struct{ Name, Path, Description string }

const (
	introduction = "Skills. When one fits the task, read its file first; paths in it are relative to its folder."
	indexHeading = "\nMore skills, by folder. Each is at FOLDER/NAME/SKILL.md, or is the file named. To find one, list or search the folder."
)

// ShortDescription is the length in bytes below which a description is not cut.
const ShortDescription = 120

// Render returns the list for the system prompt, in about budget bytes at most. It first shortens the
// descriptions. If that is not enough, it describes the first skills, with those in dir
// before all others, and gives an index of the rest.
func Render(skills []Skill, dir string, budget int) string {
	for _, length := range []int{math.MaxInt, 4 * ShortDescription, 2 * ShortDescription, ShortDescription} {
		var b strings.Builder
		b.WriteString(introduction)
		for _, skill := range skills {
			b.WriteString(skill.line(length))
		}
		if b.Len() <= budget {
			return b.String()
		}
	}

	var own, others []Skill
	for _, skill := range skills {
		if strings.HasPrefix(filepath.ToSlash(skill.Path), filepath.ToSlash(dir)+"/") {
			own = append(own, skill)
		} else {
			others = append(others, skill)
		}
	}
	// A name costs far less than a description, so the names come before all descriptions but the project's.
	room := budget - len(index(others, budget*3/4))
	text := introduction
	rest := slices.Concat(own, others)
	for described := 0; len(rest) > 0; described++ {
		line := rest[0].line(2 * ShortDescription)
		limit := room
		if described < len(own) {
			limit = budget / 2
		}
		if len(text)+len(line) > limit {
			break
		}
		text += line
		rest = rest[1:]
	}
	return text + index(rest, budget-len(text))
}

func (s Skill) line(length int) string {
	return fmt.Sprintf("\n- %s (%s): %s", s.Name, s.Path, Shorten(s.Description, length))
}

// Shorten cuts a description to a length in bytes, and marks the cut.
func Shorten(description string, length int) string {
	if len(description) <= length {
		return description
	}
	return output.Prefix(description, length) + "…"
}

// folder holds skills, by their paths from it.
type folder struct {
	path  string
	names []string
}

// folderFrame is the room in bytes for all of a folder's line but its path and its names.
const folderFrame = len("\n- : , and 10000 more")

// index names each folder that has skills, and as many of the skills as fit.
func index(skills []Skill, budget int) string {
	if len(skills) == 0 {
		return ""
	}
	budget -= len(indexHeading)
	folders := foldersOf(skills, budget/2)
	budget -= sizeOf(folders)
	var b strings.Builder
	b.WriteString(indexHeading)
	for _, f := range folders {
		var listed []string
		for _, name := range f.names {
			if len(name)+len(", ") > budget {
				break
			}
			budget -= len(name) + len(", ")
			listed = append(listed, name)
		}
		if missing := len(f.names) - len(listed); missing > 0 {
			listed = append(listed, fmt.Sprintf("and %d more", missing))
		}
		fmt.Fprintf(&b, "\n- %s: %s", f.path, strings.Join(listed, ", "))
	}
	return b.String()
}

// foldersOf groups skills by their folders. If those are too many for a budget, the deepest give way to their parents.
func foldersOf(skills []Skill, budget int) []folder {
	var folders []folder
	for _, skill := range skills {
		place := strings.TrimSuffix(filepath.ToSlash(skill.Path), "/SKILL.md")
		folders = append(folders, folder{path: path.Dir(place), names: []string{path.Base(place)}})
	}
	folders = merged(folders)
	for sizeOf(folders) > budget && len(folders) > 1 {
		deepest := 0
		for _, f := range folders {
			deepest = max(deepest, f.depth())
		}
		if deepest <= 1 {
			break
		}
		for i, f := range folders {
			if f.depth() == deepest {
				folders[i] = f.parent()
			}
		}
		folders = merged(folders)
	}
	return folders
}

func (f folder) depth() int { return strings.Count(f.path, "/") }

func (f folder) parent() folder {
	parent := folder{path: path.Dir(f.path)}
	for _, name := range f.names {
		parent.names = append(parent.names, path.Base(f.path)+"/"+name)
	}
	return parent
}

// merged joins the folders that have one path, in the place of the first.
func merged(folders []folder) (joined []folder) {
	positions := map[string]int{}
	for _, f := range folders {
		if at, seen := positions[f.path]; seen {
			joined[at].names = append(joined[at].names, f.names...)
		} else {
			positions[f.path] = len(joined)
			joined = append(joined, f)
		}
	}
	return joined
}

func sizeOf(folders []folder) (size int) {
	for _, f := range folders {
		size += len(f.path) + folderFrame
	}
	return size
}
