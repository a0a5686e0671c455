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
	// Files beside it, before a turn that has the skill. A turn without it removes
	// them, or empties them in a sandbox that has no shell. [Options.Secrets] are not
	// masked in these files, and the history keeps them for a turn that is to go on.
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
	seen := map[string]bool{}
	for _, skill := range skills {
		if seen[skill.Name] {
			return fmt.Errorf("two skills are named %q", skill.Name)
		}
		seen[skill.Name] = true
		if err := skill.check(); err != nil {
			return err
		}
	}
	return nil
}

func (k Skill) check() error {
	isInSandbox := k.Path != "" && k.Content == "" && len(k.Files) == 0
	isGiven := k.Path == "" && k.Content != ""
	if !isInSandbox && !isGiven {
		return fmt.Errorf("skill %q needs either a Path, or a Content with its Files", k.Name)
	}
	if isGiven && !isFolderName(k.Name) {
		return fmt.Errorf("skill %q needs a name of letters, digits, dots, dashes and underscores", k.Name)
	}
	for file := range k.Files {
		isInside := fs.ValidPath(file) && file != "." && !strings.Contains(file, `\`)
		if !isInside || file == "SKILL.md" {
			return fmt.Errorf("skill %q cannot have the file %q; give a path inside its folder, such as scripts/run.sh", k.Name, file)
		}
	}
	return nil
}

func isFolderName(name string) bool {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"
	return strings.Trim(name, allowed) == "" && strings.Trim(name, ".") != ""
}

// skillFiles maps the paths in a skill's folder to their content.
type skillFiles map[string]string

func (k Skill) files() skillFiles {
	header := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n", jsonio.MustMarshal(k.Name), jsonio.MustMarshal(k.Description))
	files := skillFiles{"SKILL.md": header + k.Content}
	maps.Copy(files, k.Files)
	return files
}

// unknownFiles stands for a folder whose content is not known. It equals the files of no skill.
func unknownFiles() skillFiles { return skillFiles{"": "unknown"} }

// skillsKey names the custom entry that lists the skills which are in the sandbox.
const skillsKey = "pith.skills"

// skillPaths returns the files of the skills in force.
func (s *Session) skillPaths() (paths []string) {
	for _, skill := range s.config.Load().Skills {
		paths = append(paths, skill.Path)
	}
	return paths
}

// placeSkills brings the sandbox up to date, and makes no call if it is so.
func (s *Session) placeSkills(ctx context.Context, skills []Skill) error {
	var dirs []string
	wanted := map[string]skillFiles{}
	for _, skill := range skills {
		dirs = append(dirs, path.Dir(filepath.ToSlash(skill.path())))
		if skill.Path == "" {
			wanted[skill.Name] = skill.files()
		}
	}
	s.sandbox.AllowSkills(dirs)
	if s.placedSkills == nil {
		s.placedSkills = s.leftoverSkills()
	}
	if maps.EqualFunc(wanted, s.placedSkills, maps.Equal) {
		return nil
	}
	writeErr := s.writeSkills(ctx, wanted)
	storeErr := s.log.StoreData(skillsKey, slices.Sorted(maps.Keys(s.placedSkills)))
	return cmp.Or(writeErr, storeErr)
}

// leftoverSkills returns the skills that an earlier process has left in the sandbox.
func (s *Session) leftoverSkills() map[string]skillFiles {
	var names []string
	s.log.LoadData(skillsKey, &names)
	left := map[string]skillFiles{}
	for _, name := range names {
		if isFolderName(name) { // A damaged history must not name another folder.
			left[name] = unknownFiles()
		}
	}
	return left
}

// writeSkills writes the wanted skills that have changed, and removes the others. It stops at the first failure.
func (s *Session) writeSkills(ctx context.Context, wanted map[string]skillFiles) error {
	all := maps.Clone(s.placedSkills)
	maps.Copy(all, wanted)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		files := wanted[name]
		if maps.Equal(files, s.placedSkills[name]) {
			continue
		}
		if err := s.sandbox.WriteSkill(ctx, name, files); err != nil {
			s.placedSkills[name] = unknownFiles()
			return fmt.Errorf("skill %s: %w", name, err)
		}
		if files == nil {
			delete(s.placedSkills, name)
		} else {
			s.placedSkills[name] = files
		}
	}
	return nil
}
