package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/shell"
	"github.com/pith/pith/sandbox"
)

const (
	spanTime = 2 * time.Minute
	// maxQuoted is how much of a file is read, to be cut to the size of a tool's result.
	maxQuoted = 1 << 20
)

var (
	// placeholders has an index, or else a name.
	placeholders = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[(\d+)\]|(\d+)|([A-Za-z_]\w*)|\{(\w+)\})`)
	})
	mentions = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)@(\S+)`) })
)

// filler puts the arguments into one use of a skill.
type filler struct {
	skill claude.SkillDefinition
	typed string
	words []string
	// first is the number of the first word: 1 in files that are older than the count from 0.
	first     int
	variables map[string]string
	// used says that the text has a place for the arguments.
	used bool
}

func newFiller(s claude.SkillDefinition, typed string, variables map[string]string) *filler {
	f := &filler{skill: s, typed: strings.TrimSpace(typed), words: words.Split(typed), variables: variables}
	if s.Hint != "" && strings.Contains(s.Body, "$1") && !strings.Contains(s.Body, "$0") && !strings.Contains(s.Body, "$ARGUMENTS") {
		f.first = 1
	}
	return f
}

// fill replaces each placeholder that has a value with what put makes of that. What it puts in is not looked at again.
func (f *filler) fill(text string, put func(value string, offset int, numbered bool) (string, bool)) string {
	var b strings.Builder
	end := 0
	for _, at := range placeholders().FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		written := group(0)
		name := group(3) + group(4)
		value, isArgument := f.argument(group(1), group(2), name)
		if variable, ok := f.variables[name]; ok && written[0] != '\\' {
			value = variable
		} else if escaped := written[0] == '\\'; escaped && (isArgument || group(2) != "") {
			b.WriteString(text[end:at[0]])
			end = at[0] + 1
			continue
		} else if escaped || !isArgument {
			continue
		}
		if replacement, ok := put(value, at[0], group(2) != ""); ok {
			b.WriteString(text[end:at[0]] + replacement)
			end = at[1]
			f.used = f.used || isArgument
		}
	}
	return b.String() + text[end:]
}

func (f *filler) argument(index, number, name string) (value string, ok bool) {
	n, _ := strconv.Atoi(index + number) // too many digits give the largest int
	if number != "" {
		n -= f.first
	}
	switch at := slices.Index(f.skill.Arguments, name); {
	case name == "ARGUMENTS":
		return f.typed, true
	case at >= 0:
		return append(f.words, make([]string, at+1)...)[at], true
	case name == "" && 0 <= n && n < len(f.words):
		return f.words[n], true
	}
	return "", false
}

func (f *filler) text(text string) string {
	return f.fill(text, func(value string, _ int, _ bool) (string, bool) { return value, true })
}

// script returns a span with variables in the place of its placeholders, so that no argument is read as shell syntax.
func (f *filler) script(source string) (script string, variables map[string]string) {
	variables = map[string]string{}
	inSingleQuotes := shell.SingleQuoted(source)
	script = f.fill(source, func(value string, offset int, numbered bool) (string, bool) {
		if inSingleQuotes(offset) && numbered { // that is awk's
			return "", false
		}
		name := fmt.Sprintf("PITH_%d_", len(variables))
		variables[name] = value
		if inSingleQuotes(offset) {
			return `'"${` + name + `}"'`, true
		}
		return "${" + name + "}", true
	})
	return script, variables
}

func (s *Registry) expand(ctx context.Context, skill claude.SkillDefinition, typed string) (string, error) {
	variables := map[string]string{"CLAUDE_SESSION_ID": s.session.ID(), "CLAUDE_EFFORT": string(s.session.Thinking())}
	maps.Copy(variables, skill.Variables)
	f := newFiller(skill, typed, variables)
	var b strings.Builder
	var quoted []string
	addText := func(text string) {
		b.WriteString(f.text(text))
		for _, mention := range mentions().FindAllStringSubmatch(text, -1) {
			quoted = append(quoted, f.text(strings.TrimRight(mention[1], ".,;:!?)")))
		}
	}
	if skill.Folder {
		b.WriteString("Relative paths in this skill start at " + filepath.Dir(skill.Path) + ".\n\n")
	}
	end := 0
	for _, span := range skill.Spans() {
		addText(skill.Body[end:span.Start])
		printed, err := s.runSpan(ctx, f, span.Script)
		if err != nil {
			return "", fmt.Errorf("/%s is not used, because of its command `%s`: %w", skill.Name, span.Script, err)
		}
		b.WriteString(printed)
		end = span.End
	}
	addText(skill.Body[end:])
	if !f.used && f.typed != "" {
		b.WriteString("\n\nARGUMENTS: " + f.typed)
	}
	for i, name := range quoted {
		if slices.Index(quoted, name) == i {
			b.WriteString(s.quote(ctx, skill, name))
		}
	}
	if strings.TrimSpace(b.String()) == "" {
		return "", fmt.Errorf("%s has no text", skill.Path)
	}
	return s.Mask(b.String()), nil
}

