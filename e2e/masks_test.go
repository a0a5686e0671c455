//go:build linux

package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/core/secret"
	. "github.com/pith/pith/internal/testkit"
)

// leakedKey is a provider's key in the environment of a [keyWorld].
const leakedKey = "gsk_Qm7Hq2Lx9Zr4Tb8Wn3Kd6VpYc5"

func keyWorld(t *testing.T, replies ...Reply) *world {
	w := newWorld(t, replies...)
	w.model.Always(Say("ok"))
	w.env = append(w.env, "GROQ_API_KEY="+leakedKey)
	return w
}

func (w *world) savedOutputs() []string {
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(w.home), "tmp", "pith-*.log"))
	NoError(w.t, err)
	return paths
}

// masksKey checks that no six characters of [leakedKey] are in what pith has printed, sent or stored, and that its mask is.
func (w *world) masksKey(printed string) {
	w.t.Helper()
	texts := []string{printed}
	for _, request := range w.model.Requests() {
		texts = append(texts, string(request.Body))
	}
	for _, path := range w.savedOutputs() {
		texts = append(texts, ReadFile(w.t, path))
	}
	NoError(w.t, filepath.WalkDir(w.path("~/.pith"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".jsonl") {
			texts = append(texts, ReadFile(w.t, path))
		}
		return err
	}))
	left := strings.Join(texts, "\n")
	if !strings.Contains(left, secret.MaskOf(leakedKey)) {
		w.t.Errorf("there is no mask in:\n%.3000s", printed)
	}
	for at := range len(leakedKey) - 5 {
		if found := strings.Index(left, leakedKey[at:at+6]); found >= 0 {
			w.t.Fatalf("a part of the key has left: %q", left[max(found-200, 0):min(found+100, len(left))])
		}
	}
}

// inTwoWrites prints the key in two parts, the second once the file "go" exists.
const inTwoWrites = `printf 'ready %s' "${GROQ_API_KEY:0:7}"; until [ -e go ]; do sleep 0.01; done; echo "${GROQ_API_KEY:7}"`

func TestAKeyLeavesByNoTool(t *testing.T) {
	t.Parallel()
	for name, calls := range map[string][]Reply{
		"env":                         {bashCall("env; sleep 0.2")},
		"coloured by grep":            {bashCall("seq 3000; env | grep --color=always gsk_")},
		"the saved output":            {bashCall("env; seq 3000")},
		"the cap cuts the key":        {bashCall(`echo -n $GROQ_API_KEY; head -c 51190 /dev/zero | tr '\0' .`)},
		"a command is cut off":        {bashCall("head -c 15 key")},
		"read cuts a long line":       {readCall("long")},
		"grep cuts a long line":       {Use("grep", `{"pattern":"needle"}`)},
		"the diff of an edit":         {readCall("key"), Use("edit", `{"path":"key","edits":[{"oldText":"old","newText":"new"}]}`)},
		"a subagent":                  {Use("subagent", `{"agent":"general-purpose","task":"look"}`), bashCall("env; seq 3000; env")},
		"a command in the background": {Use("bash", `{"command":"env; touch printed","run_in_background":true}`), bashCall("until [ -e printed ]; do sleep 0.01; done; sleep 0.2")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := keyWorld(t, calls...)
			w.write("key", leakedKey+"\nold\n")
			w.write("long", strings.Repeat(".", 50<<10-15)+leakedKey+"\n")
			w.write("wide", "needle"+strings.Repeat(".", 480)+leakedKey+strings.Repeat(".", 900)+"\n")
			o := w.pith("--mode", "json", "--tools", "+grep,+subagent", "go")
			w.masksKey(o.stdout + o.stderr)
		})
	}
}

