package claude

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// SkillDefinition is a command or a skill, which have one format.
type SkillDefinition struct {
	Name, Description, Hint string
	// Path is its file. Body is as it was when that was read, and so approved.
	Path, Body string
	// Folder says that it has a folder of its own, as a skill does and a command does not.
	Folder bool
	// Root, if set, is the project that brought it, outside which it can quote no file.
	Root string
	// Variables hold its folders, by names such as CLAUDE_SKILL_DIR.
	Variables map[string]string
	// Arguments name the words that are typed after it.
	Arguments []string
	// ForUser and ForModel say who may use it. With Paths, the model hears of it when it works on such a file.
	ForUser, ForModel bool
	Paths             []string

	// Limit, Model and Effort apply until the next prompt. Hooks apply for the rest of the session.
	Limit  access.Limit
	Model  string
	Effort llm.ThinkingLevel
	Hooks  []Hook
	// Fork, if set, is the agent that runs it.
	Fork string
	// Verify, if set, says whether the scripts of its spans are still those that were approved.
	Verify func() error
}

// Grants reports whether using it does more than give the model a text.
func (s SkillDefinition) Grants() bool { return len(s.Limit.Allowed)+len(s.Hooks)+len(s.Spans()) > 0 }

// Span is a script in a skill's body, whose output takes its place.
type Span struct {
	Script string
	// Start and End are the offsets in the body of the script with its marks.
	Start, End int
}

// spanPattern has the script of a fence as its first group, and that of a span in a line as its second.
var spanPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^```![ \t]*\n((?s:.*?))\n```[ \t]*$|(?:^|[ \t])!`([^`\n]+)`")
})

// Spans returns the scripts in the body, in order.
func (s SkillDefinition) Spans() []Span {
	if !strings.Contains(s.Body, "!`") && !strings.Contains(s.Body, "```!") {
		return nil
	}
	var spans []Span
	for _, match := range spanPattern().FindAllStringSubmatchIndex(s.Body, -1) {
		whole := match[0:2]
		fenced := match[2:4]
		inline := match[4:6]
		if fenced[0] >= 0 {
			spans = append(spans, Span{Script: s.Body[fenced[0]:fenced[1]], Start: whole[0], End: whole[1]})
		} else {
			spans = append(spans, Span{Script: s.Body[inline[0]:inline[1]], Start: inline[0] - len("!`"), End: whole[1]})
		}
	}
	return spans
}
