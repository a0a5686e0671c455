//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// onlyMatch returns the one path that a pattern matches.
func onlyMatch(t testing.TB, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) != 1 {
		t.Fatalf("want one %s, got %q, %v", pattern, paths, err)
	}
	return paths[0]
}

func TestAnExportReplacesOnlyAnExportedPage(t *testing.T) {
	t.Parallel()
	const site = "<!doctype html>\n<h1>My site</h1>"
	w := newWorld(t).with("index.html", site).with("empty.html", "")
	w.write("s.jsonl", w.fixture("tools"))
	w.link("link.html", "index.html")
	for name, args := range map[string][]string{
		"--export":          {"--export", "s.jsonl", "index.html"},
		"--export --redact": {"--export", "s.jsonl", "--redact", "index.html"},
		"/export":           {"--session", "s.jsonl", "-p", "/export index.html"},
		"through a link":    {"--export", "s.jsonl", "link.html"},
	} {
		t.Run(name, func(t *testing.T) {
			Contains(t, w.finish(w.command(binary, args...)).stderr, "name another file")
			Equal(t, w.read("index.html"), site)
		})
	}
	w.start("--mode", "rpc", "--no-session").refuses("export_html", `"outputPath":"index.html"`, "name another file")

	w.pith("--export", "s.jsonl", "empty.html")
	w.pith("--session", "s.jsonl", "-p", "/name Renamed", "/export empty.html")
	Contains(t, w.read("empty.html"), "Renamed")
	Equal(t, strings.Count(w.read("empty.html"), "<!doctype html>"), 1)
	Contains(t, w.pith("--export", "s.jsonl", "/dev/stdout").stdout, "Fixed add.")
}

func TestAChangedPackageIsKept(t *testing.T) {
	t.Parallel()
	changes := map[string]struct{ script, check string }{
		"an edit":                   {"echo mine >>prompts/sow.md", "cat prompts/sow.md"},
		"a new file":                {"echo mine >data.json", "cat data.json"},
		"a commit on a side branch": {"git branch side $(git -c user.name=a -c user.email=a@b commit-tree -m mine HEAD^{tree})", "git log side"},
		"an install with no record": {"echo mine >data.json; rm $PWD.sum", "cat data.json"},
		"nothing":                   {"git status; touch .git/index", ""},
	}
	for _, verb := range []string{"install", "update", "remove"} {
		for name, change := range changes {
			t.Run(verb+" after "+name, func(t *testing.T) {
				w := emptyWorld(t).with("~/source/prompts/sow.md", "One").with("~/source/package.json", "{}")
				in := func(dir, script string) string {
					return w.succeed(w.command("sh", "-ec", `cd "$0"; `+script, dir)).stdout
				}
				in(w.path("~/source"), repository+"git add .; git commit -qm one")
				source := "file://" + w.path("~/source")
				w.pith("install", source)
				folder := filepath.Dir(onlyMatch(t, w.path("~/.pith/packages/*/prompts")))
				in(folder, change.script)

				said := w.pith(verb, source).stderr
				if verb == "remove" {
					Equal(t, in(w.path("~/.pith/packages"), "ls -A"), "")
				} else {
					Equal(t, ReadFile(t, folder+"/prompts/sow.md"), "One")
				}
				if change.check == "" {
					Equal(t, w.has("~/.pith/replaced"), false)
					return
				}
				kept := onlyMatch(t, w.path("~/.pith/replaced/*"))
				Contains(t, said, "it is kept in "+kept)
				Contains(t, in(kept, change.check), "mine")
			})
		}
	}
}

func TestDeletingAnEnvironmentLeavesTheUsersFiles(t *testing.T) {
	t.Parallel()
	t.Run("beside its file", func(t *testing.T) {
		w := emptyWorld(t).withEnvironment("a", "agent: sh").with("~/.pith/envs/a/rules.md", "mine")
		Contains(t, w.pith("env", "delete", "a", "-y").stderr, "~/.pith/envs/a stays")
		Equal(t, w.read("~/.pith/envs/a/rules.md"), "mine")
		w.fails("there is no environment", "env", "show", "a")
	})
	t.Run("behind a link", func(t *testing.T) {
		w := emptyWorld(t).with("~/dotfiles/a/env.yaml", "agent: sh").withEnvironment("other", "agent: sh")
		NoError(t, os.Symlink(w.path("~/dotfiles/a"), w.path("~/.pith/envs/a")))
		w.pith("env", "delete", "a", "-y")
		Equal(t, w.read("~/dotfiles/a/env.yaml"), "agent: sh")
		w.fails("there is no environment", "env", "show", "a")
	})
	t.Run("and no empty folder", func(t *testing.T) {
		w := emptyWorld(t).withEnvironment("a", "agent: sh")
		Equal(t, w.pith("env", "delete", "a", "-y").stderr, "")
		Equal(t, w.has("~/.pith/envs/a"), false)
	})
}

func TestWhatWasSavedInAnEditorThatFailsIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, `EDITOR=f() { printf ' and more' >>"$1"; false; }; f`)
	s := w.terminal(300, 24)
	s.typeIn("precious")
	s.press("C-g")
	s.shows("What you saved is in")
	file := onlyMatch(t, w.path("../tmp/pith-prompt-*"))
	s.shows(file)
	Equal(t, ReadFile(t, file), "precious and more")
}
