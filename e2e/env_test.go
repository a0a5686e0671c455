//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func (w *world) withEnvironment(name, text string) *world {
	return w.with("~/.pith/envs/"+name+"/env.yaml", text)
}

// withMarket serves a registry of two pages, and a skills directory.
func (w *world) withMarket() *world {
	const npm = `{"server":{"name":"com.example/db-mcp","version":"1.2.0","packages":[{"registryType":"mcpb","identifier":"x"},{"registryType":"npm","identifier":"db-mcp","version":"1.2.0",
		"environmentVariables":[{"name":"DB_KEY","isRequired":true}],"packageArguments":[{"type":"named","name":"--mode","value":"ro"}]}]}}`
	pages := map[string]string{
		"": npm + `,{"server":{"name":"a.b/gone","remotes":[{"url":"https://a.example"}]},"_meta":{"io.modelcontextprotocol.registry/official":{"status":"deleted"}}}],"metadata":{"nextCursor":"2"}`,
		"2": `{"server":{"name":"a.b/py","packages":[{"registryType":"pypi","identifier":"py","version":"2"}]}},
			{"server":{"name":"a.b/gopher","packages":[{"registryType":"go","identifier":"a.example/g","version":"3.0.0"}]}},
			{"server":{"name":"a.b/image","packages":[{"registryType":"oci","identifier":"a.example/i","version":"4"}]}},
			{"server":{"name":"a.b/far","remotes":[{"type":"sse","url":"https://a.example/sse","headers":[{"name":"X-Key","isSecret":true}]}]}},
			{"server":{"name":"a.b/odd","packages":[{"registryType":"npm","identifier":"odd","version":"1","environmentVariables":[{"name":"api-key","isRequired":true}]}]}},
			{"server":{"name":"a.b/found","packages":[{"registryType":"npm","identifier":"tavily-mcp","version":"5"}]}}]`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch r.URL.EscapedPath() {
		case "/v0.1/servers":
			_, _ = fmt.Fprint(out, `{"servers":[`+pages[r.FormValue("cursor")]+`}`)
		case "/v0.1/servers/com.example%2Fdb-mcp/versions/latest":
			_, _ = fmt.Fprint(out, npm)
		case "/api/search":
			_, _ = fmt.Fprint(out, `{"skills":[{"id":"o/r/tdd","skillId":"tdd","source":"o/r","installs":7},{"skillId":"x","source":"--evil"}]}`)
		default:
			http.NotFound(out, r)
		}
	}))
	w.t.Cleanup(server.Close)
	w.env = append(w.env, "PITH_MCP_REGISTRY="+server.URL, "SKILLS_API_URL="+server.URL)
	return w
}

func (w *world) answering(lines []string, args ...string) outcome {
	w.t.Helper()
	cmd := w.command(binary, args...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	return w.finish(cmd)
}

func TestCreateMixesCuratedSearchedAndCustom(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t).withMarket().with("~/code/x", "").
		with("~/.pith/curated/mine.yaml", "\uFEFFmcps:\r\n- {name: git, description: Mine, command: [my-git]}\r\n- {name: extra, url: 'https://a.example'}\r\n")
	o := w.answering([]string{
		"codex", "For: the API", "", "1,2", "2", "99", "s db", "1", "s db", "n", "1 2 3 4 5 6", "c", "own=A=env:B prog 'a b'", "r github", "d",
		"s test", "1", "pdf", "", "AGENTS.md, docs/a.md", "Be brief.", "nowhere", "~/code", "y",
	}, "env", "create", "api")
	Contains(t, o.stderr, "(user override)", "(yours)", "git is chosen already", `"99" is none`, "github needs the variable GITHUB_TOKEN", "nowhere is no folder", "odd is not added")
	Lacks(t, o.stderr, "gone", "evil")
	Equal(t, o.code, 0)
	Contains(t, w.pith("env", "show", "api").stdout, "For: the API", "git: my-git", "db: npx -y db-mcp@1.2.0 --mode ro DB_KEY=env:DB_KEY", "py: uvx py@2",
		"gopher: go run a.example/g@v3.0.0", "image: docker run -i --rm a.example/i:4", "far: https://a.example/sse X-Key=env:FAR_X_KEY",
		"tavily-mcp@5 TAVILY_API_KEY=env:TAVILY_API_KEY", "own: prog a b A=env:B", "tdd: o/r", "pdf: anthropics/skills", "docs/a.md", w.path("~/code"))
	Lacks(t, w.read("~/.pith/envs/api/env.yaml"), "github")
	w.fails("exists already", "env", "create", "api", "-y")
	w.fails("cannot name", "env", "create", "My_Env", "-y")

	w.pith("env", "create", "b", "--mcp", "com.example/db-mcp", "--mcp", "time", "--mcp", "time", "--skill", "o/r/s", "--prompt", "yes\n# no: 1")
	Equal(t, strings.Count(w.read("~/.pith/envs/b/env.yaml"), "type: local"), 2)
	Contains(t, w.pith("env", "show", "b").stdout, "yes # no: 1", "db-mcp@1.2.0")
	Contains(t, w.pith("env", "list").stdout, "api  codex", "b    pith")

	o = w.answering([]string{"", "", "", "s db", "time", "", "", "", "", "", ""}, "env", "create", "c", "--offline")
	Contains(t, o.stderr+o.stdout, "pith is offline", "c is in ~/.pith/envs/c/env.yaml")
	Contains(t, w.answering([]string{"pi"}, "env", "create", "d").stderr, "d is not made")
	w.fails("--yes", "env", "delete", "c")
	w.pith("env", "delete", "c", "-y")
	w.fails(`no environment "c"`, "env", "up", "c")
}

