package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pith/pith/internal/config"
)

func skill(name string) string { return "---\nname: " + name + "\ndescription: d\n---\nbody\n" }

func skillNames(p *config.Project) string {
	var names []string
	for _, s := range p.Skills {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func TestSkillPrecedence(t *testing.T) {
	w := newWorld(t, files{
		"repo/sub/.pi/settings.json":         `{"skills": ["../extra"]}`,
		"repo/sub/extra/SKILL.md":            skill("project-listed"),
		"repo/sub/.pi/skills/x/SKILL.md":     skill("project"),
		"repo/sub/.agents/skills/x/SKILL.md": skill("near"),
		"repo/.agents/skills/x/SKILL.md":     skill("far"),
		".pith/settings.json":                `{"skills": ["~/one.md"]}`,
		"one.md":                             skill("listed"),
		".pith/skills/x/SKILL.md":            skill("ours"),
		".pi/agent/skills/x/SKILL.md":        skill("pi"),
		".pi/agent/skills/y/SKILL.md":        skill("project"),
		".agents/skills/x/SKILL.md":          skill("shared"),
		".agents/skills/again":               "-> ../../.pith/skills/x",
		"repo/sub/flag/SKILL.md":             skill("flag"),
	})
	opts := approved()
	opts.SkillPaths = []string{"flag"}
	p := w.project("repo/sub", opts)
	equal(t, skillNames(p), "project-listed project near far listed ours pi shared flag")
	w.wantNotices(p.Notices, `skipping ~/.pi/agent/skills/y/SKILL.md: the skill "project" is already defined by ~/repo/sub/.pi/skills/x/SKILL.md`)
	equal(t, w.short(encode([]config.Source{p.Skills[1].Source, p.Skills[4].Source, p.Skills[8].Source})), `[`+
		`{"path":"~/repo/sub/.pi/skills/x/SKILL.md","source":"auto","scope":"project","origin":"top-level","baseDir":"~/repo/sub/.pi"},`+
		`{"path":"~/one.md","source":"local","scope":"user","origin":"top-level","baseDir":"~/.pith"},`+
		`{"path":"~/repo/sub/flag/SKILL.md","source":"local","scope":"temporary","origin":"top-level","baseDir":"~/repo/sub/flag"}]`)

	opts.NoSkills = true
	equal(t, skillNames(w.project("repo/sub", opts)), "flag")
}

func TestNoSkillsFromAboveTheProject(t *testing.T) {
	w := newWorld(t, files{"src/.agents/skills/x/SKILL.md": skill("above"), "src/git/.git/HEAD": "", "src/plain/file": ""})
	for dir, want := range map[string]string{"src": "above", "src/git": "", "src/plain": ""} {
		equal(t, skillNames(w.project(dir, approved())), want)
	}
}

func TestSkillFolders(t *testing.T) {
	w := newWorld(t, files{
		".pith/skills/README.md":               "No skill.",
		".pith/skills/a/SKILL.md":              "---\ndescription: d\n---\n",
		".pith/skills/a/inner/SKILL.md":        skill("no"),
		".pith/skills/b.md":                    "---\ndescription: d\n---\n",
		".pith/skills/group/c/SKILL.md":        skill("c"),
		".pith/skills/group/loose.md":          skill("no"),
		".pith/skills/group/loop":              "-> ..",
		".pith/skills/.hidden/SKILL.md":        skill("no"),
		".pith/skills/node_modules/x/SKILL.md": skill("no"),
		".pith/skills/.gitignore":              "# drafts\ndraft*/\n!draft-kept\n/c\n",
		".pith/skills/group/draft/SKILL.md":    skill("no"),
		".pith/skills/draft-kept/SKILL.md":     skill("kept"),
		".agents/skills/top.md":                skill("no"),
		".agents/skills/group/d.md":            skill("d"),
	})
	p := w.project("repo", config.ProjectOptions{})
	equal(t, skillNames(p), "a b kept c d")
	w.wantNotices(p.Notices)
}

func TestSkillFilters(t *testing.T) {
	for _, test := range []struct{ ours, pis, want string }{
		{`[]`, `[]`, "a b c d"},
		{`["!*"]`, `[]`, ""},
		{`["![ac]"]`, `[]`, "b d"},
		{`["!skills/**", "+skills/b", "+~/.agents/skills/d/SKILL.md"]`, `[]`, "b d"},
		{`["+skills/a", "-./skills/a/"]`, `[]`, "b c d"},
		{`[]`, `["!*"]`, "a b"},
		{`["+skills/c"]`, `["!*"]`, "a b c"},
		{`["~/more", "e*"]`, `[]`, "e a b c d"},
	} {
		w := newWorld(t, files{
			".pith/settings.json": `{"skills": ` + test.ours + `}`, ".pi/agent/settings.json": `{"skills": ` + test.pis + `}`,
			".pith/skills/a/SKILL.md": skill("a"), ".pith/skills/b/SKILL.md": skill("b"), ".pi/agent/skills/c/SKILL.md": skill("c"),
			".agents/skills/d/SKILL.md": skill("d"), "more/e/SKILL.md": skill("e"), "more/f/SKILL.md": skill("f"),
		})
		equal(t, skillNames(w.project("repo", config.ProjectOptions{})), test.want)
	}
}

func TestBrokenSkillCostsOnlyItself(t *testing.T) {
	w := newWorld(t, files{
		".pith/skills/a/SKILL.md": "No front matter.",
		".pith/skills/b/SKILL.md": "---\ndescription: one\ntwo\n---\n",
		".pith/skills/c":          "-> nowhere",
		".pith/skills/d/SKILL.md": "---\r\nname: My \"PDF\" tools\r\ndescription: Use when: \x1basked\r\ndisable-model-invocation: true\r\n---\r\n",
		".pith/skills/e/SKILL.md": "---\ndescription: " + strings.Repeat("é", 1025) + "\n---\n",
		"repo/notes.md":           "No front matter.",
		"repo/notes.txt":          "",
	})
	p := w.project("repo", config.ProjectOptions{SkillPaths: []string{"absent", "notes.txt", "notes.md"}})
	equal(t, skillNames(p), "My-PDF-tools e")
	equal(t, p.Skills[0], config.SkillFile{Name: "My-PDF-tools", Description: "Use when:  asked", Hidden: true, Source: p.Skills[0].Source})
	w.wantNotices(p.Notices,
		"skipping a broken link: stat ~/.pith/skills/c:", "from the command line: stat ~/repo/absent:", "notes.txt is neither",
		"a/SKILL.md: no description", "b/SKILL.md: line 3", "has 1025 characters", "notes.md: no description")
}

func TestSkillExpand(t *testing.T) {
	w := newWorld(t, files{".pith/skills/a/SKILL.md": skill("a")})
	s := w.project("repo", config.ProjectOptions{}).Skills[0]
	w.write(files{".pith/skills/a/SKILL.md": skill("a") + "added $1\n"})
	const block = "<skill name=\"a\" location=\"~/.pith/skills/a/SKILL.md\">\n" +
		"Relative paths in this skill start at ~/.pith/skills/a.\n\nbody\nadded $1\n</skill>"
	for args, want := range map[string]string{" ": block, " do it\n": block + "\n\ndo it"} {
		got, err := s.Expand(args)
		check(t, err)
		equal(t, w.short(got), want)
	}

	check(t, os.Remove(s.Source.Path))
	_, err := s.Expand("")
	w.wantError(err, "skill a: open ~/.pith/skills/a/SKILL.md")
}
