package sandbox_test

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func (s *site) denyReading(dir, glob string) *sandbox.Denial {
	denials := &s.options.Policy.Denials
	*denials = append(*denials, sandbox.Denial{Name: "the rule", Files: sandbox.Pattern{Dir: dir, Glob: glob}})
	return &(*denials)[len(*denials)-1]
}

func (s *site) denyChanging(dir, glob string) { s.denyReading(dir, glob).Readable = true }

func TestDenialHidesFiles(t *testing.T) {
	for name, c := range map[string]struct{ dir, glob, file string }{
		"name":                  {".", "**/.env", ".env"},
		"name deep down":        {".", "**/.env", "a/b/c/d/.env"},
		"other case":            {".", "**/.env", "a/.ENV"},
		"ending":                {".", "**/*.{pem,key}", "a/server.key"},
		"folder":                {"keys", "**", "keys/a/b"},
		"folder by name":        {".", "**/keys/**", "a/keys/b"},
		"whole path":            {"a/b", "", "a/b"},
		"in a protected folder": {".", "**/*.local.json", ".claude/settings.local.json"},
		"in a package":          {"node_modules/a", "key", "node_modules/a/key"},
		"in a readable folder":  {"~", "**/*.pem", "../readable/a/b.pem"},
		"in a writable folder":  {"~/writable", "**", "../writable/a"},
	} {
		for mode, readOnly := range map[string]bool{"": false, ", read-only": true} {
			t.Run(name+mode, func(t *testing.T) {
				s := newSite(t)
				s.outside("mkdir -p ~/readable ~/writable $(dirname " + c.file + "); echo TOKEN=hush >" + c.file + "; echo TOKEN=open >code")
				s.options.Policy = sandbox.Policy{ReadOnly: readOnly, Readable: []string{"~/readable"}, Writable: []string{"~/writable"}}
				s.denyReading(c.dir, c.glob)
				s.open()
				output := s.fails("cat ./" + c.file)
				Lacks(t, output, "hush")
				Contains(t, output, "[pith] the sandbox refuses", "the rule denies it")
				ErrorContains(t, s.readError(c.file), "the rule denies it")
				ErrorContains(t, s.write(c.file), "the rule denies it")
				Equal(t, s.works("grep -rhs TOKEN ~ || :"), "TOKEN=open\n")
				s.fails("rm " + c.file + " || mv " + c.file + " moved")
				Equal(t, s.outside("cat "+c.file), "TOKEN=hush\n")
			})
		}
	}
}

func TestDenialFollowsItsFiles(t *testing.T) {
	t.Run("link", func(t *testing.T) {
		s := newSite(t)
		s.outside("echo hush >real; ln -s real .env")
		s.denyReading(".", "**/.env")
		Lacks(t, s.open().fails("cat .env real"), "hush")
	})
	t.Run("renamed folder", func(t *testing.T) {
		s := newSite(t)
		s.outside("mkdir a b; echo hush | tee a/.env >b/key")
		s.denyReading(".", "**/.env")
		s.denyReading("b", "key")
		s.open().works("mv a moved")
		s.fails("mv b elsewhere")
		Lacks(t, s.fails("cat moved/.env"), "hush")
	})
	for name, script := range map[string]string{"while nothing runs": ":", "while a server runs": "sleep 300 &"} {
		t.Run("written "+name, func(t *testing.T) {
			s := newSite(t)
			s.outside("touch .env")
			s.denyReading(".", "**/.env")
			s.open().works(script)
			s.outside("echo hush >new; mv new .env")
			Lacks(t, s.fails("cat .env"), "hush")
			s.works(script)
			s.outside("mkdir a; echo hush >a/.env")
			Lacks(t, s.fails("cat a/.env"), "hush")
			Equal(t, s.outside("cat .env a/.env"), "hush\nhush\n")
		})
	}
	t.Run("exception", func(t *testing.T) {
		s := newSite(t)
		s.outside("mkdir conf; echo hush >conf/real; echo open >conf/example")
		s.denyReading("conf", "**").Except = []sandbox.Pattern{{Dir: "conf", Glob: "example"}}
		Equal(t, s.open().works("grep -rhs . conf || :"), "open\n")
		NoError(t, s.readError("conf/example"))
	})
}

