//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// allotment is a repository with files in the forms in which people write them.
func allotment(t *testing.T) *world {
	w := newWorld(t).with(".git/HEAD", "ref: refs/heads/main\n").with("../outside.txt", "OUTSIDE")
	names := strings.NewReplacer("dot-claude", ".claude", "dot-mcp", ".mcp", "CLAUDE.md.txt", "CLAUDE.md")
	NoError(t, fs.WalkDir(os.DirFS("testdata/claude"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			w.write(names.Replace(path), ReadFile(t, "testdata/claude/"+path))
		}
		return err
	}))
	w.env = append(w.env, "GARDEN_URL=http://127.0.0.1:1")
	return w
}

// sent returns what the model gets for an input.
func (w *world) sent(p *process, input string) string {
	w.t.Helper()
	w.model.Then(Say("ok"))
	p.prompt(input)
	return w.model.Last().Latest()
}

// outcomeOf has the model make a call for an input, and returns its result.
func (w *world) outcomeOf(input string, call Reply, args ...string) string {
	w.t.Helper()
	w.model.Then(call, Say("ok"))
	w.pith(append(args, "-p", input)...)
	return w.model.Last().Latest()
}

func readCall(path string) Reply { return Use("read", `{"path":`+JSON(path)+`}`) }

func writeCall(path string) Reply { return Use("write", `{"path":`+JSON(path)+`,"content":"new"}`) }

func TestClaudeContextAndSettings(t *testing.T) {
	t.Parallel()
	w := allotment(t)
	w.model.Then(Say("ok"))
	notices := w.pith("-a", "--no-mcp", "-p", "hi").stderr
	system := w.model.Last().System()
	Contains(t, system, "HOP1", "HOP4", "keeper@example.invalid", "@cache(size=3)", "Shut the gate.", "Answer in one line.")
	Lacks(t, system, "HOP5", "NEVER", "OUTSIDE", "<!--", "One plant a line", "coding agent", "\r")
	Equal(t, strings.Count(system, "Clay, mostly"), 1)
	Contains(t, notices, "@../outside.txt is not imported", "no hook event Sunrise", "env.HOME is dropped", `"Edit:*" has no effect`, `"mcp__*" has no effect`,
		"broken-tools.md: tools has a bracket", "allowedTools is read as tools", "NotebookEdit grants nothing")
	Lacks(t, notices, "README", "garden/core", "spinnerTips", "matcher")
	NoError(t, os.Remove(w.path("../outside.txt")))
	w.model.Then(Say("ok"))
	Equal(t, w.pith("-a", "--no-mcp", "-p", "hi").stderr, notices)

	tools := string(w.model.Last().Tools)
	Contains(t, tools, `- compost_heap: Turn the heap every week.\n`, "- frost: Cover plants. Use for: ice, sleet, snow", "- pruner: Trims hedges. Examples: user:",
		`user: \"again\" `, "- digger: Digs holes", "- sower: ", "- foreman: ", "- Explore: ")
	Lacks(t, tools, "old-pond", "raker", "green, then brown", "magenta")
	Contains(t, w.outcomeOf("go", Use("skill", `{"name":"compost_heap"}`), "-a", "--no-mcp", "--permission-mode", "bypassPermissions"), "See "+w.dir+"/.claude/skills/compost_heap/layers.txt.")
	Equal(t, w.outcomeOf("go", bashCall("echo $GARDEN $ROWS $HOME"), "-a", "--no-mcp"), "north 12 "+w.home+"\n")
	Contains(t, w.pith("-a", "--no-mcp", "-p", "/permissions").stdout, "acceptEdits", "allow Bash(make lint)", "allow Bash(make test:*)")

	servers := w.finish(w.command(binary, "trust")).stdout
	Contains(t, servers, "MCP server bulb-store: ", "hook PreToolUse Task: ", "allow: Bash(make lint)", "mode: acceptEdits", "variable: GARDEN=north", "/spans runs: echo first")

	w.write("~/.claude/settings.json", w.read("variants/settings-comments.json.txt"))
	o := w.pith("--no-approve", "-p", "/permissions")
	Contains(t, o.stdout+o.stderr, "deny Edit(ledger/**)", "has comments or trailing commas")
	w.write("~/.pith/settings.json", `{"claudeCode":{"enabled":false}}`)
	w.model.Then(Say("ok"))
	Equal(t, w.pith("-p", "hi").stderr, "")
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write")
	Lacks(t, w.model.Last().System(), "HOP1", "Shut the gate")
}

