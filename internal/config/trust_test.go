package config_test

import (
	"errors"
	"testing"

	"github.com/pith/pith/internal/config"
)

func TestClosestAnswerWins(t *testing.T) {
	w := newWorld(t, files{"a/b/c/file": "", "link": "-> a/b"})
	w.write(files{".pi/agent/trust.json": encode(map[string]any{w.path("a"): false, w.path("a/b"): false, w.path("a/b/c"): nil})})
	u := w.user()
	check(t, u.SaveTrust(u.Approval(w.path("a")), true))
	for dir, want := range map[string][2]bool{
		"a": {true, true}, "a/new": {true, true}, "a/b/c": {false, true}, "link": {false, true}, "ab": {false, false},
	} {
		trusted, known, err := u.Trust(w.path(dir))
		check(t, err)
		equal(t, [2]bool{trusted, known}, want)
	}
	check(t, u.SaveTrust(u.Approval(w.path("link")), true))
	equal(t, w.short(w.read(".pith/trust.json")), "{\n  \"~/a\": true,\n  \"~/a/b\": true\n}\n")
}

func TestGateOrder(t *testing.T) {
	yes, no := new(true), new(false)
	for name, test := range map[string]struct {
		flag, stored *bool
		fallback     string
		want, asked  bool
	}{
		"flag approves":  {flag: yes, stored: no, fallback: "never", want: true},
		"flag refuses":   {flag: no, stored: yes, fallback: "always"},
		"stored yes":     {stored: yes, fallback: "never", want: true},
		"stored no":      {stored: no, fallback: "always"},
		"always":         {fallback: "always", want: true},
		"never":          {fallback: "never"},
		"left to decide": {fallback: "ask", want: true, asked: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{".pith/settings.json": `{"defaultProjectTrust": "` + test.fallback + `"}`, "repo/.pi/SYSTEM.md": "theirs"})
			if test.stored != nil {
				check(t, w.user().SaveTrust(w.user().Approval(w.path("repo")), *test.stored))
			}
			asked := false
			p := w.project("repo", config.ProjectOptions{Approve: test.flag, Ask: func(config.Approval) (bool, error) {
				asked = true
				return true, nil
			}})
			equal(t, []bool{p.Trusted, p.SystemPrompt != "", asked}, []bool{test.want, test.want, test.asked})
			w.wantNotices(p.Notices)
		})
	}
}

func TestAnswerIsStored(t *testing.T) {
	for _, answer := range []bool{true, false} {
		w := newWorld(t, files{"repo/sub/.pi/settings.json": "", "repo/.agents/skills/a/SKILL.md": skill("a")})
		asked := 0
		opts := config.ProjectOptions{Ask: func(a config.Approval) (bool, error) {
			asked++
			equal(t, a.Dir, w.path("repo"))
			equal(t, a.Files, []string{"sub/.pi/settings.json", ".agents/skills"})
			return answer, nil
		}}
		for range 2 {
			equal(t, w.project("repo/sub", opts).Trusted, answer)
		}
		equal(t, asked, 1)
	}
}

func TestFailedQuestionStoresNothing(t *testing.T) {
	w := newWorld(t, files{"repo/.pi/settings.json": ""})
	_, err := w.user().LoadProject(w.path("repo"), config.ProjectOptions{Ask: func(config.Approval) (bool, error) {
		return true, errors.New("interrupted")
	}})
	w.wantError(err, "interrupted")
	_, known, err := w.user().Trust(w.path("repo"))
	check(t, err)
	equal(t, known, false)
}

func TestUntrustedProjectIsNotRead(t *testing.T) {
	w := newWorld(t, files{
		"repo/.pi/settings.json": `{"sessionDir": broken`, "repo/.pi/APPEND_SYSTEM.md": "x", "repo/.pi/mcp.json": "{}",
		"repo/.pi/prompts/a.md": "x", "repo/.agents/skills/a/SKILL.md": skill("a"),
	})
	p := w.project("repo", config.ProjectOptions{})
	w.wantNotices(p.Notices, "not loading .pi/settings.json, .pi/APPEND_SYSTEM.md, .pi/prompts, .pi/mcp.json, .agents/skills: "+
		"this project is not trusted; pass --approve for one run, or run `pith trust`",
		"the rules of this project are not all in force")
	equal(t, p.Settings, w.user().Settings())
	equal(t, p.ThemePaths, w.user().ThemePaths())
	equal(t, p.Trusted, false)
	equal(t, len(p.SystemPrompt)+len(p.AppendSystemPrompt)+len(p.Skills)+len(p.Templates)+len(p.MCPServers)+len(p.Extensions), 0)

	_, err := w.user().LoadProject(w.path("repo"), approved())
	w.wantError(err, "~/repo/.pi/settings.json:1:16:")
}

func TestUsersOwnFilesNeedNoTrust(t *testing.T) {
	w := newWorld(t, files{
		".agents/skills/a/SKILL.md": skill("a"), ".pi/agent/settings.json": "{}",
		"repo/.pi/notes.txt": "", "own/.pi/settings.json": "{}",
	})
	opts := config.ProjectOptions{Ask: func(config.Approval) (bool, error) { return false, errors.New("asked") }}
	for _, dir := range []string{"", "repo"} {
		equal(t, w.project(dir, opts).Skills[0].Source.Scope, "user")
	}
	w.vars["PITH_DIR"] = w.path("own/.pi")
	w.wantNotices(w.project("own", opts).Notices)
}

func TestBrokenTrustStoreRefuses(t *testing.T) {
	const broken = `{"/a": "yes"}`
	w := newWorld(t, files{
		".pith/trust.json": broken, ".pith/settings.json": `{"defaultProjectTrust": "always"}`, "repo/.pi/SYSTEM.md": "x",
	})
	p := w.project("repo", config.ProjectOptions{})
	equal(t, p.Trusted, false)
	w.wantNotices(p.Notices, "cannot be read: ~/.pith/trust.json:1:8: /a must be true or false")
	w.wantError(w.user().SaveTrust(w.user().Approval(w.path("repo")), true), "trust.json:1:8:")
	equal(t, w.read(".pith/trust.json"), broken)
}

func TestServerApproval(t *testing.T) {
	const url = "http://127.0.0.1:8080"
	w := newWorld(t, nil)
	u := w.user()
	equal(t, u.ServerApproved(url, 0), false)
	for _, owner := range []int{0, -1} {
		check(t, u.ApproveServer(url, owner))
		for _, uid := range []int{-1, 0, 1000} {
			equal(t, u.ServerApproved(url, uid), uid == owner)
		}
		equal(t, u.ServerApproved(url+"1", owner), false)
	}

	w.write(files{".pith/servers.json": `{"` + url + `": "root"}`})
	equal(t, u.ServerApproved(url, 0), false)
	w.wantError(u.ApproveServer(url+"1", 0), "servers.json:1:27:")
}
