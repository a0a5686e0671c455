package pith

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/core/skilllist"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// systemSections builds the system prompt. Nothing in it may change by itself,
// as a date or a file list would: a server reads anew all that follows the
// first changed token. The sections have Pi's names, so that each program
// replaces the other's when it continues a session.
func (s *Session) systemSections(set *toolset, presented []tool.Tool) llm.Sections {
	opts := &s.opts
	if set.SystemPrompt != "" {
		return llm.Sections{{Name: "preamble", Text: set.SystemPrompt}}
	}
	has := func(name string) bool { return indexOfTool(set.Tools, name) >= 0 }
	preamble := cmp.Or(opts.SystemPrompt, "You are a coding agent, running in pith.")
	sections := llm.Sections{{Name: "preamble", Text: preamble}}
	add := func(name, text string) {
		text = strings.TrimSpace(text)
		if text != "" {
			sections = append(sections, llm.Section{Name: name, Text: text})
		}
	}
	if opts.SystemPrompt == "" {
		add("tools", listTools(presented))
		if opts.Hints.Manual && has("read") {
			add("docs", "For questions about pith itself, its manual starts at "+callctx.ManualPrefix+"README.md")
		}
	}
	add("addendum", set.instructions)
	add("project_context", listContextFiles(opts.ContextFiles))
	if has("read") || has("bash") {
		add("skills", s.listSkills(set.Skills))
	}
	add("cwd", "Working directory: "+opts.Sandbox.Dir())
	add("environment", opts.Environment)
	return sections
}

// extendPrompt adds a turn's own instructions and skills to a [Loadout.SystemPrompt].
func (s *Session) extendPrompt(prompt string, turn Turn) string {
	for _, text := range []string{strings.TrimSpace(turn.Instructions), s.listSkills(turn.Skills)} {
		if text != "" {
			prompt += "\n\n" + text
		}
	}
	return prompt
}

func listTools(tools []tool.Tool) string {
	var b strings.Builder
	for _, t := range tools {
		if t.Summary != "" {
			fmt.Fprintf(&b, "\n- %s: %s", t.Name, t.Summary)
		}
	}
	if b.Len() == 0 {
		return ""
	}
	return "Tools:" + b.String()
}

func listContextFiles(files []ContextFile) string {
	var b strings.Builder
	for _, file := range files {
		fmt.Fprintf(&b, "<instructions path=%q>\n%s\n</instructions>\n\n", file.Path, strings.TrimSpace(file.Content))
	}
	return b.String()
}

// listSkills fits the skills to the window, unless the history has a list of them already.
func (s *Session) listSkills(skills []Skill) string {
	if len(skills) == 0 {
		return ""
	}
	entries := make([]skilllist.Skill, len(skills))
	for i, skill := range skills {
		// A secret is masked before a cut can part it.
		description := s.mask(strings.Join(strings.Fields(skill.Description), " "))
		entries[i] = skilllist.Skill{Name: skill.Name, Path: skill.path(), Description: description}
	}
	return skilllist.Fit(s.Model().ContextWindow, s.log.System().Text(nil), func(budget int) string {
		return strings.TrimSpace(s.mask(skilllist.Render(entries, s.opts.Sandbox.Dir(), budget)))
	})
}
