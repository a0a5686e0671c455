//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestLongNumbersPassThroughExtensionsExactly(t *testing.T) {
	t.Parallel()
	const id = "1834567890123456789"
	w := newWorld(t, Use("show", `{"id":`+id+`,"small":2}`), Say("ok")).withExtension("a", echoTool+`
		echo("show", (_: string, args: any) => [JSON.stringify(args), "/" + args.id, String(args.id), args.id > 5, typeof args.small].join(" "));
		pi.on("tool_call", (event: any) => { event.input.added = true; });
		pi.on("context", (event: any) => ({messages: [...event.messages.map((m: any) => ({...m})), {role: "user", content: "More."}]}));`)
	w.pith("-p", "go")
	Contains(t, w.model.Last().Chat(), `show {"id":`+id+`,"small":2}]`, `{"id":`+id+`,"small":2,"added":true} /`+id+" "+id+" true number")
}

func TestExecutorsResultReachesTheModelWholeAndOnce(t *testing.T) {
	t.Parallel()
	const rows = `[{"id":1834567890123456789}]`
	for name, structured := range map[string]string{
		"in its state":    `{"status":"completed","result":` + rows + `}`,
		"in another form": `{"rows":` + rows + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			server := StartMCP(t, MCPTool{Name: "execute", Run: func(*http.Request, string) string {
				return `{"content":[{"type":"text","text":"1 row"}],"structuredContent":` + structured + `}`
			}})
			w := newWorld(t, execute("return rows"), Say("ok"))
			w.env = append(w.env, "EXECUTOR_MCP_URL="+server.URL)
			w.pith("-p", "go")
			Contains(t, w.model.Last().Latest(), "1 row", rows)
		})
	}
	t.Run("real", func(t *testing.T) {
		w := newWorld(t, execute(`console.log("logged {}"); return {fruit: ["kiwi"]}`), execute(`return "x".repeat(100000) + "END"`), Say("ok"))
		w.env = append(w.env, "EXECUTOR_MCP_URL="+StartExecutor(t, "test-token").URL+"/mcp", "EXECUTOR_AUTH_TOKEN=test-token")
		w.pith("-p", "go")
		short := w.model.Requests()[1].Latest()
		Equal(t, strings.Count(short, "kiwi"), 1)
		Contains(t, short, "logged")
		Contains(t, w.model.Last().Latest(), "xEND")
	})
}
