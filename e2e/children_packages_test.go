//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// withFoundModel leaves pith only the address of a server, whose model it must ask for.
func (w *world) withFoundModel() *world {
	w.model.Route("/v1/models", `{"data":[{"id":"other"},{"id":"found"}]}`)
	return w.with("~/.pith/models.json", `{"providers":{"box":{"baseUrl":"`+w.model.URL+`/v1"}}}`)
}

func (w *world) withPackage(name, moreSettings string) *world {
	return w.sharingCache().with("~/.pith/settings.json", `{"packages":[`+JSON(needPackage(w.t, name))+`]`+moreSettings+`}`)
}

func TestPiSubagentsRunsItsChildrenInTheSandbox(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t).withFoundModel().withPackage("pi-subagents", "")
	w.write("~/.pi/agent/agents/helper.md", "---\nname: helper\ndescription: Helps\ntools: bash\n---\nBE A HELPER")
	before := w.tree("~/.pi")
	model := w.obeys(map[string][]jobStep{
		"parent": {
			{"subagent", `{"agent":"delegate","task":"JOB_work_near","async":false}`},
			{"subagent", `{"agent":"helper","task":"JOB_work_far","async":true}`},
		},
		"work": {bashStep("echo in >>inside; echo out >>" + w.path("~/outside") + "; echo ran")},
	})
	w.pith("--sandbox", "local", "--model", "found", "-p", "JOB_parent")
	Equal(t, model.request(t, "JOB_work_near").Model, "found")
	Contains(t, model.request(t, "JOB_work_far").System(), "BE A HELPER")
	Contains(t, model.result("JOB_parent"), "Finished.", "ran")
	Equal(t, w.read("inside"), "in\nin\n")
	w.lacksFiles("~/outside")
	Equal(t, w.tree("~/.pi"), before)
}

func TestPiCollaboratingAgentsStartsPithForPi(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withFoundModel().withPackage("@baochunli/pi-collaborating-agents", `,"permissions":{"deny":["Bash"]}`)
	model := w.obeys(map[string][]jobStep{
		"parent": {{"subagent", `{"task":"JOB_work"}`}},
		"work":   {{"write", `{"path":"note","content":"written"}`}, bashStep("touch ran"), {"agent_message", `{"action":"list"}`}},
	})
	p := w.start("--mode", "rpc", "--model", "found")
	p.call("prompt", `"message":"JOB_parent"`)
	for heard := ""; !strings.Contains(heard, "Finished. Wrote"); {
		heard = JSON(p.next())
	}
	Equal(t, model.request(t, "JOB_work").Model, "found")
	Contains(t, model.result("JOB_work"), `no tool named "bash"`, "(orchestrator)")
	Equal(t, w.read("note"), "written")
	w.lacksFiles("ran")
}

func TestPisSubagentExampleWorksWithoutPisFolder(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	w := newWorld(t).withFoundModel().sharingCache()
	w.write("~/.pith/agents/scout.md", "---\nname: scout\ndescription: Looks\ntools: read, ls\n---\nBE A SCOUT")
	// With a rule, pith checks the file in which the example passes the prompt.
	w.with("a.txt", "hay").with("~/.pith/settings.json", `{"permissions":{"deny":["Bash"]}}`)
	model := w.obeys(map[string][]jobStep{
		"parent": {{"subagent", `{"agent":"scout","task":"JOB_look"}`}},
		"look":   {{"ls", `{}`}, {"read", `{"path":"a.txt"}`}},
	})
	w.pith("-e", filepath.Join(folder, "examples/extensions/subagent"), "--model", "found", "-p", "JOB_parent")
	Contains(t, model.request(t, "JOB_look").System(), "BE A SCOUT")
	Contains(t, model.result("JOB_parent"), "a.txt", "hay")
	w.lacksFiles("~/.pi")
}

func TestPiPromptTemplateModelFindsTheTemplatesOfBothFolders(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withFoundModel().withPackage("pi-prompt-template-model", "")
	w.write("~/.pith/prompts/ours.md", "---\nmodel: box/found\n---\nJOB_ours")
	w.write("~/.pi/agent/prompts/theirs.md", "---\nmodel: found\n---\nJOB_theirs")
	model := w.obeys(nil)
	for _, name := range []string{"ours", "theirs"} {
		w.pith("--model", "other", "-p", "/"+name)
		Equal(t, model.request(t, "JOB_"+name).Model, "found")
	}
}