func TestClaudeCommands(t *testing.T) {
	t.Parallel()
	w := allotment(t)
	p := w.start("--mode", "rpc", "-a", "--no-mcp")
	commands := p.call("get_commands", "").get("data")
	Contains(t, commands, `"description":"2024"`, `"description":"Weed the path"`, `"description":"Oil the shears"`, `"description":"Label the jars`,
		`"description":"{{SUMMARY}}","name":"template"`, `"description":"Rake the leaves"`, `"name":"shed:tools:count"`, `"name":"frost"`)
	Lacks(t, commands, "compost_heap", "ignored-here", "old-pond")
	Contains(t, p.does("/help"), "/two-hints [plant] [bed]", "/one-hint [bed, default all]", "/map-hint [size: small | large]")
	for input, want := range map[string]string{
		`/two-hints "sweet pea" west`: "Move sweet pea to west.",
		"/map-hint big":               "Pick a pot.\n\nARGUMENTS: big",
		"/zero-based kale east":       "A=kale B=east C=$2 D=east E=$1.50",
		"/not-arguments crop.csv":     "Use awk '{t+=$1}' on crop.csv. Twine costs $3.20.",
		"/plain":                      strings.TrimSpace(w.read(".claude/commands/plain.md")),
		"/blank-first":                "Oil them.",
		"/stray-fence jam":            "Label jam.",
		"/crlf":                       "Rake.",
		`/spans it's "$5"; ok`: "One: first\nTwo: X=!`echo second`\nThree: | `!` | not a span `here` |\nFour: it's \"$5\"; ok\nfifth\nsixth\nSix: @docs/soil.txt\n\n" +
			"<file name=\"docs/soil.txt\">\nClay, mostly. Again: @soil.txt\n</file>",
	} {
		Equal(t, strings.TrimSpace(w.sent(p, input)), want)
	}
	Contains(t, p.does("/hooks"), "Stop: echo moved once")
}

func TestAllowedToolsAreEnforcedDownToTheArgument(t *testing.T) {
	t.Parallel()
	w := allotment(t).with(".claude/settings.json", "{}").with(".claude/skills/frost/SKILL.md", "---\ndescription: x\nallowed-tools: Bash(echo *)\n---\nCover.")
	outcome := func(input string, call Reply) string { return w.outcomeOf(input, call, "-a", "--no-mcp") }
	const outside = "not among the allowed-tools"
	Lacks(t, outcome("/scopes", bashCall("git add a")), "refused")
	Contains(t, outcome("/scopes", bashCall("git add a && git push")), outside, "nobody can be asked")
	Contains(t, outcome("/scopes", writeCall("a")), outside)
	Contains(t, outcome("/no-tools", readCall("docs/soil.txt")), "/no-tools allows no tools")
	Contains(t, outcome("/unknown-tool", bashCall("mkdir x")), outside)
	Contains(t, outcome("/unknown-tool", readCall("docs/soil.txt")), "Clay")
	Contains(t, outcome("/two-hints", Use("subagent", `{"task":"x"}`)), "the rule Task")
	Contains(t, outcome("/frost", bashCall("mkdir x")), outside)

	w.model.Then(Use("skill", `{"name":"frost"}`), bashCall("mkdir x"), Say("ok"), bashCall("mkdir y"), Say("ok"))
	w.pith("-a", "--no-mcp", "-p", "load it", "the next prompt")
	Equal(t, fmt.Sprint(w.has("x"), w.has("y")), "false true")
}

func TestArgumentsEnterASpanAsData(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.claude/commands/a.md", "!`echo $ARGUMENTS` !`echo '$ARGUMENTS'` !`echo 1 2 | awk '{print $1}'` @$0").
		with("~/.claude/commands/b.md", "!`bash -c \"echo $ARGUMENTS\"`").with("~/.claude/commands/c.md", "!`cat $0`").with("~/.claude/commands/d.md", "!`grep x /dev/null` !`exit 3`").
		with("~/.claude/settings.json", `{"permissions":{"deny":["Read(key)"]}}`).with("key", "SECRET")
	p := w.start("--mode", "rpc")
	const hostile = "$(mkdir x) ';mkdir x;' `mkdir x`"
	Contains(t, w.sent(p, "/a "+hostile), hostile+" "+hostile+" 1 @")
	Lacks(t, w.sent(p, "/a key"), "SECRET")
	p.cannot("/b ;mkdir x", "could take these arguments for code")
	p.cannot("/c key", "Read(key)")
	p.cannot("/d", "exited with code 3")
	Equal(t, w.has("x"), false)
}

func TestCommandsModelHoldsForItsRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("ok"), Say("ok"), Say("ok")).with("~/.claude/commands/quick.md", "---\nmodel: haiku\n---\nBe quick.")
	w.pith("-p", "/quick")
	w.write("~/.pith/settings.json", `{"modelAliases":{"haiku":"m2"}}`)
	w.pith("-c", "-p", "/quick")
	w.pith("-c", "-p", "again")
	var models []string
	for _, request := range w.model.Requests() {
		models = append(models, request.Model)
	}
	Equal(t, fmt.Sprint(models), "[m1 m2 m1]")
}