func TestABadEnvironmentIsReportedWithItsLine(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	for text, want := range map[string]string{
		"name: a\n\nmodl: x":                          "env.yaml:3: modl is unknown; did you mean model?",
		"name: a\nmodel: x\n  prompt: y":              "env.yaml:3: this is not valid YAML",
		"name: a\nmodel: x\nrules: [a\nprompt: 'y":    "this is not valid YAML",
		"name: a\nmcp:\n\ta: 1":                       "env.yaml:3: this is not valid YAML",
		"mcp:\n  a:\n    type: remote":                "env.yaml:2: mcp.a needs either a command",
		"permissions:\n  bash:\n    'rm *': never":    "env.yaml:3: permissions.bash.rm * must be one of allow, ask, deny",
		"permissions: {network: {allow: [http://a]}}": "env.yaml:1: permissions.network.allow[0] must be like example.com",
		"model: a\nmodel: b":                          "env.yaml:2: ",
		"model: a\n---\nprompt: b":                    "env.yaml:2: a second document",
		"mcp: {a: {url: 'http://a.example?k=env:K'}}": "cannot refer to a variable",
		"version: 2": "is of version 2",
	} {
		w.withEnvironment("a", text).fails(want, "env", "up", "a")
		w.fails("exists already", "env", "create", "a", "-y")
		Equal(t, w.read("~/.pith/envs/a/env.yaml"), text)
	}
	Contains(t, w.pith("env", "list").stdout, "BROKEN")
	w.withEnvironment("a", "version: 2")
	w.env = append(w.env, "EDITOR=sed -i s/2/1/")
	w.pith("env", "edit", "a")
	Lacks(t, w.pith("env", "list").stdout, "BROKEN")
}

// gardening is an environment with all parts, beside a user's own server and skill.
func gardening(t *testing.T, agent, agentDir string) (w *world, inside, outside *MCP) {
	inside = StartMCP(t, MCPTool{Name: "dig"})
	outside = StartMCP(t, MCPTool{Name: "other"})
	w = newWorld(t).with("~/garden/notes.md", "RULE ONE").with("~/garden/AGENTS.md", "RULE TWO").with(agentDir+"/APPEND_SYSTEM.md", "MY OWN").
		with("~/prune/SKILL.md", "---\nname: prune\ndescription: Cuts roses\n---\n").with(agentDir+"/skills/sow/SKILL.md", "---\nname: sow\ndescription: Sows\n---\n").
		with(agentDir+"/mcp.json", `{"mcpServers":{"mine":{"url":"`+outside.URL+`","exposure":"direct"}}}`).
		withEnvironment("garden", fmt.Sprintf(`
agent: %s
model: local/m2
prompt: FROM THE FILE
workdir: ~/garden
rules: [{path: notes.md}, ./AGENTS.md, missing.md]
skills: [~/prune]
mcp:
  shed: {type: remote, url: %s, exposure: direct, headers: {Authorization: Bearer env:SHED_KEY, X-Unset: env:UNSET}}
  all: {command: [%s], exposure: direct, env: {RENAMED: env:SHED_KEY, PLAIN: "!$5"}}
permissions: {bash: {"rm *": deny}}
`, agent, inside.URL, Everything(t)))
	w.write(agentDir+"/models.json", w.modelsJSON())
	w.env = append(w.env, "SHED_KEY=hush")
	return w, inside, outside
}

