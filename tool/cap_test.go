package tool_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pith/pith/tool"
)

func TestReadObeysASmallCap(t *testing.T) {
	wide := strings.Repeat("x", 1023) + "\n"
	p := newProject(t, files{"wide": strings.Repeat(wide, 5), "line": strings.Repeat("€", 2000)})
	p.MaxBytes = 2048
	result := p.check(read(), `{"path":"wide","offset":2}`, wide+wide+"\n[Showing lines 2-3 of 5. Use offset=4 to continue.]")
	checkDetails(t, result, `"maxBytes":2048`)
	p.check(read(), `{"path":"wide","offset":4}`, wide+wide)
	p.check(read(), `{"path":"line"}`, strings.Repeat("€", 682)+
		"\n\n[Line 1 of 1 is too long to show whole. For more of it, use bash: sed -n 1p FILE | tail -c +2047 | head -c 2048]")
}

func TestBashObeysASmallCap(t *testing.T) {
	p := newProject(t, files{"numbers": numbers(1001, 2000)})
	p.MaxBytes = 2048
	got := p.call(tool.Bash(), `{"command":"cat numbers"}`).Content.Text()
	want := numbers(1001, 1136) + "[... 591 lines left out here ...]\n" + numbers(1728, 2000) +
		"\n[Showing lines 1-136 and 728-1000 of 1000. Full output: "
	path, ok := strings.CutPrefix(strings.TrimSuffix(got, "]"), want)
	if saved, _ := os.ReadFile(path); !ok || string(saved) != numbers(1001, 2000) {
		t.Errorf("got %s", got)
	}
}

func TestListingsObeyASmallCap(t *testing.T) {
	content := files{"text": strings.Repeat(strings.Repeat("x", 400)+"\n", 100) + "needle\n"}
	for i := range 60 {
		content[fmt.Sprintf("%0100d", i)] = "hay\n"
	}
	p := newProject(t, content)
	p.MaxBytes = 2048
	for _, result := range []tool.Result{
		p.call(tool.Ls(), `{}`), p.call(tool.Find(), `{"pattern":"*"}`), p.call(tool.Grep(), `{"pattern":"hay"}`),
	} {
		rows, ok := strings.CutSuffix(result.Content.Text(), "\n\n[Stopped at the cap of 2000 lines or 2 KB; narrow the request.]")
		if !ok || len(rows) > 2048 || len(rows) < 1900 {
			t.Errorf("got %s", result.Content.Text())
		}
	}
	if got := p.call(tool.Grep(), `{"pattern":"needle","context":100}`).Content.Text(); !strings.HasSuffix(got, "text:101: needle") {
		t.Errorf("the context crowded out the match: %s", got)
	}
}
