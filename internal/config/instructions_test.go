package config_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config"
)

// contextOf lists the context files inside the world as "path=content".
func (w *world) contextOf(p *config.Project) []string {
	var list []string
	for _, file := range p.ContextFiles {
		if rel, ok := strings.CutPrefix(w.short(file.Path), "~/"); ok {
			list = append(list, rel+"="+file.Content)
		}
	}
	return list
}

func TestContextFiles(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  []string
	}{
		"order and precedence": {
			files{
				".pith/CLAUDE.md": "ours", ".pi/agent/AGENTS.md": "x", "CLAUDE.md": "\xef\xbb\xbfhome\r\n",
				"repo/AGENTS.md": "root", "repo/CLAUDE.md": "beside", "repo/a/CLAUDE.md": "x", "repo/a/AGENTS.override.md": "a", "repo/a/AGENTS.md": "x",
				"repo/a/below/AGENTS.md": "x",
			},
			[]string{".pith/CLAUDE.md=ours", "CLAUDE.md=home\n", "repo/AGENTS.md=root", "repo/CLAUDE.md=beside", "repo/a/AGENTS.override.md=a"},
		},
		"Pi's":            {files{".pi/agent/AGENTS.md": "Pi's", "repo/a/x": ""}, []string{".pi/agent/AGENTS.md=Pi's"}},
		"empty one hides": {files{"repo/a/AGENTS.override.md": "", "repo/a/AGENTS.md": "x"}, nil},
		"folder":          {files{"repo/a/AGENTS.md/x": "", "repo/a/CLAUDE.md": "c"}, []string{"repo/a/CLAUDE.md=c"}},
		"link inside":     {files{"repo/a/AGENTS.md": "-> ../rules.md", "repo/rules.md": "r"}, []string{"repo/a/AGENTS.md=r"}},
		"same file twice": {files{".pith/AGENTS.md": "-> ../repo/a/AGENTS.md", "repo/a/AGENTS.md": "r"}, []string{".pith/AGENTS.md=r"}},
		"nested worktree": {
			files{"repo/a/.git": "gitdir: ../.git/worktrees/a\n", "repo/AGENTS.md": "main", "repo/a/AGENTS.md": "branch"},
			[]string{"repo/a/AGENTS.md=branch"},
		},
		"submodule": {
			files{"repo/a/.git": "gitdir: ../.git/modules/a\n", "repo/AGENTS.md": "outer", "repo/a/AGENTS.md": "inner"},
			[]string{"repo/AGENTS.md=outer", "repo/a/AGENTS.md=inner"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, test.files)
			p := w.project("repo/a", config.ProjectOptions{})
			equal(t, w.contextOf(p), test.want)
			w.wantNotices(p.Notices)
			equal(t, len(w.project("repo/a", config.ProjectOptions{NoContextFiles: true}).ContextFiles), 0)
		})
	}
}

func TestContextLinkOutsideIsNotFollowed(t *testing.T) {
	for _, test := range []struct{ dir, target string }{
		{"repo", "../private"}, {"repo", ".git/config"}, {"repo", "hop/private"}, {"plain", "../private"},
	} {
		w := newWorld(t, files{"private": "p", "repo/.git/config": "p", "repo/hop": "-> ..", test.dir + "/AGENTS.md": "-> " + test.target})
		p := w.project(test.dir, config.ProjectOptions{})
		equal(t, w.contextOf(p), nil)
		w.wantNotices(p.Notices, "skipping ~/"+test.dir+"/AGENTS.md: it links to")
		equal(t, w.contextOf(w.project(test.dir, approved())), nil)
	}
}

func TestOversizedInstructions(t *testing.T) {
	w := newWorld(t, files{"repo/AGENTS.md": strings.Repeat("x", textfile.MaxSize+1), ".pith/SYSTEM.md": "-> ../repo/AGENTS.md"})
	w.wantNotices(w.project("repo", config.ProjectOptions{}).Notices, "SYSTEM.md is over the limit", "AGENTS.md is over the limit")
	_, err := w.user().LoadProject(w.path("repo"), config.ProjectOptions{SystemPrompt: "AGENTS.md"})
	w.wantError(err, "--system-prompt: ~/repo/AGENTS.md is over the limit")
}

func TestSystemPrompts(t *testing.T) {
	w := newWorld(t, files{
		".pi/agent/SYSTEM.md": "Pi's", ".pi/agent/APPEND_SYSTEM.md": "Pi's more", ".pith/SYSTEM.md": "ours",
		"repo/.pi/APPEND_SYSTEM.md": "project's more", "repo/p.md": "from a file", "repo/docs/x": "",
	})
	long := strings.Repeat("long text ", 1000)
	for want, opts := range map[string]config.ProjectOptions{
		"ours|Pi's more":             {},
		"ours|project's more":        approved(),
		"from a file|Pi's more":      {SystemPrompt: "p.md"},
		"docs|text\n\nfrom a file":   {SystemPrompt: "docs", AppendSystemPrompt: []string{"text", "", "~/repo/p.md"}},
		long + "|a\x00not a path/..": {SystemPrompt: long, AppendSystemPrompt: []string{"a\x00not a path/.."}},
	} {
		p := w.project("repo", opts)
		equal(t, p.SystemPrompt+"|"+p.AppendSystemPrompt, want)
	}
}
