package skill

import "github.com/pith/pith/internal/config/claude"

//go:fix inline
type Skill = claude.SkillDefinition

//go:fix inline
type Shelf = Registry
