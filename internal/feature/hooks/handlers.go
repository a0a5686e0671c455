package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/tool/output"
)

// invoke runs one hook within its time limit.
func (r *Runner) invoke(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	timed, cancel := context.WithTimeout(ctx, timeoutOf(h))
	defer cancel()
	switch h.Type {
	case "command":
		a = r.runCommand(timed, h, payload)
	case "http":
		a = r.post(timed, h, payload)
	case "prompt":
		a = r.askModel(timed, h, payload)
	default:
		a.runErr = errors.New(h.Lacks())
	}
	if a.runErr != nil && timed.Err() != nil && ctx.Err() == nil {
		return answer{parseErr: fmt.Errorf("it gave no answer in %v", timeoutOf(h))}
	}
	return a
}

func (r *Runner) runCommand(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	var out Output
	if h.Event == claude.OnSessionStart {
		out, a.exports, a.runErr = r.Launcher.runWithEnvFile(ctx, h.Program, payload)
	} else {
		out, a.runErr = r.Launcher.Run(ctx, h.Program, payload)
	}
	if a.runErr != nil {
		return a
	}
	a.read(out.Stdout)
	switch {
	case out.Code == 2:
		a.parseErr = nil
		a.plain = ""
		a.block(cmp.Or(a.Reason, a.Specific.Reason, out.Stderr.String()))
	case out.Code >= 126 || out.Code < 0: // The command could not start, or a signal ended it.
		a.runErr = exitError(out)
		a.plain = ""
	case out.Code != 0:
		a.warning = exitError(out)
		a.plain = ""
	}
	return a
}

func (r *Runner) post(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	if r.Launcher.confines(h.Program) {
		return answer{runErr: errors.New("a project's hook cannot use this machine's network from a sandbox; move it to your own settings")}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(payload))
	if err != nil {
		return answer{runErr: err}
	}
	req.Header.Set("Content-Type", "application/json")
	lookUp := func(name string) string { return r.headerVariable(h, name) }
	for name, value := range h.Headers {
		req.Header.Set(name, os.Expand(value, lookUp))
	}
	client := *r.HTTP
	// No redirect is followed, since the user has approved only this address.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return answer{runErr: cmp.Or(errors.Unwrap(err), err)}
	}
	defer resp.Body.Close()
	body := newStream()
	if _, err := io.Copy(body, io.LimitReader(resp.Body, maxOutput+1)); err != nil || resp.StatusCode/100 != 2 {
		return answer{runErr: cmp.Or(err, errors.New("it answered "+resp.Status))}
	}
	a.read(body)
	return a
}

func (r *Runner) askModel(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	const judge = `You check one step of a coding agent's work. Answer with one JSON object and nothing else: ` +
		`{"ok": true} to let it pass, or {"ok": false, "reason": "..."}.`
	question := strings.ReplaceAll(h.Prompt, "$ARGUMENTS", string(payload))
	if question == h.Prompt {
		question += "\n\n" + string(payload)
	}
	reply, err := r.AskModel(ctx, h.Model, judge, question)
	if err != nil {
		return answer{runErr: err}
	}
	var verdict struct {
		OK     *bool  `json:"ok"`
		Reason string `json:"reason"`
	}
	start := strings.IndexByte(reply, '{')
	end := strings.LastIndexByte(reply, '}')
	hasObject := start >= 0 && end > start
	if !hasObject || jsonio.Unmarshal([]byte(reply[start:end+1]), &verdict) != nil || verdict.OK == nil {
		return answer{parseErr: fmt.Errorf("the model gave no verdict: %.200s", reply)}
	}
	if !*verdict.OK {
		a.block(verdict.Reason)
	}
	return a
}

// exitError describes a command's exit code, with the last line of its standard error.
func exitError(out Output) error {
	stderr := out.Stderr.String()
	lastLine := stderr[strings.LastIndexByte(stderr, '\n')+1:]
	return fmt.Errorf("it exited with code %d: %s", out.Code, cmp.Or(output.Prefix(lastLine, 300), "(no message)"))
}

// headerVariable returns the value of a variable in a hook's header, or "" unless the hook lists it in allowedEnvVars.
func (r *Runner) headerVariable(h claude.Hook, name string) string {
	if !slices.Contains(h.AllowedEnv, name) {
		return ""
	}
	for _, pair := range slices.Backward(r.Launcher.Environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
