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
	"strings"
	"sync"
	"time"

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

var mentions = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)@(\S+)`) })

// expand returns a skill's text with its arguments, the output of its commands, and the files that it mentions.
func (s *Registry) expand(ctx context.Context, skill claude.SkillDefinition, typed string) (string, error) {
	variables := map[string]string{"CLAUDE_SESSION_ID": s.session.ID(), "CLAUDE_EFFORT": string(s.session.Thinking())}
	maps.Copy(variables, skill.Variables)
	f := newFiller(skill, typed, variables)
	var b strings.Builder
	var quoted []string
	fileName := func(mention string) string { return f.text(strings.TrimRight(mention, ".,;:!?)")) }
	addText := func(text string) {
		b.WriteString(f.text(text))
		for _, mention := range mentions().FindAllStringSubmatch(text, -1) {
			quoted = append(quoted, fileName(mention[1]))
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
	inProse := claude.Mentions(skill.Body)
	for i, name := range quoted {
		if slices.Index(quoted, name) != i {
			continue
		}
		text, err := s.attachment(ctx, skill, name)
		b.WriteString(text)
		// In an example such as "curl -d @.env", the @ is not meant for pith.
		isMeant := slices.ContainsFunc(inProse, func(mention string) bool { return fileName(mention) == name })
		if err != nil && isMeant {
			s.session.Notify(fmt.Sprintf("/%s cannot attach %s: %v.", skill.Name, name, err))
		}
	}
	if strings.TrimSpace(b.String()) == "" {
		return "", fmt.Errorf("%s has no text", skill.Path)
	}
	return s.Mask(b.String()), nil
}

// runSpan runs one of a skill's commands, if the permissions allow it, and returns its output.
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
	if code > 1 || code == 1 && !slices.ContainsFunc(parsed.Commands, mayExitWithOne) {
		return "", fmt.Errorf("it exited with code %d: %.500s", code, printed)
	}
	return printed, nil
}

// mayExitWithOne reports whether exit code 1 is a command's answer, and no failure.
func mayExitWithOne(c shell.Command) bool {
	if c.Program() == "git" && len(c.Words) > 1 {
		return c.Words[1].Text == "diff" || c.Words[1].Text == "grep"
	}
	return slices.Contains([]string{"grep", "rg", "find", "diff", "test", "["}, c.Program())
}

// attachment returns a file that a skill mentions, in the form in which it is attached.
// A name that is not a file's is prose, such as the "@/lib" of an import path, and gives "".
func (s *Registry) attachment(ctx context.Context, skill claude.SkillDefinition, name string) (string, error) {
	box := s.session.Sandbox()
	path := dialect.Absolute(ctx, box, name)
	resolved, resolveErr := box.Resolve(ctx, path)
	rel, _ := filepath.Rel(s.Policy.Root, resolved)
	if resolveErr == nil && skill.Root != "" && !filepath.IsLocal(rel) {
		if claude.LooksLikeFile(name, s.Home) {
			return "", errors.New("it is outside the project")
		}
		return "", nil
	}
	info, err := box.Stat(ctx, path)
	if isFile := err == nil && info.Mode().IsRegular(); !isFile {
		return "", nil
	}
	if resolveErr != nil {
		return "", resolveErr
	}
	parts := strings.Split(filepath.ToSlash(rel), "/")
	if skill.Root != "" && (slices.Contains(parts, ".git") || slices.ContainsFunc(parts, access.LooksSecret)) {
		return "", errors.New("it may hold secrets")
	}
	box, err = s.Policy.Check(ctx, box, skill.Limit, dialect.NewUse(access.Read, "file_path", path), nil)
	if err != nil {
		return "", err
	}
	data, err := readStart(ctx, box, path)
	if err != nil {
		return "", err
	}
	text, cut := output.Head(strings.ToValidUTF8(string(data), "\uFFFD"), 0)
	if cut != (output.Truncation{}) {
		text += "\n[This is only the start of the file.]"
	}
	return fmt.Sprintf("\n\n<file name=%q>\n%s\n</file>", name, strings.TrimSuffix(text, "\n")), nil
}

func readStart(ctx context.Context, box sandbox.Sandbox, path string) ([]byte, error) {
	file, err := box.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxQuoted))
}
