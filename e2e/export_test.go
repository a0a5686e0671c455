package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestExportFromEveryFrontEnd(t *testing.T) {
	w := newWorld(t)
	w.write("s.jsonl", w.fixture("tools"))
	Contains(t, w.read(strings.TrimSpace(w.pith("--export", "s.jsonl").stdout)), "<html", "Fixed add.")
	w.pith("--export", "s.jsonl", "flag.html")
	Contains(t, w.pith("--session", "s.jsonl", "-p", "/export print.html").stdout, "Saved ")
	p := w.start("--mode", "rpc", "--session", "s.jsonl")
	Equal(t, p.call("export_html", `"outputPath":"rpc.html"`).get("data.path"), w.path("rpc.html"))
	for _, page := range []string{"print.html", "rpc.html"} {
		Equal(t, w.read(page), w.read("flag.html"))
	}
	w.fails("onto itself", "--export", "s.jsonl", "./s.jsonl")
	w.fails(".html or .jsonl", "--export", "s.jsonl", "-")
	w.fails(".html or .jsonl", "--export", "s.jsonl", "out.json")
	w.fails("no such file", "--export", "gone.jsonl")
	Equal(t, w.read("s.jsonl"), w.fixture("tools"))
}

func TestCommandsWorkWithoutATerminal(t *testing.T) {
	w := newWorld(t, Say("ok"), Say("ok"))
	w.pith("-p", "/model m2", "/name Job", "/unknown stays text")
	Equal(t, w.model.Last().Model+w.model.Last().Latest(), "m2/unknown stays text")
	w.fails("/model [name]: this needs the interactive terminal", "-p", "/model")

	p := w.start("--mode", "rpc", "-c")
	Equal(t, p.call("prompt", `"message":"/session"`).get("data.disposition"), "handled")
	Contains(t, p.seen[0].get("message"), "Job")
	p.call("prompt", `"message":"/new"`)
	p.prompt("hi")
	Equal(t, w.model.Last().Chat(), "user: hi\n")
}
