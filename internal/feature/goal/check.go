package goal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/goal/testguard"
	"github.com/pith/pith/internal/sandbox/pipes"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

// The exit codes with which a shell refuses a command.
const (
	codeSyntax        = 2
	codeNotExecutable = 126
	codeNotFound      = 127
)

// While a check runs, its last liveLines lines are shown anew in each liveInterval.
const (
	liveLines    = 5
	liveInterval = 250 * time.Millisecond
)

// result is what came of one run of the check.
type result struct {
	code int
	// hidden is set if the code is that of a command on the left of a pipe.
	hidden *pipes.Exit
	// timeout is the time after which it was ended, or zero.
	timeout time.Duration
	// output is capped and masked as a tool's is.
	output string
}

func (r result) passed() bool { return r.code == 0 && r.timeout == 0 }

// wasRefused reports whether a shell has found a program missing, or not executable.
func (r result) wasRefused() bool { return r.code == codeNotFound || r.code == codeNotExecutable }

// ending says how a check has failed, to follow its name in a sentence.
func (r result) ending() string {
	switch {
	case r.timeout > 0:
		return "did not end within " + plain.Duration(r.timeout)
	case r.hidden != nil && endsInHead(*r.hidden):
		return fmt.Sprintf("failed with exit code %d before its pipe, perhaps because head stopped reading (tail does not)", r.code)
	case r.hidden != nil:
		return fmt.Sprintf("failed with exit code %d before its pipe", r.code)
	}
	return fmt.Sprintf("failed with exit code %d", r.code)
}

// maxOutputBytes is the cap on what the model is handed, which is that on a tool's result.
func (g *gate) maxOutputBytes() int {
	window := g.agent.Session.Model().Window(g.agent.Model().Provider)
	return output.ByteCap(output.WindowCap(window))
}

// run runs a script in the session's sandbox, and stops what that leaves running. A script that fails is no error.
func (g *gate) run(ctx context.Context, script string) (result, error) {
	defer callctx.Wait(ctx, "Running the check")()
	box := g.agent.Session.Sandbox()
	captured := output.NewTail(ctx, box, g.maxOutputBytes())
	watcher := pipes.NewWatcher(script, captured)
	command := bash.Command(script, watcher.Env(), watcher)
	command.NearestDir = false
	stopLeftovers := func() {}
	command.Left = func(left sandbox.Leftovers) { stopLeftovers = left.Stop }

	limit := time.Duration(timeoutSeconds.In(g.agent.Host.Settings())) * time.Second
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	stopShowing := g.showLive(captured)
	code, err := box.Run(limited, command)
	stopLeftovers()
	stopShowing()

	exits := watcher.Close()
	kept := captured.Close()
	r := result{code: code, output: strings.TrimRight(output.WithNote(kept.Text, kept.Note), "\n")}
	switch {
	case ctx.Err() != nil:
		return r, ctx.Err()
	case err != nil && limited.Err() != nil:
		r.timeout = limit
		return r, nil
	}
	if at := slices.IndexFunc(exits, failsCheck); code == 0 && at >= 0 {
		r.hidden = &exits[at]
		r.code = r.hidden.Code
	}
	return r, err
}

// showLive keeps the end of a check's output in view, until stop is called.
func (g *gate) showLive(captured *output.Tail) (stop func()) {
	host := g.agent.Host
	if host.Display == nil {
		return func() {}
	}
	panel := feature.Panel{Key: "goal output", Place: feature.Above}
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		ticker := time.NewTicker(liveInterval)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				host.Show(panel)
				return
			case <-ticker.C:
			}
			live := panel
			live.Lines = lastLines(plain.Text(captured.Snapshot().Text), liveLines)
			host.Show(live)
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}

func lastLines(text string, count int) []string {
	text = strings.TrimRight(text, "\n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	return lines[max(len(lines)-count, 0):]
}

// excerpt returns the first and the last lines of an output. A compiler's error is at the start, and a summary at the end.
func excerpt(text string) string {
	const first, last, widest = 10, 20, 200
	lines := strings.Split(text, "\n")
	if len(lines) > first+last+1 {
		lines = slices.Concat(lines[:first], []string{"[...]"}, lines[len(lines)-last:])
	}
	for i, line := range lines {
		if len(line) > widest {
			lines[i] = output.Prefix(line, widest) + " [...]"
		}
	}
	return strings.Join(lines, "\n")
}

// cannotRun reports whether a check has failed because of how the user wrote it, or of what is installed.
func (g *gate) cannotRun(ctx context.Context, command string, r result, review *testguard.Review) bool {
	if r.code == codeSyntax {
		_, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		return err != nil
	}
	if !r.wasRefused() {
		return false
	}
	complaint := strings.Join(lastLines(r.output, 1), "")
	if review.TouchesControls() || review.IsNamedIn(complaint) { // The model may have removed a script, or has yet to write it.
		return false
	}
	// A shell starts its complaint with the name of the script that it runs. That may be the program under test.
	script, _, _ := strings.Cut(complaint, ":")
	info, err := g.agent.Session.Sandbox().Stat(ctx, script)
	return err != nil || !info.Mode().IsRegular() || review.Guards(script)
}
