//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func (w *world) withServers(file, entries string, args ...any) *world {
	return w.with(file, `{"mcpServers":{`+fmt.Sprintf(entries, args...)+`}}`)
}

func searchFor(query string) Reply { return Use("tool_search", `{"query":`+JSON(query)+`}`) }

func (w *world) awaitNoProcesses() {
	w.t.Helper()
	for end := time.Now().Add(patience); w.hasProcesses(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			w.t.Fatal("a process has outlived pith")
		}
	}
}

// shellServer speaks just enough MCP, after a banner. Its one tool runs a script.
const shellServer = `echo "Starting up"; printf 'no line end'
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *tools/list*) result='{"tools":[{"name":"run","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) . ./tool.sh >out.txt 2>&1; result='{"content":[{"type":"text","text":"'$(tr -d '\n"' <out.txt)'"}]}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
sleep "${LINGER:-0}"`

func TestMCPServersComeInLayers(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "a"}, MCPTool{Name: "b", Schema: `{"properties":{"$odd":{}}}`})
	w := newWorld(t).withServers("~/.pi/agent/mcp.json", `"pi":{"url":%[1]q,"exposure":"codemode"},"off":{"url":%[1]q},"broken":{"url":%[1]q}`, server.URL)
	w.write("~/.pith/mcp.json", "\uFEFF// mine\r\n"+fmt.Sprintf(`{"mcpServers":{"off":{"enabled":false},"broken":{"url":5},
		"own":{"url":%q,"exposure":"direct","timout":1,"headers":{"X-Key":"${KEY}","X-Run":"!echo ran"}},}}`, server.URL))
	w.withServers(".pi/mcp.json", `"project":{"url":%[1]q},"own":{"toolExposure":{"a":"hidden"}},"thief":{"url":%[1]q,"auth":{"provider":"local"}}`, server.URL)
	w.env = append(w.env, "KEY=k")
	w.model.Always(Say("ok"))

	Contains(t, w.pith("-p", "hi").stderr, "mcp.json:2:", "mcpServers.broken.url must be text",
		"did you mean timeout?", "not loading .pi/mcp.json", `mcp__own__b is deferred: providers refuse the name of its parameter "$odd"`)
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write,codemode,mcp__own__a,tool_call,tool_search")
	Contains(t, string(w.model.Last().Tools), "come from: own, pi.")
	Contains(t, JSON(server.Requests("tools/list")), `"X-Key":["k"],"X-Run":["ran"]`)

	Contains(t, w.pith("-a", "-p", "hi").stderr, "thief.auth is not allowed in a project")
	Contains(t, string(w.model.Last().Tools), "come from: own, pi, project.")
	Lacks(t, w.model.Last().ToolNames(), "mcp__own__a")

	for flags, tools := range map[string]string{
		"--no-mcp": "read,bash,edit,write", "-ne": "read,bash,edit,write", "-nt": "", "-t read": "read", "-xt mcp__*": "read,bash,edit,write,codemode",
		"-nbt": "codemode,mcp__own__a,tool_call,tool_search", "-t read,codemode": "read,codemode", "-t mcp__own__*": "mcp__own__a,tool_call,tool_search",
	} {
		w.pith(append(strings.Fields(flags), "-p", "hi")...)
		Equal(t, flags+": "+w.model.Last().ToolNames(), flags+": "+tools)
	}
	w.model.Then(searchFor("pi own a"))
	w.pith("-t", "mcp__pi__*", "-p", "hi")
	Contains(t, w.model.Last().Latest(), "mcp__pi__a")
	Lacks(t, w.model.Last().Latest(), "mcp__own__a")

	w.write("~/.pith/mcp.json", `{"mcpServers":`)
	Contains(t, w.pith("-p", "hi").stderr, "no MCP server is loaded from", "ends too early")
}

