package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// deleteTime is how long closing waits for the server to take note.
const deleteTime = 2 * time.Second

// errStale is for a request that the server refused unread, as it does after a restart.
var errStale = errors.New("the server no longer knows this session")

// statusError is an answer that is no MCP message.
type statusError struct {
	code int
	text string
	// cause is [ErrSignIn] or nil.
	cause error
}

func (e *statusError) Error() string {
	if e.cause != nil {
		return e.cause.Error()
	}
	text := fmt.Sprintf("it answered %d %s", e.code, http.StatusText(e.code))
	if e.text != "" && e.text != http.StatusText(e.code) {
		text += fmt.Sprintf(": %.200s", e.text)
	}
	return text
}

func (e *statusError) Unwrap() error { return e.cause }

// StatusOf returns the HTTP status that an error came with, or zero.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*statusError](err); ok {
		return failure.code
	}
	return 0
}

// CheckURL says what is wrong with a server's address, without repeating it.
func CheckURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the address is no URL that starts with http:// or https://")
	}
	return nil
}

// CheckHeaders says which header cannot be sent, without repeating its value.
func CheckHeaders(headers http.Header) error {
	for name, values := range headers {
		at := strings.IndexAny(name+" ", " :\r\n")
		if at == 0 || at < len(name) || strings.ContainsAny(strings.Join(values, ""), "\r\n\x00") {
			return fmt.Errorf("the header %q has a name or a value that HTTP does not allow", name[:at])
		}
	}
	return nil
}

// roundTripper adds credentials, and turns the statuses that the SDK would blur into errors.
type roundTripper struct {
	*Client
	link *link
	base http.RoundTripper
	// origin is the only one that gets credentials, wherever a redirect leads.
	origin string
	sse    bool
}

func newRoundTripper(c *Client, l *link, sse bool) *roundTripper {
	t := &roundTripper{Client: c, link: l, base: cmp.Or(c.config.HTTP.Transport, http.DefaultTransport), sse: sse}
	if u, err := url.Parse(c.config.URL); err == nil {
		t.origin = originOf(u)
	}
	return t
}

func originOf(u *url.URL) string { return strings.ToLower(u.Scheme + "://" + u.Host) }

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case req.Method == http.MethodDelete:
		ctx, cancel := context.WithTimeout(req.Context(), deleteTime)
		defer cancel()
		return t.authorized(req.WithContext(ctx), false)
	case req.Method == http.MethodGet && !t.sse && req.Header.Get("Last-Event-ID") == "":
		resp := t.listen(req)
		mender{&t.log}.mendBody(resp)
		return resp, nil
	}
	resp, err := t.authorized(req, true)
	if err != nil {
		return nil, err
	}
	resp, err = inspect(req, resp)
	if err != nil {
		return nil, err
	}
	mender{&t.log}.mendBody(resp)
	return resp, nil
}

func inspect(req *http.Request, resp *http.Response) (*http.Response, error) {
	if resp.StatusCode < http.StatusBadRequest {
		if !isStream(resp) {
			resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
		}
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status says enough
	aboutSession := resp.StatusCode == http.StatusBadRequest && refusesSession(body)
	if req.Header.Get("Mcp-Session-Id") != "" && req.Method == http.MethodPost && (resp.StatusCode == http.StatusNotFound || aboutSession) {
		return nil, errStale
	}
	if _, err := jsonrpc.DecodeMessage(body); err == nil && resp.StatusCode == http.StatusBadRequest {
		readable := *resp
		readable.Body = io.NopCloser(bytes.NewReader(body))
		return &readable, nil
	}
	failure := &statusError{code: resp.StatusCode}
	if !strings.Contains(resp.Header.Get("Content-Type"), "html") {
		failure.text = strings.Join(strings.Fields(string(body)), " ")
	}
	return nil, failure
}

// refusesSession knows how the common frameworks word it, where they answer 400 and not 404.
func refusesSession(body []byte) bool {
	text := strings.ToLower(string(body))
	return !strings.Contains(text, "-32602") && slices.ContainsFunc( // that code is for a tool's arguments
		[]string{"no valid session", "invalid session", "unknown session", "session not found", "missing session id", "server not initialized"},
		func(phrase string) bool { return strings.Contains(text, phrase) })
}

func isStream(resp *http.Response) bool {
	return strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
}

// authorized sends a request, and again if a new token may help.
func (t *roundTripper) authorized(req *http.Request, maySignIn bool) (*http.Response, error) {
	if originOf(req.URL) != t.origin {
		return t.base.RoundTrip(req)
	}
	if t.auth == nil {
		return t.send(req, "")
	}
	ctx := req.Context()
	token, err := t.auth.token(ctx, "")
	for renewed := false; err == nil; renewed = true {
		var resp *http.Response
		resp, err = t.send(req, token)
		if err != nil || !challenges(resp) {
			return resp, err
		}
		_ = resp.Body.Close()
		if !renewed && token != "" && resp.StatusCode == http.StatusUnauthorized {
			token, err = t.auth.token(ctx, token)
			if token != "" || err != nil {
				continue
			}
		}
		if !maySignIn {
			return nil, ErrSignIn
		}
		token, err = t.auth.answer(ctx, resp, token)
		if err == nil {
			return t.send(req, token)
		}
	}
	return nil, err
}

func (t *roundTripper) send(original *http.Request, token string) (_ *http.Response, err error) {
	req := original.Clone(original.Context())
	if original.GetBody != nil {
		req.Body, err = original.GetBody()
		if err != nil {
			return nil, err
		}
	}
	if t.config.Headers != nil {
		headers, err := t.config.Headers(req.Context())
		if err != nil {
			return nil, err
		}
		maps.Copy(req.Header, headers)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return t.base.RoundTrip(req)
}
