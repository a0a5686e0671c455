// Package skill runs Claude Code's commands and skills, which have one format: for
// the user as /name, and for the model through a tool.
package skill

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// ToolName is the tool through which the model loads a skill.
const ToolName = "skill"

// introduction starts the tool's description, and the list of skills follows it.
const introduction = "Load the instructions of a skill, when one fits the task. The skills:"

// Options connect skills to the rest of a session.
type Options struct {
	Skills []claude.SkillDefinition
	Policy *permission.Policy
	Hooks  *hooks.Runner
	// Home is the home folder of the user.
	Home string
	// NoShell keeps spans from running, and NoTool the model from being offered skills.
	NoShell, NoTool bool
	// OfSubagent says that prompts are not the user's, and so end no command's settings.
	OfSubagent bool
	// Model finds a model by name; the provider is nil if there is none.
	Model func(ctx context.Context, name string) (llm.Model, llm.Provider)
	// Mask takes secrets out of a text.
	Mask func(string) string
	// Fork has a subagent work on a skill's text, and returns its answer.
	Fork func(ctx context.Context, s claude.SkillDefinition, text string, progress func(tool.Result)) (string, error)
}

// Registry has the skills of one session.
type Registry struct {
	Options
	session *pith.Session

	mu sync.Mutex
	// expanded are the user's commands that have yet to arrive as prompts.
	expanded []expansion
}

type expansion struct {
	skill      claude.SkillDefinition
	args, text string
}

// attach connects the registry to a session. The hooks offer the tool, and put a command's settings in force with its prompt.
func (s *Registry) attach(session *pith.Session) pith.Hooks {
	s.session = session
	var h pith.Hooks
	if !s.OfSubagent {
		h.BeforePrompt = s.beforePrompt
	}
	hasSkills := slices.ContainsFunc(s.Skills, func(skill claude.SkillDefinition) bool { return skill.ForModel })
	if hasSkills && !s.NoTool {
		h.Tools = []tool.Tool{s.tool()}
	}
	return h
}

// Prompt returns the message for a command that the user has typed.
func (s *Registry) Prompt(ctx context.Context, skill claude.SkillDefinition, args string) (string, error) {
	contexts, err := s.Hooks.Expanding(ctx, skill.Name, args)
	if err != nil {
		return "", err
	}
	if s.session.Running() == nil {
		s.Policy.Release() // The tool lists of the previous prompt no longer apply.
	}
	text, err := s.expand(ctx, skill, args)
	if err != nil {
		return "", err
	}
	for _, added := range contexts {
		if added != "" {
			text += "\n\n" + added
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expanded = append(s.expanded, expansion{skill, args, text})
	return text, nil
}

// takeExpansion removes and returns the command whose text is in a prompt, if there is one.
func (s *Registry) takeExpansion(prompt string) (expansion, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.expanded, func(e expansion) bool { return strings.Contains(prompt, e.text) })
	if at < 0 {
		return expansion{}, false
	}
	found := s.expanded[at]
	s.expanded = slices.Delete(s.expanded, at, at+1)
	return found, true
}

// beforePrompt puts a command's settings in force when its prompt arrives.
func (s *Registry) beforePrompt(ctx context.Context, prompt *llm.Message) error {
	s.Policy.Release()
	command, ok := s.takeExpansion(prompt.Content.Text())
	if !ok {
		return nil
	}
	skill := command.skill
	if skill.Fork != "" {
		return s.forkFor(ctx, prompt, command)
	}
	s.Policy.Restrict(skill.Limit)
	s.Hooks.Add(skill.Hooks)
	if model, provider := s.Model(ctx, skill.Model); provider != nil || skill.Effort != "" {
		return s.session.SetRunModel(model, provider, skill.Effort)
	}
	return nil
}

// forkFor puts an agent's answer in the place of a command's text. By now, hooks have admitted the prompt and its checkpoint has begun.
func (s *Registry) forkFor(ctx context.Context, prompt *llm.Message, e expansion) error {
	answer, err := s.Fork(ctx, e.skill, e.text, nil)
	for i, block := range prompt.Content {
		told := fmt.Sprintf("I ran /%s %s in a subagent. Tell me what it found. Its answer:\n\n%s", e.skill.Name, e.args, answer)
		prompt.Content[i].Text = strings.Replace(block.Text, e.text, told, 1)
	}
	return err
}

type toolArguments struct {
	tool.Compact
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitzero"`
}

func (s *Registry) tool() tool.Tool {
	t := tool.Func(ToolName, introduction+s.listing(), s.load)
	t.Aliases = []string{"Skill", "SlashCommand"}
	t.ParameterAliases = map[string]string{"name": "skill", "arguments": "args"}
	t.Subject = arguments.Subject("name")
	return t
}

// load carries out a call of the tool.
func (s *Registry) load(ctx context.Context, call tool.Call, args toolArguments) (string, error) {
	skill, err := s.findForModel(args.Name)
	if err != nil {
		return "", err
	}
	text, err := s.expand(ctx, skill, args.Arguments)
	if err != nil {
		return "", err
	}
	if skill.Fork != "" {
		return s.Fork(ctx, skill, text, call.Progress)
	}
	s.Policy.Restrict(skill.Limit)
	s.Hooks.Add(skill.Hooks)
	return text, nil
}

// findForModel returns the skill of this name, if the model may use it.
func (s *Registry) findForModel(name string) (claude.SkillDefinition, error) {
	var offered []claude.SkillDefinition
	for _, skill := range s.Skills {
		if !skill.ForModel {
			continue
		}
		if skill.Name == strings.TrimPrefix(name, "/") {
			return skill, nil
		}
		offered = append(offered, skill)
	}
	return claude.SkillDefinition{}, noSuchSkill(name, offered)
}