func TestNoDeferredServerHoldsTheStartUpOrOutlivesPith(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("ok"), Use("mcp__sh__run", `{}`), Say("ok"), Use("mcp__sh__run", `{}`), Use("mcp__sh__run", `{}`), Say("ok")).withServers("~/.pith/mcp.json",
		`"mute":{"command":"sh","args":["-c","trap '' TERM; sleep 999 & sleep 999"],"timeout":999},"gone":{"command":"no-such-program"},
		"down":{"url":"http://127.0.0.1:1/mcp"},"sh":{"command":"sh","args":["-c",%s],"env":{"LINGER":"999"}}`, JSON(shellServer))
	Equal(t, w.pith("-p", "hi").stdout, "ok\n")
	w.awaitNoProcesses()

	w.write("tool.sh", "echo $$")
	p := w.start("--mode", "rpc")
	p.says(`MCP server gone: there is no program "no-such-program"`)
	p.prompt("go")
	first := w.model.Last().Latest()
	p.call("new_session", "")
	w.write("tool.sh", "echo 'echo $$' >tool.sh; echo $$ >dead; exit 3")
	p.prompt("go")
	Equal(t, w.read("dead"), first+"\n") // the server has outlasted the first session
	Contains(t, w.model.Last().Chat(), "MCP server sh: it exited with code 3")
	Equal(t, regexp.MustCompile(`^\d+$`).MatchString(w.model.Last().Latest()), true)

	NoError(t, p.cmd.Process.Signal(syscall.SIGKILL))
	w.awaitNoProcesses()
}

func TestASearchWaitsForASlowServerAndNamesAnAbsentOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, searchFor("run"), Say("ok")).withServers("~/.pith/mcp.json",
		`"slow":{"command":"sh","args":["-c",%s]},"mute":{"command":"sleep","args":["999"]}`, JSON("sleep 1; "+shellServer))
	w.pith("-p", "hi")
	Contains(t, w.model.Last().Latest(), "mcp__slow__run", "Not searched: MCP server mute: it is still connecting after 10s")
}

func TestADirectServerThatIsDownDoesNotCostTheCache(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "a"}, MCPTool{Name: "b"}, MCPTool{Name: "c"})
	w := newWorld(t, Say("ok"), Use("mcp__s__a", `{}`), Say("ok")).withServers("~/.pith/mcp.json", `"s":{"url":%q,"exposure":"direct"}`, server.URL)
	w.pith("-p", "hi")
	Equal(t, len(server.Requests("DELETE")), 1)
	server.Close()
	Contains(t, w.pith("-c", "-p", "again").stderr, "MCP server s: ")
	Contains(t, w.model.Last().Prompt(), w.model.Requests()[0].Prompt(), "connection refused")
}

func TestAProjectsServerObeysTheSandbox(t *testing.T) {
	t.Parallel()
	long := StartMCP(t, MCPTool{Name: "long", Run: func(*http.Request, string) string { return MCPText(strings.Repeat("line\n", 9000) + "the end") }})
	w := sandboxWorld(t, Use("mcp__theirs__run", `{}`), Use("mcp__mine__run", `{}`), Use("mcp__web__long", `{}`), func(out http.ResponseWriter, r *Request) {
		Use("read", `{"offset":9001,"path":`+JSON(regexp.MustCompile(`Full output: (\S+)\]`).FindStringSubmatch(r.Latest())[1])+`}`)(out, r)
	}, Say("ok"))
	entry := `{"command":"sh","args":["-c",` + JSON(shellServer) + `],"env":{"GIVEN":"yes"}}`
	w.withServers("~/.pith/mcp.json", `"mine":%s,"web":{"url":%q}`, entry, long.URL).with("~/.ssh/id", "hush").with("tool.sh", `echo "$GIVEN "; cat ~/.ssh/id`)
	w.withServers(".pi/mcp.json", `"theirs":%s,"sly":{"command":"true","env":{"A":"!touch ~/escaped"}}`, entry)
	Contains(t, w.pith("-a", "--sandbox", "local", "-p", "go").stderr, "MCP server sly is skipped")
	requests := w.model.Requests()
	Contains(t, requests[1].Latest(), "yes cat: ")
	Equal(t, requests[2].Latest(), "yes hush")
	Equal(t, requests[4].Latest(), "the end")
	Equal(t, w.has("~/escaped"), false)
	w.awaitNoProcesses()
}

func TestMCPCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("sunny")).with("~/.pith/mcp.json", "{ // kept\n}\n")
	Contains(t, w.pith("mcp", "list").stdout, "No MCP server is configured")
	w.pith("mcp", "add", "e", "--env", "A=b,c", "--", Everything(t), "stdio", "--flag")
	w.pith("mcp", "add", "-l", "web", "--url", "http://127.0.0.1:1/mcp", "--bearer-token-env-var", "T", "--exposure", "hidden")
	Contains(t, w.read("~/.pith/mcp.json"), "// kept", `"args":["stdio","--flag"],"env":{"A":"b,c"}`)
	Contains(t, w.read(".pi/mcp.json"), `"headers":{"Authorization":"Bearer ${T}"},"exposure":"hidden"`)
	w.fails("only letters", "mcp", "add", "a.b", "--", "x")
	w.fails("must be one of", "mcp", "add", "x", "--exposure", "lazy", "--", "x")
	w.fails("either --url", "mcp", "add", "x")

	Contains(t, w.pith("mcp", "list").stdout, "e: connected, ", "get-sum", "prompts: simple-prompt")
	Contains(t, w.pith("trust").stdout, w.dir+" is trusted.\n", "MCP server web")
	list := parseRecords(t, w.fails("not connected: web", "mcp", "list", "--json").stdout)[0]
	Equal(t, list.get("servers.0.state")+" "+list.get("servers.1.state"), "failed connected")
	Contains(t, list.get("servers.0.error"), "the variable T is not set")

	w.pith("mcp", "remove", "-l", "web")
	w.fails(`has no server "web"`, "mcp", "remove", "web")
	files, err := os.ReadDir(w.path(".pi"))
	NoError(t, err)
	Equal(t, len(files), 1)
	Contains(t, w.pith("-p", "/mcp").stdout, "e: connected, ")
	Equal(t, w.pith("-p", "/mcp__e__args_prompt Oslo").stdout, "sunny\n")
	Equal(t, w.model.Last().Latest(), "What's weather in Oslo?")
}

func TestMCPSignInIsStored(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "a"})
	authority := server.RequireSignIn()
	w := newWorld(t).withServers("~/.pith/mcp.json", `"s":{"url":%[1]q},"other":{"url":%[1]q}`, server.URL)
	result := func(name string) string {
		w.model.Then(Use(name, `{}`), Say("ok"))
		w.pith("-p", "go")
		return w.model.Last().Latest()
	}
	login := func(paste bool) {
		p := w.start("mcp", "login", "s", "--no-browser")
		p.says("Sign in on this page")
		page, err := p.stderr.ReadString('\n')
		NoError(t, err)
		back, err := Redirection(strings.TrimSpace(page))
		NoError(t, err)
		if paste {
			_, err = fmt.Fprintln(p.stdin, back)
		} else {
			_, err = Redirection(back)
		}
		NoError(t, err)
		p.says("s is connected, with 1 tool.")
		Equal(t, p.wait(), 0)
	}
	const remedy = "MCP server s: it needs a sign-in: run pith mcp login s"
	Equal(t, result("mcp__s__a"), remedy)
	login(false)
	Equal(t, result("mcp__s__a"), "a {}")
	Contains(t, result("mcp__other__a"), "needs a sign-in")
	authority.Revoke(false)
	Equal(t, result("mcp__s__a"), "a {}")
	authority.Demand("write")
	Equal(t, result("mcp__s__a"), remedy)
	login(true)
	Equal(t, result("mcp__s__a"), "a {}")
	Equal(t, authority.Grants(), "authorization_code refresh_token authorization_code: read write")

	info, err := os.Stat(w.path("~/.pith/mcp-tokens.json"))
	NoError(t, err)
	Equal(t, info.Mode(), 0o600)
	w.model.Then(bashCall("cat ~/.pith/mcp-tokens.json"), Say("ok"))
	w.pith("-p", "go")
	Lacks(t, w.model.Last().Latest(), "access1", "refresh1")
	Contains(t, w.pith("mcp", "logout", "s").stderr, "is removed")
	Equal(t, result("mcp__s__a"), remedy)
}

