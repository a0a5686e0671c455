//go:build unix

package pith_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/secret"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func toolThat(run pith.RunTool) []tool.Tool { return []tool.Tool{{Name: "act", Run: run}} }

func TestNothingThatLeavesASessionHasAKey(t *testing.T) {
	act := Use("act", "{}")
	for name, c := range map[string]struct {
		opts    pith.Options
		hooks   pith.Hooks
		replies []Reply
		before  func(*pith.Session) error
	}{
		"details": {replies: []Reply{act}, opts: pith.Options{Tools: toolThat(func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{Details: []byte(`{"env":` + JSON(quotedKey) + `}`)}, nil
		})}},
		"a tool's error": {replies: []Reply{act}, opts: pith.Options{Tools: toolThat(func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{}, errors.New(quotedKey)
		})}},
		"progress, byte by byte": {replies: []Reply{act}, opts: pith.Options{Tools: toolThat(func(_ context.Context, call tool.Call) (tool.Result, error) {
			for length := range len(quotedKey) {
				call.Progress(tool.Text(quotedKey[:length+1]))
			}
			return tool.Text("done"), nil
		})}},
		"a server's error": {replies: []Reply{Fail(400, "bad key "+quotedKey)}},
		"instructions":     {opts: pith.Options{ContextFiles: []pith.ContextFile{{Path: "AGENTS.md", Content: quotedKey}}}},
		"the instructions of a paused turn": {replies: []Reply{act}, opts: pith.Options{
			Instructions: quotedKey,
			Tools:        []tool.Tool{{Name: "act"}},
		}},
		"a tool's description": {opts: pith.Options{Tools: []tool.Tool{
			{Name: "act", Description: quotedKey, Parameters: []byte(`{"type":"object","description":` + JSON(quotedKey) + `}`)},
		}}},
		"what a hook adds to a prompt": {hooks: pith.Hooks{BeforePrompt: func(_ context.Context, m *llm.Message) error {
			m.Content = append(m.Content, llm.Text(quotedKey))
			return nil
		}}},
		"a hook's error":   {hooks: pith.Hooks{BeforePrompt: func(context.Context, *llm.Message) error { return errors.New(quotedKey) }}},
		"a queued message": {before: func(s *pith.Session) error { return s.Steer(llm.Text(quotedKey)) }},
		"a note": {before: func(s *pith.Session) error {
			return s.Record(pith.Note{Text: quotedKey, Details: []byte(JSON(quotedKey))})
		}},
		"a notice": {before: func(s *pith.Session) error {
			s.Notify(quotedKey)
			return nil
		}},
		"a question": {before: func(s *pith.Session) error {
			_, err := s.Ask(context.Background(), pith.Question{Title: quotedKey, Body: quotedKey})
			return err
		}},
		"the user's command": {before: func(s *pith.Session) error {
			_, err := s.Shell(context.Background(), ": '"+quotedKey+"'", pith.ShellOptions{})
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var left strings.Builder
			script := StartScript(t, c.replies...).Always(Say("ok"))
			c.opts.Secrets = onlyQuotedKey
			c.opts.Extensions = []pith.Extension{extension(c.hooks)}
			c.opts.OnEvent = func(e llm.Event) {
				left.WriteString(JSON([]any{e.Message, e.Messages, e.Text, e.Steering}))
				if e.Err != nil {
					left.WriteString(e.Err.Error())
				}
			}
			c.opts.Ask = func(_ context.Context, q pith.Question) (string, error) {
				left.WriteString(q.Title + q.Body)
				return "", nil
			}
			s := start(t, script, c.opts)
			saveState := func() {
				state, err := s.State()
				NoError(t, err)
				left.Write(state)
			}
			if c.before != nil {
				NoError(t, c.before(s))
			}
			saveState()
			if _, err := s.Prompt(t.Context(), "go"); err != nil {
				left.WriteString(err.Error())
			}
			saveState()
			for _, request := range script.Requests() {
				left.Write(request.Body)
			}
			Contains(t, left.String(), secret.MaskOf(quotedKey))
			Lacks(t, left.String(), "sk-m", "Zr4Tb8")
		})
	}
}

func TestHooksSeeAResultOnlyWithMasks(t *testing.T) {
	var seen string
	hooks := pith.Hooks{AfterTool: func(_ context.Context, _ tool.Call, result *tool.Result) error {
		seen = result.Content.Text()
		return nil
	}}
	tools := toolThat(func(context.Context, tool.Call) (tool.Result, error) { return tool.Text(quotedKey), nil })
	opts := pith.Options{Secrets: onlyQuotedKey, Tools: tools, Extensions: []pith.Extension{extension(hooks)}}
	prompt(t, start(t, StartScript(t, Use("act", "{}"), Say("ok")), opts))
	Equal(t, seen, secret.MaskOf(quotedKey))
}

func TestOutputIsMaskedInASandboxThatAHookBrings(t *testing.T) {
	other := sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{"KEY=" + quotedKey}})
	hooks := pith.Hooks{BeforeTool: func(_ context.Context, call *tool.Call) error {
		call.Sandbox = other
		return nil
	}}
	var output strings.Builder
	tools := toolThat(func(ctx context.Context, call tool.Call) (tool.Result, error) {
		_, err := call.Sandbox.Run(ctx, sandbox.Command{Script: `printf %s "$KEY"`, Stdout: &output, Stderr: &output})
		return tool.Text("done"), err
	})
	opts := pith.Options{Secrets: onlyQuotedKey, Tools: tools, Extensions: []pith.Extension{extension(hooks)}}
	prompt(t, start(t, StartScript(t, Use("act", "{}"), Say("ok")), opts))
	Equal(t, output.String(), secret.MaskOf(quotedKey))
}

func TestDataThatAToolMayWriteBackHasNoMasks(t *testing.T) {
	box := start(t, StartScript(t), pith.Options{Secrets: onlyQuotedKey}).Sandbox()
	t.Setenv("TMPDIR", t.TempDir())

	var data strings.Builder
	_, err := box.Run(t.Context(), sandbox.Command{Script: `printf %s "$KEY"`, Env: []string{"KEY=" + quotedKey}, Stdout: &data})
	NoError(t, err)
	Equal(t, data.String(), quotedKey)

	for pattern, want := range map[string]string{"data-*.bin": quotedKey, "output-*.log": secret.MaskOf(quotedKey)} {
		file, path, err := box.CreateTemp(t.Context(), pattern)
		NoError(t, err)
		_, err = io.WriteString(file, quotedKey)
		NoError(t, errors.Join(err, file.Close()))
		Equal(t, ReadFile(t, path), want)
		NoError(t, os.Remove(path))
	}
}