func TestDenialKeepsFilesFromChanges(t *testing.T) {
	for name, c := range map[string]struct{ dir, glob, file string }{
		"folder":        {"vendor", "**", "vendor/a/b"},
		"name":          {".", "**/*.lock", "a/deps.lock"},
		"packages":      {".", "**/node_modules/**", "node_modules/a/b"},
		"one package":   {"node_modules/a", "**", "node_modules/a/b"},
		"whole project": {".", "**", "a/b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.outside("git init -q; mkdir -p $(dirname " + c.file + "); echo old >" + c.file + "; git add -A; git commit -qm first")
			s.denyChanging(c.dir, c.glob)
			s.open()
			Contains(t, s.fails("echo new >"+c.file), "the rule denies it")
			ErrorContains(t, s.write(c.file), "the rule denies it")
			s.fails("rm -r $(dirname " + c.file + ")")
			s.works("git rm -qr " + c.file + " || :; git commit -q --allow-empty -m second")
			Equal(t, s.works("cat "+c.file), "old\n")
		})
	}
	t.Run("new file", func(t *testing.T) {
		s := newSite(t)
		s.denyChanging(".", "**/*.lock")
		Contains(t, s.open().works("touch deps.lock"), "was moved to", "change the rule")
		Equal(t, s.has("deps.lock"), false)
	})
	t.Run("links out of the folder", func(t *testing.T) {
		s := newSite(t)
		s.outside("mkdir node_modules lib; ln -s ../lib node_modules/lib")
		s.denyChanging(".", "**/node_modules/**")
		Equal(t, s.open().works("touch lib/new"), "")
	})
}

func TestGitWorksBesideDenials(t *testing.T) {
	s := newSite(t)
	s.outside("git init -q; mkdir keys; echo hush | tee keys/a >key; touch a; git add -A; git commit -qm first; echo hush >.env")
	s.outside("mkdir -p ~/.config/git; echo '*.log' >~/.config/git/ignore; touch a.log")
	s.denyReading(".", "**/.env")
	s.denyReading("keys", "**")
	s.denyReading(".git", "**")
	s.denyChanging(".git", "**")
	s.open().works("echo two >a; git commit -qam second; touch b; git add -A; git commit -qm third")
	Equal(t, s.outside("git ls-tree -r --name-only HEAD"), "a\nb\nkey\nkeys/a\n")

	s.denyReading("key", "")
	Contains(t, s.open().fails("echo three >a; git commit -qam fourth"), "commit without -a")
	s.works("git add a; git commit -qm fourth")
	Equal(t, s.outside("git show HEAD:key HEAD:a"), "hush\nthree\n")
}

func TestLandlockEnforcesDenialsWhereItCan(t *testing.T) {
	s := newSite(t)
	s.outside("mkdir ~/readable; echo hush | tee .env >~/readable/.env")
	s.options.Policy.Readable = []string{"~/readable"}
	s.denyReading("~", "**/.env")
	Lacks(t, s.openLandlock().fails("cat ~/readable/.env"), "hush")
	ErrorContains(t, s.readError(".env"), "the rule denies it")
}

func TestDenialThatCannotBeEnforcedIsAnError(t *testing.T) {
	needBubblewrap(t)
	for want, glob := range map[string]string{"denies reading the whole project": "**", "matches 1001 separate files": "*.log", "malformed": "[a"} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.outside("seq -f %g.log 1001 | xargs touch")
			s.denyReading(".", glob)
			_, err := sandbox.Open(t.Context(), "local", s.options)
			ErrorContains(t, err, "the rule", want)
		})
	}
}
