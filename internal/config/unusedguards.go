package config

import (
	"maps"
	"slices"

	"github.com/pith/pith/internal/base/frontmatter"
	"github.com/pith/pith/internal/base/spelling"
)

// noteUnusedGuards names the keys of a skill or a template in Pi's form that would deny tools in one of Claude Code's.
func (l *loader) noteUnusedGuards(path string, fields frontmatter.Fields) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if spelling.IsSlip(key, "disallowed-tools") {
			l.notef("%s: %s has no effect in this folder; move the file to .claude/skills or .claude/commands", path, key)
		}
	}
}
