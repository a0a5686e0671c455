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

// deleteTimeout is how long Close waits for the server to delete the session.
const deleteTimeout = 2 * time.Second

// errSessionLost is for a request that the server refused unread, as it does after a restart.
var errSessionLost = errors.New("the server no longer knows this session")

// statusError is an HTTP error response that is not an MCP message.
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
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("the address is no URL that starts with http:// or https://")
	}
	return nil
}

// CheckHeaders says which header cannot be sent, without repeating its value.
func CheckHeaders(headers http.Header) error {
	for name, values := range headers {
		at := strings.IndexAny(name+" ", " :\r\n")
		badName := at == 0 || at < len(name)
		if badName || strings.ContainsAny(strings.Join(values, ""), "\r\n\x00") {
			return fmt.Errorf("the header %q has a name or a value that HTTP does not allow", name[:at])
		}
	}
	return nil
}

// roundTripper adds credentials, and turns the statuses that the SDK would blur into errors.
type roundTripper struct {
	*Client
	connection *connection
	base       http.RoundTripper
	// origin is the only one that gets credentials, wherever a redirect leads.
	origin string
	sse    bool
}

func newRoundTripper(c *Client, conn *connection, sse bool) *roundTripper {
	t := &roundTripper{Client: c, connection: conn, base: cmp.Or(c.config.HTTP.Transport, http.DefaultTransport), sse: sse}
	if u, err := url.Parse(c.config.URL); err == nil {
		t.origin = originOf(u)
	}
	return t
}

func originOf(u *url.URL) string { return strings.ToLower(u.Scheme + "://" + u.Host) }

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case req.Method == http.MethodDelete:
		ctx, cancel := context.WithTimeout(req.Context(), deleteTimeout)
		defer cancel()
		return t.sendAuthorized(req.WithContext(ctx), false)
	case req.Method == http.MethodGet && !t.sse && req.Header.Get("Last-Event-ID") == "":
		resp := t.listen(req)
		repairer{&t.log}.repairBody(resp)
		return resp, nil
	}
	resp, err := t.sendAuthorized(req, true)
	if err != nil {
		return nil, err
	}
	resp, err = checkStatus(req, resp)
	if err != nil {
		return nil, err
	}
	repairer{&t.log}.repairBody(resp)
	return resp, nil
}

// checkStatus turns an error status into an error, unless the body is an MCP message that the SDK can report.
func checkStatus(req *http.Request, resp *http.Response) (*http.Response, error) {
	if resp.StatusCode < http.StatusBadRequest {
		if !isStream(resp) {
			resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
		}
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // Without a body, the status says enough.
	postedInSession := req.Method == http.MethodPost && req.Header.Get("Mcp-Session-Id") != ""
	if postedInSession && refusesSession(resp.StatusCode, body) {
		return nil, errSessionLost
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

// refusesSession reports whether an error response says that the server does not know the session.
// MCP prescribes a 404 for that, but common frameworks answer 400 with one of a few phrases.
func refusesSession(status int, body []byte) bool {
	if status != http.StatusBadRequest {
		return status == http.StatusNotFound
	}
	const invalidParams = "-32602" // This code is about a tool's arguments, whatever its text says.
	text := strings.ToLower(string(body))
	if strings.Contains(text, invalidParams) {
		return false
	}
	phrases := []string{"no valid session", "invalid session", "unknown session", "session not found", "missing session id", "server not initialized"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func isStream(resp *http.Response) bool {
	return strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
}

// sendAuthorized sends a request, and again if a new token may help.
func (t *roundTripper) sendAuthorized(req *http.Request, maySignIn bool) (*http.Response, error) {
	if originOf(req.URL) != t.origin {
		return t.base.RoundTrip(req)
	}
	if t.auth == nil {
		return t.send(req, "")
	}
	ctx := req.Context()
	token, err := t.auth.token(ctx, "")
	if err != nil {
		return nil, err
	}
	renewed := false
	for {
		resp, err := t.send(req, token)
		if err != nil || !isChallenge(resp) {
			return resp, err
		}
		_ = resp.Body.Close()
		if !renewed && token != "" && resp.StatusCode == http.StatusUnauthorized {
			renewed = true
			token, err = t.auth.token(ctx, token)
			if err != nil {
				return nil, err
			}
			if token != "" {
				continue
			}
		}
		if !maySignIn {
			return nil, ErrSignIn
		}
		token, err = t.auth.answerChallenge(ctx, resp, token)
		if err != nil {
			return nil, err
		}
		return t.send(req, token)
	}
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
