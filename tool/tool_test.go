package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

type files map[string]string

// project is a folder of files in which to call tools.
type project struct {
	t   *testing.T
	ctx context.Context
	tool.Call
}

func newProject(t *testing.T, content files) *project {
	t.Helper()
	box := sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}})
	pages := fstest.MapFS{"README.md": {Data: []byte("one\ntwo\n")}, "docs/tools.md": {Data: []byte("tools")}}
	p := &project{t, callctx.WithManual(t.Context(), pages), tool.Call{Sandbox: box}}
	for name, text := range content {
		p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o700), os.WriteFile(p.path(name), []byte(text), 0o600))
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.Sandbox.Dir(), name) }

func (p *project) must(errs ...error) {
	p.t.Helper()
	if err := errors.Join(errs...); err != nil {
		p.t.Fatal(err)
	}
}

// call takes the steps of the pipeline: repair, conform, run. It also checks what must
// hold for every result.
func (p *project) call(t tool.Tool, args string) tool.Result {
	p.t.Helper()
	call := p.Call
	var result tool.Result
	var err error
	call.Arguments, err = arguments.Conform(t.Parameters, t.Repair([]byte(args)))
	if err == nil {
		err = new(arguments.Schemas).Undeclared(t.Parameters, call.Arguments)
	}
	if err == nil {
		result, err = t.Run(p.ctx, call)
	}
	if err != nil {
		result = tool.Text(err.Error())
		result.IsError = true
	}
	if text := result.Content.Text(); !utf8.ValidString(text) || output.Cap(p.ctx, p.Sandbox, text, p.MaxBytes) != text {
		p.t.Errorf("%s %.100s: the result is not UTF-8 or is over the caps", t.Name, args)
	}
	return result
}

// check wants a success with exactly this text.
func (p *project) check(t tool.Tool, args, want string) tool.Result {
	p.t.Helper()
	result := p.call(t, args)
	if got := result.Content.Text(); result.IsError || got != want {
		p.t.Errorf("%s %.200s:\ngot  %q\nwant %q", t.Name, args, got[max(len(got)-500, 0):], want[max(len(want)-500, 0):])
	}
	return result
}

// checkError wants a failure that holds this text.
func (p *project) checkError(t tool.Tool, args, want string) {
	p.t.Helper()
	if result := p.call(t, args); !result.IsError || !strings.Contains(result.Content.Text(), want) {
		p.t.Errorf("%s %.200s:\ngot %.500q\nwant an error with %q", t.Name, args, result.Content.Text(), want)
	}
}

func (p *project) checkFile(name, want string) {
	p.t.Helper()
	if got, err := os.ReadFile(p.path(name)); err != nil || string(got) != want {
		p.t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func checkDetails(t *testing.T, result tool.Result, want string) {
	t.Helper()
	if !strings.Contains(string(result.Details), want) {
		t.Errorf("details are %s; want %s", result.Details, want)
	}
}

func numbers(first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintln(&text, n)
	}
	return text.String()
}

func read() tool.Tool { return tool.Read(tool.ReadOptions{}) }

func TestDefaultToolsAreCheapToSend(t *testing.T) {
	var wire []any
	for _, t := range []tool.Tool{read(), tool.Bash(), tool.Edit(), tool.Write()} {
		wire = append(wire, map[string]any{"type": "function", "function": map[string]any{
			"name": t.Name, "description": t.Description, "parameters": t.Parameters,
		}})
	}
	data, err := jsonio.Marshal(wire)
	t.Log(len(data), "bytes")
	if err != nil || len(data) >= 2500 {
		t.Errorf("%d bytes, %v", len(data), err)
	}
}

func TestSchemasAreValidJSON(t *testing.T) {
	for _, each := range []tool.Tool{read(), tool.Bash(), tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls()} {
		if !json.Valid(each.Parameters) {
			t.Errorf("%s: %s", each.Name, each.Parameters)
		}
	}
}

func TestRepairRenamesOnlyWithOneReading(t *testing.T) {
	for _, c := range []struct {
		tool       tool.Tool
		args, want string
	}{
		{tool.Bash(), `{"timeout":5,"cmd":"x"}`, `{"timeout":5,"command":"x"}`},
		{tool.Bash(), `{"cmd":"x", "command":"y"}`, ""},
		{tool.Bash(), `{"cmd":"x", "script":"y"}`, ""},
		{tool.Bash(), `[1]`, ""},
		{tool.Write(), `{"file_path":"a","Contents":"b"}`, `{"path":"a","content":"b"}`},
		{tool.Grep(), `{"pattern":"a","ignore_case":true}`, `{"pattern":"a","ignoreCase":true}`},
		{tool.Edit(), `{"path":"a", "edits":[{"oldText":"b","newText":"c"}]}`, ""},
		{tool.Edit(), `{"path":"a", "edits":[{"oldText":"b","newText":"c"}],"oldText":"","newText":""}`, ""},
		{tool.Edit(), `{"edits":[{"oldText":"b","newText":"c"}],"oldText":"d","newText":""}`, `{"edits":[{"oldText":"b","newText":"c"},{"oldText":"d","newText":""}]}`},
	} {
		if c.want == "" {
			c.want = c.args
		}
		if got := c.tool.Repair([]byte(c.args)); string(got) != c.want {
			t.Errorf("%s: got %s", c.args, got)
		}
	}
}