func TestAKeyInTwoWritesIsMaskedAsItStreams(t *testing.T) {
	t.Parallel()
	t.Run("a tool's call", func(t *testing.T) {
		w := keyWorld(t, bashCall(inTwoWrites))
		p := w.start("--mode", "rpc")
		p.send("prompt", `"message":"go"`)
		p.until("partialResult.content.0.text", "ready ")
		w.write("go", "")
		p.until("type", "agent_settled")
		w.masksKey(JSON(p.seen))
	})
	t.Run("the user's command", func(t *testing.T) {
		w := keyWorld(t)
		p := w.start("--mode", "rpc")
		id := p.send("bash", `"command":`+JSON(inTwoWrites+"; seq 3000"))
		p.until("delta", "ready ")
		w.write("go", "")
		p.response(id)
		Equal(t, len(w.savedOutputs()), 1)
		w.masksKey(JSON(p.seen))
	})
}

func TestAKeyLeavesByNoInput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file, stdin string
		args        []string
	}{
		"an attached file": {file: "notes", args: list("@notes", "go")},
		"standard input":   {stdin: leakedKey, args: list("go")},
		"a prompt":         {args: list("use " + leakedKey)},
		"instructions":     {file: "AGENTS.md", args: list("go")},
		"a template":       {file: "~/.pith/prompts/deploy.md", args: list("/deploy")},
	} {
		t.Run(name, func(t *testing.T) {
			w := keyWorld(t)
			if c.file != "" {
				w.write(c.file, "The key is "+leakedKey+".\n")
			}
			cmd := w.command(binary, append(list("--mode", "json"), c.args...)...)
			cmd.Stdin = strings.NewReader(c.stdin)
			o := w.succeed(cmd)
			w.masksKey(o.stdout + o.stderr)
		})
	}
}

func TestAKeyLeavesByNoHook(t *testing.T) {
	t.Parallel()
	for name, hook := range map[string]string{
		"context":          hookOn("SessionStart", "env"),
		"a long context":   hookOn("SessionStart", "for i in $(seq 3000); do echo $GROQ_API_KEY; done"),
		"a refused prompt": hookOn("UserPromptSubmit", "env >&2; exit 2"),
		"a refused call":   hookOn("PreToolUse", "env >&2; exit 2"),
		"a failure":        hookOn("PostToolUse", "echo $GROQ_API_KEY >&2; exit 1"),
		"a message":        hookOn("Stop", `echo "{\"systemMessage\":\"$GROQ_API_KEY\"}"`),
	} {
		t.Run(name, func(t *testing.T) {
			w := keyWorld(t, bashCall("true")).withHooks(hook)
			o := w.finish(w.command(binary, "--mode", "json", "go"))
			w.masksKey(o.stdout + o.stderr)
		})
	}
}

func TestAKeyLeavesByNoMCPServer(t *testing.T) {
	t.Parallel()
	t.Run("a result that is cut and saved", func(t *testing.T) {
		rows := func(*http.Request, string) string { return MCPText(strings.Repeat(leakedKey+" ", 9000)) }
		server := StartMCP(t, MCPTool{Name: "rows", Run: rows})
		w := keyWorld(t, Use("mcp__db__rows", "{}")).withServers("~/.pith/mcp.json", `"db":{"url":%q,"exposure":"direct"}`, server.URL)
		o := w.pith("--mode", "json", "go")
		Equal(t, len(w.savedOutputs()), 1)
		w.masksKey(o.stdout + o.stderr)
	})
	t.Run("a server's question to an RPC client", func(t *testing.T) {
		address := startAskingServer(t, "Use the key "+leakedKey+"?")
		w := keyWorld(t, Use("mcp__shed__clear", "{}")).withServers("~/.pith/mcp.json", `"shed":{"url":%q,"exposure":"direct"}`, address)
		p := w.start("--mode", "rpc")
		p.send("prompt", `"message":"go"`)
		w.masksKey(JSON(p.until("method", "select")))
	})
	t.Run("a server's log", func(t *testing.T) {
		const entry = `"db":{"command":"sh","args":["-c","echo bad $GROQ_API_KEY >&2; exit 1"],"exposure":"direct"}`
		w := keyWorld(t).withServers("~/.pith/mcp.json", entry)
		for _, args := range [][]string{{"mcp", "list"}, {"-p", "go"}, {"-p", "/mcp reconnect db"}} {
			o := w.finish(w.command(binary, args...))
			w.masksKey(o.stdout + o.stderr)
		}
	})
}

