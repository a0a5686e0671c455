//go:build unix

package tool_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func TestBash(t *testing.T) {
	p := newProject(t, nil)
	p.Env = []string{"NAME=value"}
	p.check(tool.Bash(), `{"command":"echo $NAME; printf '1%%\\r\\033[1m99%%\\351' >&2"}`, "value\n99%\uFFFD")
	p.check(tool.Bash(), `{"command":"true","timeout":1e300}`, "(no output)")
	p.checkError(tool.Bash(), `{"command":"echo a; exit 3"}`, "a\n\nCommand exited with code 3")
	p.checkError(tool.Bash(), `{"command":" "}`, "command is empty")
	p.checkError(tool.Bash(), `{"command":"sleep 300","timeout":"0.05"}`, "Command timed out after 0.05 seconds")
}

func TestBashSavesLongOutputWhereReadFindsIt(t *testing.T) {
	p := newProject(t, nil)
	result := p.call(tool.Bash(), `{"command":"seq 3000"}`)
	var details struct {
		Path string `json:"fullOutputPath"`
	}
	p.must(jsonio.Unmarshal(result.Details, &details))
	want := numbers(1, 666) + "[... 1000 lines left out here ...]\n" + numbers(1667, 3000) +
		"\n[Showing lines 1-666 and 1667-3000 of 3000. Full output: " + details.Path + "]"
	if result.Content.Text() != want {
		t.Errorf("got %.100q", result.Content.Text())
	}
	p.check(read(), `{"path":"`+details.Path+`","limit":1}`, "1\n\n[Showing lines 1-1 of 3000. Use offset=2 to continue.]")
	if info, err := os.Stat(details.Path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestCancelledBashKeepsItsOutput(t *testing.T) {
	p := newProject(t, nil)
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	p.ctx, p.Progress = ctx, func(tool.Result) { cancel() }
	p.checkError(tool.Bash(), `{"command":"echo started; exec sleep 300"}`, "started\n\nCommand cancelled")
}

// ticker is a sandbox whose command prints a dot every 30 ms, five times, and
// then hangs.
type ticker struct{ sandbox.Sandbox }

func (ticker) Run(ctx context.Context, cmd sandbox.Command) (int, error) {
	for range 5 {
		_, _ = io.WriteString(cmd.Stdout, ".")
		time.Sleep(30 * time.Millisecond)
	}
	<-ctx.Done()
	return 0, ctx.Err()
}

func TestBashProgressIsThrottledAndCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		start := time.Now()
		p := project{t, t.Context(), tool.Call{Sandbox: ticker{}, Progress: func(r tool.Result) {
			got = append(got, fmt.Sprint(time.Since(start), r.Content.Text()))
		}}}
		p.checkError(tool.Bash(), `{"command":"x","timeout":9}`, ".....\n\nCommand timed out after 9 seconds")
		if want := []string{"0s.", "100ms....", "200ms....."}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}
