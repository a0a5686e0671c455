package tune

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
)

// sample is the code that the model reads and edits.
//
//go:embed sample.txt
var sample string

// Client gives work to a running llama-server, and takes the speeds from the server's own timings.
type Client struct {
	// URL is the server's root.
	URL, Key string
	HTTP     *http.Client
}

// Probe measures with ever more work, until that takes long enough to tell the speed. It also returns the window.
func (c Client) Probe(ctx context.Context) (speed Speed, window int, err error) {
	var props struct {
		Defaults struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if err := c.call(ctx, "/props", nil, &props); err != nil {
		return speed, 0, err
	}
	window = props.Defaults.Window
	work := Work{Read: 32, Write: 4}
	for {
		began := time.Now()
		speed, err = c.Measure(ctx, work)
		if err != nil || time.Since(began) > 2*time.Second || 4*work.Read > min(512, window/2) {
			return speed, window, err
		}
		work.Read *= 4
		work.Write *= 4
	}
}

// Measure does some work. N-gram drafting remembers text, so a server with it must not be measured twice.
func (c Client) Measure(ctx context.Context, work Work) (speed Speed, err error) {
	// The first request pays for setting things up.
	if _, err := c.complete(ctx, "Hello there", 2, false); err != nil {
		return speed, err
	}
	if work.Edit > 0 {
		speed, err = c.edit(ctx, work)
		if err != nil {
			return speed, err
		}
	}
	if work.Read > 0 {
		write := work.Write
		if work.Edit > 0 {
			// The edit has already measured the speed of writing.
			write = 1
		}
		t, err := c.read(ctx, work.Read, write)
		if err != nil {
			return speed, err
		}
		speed.Read = t.Read
		if work.Edit == 0 {
			speed.Write = t.Write
		}
	}
	if speed.Read <= 0 || speed.Write <= 0 {
		return speed, errors.New("llama-server gives no timings; update llama.cpp")
	}
	return speed, nil
}

// read sends exactly so many tokens of code.
func (c Client) read(ctx context.Context, length, write int) (timings, error) {
	var reply struct {
		Tokens []int `json:"tokens"`
	}
	if err := c.call(ctx, "/tokenize", map[string]any{"content": sample}, &reply); err != nil {
		return timings{}, err
	}
	if len(reply.Tokens) == 0 {
		return timings{}, errors.New("the model has no tokens for code")
	}
	return c.complete(ctx, slices.Repeat(reply.Tokens, length/len(reply.Tokens)+1)[:length], write, false)
}

// editedTokens is about the length of the code for an edit. The answer must not reach its end.
func editedTokens(edit int) int { return edit + 50 }

// edit has the model change some code, and then write about it.
func (c Client) edit(ctx context.Context, work Work) (Speed, error) {
	const bytesPerToken = 4
	code := ""
	for function := range strings.SplitAfterSeq(sample, "\n\n") {
		if len(code) < bytesPerToken*editedTokens(work.Edit) {
			code += function
		}
	}
	block := "```python\n" + strings.TrimSpace(code) + "\n```\n"

	// The answers are begun for the model, so that it neither thinks nor chats first.
	lines := strings.SplitAfterN(code, "\n", 3)
	start := "```python\n" + strings.Replace(lines[0], "limit", "capacity", 1) + strings.TrimRight(lines[1], "\r\n")
	edited, err := c.complete(ctx, c.render(ctx, block+"Repeat this code, with limit renamed to capacity.", start), work.Edit, false)
	if err != nil {
		return Speed{}, err
	}
	prompt := c.render(ctx, block+"What can go wrong here? Explain at length, without code.", "Several things")
	written, err := c.complete(ctx, prompt, work.Write, true)
	return Speed{Read: edited.Read, Edit: edited.Write, Write: written.Write}, err
}

// render returns the prompt for a question and the start of its answer, in the model's chat format if the server can do that.
func (c Client) render(ctx context.Context, question, start string) string {
	request := map[string]any{
		"chat_template_kwargs": map[string]any{"enable_thinking": false},
		"messages": []map[string]string{
			{"role": "system", "content": "You are a programmer."},
			{"role": "user", "content": question},
			{"role": "assistant", "content": start},
		},
	}
	var reply struct {
		Prompt string `json:"prompt"`
	}
	if err := c.call(ctx, "/apply-template", request, &reply); err != nil || !strings.HasSuffix(reply.Prompt, start) {
		return question + "\n\n" + start
	}
	return reply.Prompt
}

// timings are in tokens a second.
type timings struct {
	Read  float64 `json:"prompt_per_second"`
	Write float64 `json:"predicted_per_second"`
}

// complete writes exactly so many tokens after a prompt, which is text or tokens. The sampling is the user's own,
// since it decides how many drafts are accepted, and the seed is fixed so that all settings write much the same text.
func (c Client) complete(ctx context.Context, prompt any, tokens int, cached bool) (timings, error) {
	request := map[string]any{
		"prompt":       prompt,
		"n_predict":    tokens,
		"cache_prompt": cached,
		"ignore_eos":   true,
		"seed":         1,
	}
	var reply struct {
		Timings timings `json:"timings"`
	}
	err := c.call(ctx, "/completion", request, &reply)
	return reply.Timings, err
}

// call posts a request, or gets the path if the request is nil.
func (c Client) call(ctx context.Context, path string, request map[string]any, reply any) error {
	method := http.MethodGet
	var body io.Reader
	if request != nil {
		method = http.MethodPost
		body = bytes.NewReader(jsonio.MustMarshal(request))
	}
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.Key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		// If the body cannot be read, the status alone will do.
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
		return fmt.Errorf("llama-server answers %d to %s: %s", resp.StatusCode, path, text)
	}
	return jsonio.Read(resp.Body, reply)
}
