//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func TestAnExtensionsStateStaysInPisFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("keeper", `
		const fs = await import("node:fs");
		const { execFileSync } = await import("node:child_process");
		const { DatabaseSync } = await import("node:sqlite");
		const dir = process.env.PI_CODING_AGENT_DIR;
		const database = new DatabaseSync(dir + "/memory.db");
		database.exec("create table remembered (text)");
		database.close();
		console.log("listed", fs.readdirSync(dir + "/notes").join());
		console.log("program", execFileSync("cat", [dir + "/notes/b.txt"], {encoding: "utf8"}));
		await new Promise((done) => fs.createWriteStream(dir + "/notes/a.txt", {flags: "a"}).end(" and more", done));
		await fs.promises.unlink(dir + "/notes/b.txt");
		const tokens = dir + "/web-tokens.json";
		fs.writeFileSync(tokens + ".new", fs.readFileSync(tokens, "utf8") + " renewed");
		fs.renameSync(tokens + ".new", tokens);
		await new Promise((done) => fs.appendFile(dir + "/extensions/keeper.json", " changed", done));
		console.log("clash", fs.readFileSync(dir + "/goals/a", "utf8"), "pi's own", fs.existsSync(dir + "/auth.json"));
		fs.writeFileSync(dir + "/fresh.json", "new");`)
	for name, text := range map[string]string{
		"memory.db": "", "notes/a.txt": "old", "notes/b.txt": "second", "web-tokens.json": "token",
		"extensions/keeper.json": "setting", "goals/a": "theirs", "auth.json": "{}",
	} {
		w.write("~/.pi/agent/"+name, text)
	}
	w.write("~/.pith/goals/b", "pith's")
	w.model.Always(Say("ok"))

	Contains(t, w.pith("-p", "hi").stderr, "listed a.txt,b.txt", "program second", "clash theirs pi's own false")
	Contains(t, w.read("~/.pi/agent/memory.db"), "remembered")
	Equal(t, w.read("~/.pi/agent/notes/a.txt"), "old and more")
	Equal(t, w.read("~/.pi/agent/web-tokens.json"), "token renewed")
	Equal(t, w.read("~/.pi/agent/extensions/keeper.json"), "setting changed")
	Equal(t, w.read("~/.pith/fresh.json"), "new")
	w.lacksFiles("~/.pi/agent/notes/b.txt", "~/.pi/agent/fresh.json", "~/.pith/web-tokens.json")
}

func TestAnExtensionThatWritesTheSettingsLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("saver", `
		const fs = await import("node:fs");
		const { promisify } = await import("node:util");
		async function add(path: string) {
			const saved = await promisify(fs.readFile)(path, "utf8").then(JSON.parse).catch(() => ({}));
			await promisify(fs.writeFile)(path, JSON.stringify({...saved, added: true}));
		}
		await add(process.env.PI_CODING_AGENT_DIR + "/settings.json");
		await add(process.env.HOME + "/.pi/agent/mcp.json");`)
	const settings = "{\n  // A comment\n  \"permissions\": {\"deny\": [\"Bash\"]},\n}"
	const both, theirs = `"both":{"command":"both","disabled":true}`, `"theirs":{"command":"theirs","disabled":true}`
	w.with("~/.pith/settings.json", settings).with("~/.pith/mcp.json", `{"mcpServers":{`+both+`}}`)
	w.write("~/.pi/agent/mcp.json", `{"mcpServers":{`+both+`,`+theirs+`}}`)
	before := w.tree("~/.pi")
	w.model.Always(Say("ok"))

	w.pith("-p", "hi")
	Contains(t, w.read("~/.pith/settings.json"), `"Bash"`, `"added"`)
	Equal(t, w.read("~/.pith/settings.json.bak"), settings)
	Contains(t, w.read("~/.pith/mcp.json"), `"both"`, `"added"`)
	Lacks(t, w.read("~/.pith/mcp.json"), "theirs")
	Equal(t, w.tree("~/.pi"), before)
}

// This matters most on Node.js 22, where a hook of registerHooks breaks every loader.
func TestAnExtensionsProgramsKeepTheirLoaders(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	w := newWorld(t).withExtension("starter", `
		const { execFile } = await import("node:child_process");
		const { promisify } = await import("node:util");
		pi.on("session_start", async () => {
			for (const flags of [[], ["--import", "./register.mjs"], ["--loader", "./loader.mjs"]]) {
				console.log((await promisify(execFile)("node", [...flags, "program.mjs"])).stdout);
			}
		});`)
	w.write("loader.mjs", `export const load = (url, context, next) => next(url, context);`)
	w.write("register.mjs", `import { register } from "node:module"; register("./loader.mjs", import.meta.url);`)
	w.write("common.cjs", `console.log("cache", typeof require.cache);`)
	w.write("program.mjs", `import "./common.cjs";
		const { SettingsManager } = await import(`+JSON(filepath.Join(folder, "dist/core/settings-manager.js"))+`);
		console.log("trusted", SettingsManager.create(process.cwd()).isProjectTrusted());`)
	w.write(".pi/settings.json", `{"shellCommandPrefix":"untrusted"}`)
	w.model.Always(Say("ok"))
	printed := w.pith("--no-approve", "-p", "hi").stderr
	Lacks(t, printed, "has failed")
	Equal(t, strings.Count(printed, "cache object"), 3)
	Equal(t, strings.Count(printed, "trusted false"), 3)
}

func TestAChildsEditsInOneReplyAllLand(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withChildMaker()
	var lines, edited string
	var calls []string
	for i := range 12 {
		lines += fmt.Sprintf("old %d.\n", i)
		edited += fmt.Sprintf("new %d.\n", i)
		calls = append(calls, Call(i, "edit", fmt.Sprintf(`{"path":"a.txt","edits":[{"oldText":"old %d.","newText":"new %[1]d."}]}`, i)))
	}
	w.write("a.txt", lines)
	w.model.Always(func(out http.ResponseWriter, r *Request) {
		if r.Messages[len(r.Messages)-1].Role == "tool" {
			Say("ok")(out, r)
			return
		}
		Raw(Deltas(calls...)+Finish("tool_calls"))(out, r)
	})
	w.pith("-p", "/child "+childStep("edit", []string{"agent"}).arguments)
	Equal(t, w.read("a.txt"), edited)
}

func TestAChildsScriptGetsDataThatItsModelHasNotSeen(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of text\n", 20_000)
	w := newWorld(t).withChildMaker().with("long.txt", long).with("short.txt", "the user's words")
	code := `await tools.write({path: "copy.txt", content: await tools.read({path: "long.txt"})});
		await tools.read({path: "short.txt"});
		return "code " + (await tools.bash({command: "exit 3"})).exit_code;`
	model := w.obeys(map[string][]jobStep{
		"script": {{"codemode", JSON(record{"code": code})}, {"write", `{"path":"short.txt","content":"x"}`}},
	})
	w.pith("--tools", "+codemode", "-p", "/child "+childStep("script", []string{"spawn"}, "--tools", "+codemode").arguments)
	Equal(t, len(w.read("copy.txt")), len(long))
	Equal(t, w.read("short.txt"), "the user's words")
	Contains(t, model.result("JOB_script_spawn"), "code 3")
}

func TestAChildGetsNoFileOrCodeThatTheModelHasPicked(t *testing.T) {
	t.Parallel()
	temporary, err := filepath.EvalSymlinks(t.TempDir())
	NoError(t, err)
	w := newWorld(t).withChildMaker().with("own.js", "export default () => {};")
	w.env = append(w.env, "TMPDIR="+temporary)
	w.write("~/.pith/settings.json", `{"permissions":{"defaultMode":"dontAsk","allow":["child"],"deny":["Read(/`+temporary+`/denied)"]}}`)
	var steps []jobStep
	for name, age := range map[string]time.Duration{"old": time.Hour, "denied": -time.Hour, "new": -time.Hour} {
		path := filepath.Join(temporary, name)
		NoError(t, os.WriteFile(path, []byte(name+" words"), 0o600))
		NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		steps = append(steps, childStep("attach", []string{"spawn"}, "@"+path))
	}
	model := w.obeys(map[string][]jobStep{"parent": append(steps, childStep("load", []string{"spawn"}, "--extension", "own.js"))})
	w.pith("-e", "own.js", "-p", "JOB_parent")
	Contains(t, w.allSent(), "new words")
	Lacks(t, w.allSent(), "old words", "denied words")
	Contains(t, model.result("JOB_parent"), "the child may not load the extension own.js")
}

func TestPathRulesHoldForAChildInAnotherDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withChildMaker().with("sub/notes.txt", "private words").with("~/elsewhere/notes.txt", "private words")
	w.write("~/.pith/settings.json", `{"permissions":{"defaultMode":"acceptEdits","allow":["child"],"deny":["Read(./sub/notes.txt)"]}}`)
	in := func(dir, way string) jobStep {
		return jobStep{"child", JSON(record{"job": "look", "ways": []string{way}, "flags": []string{}, "cwd": w.path(dir)})}
	}
	model := w.obeys(map[string][]jobStep{
		"parent": {in("sub", "agent"), in("~/elsewhere", "wrapped")},
		"look": {
			{"read", `{"path":"notes.txt"}`},
			bashStep("cat notes.txt"),
			bashStep("grep -r words"),
			bashStep("git status"),
			{"write", `{"path":"made","content":"x"}`},
		},
	})
	w.pith("-p", "JOB_parent")
	Lacks(t, w.allSent(), "private words")
	// As after a cd, git could obey a configuration that the model has written there.
	Contains(t, model.result("JOB_look_agent"), "Left out, since a rule denies", "no rule allows it")
	w.hasFiles("sub/made")
	w.lacksFiles("~/elsewhere/made")
}
