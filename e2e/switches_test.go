//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestPlanModeOutlastsEverySwitchOfSession(t *testing.T) {
	t.Parallel()
	switches := map[string]func(p *process, earlier string){
		"/new":           func(p *process, _ string) { p.does("/new") },
		"/clone":         func(p *process, _ string) { p.does("/clone") },
		"/reload":        func(p *process, _ string) { p.does("/reload") },
		"/import":        func(p *process, earlier string) { p.does("/import " + earlier) },
		"new_session":    func(p *process, _ string) { p.call("new_session", "") },
		"switch_session": func(p *process, earlier string) { p.call("switch_session", `"sessionPath":`+JSON(earlier)) },
		"fork": func(p *process, _ string) {
			p.call("fork", `"entryId":`+JSON(p.call("get_fork_messages", "").get("data.messages.0.entryId")))
		},
	}
	for name, change := range switches {
		for _, entry := range []string{"--plan", "/plan"} {
			t.Run(entry+" then "+name, func(t *testing.T) {
				w := newWorld(t, Say("Earlier."), Say("Hello."))
				w.pith("-p", "earlier")
				earlier := w.session()
				args := []string{"--mode", "rpc"}
				if entry == "--plan" {
					args = append(args, entry)
				}
				p := w.start(args...)
				p.prompt("hi")
				if entry == "/plan" {
					p.does(entry)
				}
				change(p, earlier)
				result, _ := w.resultOf(p, writeCall("a"), "")
				Contains(t, result, "nothing may be changed in plan mode")
				Contains(t, w.model.Last().Chat(), "Plan mode is on")

				p.does("/plan off")
				p.does("/new")
				w.resultOf(p, writeCall("a"), "")
				Equal(t, w.read("a"), "new")
			})
		}
	}
}

func TestPlanModeHoldsInEachOfAnEditorsSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start("--plan", "acp")
	p.ask("initialize", `"protocolVersion":1`)
	for range 2 {
		r, _ := p.ask("session/new", `"cwd":`+JSON(w.dir)+`,"mcpServers":[]`)
		Equal(t, r.get("result.modes.currentModeId"), "plan")
	}
}

func TestAChosenModeOutlastsTheSettingThatNamedIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.pith/settings.json", `{"permissions":{"defaultMode":"dontAsk"}}`)
	p := w.start("--mode", "rpc")
	p.does("/permissions dontAsk")
	w.write("~/.pith/settings.json", "{}")
	p.does("/reload")
	result, _ := w.resultOf(p, writeCall("a"), "")
	Contains(t, result, "the mode dontAsk refuses")
}

func TestADisabledServerIsNotStarted(t *testing.T) {
	t.Parallel()
	const marking = `"command":"touch","args":["started"]`
	for _, file := range []string{"~/.pith/mcp.json", "~/.pi/agent/mcp.json", ".pi/mcp.json", ".mcp.json", "~/.claude.json"} {
		t.Run(file, func(t *testing.T) {
			w := newWorld(t)
			for _, off := range []string{`"disabled":true`, `"Disabled":true`, `"enabled":true,"disabled":true`, `"isActive":false`} {
				w.withServers(file, `"shed":{%s,%s}`, marking, off)
				Equal(t, w.pith("-a", "mcp", "list").stderr, "")
				Equal(t, w.has("started"), false)
			}
			w.withServers(file, `"shed":{%s,"disabled":false}`, marking)
			w.fails("not connected: shed", "-a", "mcp", "list")
			Equal(t, w.has("started"), true)
		})
	}
	for _, file := range []string{"~/.pith/mcp.json", ".pi/mcp.json", ".mcp.json"} {
		t.Run("by an entry of its own in "+file, func(t *testing.T) {
			w := newWorld(t).withServers("~/.claude.json", `"shed":{%s}`, marking).withServers(file, `"shed":{"disabled":true}`)
			Contains(t, w.pith("-a", "mcp", "list").stdout, "shed")
			Equal(t, w.has("started"), false)
		})
	}
}

func TestAServersDisabledToolsCannotBeCalled(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "drop"}, MCPTool{Name: "find"})
	w := newWorld(t).withServers("~/.pith/mcp.json", `"shed":{"url":%q,"disabledTools":["drop"]}`, server.URL)
	Lacks(t, w.outcomeOf("go", Use("tool_call", `{"name":"mcp__shed__drop","arguments":{}}`)), "drop {}")
	Equal(t, w.outcomeOf("go", Use("tool_call", `{"name":"mcp__shed__find","arguments":{}}`)), "find {}")
}
