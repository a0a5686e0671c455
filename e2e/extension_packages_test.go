//go:build linux

package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestPiWebAccessReadsAPage(t *testing.T) {
	t.Parallel()
	folder := needPackage(t, "pi-web-access")
	w := newWorld(t).sharingCache().with("~/.pi/agent/web-search.json", `{"ssrf":{"allowRanges":["127.0.0.1/32"]}}`)
	site := StartScript(t).Handle("/beds", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "text/html")
		text := strings.Repeat("Sow the <b>turnips</b> in spring, and thin them out later. ", 30)
		_, _ = rw.Write([]byte("<html><head><title>Beds</title></head><body><article><h1>Beds</h1><p>" + text + "</p></article></body></html>"))
	})
	result := w.outcomeOf("go", Use("fetch_content", `{"url":"`+site.URL+`/beds"}`), "-e", folder)
	Contains(t, result, "Sow the **turnips** in spring")
}

func TestContextModeKeepsOutputOutOfTheContext(t *testing.T) {
	t.Parallel()
	folder := needPackage(t, "context-mode")
	w := newWorld(t, Use("ctx_execute", `{"language":"shell","code":"seq 5000 | tail -1"}`), Say("Done.")).sharingCache()
	o := w.pith("-e", folder, "-p", "go")
	Contains(t, w.model.Last().Chat(), "\n5000")
	Lacks(t, w.model.Last().Chat(), "4999")
	Equal(t, o.stderr, "")
	w.awaitNoProcesses()
}

func TestPiLensReportsAFaultInAWrittenFile(t *testing.T) {
	t.Parallel()
	folder := needPackage(t, "pi-lens")
	w := newWorld(t, Use("write", `{"path":"a.ts","content":"export const run = (text: string) => eval(text);\n"}`), Say("Done.")).sharingCache()
	// It finds no linter and no way to install one, and so uses only its own rules.
	node, err := exec.LookPath("node")
	NoError(t, err)
	pi, _ := needPi(t)
	w.succeed(w.command("sh", "-ec", `mkdir ~/bin; ln -s "$0" "$1" ~/bin`, node, pi))
	w.env = append(w.env, "PATH="+w.path("~/bin"))
	w.pith("-e", folder, "--no-lsp", "--no-autofix", "--no-autoformat", "--no-tests", "-p", "go")
	Contains(t, w.model.Last().Latest(), "Wrote", "STOP", "eval")
}

func TestPiSimplifyAndPiAliasesDoTheirJob(t *testing.T) {
	t.Parallel()
	w := newWorld(t).sharingCache()
	w.model.Always(Say("Nothing to do."))
	w.succeed(w.command("sh", "-ec", repository+"echo 2 >a.go; git add a.go"))
	p := w.start("--mode", "rpc", "-e", needPackage(t, "pi-simplify"), "-e", needPackage(t, "pi-aliases"))
	p.converse("", "/simplify")
	Contains(t, w.model.Last().Chat(), "a.go")
	Contains(t, JSON(p.call("get_commands", "")), "→ /new")
	p.converse("", "/clear")
	Equal(t, p.call("get_state", "").get("data.messageCount"), "0")
	p.call("prompt", `"message":"/exit"`)
	Equal(t, p.wait(), 0)
}