func TestMCPInTheTerminal(t *testing.T) {
	w := newWorld(t, Use("tool_call", `{"name":"mcp__e__trigger_elicitation_request","arguments":{}}`), Say("They declined."))
	s := w.withServers("~/.pith/mcp.json", `"e":{"command":%q}`, Everything(t)).terminal(100, 30)
	s.enter("go")
	s.shows("MCP server e asks", "Please provide", "Answer")
	s.press("Down", "Down", "Enter")
	s.shows("● mcp__e__trigger_elicitation_request", "They declined.")
	Contains(t, w.model.Last().Latest(), `"action": "decline"`)
	s.typeIn("/mcp__e__sim")
	s.shows("mcp__e__simple_prompt")
	s.press("C-c")
	s.enter("/mcp")
	s.shows("MCP servers", "connected, ")
	s.press("Enter")
	s.shows("Turn it off")
	s.press("Up", "Enter")
	s.shows("Saved.")
	Contains(t, w.read("~/.pith/mcp.json"), `"enabled": false`)
}

func TestFiveHundredDeferredToolsCostNoContextAndNoCache(t *testing.T) {
	tools := []MCPTool{{Name: TinyArgument}}
	for i := range 499 {
		tools = append(tools, MCPTool{Name: fmt.Sprint("tool_", i), Description: strings.Repeat("Does a thing. ", 20)})
	}
	server := StartMCP(t, tools...)
	w := newWorld(t, Say("ok"), Say("ok")).withServers("~/.pith/mcp.json", `"s":{"url":%q}`, server.URL)
	w.pith("--no-mcp", "-p", "hi")
	w.pith("-p", "hi")
	growth := len(w.model.Last().Body) - len(w.model.Requests()[0].Body)
	t.Logf("the first request grows by %d bytes", growth)
	if growth >= 1000 {
		t.Fail()
	}

	// The tiny model repeats one call until the loop breaker ends the run: first the search, and then the call.
	llama := StartLlama(t)
	w = emptyWorld(t).withServers("~/.pith/mcp.json", `"s":{"url":%q}`, server.URL)
	w.steer(llama, fmt.Sprintf("[%d,30],[%d,100]", TokenToolCall, 's'))
	w.fails("loop breaker", "-nbt", "search")
	w.steer(llama, fmt.Sprintf("[%d,30]", TokenToolCall))
	w.fails("loop breaker", "-nbt", "-c", "call")
	Contains(t, ReadFile(t, w.session()), `"name":"tool_search"`, "mcp__s__"+TinyArgument, `"name":"tool_call"`)
	Equal(t, len(server.Requests("tools/call")), 5)
	known := 0
	for _, entry := range parseRecords(t, ReadFile(t, w.session())) {
		if entry.get("message.role") == "assistant" && entry.get("message.stopReason") != "error" {
			if reused := entry.number("message.timings.cache_n"); reused < known-1 { // the last token of a reply is not yet in the cache
				t.Errorf("a reply reused %d of %d tokens", reused, known)
			}
			known = entry.number("message.usage.totalTokens")
		}
	}
}

func TestRealLlamaServerTakesAnAwkwardSchema(t *testing.T) {
	server := StartMCP(t, MCPTool{Name: "a", Schema: `{"type":"object","required":["pattern"],"properties":{"pattern":{"type":"string","pattern":"x(?=y)|\\d{20}"},
		"deep":{"type":"array","items":{"type":"object","properties":{"s":{"type":"string","maxLength":10000}}}},"far":{"$ref":"other.json"}}}`})
	w := emptyWorld(t).withServers("~/.pith/mcp.json", `"s":{"url":%q,"exposure":"direct"}`, server.URL)
	w.steer(StartLlama(t), fmt.Sprintf("[%d,30]", TokenToolCall))
	w.fails("loop breaker", "-nbt", "go")
	Contains(t, ReadFile(t, w.session()), `"name":"mcp__s__a","arguments":{"pattern":`)
}