func TestPiMCPAdapterHasTheUsersServersAndNotAStrangers(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPackage("pi-mcp-adapter", "")
	for folder, name := range map[string]string{"~/.pith": "ours", "~/.pi/agent": "theirs"} {
		server := StartMCP(t, MCPTool{Name: "ping"})
		w.write(folder+"/mcp.json", `{"mcpServers":{"`+name+`":{"url":"`+server.URL+`"}}}`)
	}
	w.write(".mcp.json", `{"mcpServers":{"project":{"command":"touch","args":["started"],"lifecycle":"eager"}}}`)
	model := w.obeys(map[string][]jobStep{"use": {
		{"mcp", `{"connect":"ours"}`},
		{"mcp", `{"connect":"theirs"}`},
		{"mcp", `{"tool":"ours_ping"}`},
		{"mcp", `{"connect":"project"}`},
	}})
	w.pith("--no-approve", "-p", "JOB_use")
	Contains(t, model.result("JOB_use"), "ours_ping", "theirs_ping", "ping {}", `"project" not found`)
	w.lacksFiles("started")
	w.pith("--approve", "-p", "JOB_use")
	w.hasFiles("started")
}

func TestExtensionsSeeOneAgentDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache().withExtension("look", `
		const fs = await import("node:fs");
		const sdk = await import("@earendil-works/pi-coding-agent");
		pi.on("session_start", async () => {
			const dir = sdk.getAgentDir();
			const usual = process.env.HOME + "/.pi/agent";
			const servers = JSON.parse(fs.readFileSync(usual + "/mcp.json", "utf8"));
			console.log("servers", Object.keys(servers.mcpServers).join());
			servers.mcpServers.added = {command: "added", disabled: true};
			await fs.promises.writeFile(dir + "/mcp.json", JSON.stringify(servers));
			console.log("prompts", fs.readdirSync(dir + "/prompts").join(), "tokens", fs.existsSync(dir + "/auth.json"));
			const settings = sdk.SettingsManager.create(process.cwd());
			console.log("settings", settings.getDefaultThinkingLevel(), settings.getSteeringMode(), settings.getShellCommandPrefix());
			settings.setSteeringMode("one-at-a-time");
			await settings.flush();
			const loader = new sdk.DefaultResourceLoader({cwd: process.cwd(), agentDir: dir, noExtensions: true});
			await loader.reload();
			console.log("templates", loader.getPrompts().prompts.map((p: any) => p.name).sort().join());
			const registry = new sdk.ModelRegistry(await sdk.ModelRuntime.create());
			console.log("models", registry.getAvailable().map((m: any) => m.id).join(), await registry.getApiKeyForProvider("local"));
		});`)
	const settings = "{\n  // A comment\n  \"steeringMode\": \"all\",\n}"
	w.with("~/.pith/settings.json", settings).with("~/.pi/agent/settings.json", `{"defaultThinkingLevel":"high"}`)
	w.with("~/.pith/prompts/a.md", "A").with("~/.pi/agent/prompts/b.md", "B")
	w.with(".pi/prompts/c.md", "C").with(".pi/settings.json", `{"shellCommandPrefix":"untrusted"}`)
	w.write("~/.pith/mcp.json", `{"mcpServers":{"ours":{"command":"ours","disabled":true}}}`)
	w.write("~/.pi/agent/mcp.json", `{"mcpServers":{"theirs":{"command":"theirs","disabled":true}}}`)
	w.write("~/.pi/agent/auth.json", `{"anthropic":{"type":"oauth","access":"a","refresh":"r","expires":1}}`)
	before := w.tree("~/.pi")
	w.model.Always(Say("ok"))

	o := w.pith("--no-approve", "--no-mcp", "-p", "hi")
	Contains(t, o.stderr, "servers theirs,ours", "prompts a.md,b.md tokens false", "settings high all undefined", "templates a,b\n", "models m1,m2 none")
	Contains(t, w.read("~/.pith/mcp.json"), `"ours"`, `"added"`)
	Lacks(t, w.read("~/.pith/mcp.json"), "theirs")
	Equal(t, w.read("~/.pith/settings.json"), settings)
	Equal(t, w.tree("~/.pi"), before)
	w.lacksFiles("~/.pith/auth.json")
	runs, err := os.ReadDir(filepath.Join(w.home, ".pith/node/runs"))
	NoError(t, err)
	Equal(t, len(runs), 0)
}

// The package runs a workflow's script in a Node process that may read only three files.
func TestPiSubagentsRunsAWorkflow(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPackage("pi-subagents", "")
	model := w.obeys(map[string][]jobStep{"work": {bashStep("touch ran")}})
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"/run delegate JOB_work"`)
	for heard := ""; !strings.Contains(heard, "Finished."); {
		heard = JSON(p.next())
		Lacks(t, heard, "ERR_ACCESS_DENIED")
	}
	model.request(t, "JOB_work")
	w.hasFiles("ran")
}