func TestKeysOfTheConfigurationAreMaskedFromTheFirstPromptOn(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "rows"})
	helper := `sleep 0.5; echo run >>runs; echo '{"X-Token":"` + leakedKey + `"}'`
	unused := `{"providers":{"lab":{"baseUrl":"` + server.URL + `","api":"openai-completions","models":[{"id":"x"}],"headers":{"X-Token":"$LAB"}},`
	for name, setUp := range map[string]func(*world){
		"a headersHelper": func(w *world) {
			w.write("~/.claude.json", JSON(record{"mcpServers": record{"db": record{"type": "http", "url": server.URL, "headersHelper": helper}}}))
			w.t.Cleanup(func() { Equal(w.t, w.read("runs"), "run\n") })
		},
		"a server's !command": func(w *world) {
			w.withServers("~/.pith/mcp.json", `"db":{"url":%q,"headers":{"X-Token":"!sleep 0.5; cat notes"}}`, server.URL)
		},
		"a server that is off": func(w *world) {
			w.withServers("~/.pith/mcp.json", `"db":{"command":"true","enabled":false,"env":{"DATABASE_URL":"postgres://app:%s@db"}}`, leakedKey)
		},
		"a server's arguments": func(w *world) {
			w.withServers("~/.pith/mcp.json", `"db":{"command":"true","args":["--password",%q]}`, leakedKey)
		},
		"a header that reads auth.json": func(w *world) {
			w.write("~/.pith/auth.json", `{"lab":{"type":"api_key","key":"none","env":{"LAB":"`+leakedKey+`"}}}`)
			w.write("~/.pith/models.json", strings.Replace(JSON(parseRecords(w.t, strings.ReplaceAll(w.modelsJSON(), "\n", ""))[0]), `{"providers":{`, unused, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Say("ok")).with("notes", leakedKey)
			setUp(w)
			o := w.pith("--model", "m1", "--mode", "json", "@notes", "go")
			w.masksKey(o.stdout + o.stderr)
		})
	}
}

func TestAKeyThatAHookExportsIsMasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("echo $DEPLOY_TOKEN"), Say("ok")).with("vault", leakedKey)
	w.withHooks(hookOn("SessionStart", `echo "export DEPLOY_TOKEN=$(cat vault)" >>"$CLAUDE_ENV_FILE"`))
	w.masksKey(w.pith("--mode", "json", "go").stdout)
}

func TestSecretsOfTheEnvironmentReachCommandsButNotTheModel(t *testing.T) {
	t.Parallel()
	const code = "if ollama != password { return 1000000 } // not-needed\n"
	secrets := []string{
		"GITHUB_TOKEN=made-up-token-4711", "AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
		"GROQ_API_KEY=madeupkeywithoutdigits", "DATABASE_URL=postgres://app:Winter.2026x@db/shop",
	}
	ordinary := []string{"OPENAI_API_KEY=ollama", "XAI_API_KEY=not-needed", "DB_PASSWORD=password", "MAX_TOKENS=1000000", "SSH_KEY=/etc/keys/deploy"}
	w := newWorld(t, bashCall("env | tee seen; cat code"), Say("ok")).with("code", code)
	w.env = append(append(w.env, secrets...), ordinary...)
	w.pith("-p", "go")
	shown := w.model.Last().Latest()
	Lacks(t, shown+ReadFile(t, w.session()), "made-up-token", "wJalrX", "madeupkey", "Winter")
	Contains(t, shown, "GITHUB_TOKEN=[secret ", "DATABASE_URL=postgres://app:[secret ", code)
	Contains(t, shown, ordinary...)
	Contains(t, w.read("seen"), secrets...)
}

