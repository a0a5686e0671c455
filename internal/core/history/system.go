package history

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// System is the system prompt and the tools, as a branch's system messages
// leave them. A copy is not affected by later entries.
type System struct {
	// loose is text outside any section, which only other writers store.
	loose    []string
	sections llm.Sections
	tools    []llm.ToolSpec
	text     string
}

// apply takes in a system message. It copies what it changes, since a System is passed by value.
func (s *System) apply(m *llm.Message) {
	if text := m.Content.Text(); text != "" {
		s.loose = append(slices.Clip(s.loose), text)
	}
	s.sections = slices.Clone(s.sections)
	for _, section := range m.Sections {
		if i := indexOfSection(s.sections, section.Name); i >= 0 {
			s.sections[i] = section
		} else {
			s.sections = append(s.sections, section)
		}
	}
	s.sections = slices.DeleteFunc(s.sections, func(section llm.Section) bool { return section.Text == "" })
	s.tools = slices.DeleteFunc(slices.Clone(s.tools), func(t llm.ToolSpec) bool {
		return indexOfTool(m.ToolsRemoved, t.Name) >= 0 || indexOfTool(m.ToolsAdded, t.Name) >= 0
	})
	s.tools = append(s.tools, m.ToolsAdded...)

	parts := slices.Clone(s.loose)
	for _, section := range s.sections {
		parts = append(parts, section.Text)
	}
	s.text = strings.Join(parts, "\n\n")
}

// Patch returns the system message that turns s into these sections and
// tools, or nil if it has them already.
func (s System) Patch(sections llm.Sections, tools []llm.ToolSpec) *llm.Message {
	patch := &llm.Message{Role: llm.RoleSystem, Timestamp: time.Now().UnixMilli()}
	for _, section := range sections {
		if i := indexOfSection(s.sections, section.Name); i < 0 || !sameJSON(s.sections[i].Text, section.Text) {
			patch.Sections = append(patch.Sections, section)
		}
	}
	for _, section := range s.sections {
		if indexOfSection(sections, section.Name) < 0 {
			patch.Sections = append(patch.Sections, llm.Section{Name: section.Name})
		}
	}
	for _, t := range tools {
		if i := indexOfTool(s.tools, t.Name); i < 0 || !sameJSON(s.tools[i], t) {
			patch.ToolsAdded = append(patch.ToolsAdded, t)
		}
	}
	for _, t := range s.tools {
		if indexOfTool(tools, t.Name) < 0 {
			patch.ToolsRemoved = append(patch.ToolsRemoved, llm.ToolSpec{Name: t.Name})
		}
	}
	if patch.Sections == nil && patch.ToolsAdded == nil && patch.ToolsRemoved == nil {
		return nil
	}
	return patch
}

// Text returns the system prompt as it will be after patch, which may be nil.
func (s System) Text(patch *llm.Message) string {
	if patch != nil {
		s.apply(patch)
	}
	return s.text
}

// Tools returns the tools that are declared.
func (s System) Tools() []llm.ToolSpec { return slices.Clone(s.tools) }

// checkpoint returns one system message that declares all of s.
func (s System) checkpoint() *llm.Message {
	m := &llm.Message{
		Role:       llm.RoleSystem,
		Sections:   s.sections,
		ToolsAdded: s.tools,
		Timestamp:  time.Now().UnixMilli(),
	}
	if len(s.loose) > 0 {
		m.Content = llm.Content{llm.Text(strings.Join(s.loose, "\n\n"))}
	}
	return m
}

// size returns the length of the prompt and the tools in bytes.
func (s System) size() int {
	size := len(s.text)
	for _, t := range s.tools {
		size += len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	return size
}

// sameJSON compares two values as they are stored, so that one which has been
// through the file equals its original.
func sameJSON(a, b any) bool {
	return bytes.Equal(jsonio.MustMarshal(a), jsonio.MustMarshal(b))
}

func indexOfSection(sections llm.Sections, name string) int {
	return slices.IndexFunc(sections, func(s llm.Section) bool { return s.Name == name })
}

func indexOfTool(tools []llm.ToolSpec, name string) int {
	return slices.IndexFunc(tools, func(t llm.ToolSpec) bool { return t.Name == name })
}

// SystemOf returns the prompt and the tools that the system messages among these leave.
func SystemOf(messages []*llm.Message) (string, []llm.ToolSpec) {
	var s System
	for _, m := range messages {
		if m != nil && m.Role == llm.RoleSystem {
			s.apply(m)
		}
	}
	return s.text, s.tools
}