func TestInstructionsArriveOnceWhereTheyApply(t *testing.T) {
	t.Parallel()
	w := allotment(t).with("beds/CLAUDE.md", "Mind the slugs. @notes.md").with("beds/notes.md", "They bite.")
	for path, want := range map[string]bool{"beds/a.csv": true, "beds/x/b.tsv": true, "plan.md": true, "docs/plan.md": false} {
		w.write(path, "x")
		Equal(t, strings.Contains(w.outcomeOf("go", readCall(path), "-a", "--no-mcp"), "One plant a line."), want)
	}
	w.model.Then(readCall("beds/a.csv"), Say("ok"), readCall("beds/x/b.tsv"), Say("ok"))
	w.pith("-a", "--no-mcp", "-p", "go")
	before := w.model.Last().Prompt()
	w.pith("-a", "--no-mcp", "-c", "-p", "go on")
	after := w.model.Last().Prompt()
	Equal(t, strings.HasPrefix(after, before), true)
	for _, text := range []string{"Mind the slugs", "They bite", "Keep a header row"} {
		Equal(t, strings.Count(after, text), 1)
	}
}

func TestImportBudgetsAreSeparate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("ok")).with("~/.claude/CLAUDE.md", "@mine.md @~/notes.md").with("~/.claude/mine.md", "MINE").with("~/notes.md", "ELSEWHERE").
		with("CLAUDE.local.md", "@late.md @.env").with("late.md", "LATE").with(".env", "KEY=1")
	var hostile strings.Builder
	hostile.WriteString("@huge.md")
	for i := range 60 {
		w.write(fmt.Sprint(i, ".md"), fmt.Sprint("filler ", i))
		fmt.Fprintf(&hostile, " @%d.md", i)
	}
	w.with("CLAUDE.md", hostile.String()).with("huge.md", strings.Repeat("x", 300<<10))
	Contains(t, w.pith("-a", "-p", "hi").stderr, "huge.md is cut", "these are skipped: 0.md, 1.md", "@~/notes.md is not imported", "@.env is not imported")
	system := w.model.Last().System()
	Contains(t, system, "MINE", "LATE", "[The rest of this file is left out.]", "60 imported files")
	Lacks(t, system, "ELSEWHERE", "KEY=1", "filler")
	Equal(t, len(system) < 256<<10, true)
}

func TestOneRootBoundsDiscovery(t *testing.T) {
	t.Parallel()
	agent := func(name string) string { return "---\nname: " + name + "\ndescription: x\n---\nx" }
	w := newWorld(t).with("../.claude/agents/a.md", agent("above")).with(".claude/agents/a.md", agent("root")).with("web/package.json", "{}").with(".git/HEAD", "")
	root := w.dir
	w.dir += "/web"
	agents := w.pith("-a", "-p", "/agents").stdout
	Contains(t, agents, "root")
	Lacks(t, agents, "above")

	NoError(t, os.RemoveAll(root+"/.git"))
	Lacks(t, w.pith("-a", "-p", "/agents").stdout, "root ")
	w.pith("trust", root)
	Equal(t, w.pith("-p", "/agents").stdout, agents)
}

func TestPluginsMemoryAndManagedFiles(t *testing.T) {
	t.Parallel()
	const plugin = "~/.claude/plugins/cache/market/almanac/1.0/"
	server := StartMCP(t, MCPTool{Name: "phase"})
	w := newWorld(t).with("~/.claude/settings.json", `{"enabledPlugins":{"almanac@market":true,"off@market":false}}`).
		with(plugin+"commands/moon.md", "Look in ${CLAUDE_PLUGIN_ROOT}.").with(plugin+".mcp.json", `{"sky":{"type":"http","url":"`+server.URL+`","headersHelper":"echo '{\"X-A\":\"b\"}'"}}`).
		with(plugin+"hooks/hooks.json", `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"basename $CLAUDE_PLUGIN_ROOT"}]}]}}`).
		with("~/.claude/plugins/cache/market/off/1/commands/sun.md", "x").with("~/managed/CLAUDE.md", "MANAGED").with("AGENTS.md", "AGENTS").with("CLAUDE.md", "CLAUDE @AGENTS.md")
	w.write("~/.claude.json", `{"numStartups":3,"projects":{`+JSON(w.dir)+`:{"mcpServers":{"own":{"url":"`+server.URL+`"}}}}}`)
	memory := "~/.claude/projects/" + strings.NewReplacer("/", "-", "_", "-", ".", "-").Replace(w.dir) + "/memory/MEMORY.md"
	w.write(memory, "The gate sticks.")
	Equal(t, w.outcomeOf("/almanac:moon", Use("mcp__plugin_almanac_sky__phase", `{}`)), "phase {}")
	Equal(t, server.Requests("tools/call")[0].Header.Get("X-A"), "b")
	first := w.model.Last().Prompt()
	Contains(t, first, "Look in "+w.path(plugin)+".", "<hook>\n1.0\n</hook>", "The gate sticks.", "MANAGED", "\nCLAUDE @", "own, plugin_almanac_sky")
	Equal(t, strings.Count(first, "\nAGENTS\n"), 1)
	Lacks(t, first, "off:sun")

	w.write(memory, "It is oiled.")
	w.model.Then(Say("ok"))
	w.pith("-c", "-p", "more")
	Equal(t, strings.HasPrefix(w.model.Last().Prompt(), first), true)
}
