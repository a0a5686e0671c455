package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/output"
)

// answer is what one hook has said.
type answer struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Context    string          `json:"additionalContext"`
		Permission string          `json:"permissionDecision"`
		Reason     string          `json:"permissionDecisionReason"`
		Input      jsonio.Object   `json:"updatedInput"`
		Output     json.RawMessage `json:"updatedToolOutput"`
		Decision   struct {
			Behavior  string        `json:"behavior"`
			Input     jsonio.Object `json:"updatedInput"`
			Message   string        `json:"message"`
			Interrupt bool          `json:"interrupt"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`

	// plain is output that is no JSON, and exports what was written to the file of variables.
	plain, exports string
	// garbled says why its answer is lost, absent why it never ran or gave one, and failure how it failed by itself.
	garbled, absent, failure error
}

func (a *answer) block(reason string) { a.Decision, a.Reason = "block", reason }

func (r *Runner) invoke(ctx context.Context, h Hook, payload []byte) (a answer) {
	timed, cancel := context.WithTimeout(ctx, h.timeout())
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
		return answer{garbled: fmt.Errorf("it gave no answer in %v", h.timeout())}
	}
	return a
}

func (r *Runner) runCommand(ctx context.Context, h Hook, payload []byte) (a answer) {
	var out Output
	if h.Event == sessionStart {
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
		a.garbled, a.plain = nil, ""
		a.block(cmp.Or(a.Reason, a.Specific.Reason, said))
	case out.Code >= 126 || out.Code < 0: // it could not start, or a signal ended it
		a.absent, a.plain = failure, ""
	case out.Code != 0:
		a.failure, a.plain = failure, ""
	}
	return a
}

// read takes a hook's output.
func (a *answer) read(out Stream) {
	switch text := out.String(); {
	case out.Cut:
		a.garbled = fmt.Errorf("it printed more than %s", output.Size(maxOutput))
	case !strings.HasPrefix(text, "{"):
		a.plain = text
	case jsonio.Unmarshal([]byte(text), a) != nil:
		*a = answer{garbled: fmt.Errorf("its output is not the JSON of a decision: %.200s", text), exports: a.exports}
	case !slices.Contains([]string{"", "approve", "allow", "block"}, a.Decision),
		!slices.Contains([]string{"", "allow", "ask", "defer", "deny"}, a.Specific.Permission),
		!slices.Contains([]string{"", "allow", "deny"}, a.Specific.Decision.Behavior):
		a.garbled = fmt.Errorf("its decision %.40q is unknown", a.Decision+a.Specific.Permission+a.Specific.Decision.Behavior)
	}
}

func (r *Runner) post(ctx context.Context, h Hook, payload []byte) (a answer) {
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

func (r *Runner) askModel(ctx context.Context, h Hook, payload []byte) (a answer) {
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
	start, end := strings.IndexByte(reply, '{'), strings.LastIndexByte(reply, '}')
	if start < 0 || end < start || jsonio.Unmarshal([]byte(reply[start:end+1]), &verdict) != nil || verdict.OK == nil {
		return answer{garbled: fmt.Errorf("the model gave no verdict: %.200s", reply)}
	}
	if !*verdict.OK {
		a.block(verdict.Reason)
	}
	return a
}
