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
		a.absent = errors.New(h.Lacks())
	}
	if a.absent != nil && timed.Err() != nil && ctx.Err() == nil {
		return answer{garbled: fmt.Errorf("it gave no answer in %v", timeoutOf(h))}
	}
	return a
}

func (r *Runner) runCommand(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	var out Output
	if h.Event == claude.OnSessionStart {
		out, a.exports, a.absent = r.Launcher.runWithEnvFile(ctx, h.Program, payload)
	} else {
		out, a.absent = r.Launcher.Run(ctx, h.Program, payload)
	}
	if a.absent != nil {
		return a
	}
	a.read(out.Stdout)
	said := out.Stderr.String()
	failure := fmt.Errorf("it exited with code %d: %s", out.Code, cmp.Or(output.Prefix(said[strings.LastIndexByte(said, '\n')+1:], 300), "(no message)"))
	switch {
	case out.Code == 2:
		a.garbled = nil
		a.plain = ""
		a.block(cmp.Or(a.Reason, a.Specific.Reason, said))
	case out.Code >= 126 || out.Code < 0: // it could not start, or a signal ended it
		a.absent = failure
		a.plain = ""
	case out.Code != 0:
		a.failure = failure
		a.plain = ""
	}
	return a
}

func (r *Runner) post(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	if r.Launcher.confines(h.Program) {
		return answer{absent: errors.New("a project's hook cannot use this machine's network from a sandbox; move it to your own settings")}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(payload))
	if err != nil {
		return answer{absent: err}
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range h.Headers {
		req.Header.Set(name, os.Expand(value, func(name string) (value string) {
			for _, pair := range r.Launcher.Environ {
				if rest, ok := strings.CutPrefix(pair, name+"="); ok && slices.Contains(h.AllowedEnv, name) {
					value = rest
				}
			}
			return value
		}))
	}
	client := *r.HTTP
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // only this address was approved
	resp, err := client.Do(req)
	if err != nil {
		return answer{absent: cmp.Or(errors.Unwrap(err), err)}
	}
	defer resp.Body.Close()
	body := newStream()
	if _, err := io.Copy(body, io.LimitReader(resp.Body, maxOutput+1)); err != nil || resp.StatusCode/100 != 2 {
		return answer{absent: cmp.Or(err, errors.New("it answered "+resp.Status))}
	}
	a.read(body)
	return a
}

func (r *Runner) askModel(ctx context.Context, h claude.Hook, payload []byte) (a answer) {
	const judge = `You check one step of a coding agent's work. Answer with one JSON object and nothing else: {"ok": true} to let it pass, or {"ok": false, "reason": "..."}.`
	question := strings.ReplaceAll(h.Prompt, "$ARGUMENTS", string(payload))
	if question == h.Prompt {
		question += "\n\n" + string(payload)
	}
	reply, err := r.AskModel(ctx, h.Model, judge, question)
	if err != nil {
		return answer{absent: err}
	}
	var verdict struct {
		OK     *bool  `json:"ok"`
		Reason string `json:"reason"`
	}
	start := strings.IndexByte(reply, '{')
	end := strings.LastIndexByte(reply, '}')
	if start < 0 || end < start || jsonio.Unmarshal([]byte(reply[start:end+1]), &verdict) != nil || verdict.OK == nil {
		return answer{garbled: fmt.Errorf("the model gave no verdict: %.200s", reply)}
	}
	if !*verdict.OK {
		a.block(verdict.Reason)
	}
	return a
}
