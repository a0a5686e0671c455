package pith

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/workspace"
)

// Skill is a file of instructions that the model reads when it needs them. It
// has a Path or a Content.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Path names a file that is in the sandbox already.
	Path string `json:"path,omitzero"`
	// Content is written to ~/.agents/skills/NAME/SKILL.md in the sandbox, with
	// Files beside it, before a turn that has the skill. A turn without it removes them.
	Content string            `json:"content,omitzero"`
	Files   map[string]string `json:"files,omitzero"`
}

func (k Skill) path() string {
	if k.Path != "" {
		return k.Path
	}
	return workspace.SkillDir(k.Name) + "/SKILL.md"
}

func checkSkills(skills []Skill) error {
	const nameBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"
	seen := map[string]bool{}
	for _, k := range skills {
		switch {
		case seen[k.Name]:
			return fmt.Errorf("two skills are named %q", k.Name)
		case (k.Path == "") == (k.Content == "") || k.Path != "" && len(k.Files) > 0:
			return fmt.Errorf("skill %q needs either a Path, or a Content with its Files", k.Name)
		case k.Path == "" && (strings.Trim(k.Name, nameBytes) != "" || strings.Trim(k.Name, ".") == ""):
			return fmt.Errorf("skill %q needs a name of letters, digits, dots, dashes and underscores", k.Name)
		}
		seen[k.Name] = true
		for file := range k.Files {
			if !fs.ValidPath(file) || file == "." || file == "SKILL.md" || strings.Contains(file, `\`) {
				return fmt.Errorf("skill %q cannot have the file %q; give a path inside its folder, such as scripts/run.sh", k.Name, file)
			}
		}
	}
	return nil
}

// skillsNote is the custom entry that names the skills which are in the sandbox.
const skillsNote = "pith.skills"

// placeSkills brings the sandbox up to date, and makes no call if it is so.
func (s *Session) placeSkills(ctx context.Context, skills []Skill) error {
	var dirs []string
	wanted := map[string]map[string]string{}
	for _, k := range skills {
		dirs = append(dirs, path.Dir(filepath.ToSlash(k.path())))
		if k.Path == "" {
			header := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n", jsonio.MustMarshal(k.Name), jsonio.MustMarshal(k.Description))
			wanted[k.Name] = map[string]string{"SKILL.md": header + k.Content}
			maps.Copy(wanted[k.Name], k.Files)
		}
	}
	s.sandbox.LendSkills(dirs)
	if s.placed == nil { // an earlier process may have left some
		var names []string
		s.log.Note(skillsNote, &names)
		s.placed = map[string]map[string]string{}
		for _, name := range names {
			if checkSkills([]Skill{{Name: name, Content: "-"}}) == nil {
				s.placed[name] = map[string]string{"": "unknown"}
			}
		}
	}
	if maps.EqualFunc(wanted, s.placed, maps.Equal) {
		return nil
	}
	all := maps.Clone(s.placed)
	maps.Copy(all, wanted)
	var err error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err != nil || maps.Equal(wanted[name], s.placed[name]) {
			continue
		}
		if err = s.sandbox.WriteSkill(ctx, name, wanted[name]); err != nil {
			err = fmt.Errorf("skill %s: %w", name, err)
			s.placed[name] = map[string]string{"": "unknown"}
		} else if s.placed[name] = wanted[name]; wanted[name] == nil {
			delete(s.placed, name)
		}
	}
	return cmp.Or(err, s.log.AddNote(skillsNote, slices.Sorted(maps.Keys(s.placed))))
}
