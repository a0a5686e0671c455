package skill

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/core/skilllist"
	"github.com/pith/pith/internal/tool/output"
)

// These bound the list of skills in the tool's description, in bytes.
const (
	maxEntry   = 1536
	maxListing = 8000
)

// maxMatches bounds the skills that a search shows.
const maxMatches = 10

// listing returns the skills for the tool's description. A session keeps the list that it has sent.
func (s *Registry) listing() string {
	if s.session == nil {
		return ""
	}
	listed := slices.DeleteFunc(slices.Clone(s.Skills), func(skill claude.SkillDefinition) bool {
		return !skill.ForModel || skill.Paths != nil
	})
	sent := ""
	for _, spec := range s.session.Offered() {
		if spec.Name == ToolName {
			sent = spec.Description
		}
	}
	if list, _ := evenListing(listed, maxListing); sent == introduction+list {
		return list
	}
	return skilllist.Fit(s.session.Model().ContextWindow, sent, func(budget int) string {
		budget = min(budget, maxListing)
		if list, length := evenListing(listed, budget); length >= skilllist.ShortDescription/2 {
			return list
		}
		return shortListing(listed, budget)
	})
}

// evenListing shortens the descriptions evenly until all fit, and returns the length that they may have.
func evenListing(skills []claude.SkillDefinition, budget int) (list string, length int) {
	for length = maxEntry; ; length = length * 3 / 4 {
		var b strings.Builder
		for _, skill := range skills {
			b.WriteString(strings.TrimRight("\n- "+skill.Name+": "+output.Prefix(skill.Description, length), ": "))
		}
		if b.Len() <= budget || length == 0 {
			return b.String(), length
		}
	}
}

// shortListing describes the project's skills in up to half of the budget, and names as many others as fit.
func shortListing(skills []claude.SkillDefinition, budget int) string {
	const hint = "\nTo search all skills, give a word of the task as the name. More skills: "
	var described strings.Builder
	var own, others []string
	for _, skill := range skills {
		line := entryOf(skill)
		switch {
		case skill.Root == "":
			others = append(others, skill.Name)
		case described.Len()+len(line) <= budget/2:
			described.WriteString(line)
		default:
			own = append(own, skill.Name)
		}
	}
	names := slices.Concat(own, others)
	budget -= described.Len() + len(hint) + len("and 10000 more")
	for i, name := range names {
		budget -= len(name) + len(", ")
		if budget < 0 {
			names = append(names[:i], fmt.Sprintf("and %d more", len(names)-i))
			break
		}
	}
	return described.String() + hint + strings.Join(names, ", ")
}

func entryOf(skill claude.SkillDefinition) string {
	return "\n- " + skill.Name + ": " + skilllist.Shorten(skill.Description, 2*skilllist.ShortDescription)
}

// noSuchSkill returns the error for a name that none of the skills has. It shows those that have the most of its words.
func noSuchSkill(name string, skills []claude.SkillDefinition) error {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" ,/:_-", r) })
	var names, matches []string
	most := 1
	for _, skill := range skills {
		names = append(names, skill.Name)
		text := strings.ToLower(skill.Name + " " + skill.Description)
		count := 0
		for _, word := range words {
			if strings.Contains(text, word) {
				count++
			}
		}
		if count > most {
			most = count
			matches = nil
		}
		if count == most {
			matches = append(matches, entryOf(skill))
		}
	}
	nearest := spelling.Nearest(name, names)
	if len(matches) == 0 && nearest == "" {
		nearest = "none"
	}
	text := "there is no such skill"
	if nearest != "" {
		text += "; the nearest is " + nearest
	}
	if len(matches) > 0 {
		text += "\nThese match:" + strings.Join(matches[:min(len(matches), maxMatches)], "")
	}
	if len(matches) > maxMatches {
		text += fmt.Sprintf("\n%d more match. Add a word to narrow the search.", len(matches)-maxMatches)
	}
	return errors.New(text)
}