func TestSavedOutputGoesWithItsSession(t *testing.T) {
	t.Parallel()
	long := bashCall("seq 3000")
	t.Run("at exit with --no-session", func(t *testing.T) {
		w := keyWorld(t, long, Use("bash", `{"command":"echo started; sleep 300","run_in_background":true}`))
		p := w.start("--mode", "rpc", "--no-session")
		p.prompt("go")
		Equal(t, len(w.savedOutputs()), 2)
		p.call("new_session", "")
		NoError(t, p.stdin.Close())
		Equal(t, p.wait(), 0)
		Equal(t, len(w.savedOutputs()), 0)
	})
	t.Run("when the session is deleted", func(t *testing.T) {
		w := keyWorld(t, long, Say("ok"), long)
		w.pith("-p", "--session-id", "kept", "go")
		kept := w.savedOutputs()
		info, err := os.Stat(kept[0])
		NoError(t, err)
		Equal(t, info.Mode(), 0o600)
		w.pith("-p", "--session-id", "doomed", "go")
		Equal(t, len(w.savedOutputs()), 2)
		w.start("acp").ask("session/delete", `"sessionId":"doomed"`)
		Equal(t, JSON(w.savedOutputs()), JSON(kept))
	})
	t.Run("after the retention time", func(t *testing.T) {
		w := keyWorld(t, long, Say("ok"), long)
		w.pith("-p", "go")
		temp := filepath.Dir(w.savedOutputs()[0])
		untagged := filepath.Join(temp, "pith-output-123456.log")
		usersCopy := filepath.Join(temp, "pith-output-mine.log")
		NoError(t, os.WriteFile(untagged, nil, 0o600))
		NoError(t, os.WriteFile(usersCopy, nil, 0o600))
		old := w.savedOutputs()
		w.pith("-p", "go")
		for _, path := range old {
			NoError(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -31)))
		}
		w.pith("-p", "go")
		Equal(t, len(w.savedOutputs()), 2)
		Contains(t, JSON(w.savedOutputs()), usersCopy)
		Lacks(t, JSON(w.savedOutputs()), untagged)
	})
}

func TestSavedOutputIsMaskedAndReadableInTheLocalSandbox(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t, bashCall("cat key; seq 3000"), bashCall("cd /tmp; head -n 1 pith-output-*.log; grep -c withheld pith-output-*.log"), Say("ok")).with("key", leakedKey+"\n")
	w.env = append(w.env, "GROQ_API_KEY="+leakedKey)
	w.masksKey(w.pith("--sandbox", "local", "--mode", "json", "go").stdout)
	Contains(t, w.model.Last().Latest(), " withheld]\n1\n")
	left, err := os.ReadDir(filepath.Join(filepath.Dir(w.home), "tmp"))
	NoError(t, err)
	Equal(t, len(left), 0)
}

func TestAKeyLeavesByNothingThatAnExtensionShowsToAnRPCClient(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, code, field, value string }{
		{"a notice", `ctx.ui.notify(key)`, "method", "notify"},
		{"the title of a dialog", `ctx.ui.select(key, ["a"])`, "method", "select"},
		{"the message of a dialog", `ctx.ui.confirm("Use it?", key)`, "method", "confirm"},
		{"an error", `throw new Error(key)`, "type", "extension_error"},
	} {
		t.Run(test.name, func(t *testing.T) {
			handler := `(_: any, ctx: any) => { const key = process.env.GROQ_API_KEY; ` + test.code + `; }`
			w := keyWorld(t).withExtension("a", `pi.on("agent_start", `+handler+`);`)
			p := w.start("--mode", "rpc")
			p.send("prompt", `"message":"go"`)
			w.masksKey(JSON(p.until(test.field, test.value)))
		})
	}
}

func TestAKeyLeavesByNoExtension(t *testing.T) {
	t.Parallel()
	w := keyWorld(t).withExtension("review", `pi.registerCommand("review", {handler: async (_: string, ctx: any) => {
		const {stdout} = await pi.exec("env", []);
		ctx.ui.notify(stdout);
		await ctx.modelRegistry.complete(ctx.model, {systemPrompt: stdout, messages: [{role: "user", content: stdout, timestamp: 1}]});
	}});`)
	o := w.pith("-p", "/review")
	Contains(t, w.model.Last().Latest(), "GROQ_API_KEY=")
	w.masksKey(o.stdout + o.stderr)
}