func (s *Registry) runSpan(ctx context.Context, f *filler, source string) (string, error) {
	if s.NoShell {
		return "[not run: the setting disableSkillShellExecution is on]", nil
	}
	if f.skill.Verify != nil {
		if err := f.skill.Verify(); err != nil {
			return "", err
		}
	}
	script, variables := f.script(source)
	parsed := shell.Parse(script, variables)
	if parsed.Unsure != "" && strings.ContainsAny(f.typed, "$`;&|<>()\n\\'\"") && len(variables) > 0 {
		return "", errors.New("it could take these arguments for code, since " + parsed.Unsure)
	}
	box, err := s.Policy.Check(ctx, s.session.Sandbox(), f.skill.Limit, dialect.NewUse(access.Bash, "command", script), variables)
	if err != nil {
		return "", err
	}
	var env []string
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, spanTime, fmt.Errorf("it took over %v", spanTime))
	defer cancel()
	tail := output.NewTail(ctx, s.session.Sandbox(), 0)
	code, err := box.Run(ctx, bash.Command(script, env, tail))
	captured := tail.Close()
	printed := strings.TrimRight(output.WithNote(captured.Text, captured.Note), "\n")
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	if code > 1 || code == 1 && !slices.ContainsFunc(parsed.Commands, answersWithOne) {
		return "", fmt.Errorf("it exited with code %d: %.500s", code, printed)
	}
	return printed, nil
}

// answersWithOne reports whether exit code 1 is a command's answer, and no failure.
func answersWithOne(c shell.Command) bool {
	if c.Program() == "git" && len(c.Words) > 1 {
		return c.Words[1].Text == "diff" || c.Words[1].Text == "grep"
	}
	return slices.Contains([]string{"grep", "rg", "find", "diff", "test", "["}, c.Program())
}

// quote returns a file to attach. What names no file is only text.
func (s *Registry) quote(ctx context.Context, skill claude.SkillDefinition, name string) string {
	box := s.session.Sandbox()
	path := dialect.Absolute(ctx, box, name)
	resolved, err := box.Resolve(ctx, path)
	rel, _ := filepath.Rel(s.Policy.Root, resolved)
	if err == nil && skill.Root != "" && !filepath.IsLocal(rel) {
		s.session.Notify(fmt.Sprintf("/%s cannot attach %s, which is outside the project.", skill.Name, name))
		return ""
	}
	if info, err := box.Stat(ctx, path); err != nil || info.IsDir() {
		return ""
	}
	parts := strings.Split(filepath.ToSlash(rel), "/")
	if skill.Root != "" && (slices.Contains(parts, ".git") || slices.ContainsFunc(parts, access.LooksSecret)) {
		s.session.Notify(fmt.Sprintf("/%s cannot attach %s, which may hold secrets.", skill.Name, name))
		return ""
	}
	var data []byte
	box, err = s.Policy.Check(ctx, box, skill.Limit, dialect.NewUse(access.Read, "file_path", path), nil)
	if err == nil {
		data, err = readStart(ctx, box, path)
	}
	if err != nil {
		s.session.Notify(fmt.Sprintf("/%s cannot attach %s: %v.", skill.Name, name, err))
		return ""
	}
	text, cut := output.Head(strings.ToValidUTF8(string(data), "\uFFFD"), 0)
	if cut != (output.Truncation{}) {
		text += "\n[This is only the start of the file.]"
	}
	return fmt.Sprintf("\n\n<file name=%q>\n%s\n</file>", name, strings.TrimSuffix(text, "\n"))
}

func readStart(ctx context.Context, box sandbox.Sandbox, path string) ([]byte, error) {
	file, err := box.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxQuoted))
}