func TestUpGivesTheAgentTheEnvironment(t *testing.T) {
	t.Parallel()
	for agent, dir := range map[string]string{"pith": "~/.pith", "pi": "~/.pi/agent"} {
		needPi(t)
		w, inside, outside := gardening(t, agent, dir)
		before := w.read(dir + "/mcp.json")
		w.model.Then(Use("mcp__all__get_env", `{}`), bashCall("printf $PWD; grep -rl hush ~/.pith/env-launches"), bashCall("rm notes.md"), Say("done"))
		o := w.pith("env", "up", "garden", "--prompt", "FROM THE FLAG", "-x", "--", "--offline", "go")
		Equal(t, o.stdout, "done\n")
		Contains(t, o.stderr, "UNSET is not set, and the server shed needs it", "missing.md")
		last := w.model.Last()
		_, rest, _ := strings.Cut(last.System(), "FROM THE FLAG")
		Contains(t, rest, "RULE ONE", "RULE TWO", "MY OWN", "Cuts roses")
		Equal(t, strings.Count(last.System(), "RULE TWO"), 1)
		Lacks(t, last.System(), "FROM THE FILE", "Sows")
		Contains(t, last.Model+last.ToolNames(), "m2", "mcp__shed__dig")
		Contains(t, last.Chat(), `"RENAMED": "hush"`, `"PLAIN": "!$5"`, w.path("~/garden")+"\n\nCommand exited with code 1")
		Equal(t, inside.Requests("initialize")[0].Header.Get("Authorization"), "Bearer hush")
		Equal(t, len(outside.Requests("initialize")), 0)
		Equal(t, w.has("~/garden/notes.md"), agent == "pith")
		Equal(t, strings.Contains(o.stderr, "NOT in force"), agent == "pi")
		Equal(t, w.read(dir+"/mcp.json"), before)
		Contains(t, w.pith("env", "clean").stdout, "nothing")
	}
}

// TestAdaptersGenerateOnlyOverrides has the forms that the real agents were seen to take.
func TestAdaptersGenerateOnlyOverrides(t *testing.T) {
	t.Parallel()
	for agent, want := range map[string][]string{
		"claude-code": {"--strict-mcp-config", "--append-system-prompt-file", `"Authorization":"Bearer ${SHED_KEY}"`, `"deny":["Bash(rm *)"]`, "--plugin-dir="},
		"opencode":    {`"mine":{"enabled":false}`, `"environment":{"RENAMED":"{env:SHED_KEY}"`, `"skill":{"*":"deny","prune":"allow"}`, `"instructions":["`},
		"codex":       {"mine = {command = 'true', enabled = false}", "env_http_headers = {Authorization", `export RENAMED=`, "developer_instructions=", "MY OWN", "Cuts roses"},
	} {
		w, _, _ := gardening(t, `{name: `+agent+`, command: [sh, -c, 'echo "$@" "$OPENCODE_CONFIG_CONTENT"; find ~/.pith/env-launches -type f -exec cat {} +', sh]}`, "~/.pith")
		w.with("~/.config/opencode/opencode.jsonc", `{"mcp":{"mine":{},}} // x`).with("~/.codex/config.toml", "developer_instructions='MY OWN'\n[mcp_servers.mine]\ncommand='x'")
		generated := w.pith("env", "garden").stdout
		Contains(t, generated, append(want, "FROM THE FILE", "RULE ONE", "local/m2")...)
		Lacks(t, generated, "hush")
	}
}

func TestAnyOtherAgentRunsByItsCommandLine(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t).withEnvironment("a", `
env: {name: a}
workdir: gone
agent: {command: [sh, -c, 'printf "[%s]" "$PWD" "$A" "$@"; exit 7', sh], args: [-v], prompt_flag: --say, exit_subcommand: run, env: {A: "env:HOME"}}
permissions: {network: {deny: [a.example]}}`)
	o := w.finish(w.command(binary, "env", "up", "a", "-x", "-p", "it's $HOME", "--", "more"))
	Equal(t, o.stdout, "["+w.dir+"]["+w.home+"][run][-v][--say][it's $HOME][more]")
	Equal(t, o.code, 7)
	Contains(t, o.stderr, "gone is no folder", "network rules and mounts of a are NOT in force")
	w.withEnvironment("b", "agent: no-such-agent").fails("no-such-agent is not installed", "env", "up", "b")
}

