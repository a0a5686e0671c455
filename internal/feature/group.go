package feature

import "github.com/pith/pith"

// Group is a heading in /help.
type Group int

// The groups are in the order in which /help shows them. The commands of a feature that names none are in GroupMore.
const (
	GroupWork Group = iota + 1
	GroupChanges
	GroupConversation
	GroupContext
	GroupSessions
	GroupModels
	GroupSetup
	GroupMore
	GroupExtensions
	GroupTemplates
	GroupSkills
)

// Title returns the heading.
func (g Group) Title() string {
	switch g {
	case GroupWork:
		return "Work"
	case GroupChanges:
		return "Changes to files"
	case GroupConversation:
		return "Conversation"
	case GroupContext:
		return "Context"
	case GroupSessions:
		return "Sessions"
	case GroupModels:
		return "Models"
	case GroupSetup:
		return "Set-up"
	case GroupExtensions:
		return "Extensions and servers"
	case GroupTemplates:
		return "Prompt templates"
	case GroupSkills:
		return "Skills"
	}
	return "More"
}

// GroupOf returns the group of a command. One that is not built in is grouped by its origin.
func GroupOf(c pith.Command) Group {
	details := DetailsOf(c)
	switch {
	case details.Origin == Extension:
		return GroupExtensions
	case details.Origin == Template:
		return GroupTemplates
	case details.Origin == Skill:
		return GroupSkills
	case details.Group == 0:
		return GroupMore
	}
	return details.Group
}