func TestUpInstallsMissingSkillsWithTheRealInstaller(t *testing.T) {
	t.Parallel()
	NeedIsolation(t)
	needProgram(t, "skills")
	w := newWorld(t).with("~/source/skills/weed/SKILL.md", "---\nname: weed\ndescription: Pulls weeds\n---\nx")
	w.withEnvironment("a", fmt.Sprintf("skills: [{name: weed, package: %s}, {name: absent, package: %[1]s}]", w.path("~/source"))).model.Always(Say("ok"))
	Contains(t, w.pith("env", "up", "a", "--offline", "-x", "--", "hi").stderr, "weed is left out: it is not installed, and pith is offline")
	Contains(t, w.pith("env", "up", "a", "-x", "--", "hi").stderr, "Installing the skill weed", "absent is left out: the installer said")
	NoError(t, os.RemoveAll(w.path("~/source")))
	Lacks(t, w.pith("env", "up", "a", "-x", "--", "hi").stderr, "weed from")
	Contains(t, w.model.Last().System(), "Pulls weeds")
	Equal(t, w.has(".agents") || w.has("~/.agents") || w.has("skills-lock.json"), false)
}

func TestAProjectsEnvironmentGoesThroughTheGate(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t).with(".pi/envs/a/env.yaml", "agent: sh run.sh").with("run.sh", "touch ran")
	w.git("init", "-q")
	w.git("commit", "-qm", "first", "--allow-empty")
	w.fails("not trusted", "env", "up", "a", "--worktree", "b")
	Equal(t, w.has("ran") || w.has("../project-b"), false)
	Contains(t, w.pith("trust").stdout, "| agent: sh run.sh")
	w.pith("env", "up", "a")
	Equal(t, w.has("ran"), true)
	w.with("run.sh", "touch other").fails("you have not approved environment a", "env", "up", "a")
	w.withEnvironment("a", "agent: 'true'").pith("env", "up", "a")
	Equal(t, w.has("other"), false)

	w.write(".pi/envs/pith/env.yaml", ReadFile(t, "../.pi/envs/pith/env.yaml"))
	Contains(t, w.pith("env", "show", "pith").stdout, "Work on pith itself")
}

func TestAWorktreeWithWorkIsNeverRemoved(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t).with("sub/a", "1").withEnvironment("a", "{workdir: sub, agent: sh -c}")
	w.git("init", "-q", "-b", "main")
	w.git("add", ".")
	w.git("commit", "-qm", "first")
	in := func(script string) outcome { return w.pith("env", "up", "a", "-w", "fix/it", "--", script) }
	Equal(t, in("pwd; echo 2 >a; git -c user.name=a -c user.email=a@b commit -qam second").stdout, w.dir+"-fix-it/sub\n")
	Equal(t, w.has("../project-fix-it"), false)
	Contains(t, in("cp a new").stderr, "stays: it has work that is not committed")
	Equal(t, in("cat new").stdout+w.read("sub/a"), "2\n1")
	for _, branch := range []string{"main", "fix"} {
		w.fails("cannot make the worktree", "env", "up", "a", "-w", branch, "--", "true")
	}

	first := w.start("env", "up", "a", "-w", "b", "--", "touch ~/first; read line || true")
	w.awaitFile("~/first")
	second := w.start("env", "up", "a", "-w", "b", "--", "touch ~/second; read line || true")
	w.awaitFile("~/second")
	NoError(t, first.stdin.Close())
	first.says("stays: another launch works in it")
	NoError(t, second.stdin.Close())
}

func TestALongerPatternIsAnExceptionAndTheUsersModeHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a", "A").with("b", "B").with("~/.pith/settings.json", `{"permissions":{"defaultMode":"default","allow":["Bash(touch *)"]}}`).
		withEnvironment("a", `permissions: {bash: {"*": deny, "ls *": allow}, filesystem: {read: {"*": deny, a: allow}}}`)
	for _, test := range []struct {
		call Reply
		want string
	}{
		{bashCall("ls a"), "a\n"}, {bashCall("ls; echo a"), "denies it"}, {bashCall("touch c"), "denies it"}, {bashCall("$x"), "refused"},
		{readCall("a"), "A"}, {readCall("b"), "denies it"}, {writeCall("a"), "no rule allows it"},
	} {
		Contains(t, w.outcomeOf("go", test.call, "env", "up", "a", "--"), test.want)
	}
}
