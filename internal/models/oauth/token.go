package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

const (
	programName    = "pith"
	requestTimeout = 30 * time.Second
	maxAnswer      = 1 << 20
)

// Client talks to one provider.
type Client struct {
	Provider
	HTTP *http.Client
	// HostID is a UUID that stays the same for this installation, for a provider that Registers.
	HostID string
	// Registered is the client id from an earlier sign-in with a provider that Registers.
	Registered string
}

// UI is the user's side of a sign-in. Its functions are called on the caller's goroutine.
type UI struct {
	// Visit sends the user to a page, to enter a code there if that is not empty.
	Visit func(address, code string)
	// Paste asks for the address that the browser ended on, until ctx ends.
	// Problem says what was wrong with the last. With [io.EOF], only the browser is waited for.
	Paste func(ctx context.Context, problem string) (string, error)

	// The others are for a sign-in that an extension leads.

	// Tell shows a text that stays, and Progress says what is going on.
	Tell, Progress func(text string)
	// Ask waits for an answer until ctx ends. It may be called on any goroutine. [io.EOF] says that nobody can give one.
	Ask func(ctx context.Context, prompt Prompt) (string, error)
}

// Prompt is a question of a sign-in.
type Prompt struct {
	Message string `json:"message"`
	// Placeholder shows what an answer looks like.
	Placeholder string `json:"placeholder"`
	Secret      bool   `json:"secret"`
	// Options, if there are any, are the only answers.
	Options []Option `json:"options"`
	// Default is the ID of the option to start on.
	Default string `json:"default"`
}

// Option is one answer to a [Prompt]. Choosing it gives its ID.
type Option struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description"`
}

// SignIn gets a token.
func (c Client) SignIn(ctx context.Context, ui UI) (config.Token, error) {
	if c.DevicePath != "" {
		return c.signInByDevice(ctx, ui)
	}
	return c.signInByBrowser(ctx, ui)
}

// Renew trades a token for its successor. A failure that can heal is a transient [*llm.Error].
func (c Client) Renew(ctx context.Context, old config.Token) (config.Token, error) {
	if old.Refresh == "" {
		return config.Token{}, errors.New("it has expired")
	}
	c.ClientID = old.ClientID
	c.Server = cmp.Or(old.Server, c.Server)
	token, err := c.grant(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.Refresh}})
	token.Refresh = cmp.Or(token.Refresh, old.Refresh)
	return token, err
}

// answer holds the fields of all of a server's answers.
type answer struct {
	AccessToken  string  `json:"access_token"`
	Key          string  `json:"key"`
	RefreshToken string  `json:"refresh_token"`
	ExpiresIn    float64 `json:"expires_in"`
	Scope        string  `json:"scope"`

	DeviceCode   string  `json:"device_code"`
	UserCode     string  `json:"user_code"`
	Page         string  `json:"verification_uri"`
	CompletePage string  `json:"verification_uri_complete"`
	Interval     float64 `json:"interval"`

	Error       any    `json:"error"`
	Description string `json:"error_description"`
}

// refusalError is an answer with an error in it.
type refusalError struct{ code, text string }

func (r refusalError) Error() string { return r.text }

func (c Client) grant(ctx context.Context, fields url.Values) (config.Token, error) {
	if c.Resource != "" {
		fields.Set("resource", c.Resource)
	}
	a, err := c.post(ctx, c.TokenPath, fields)
	if err != nil {
		return config.Token{}, err
	}
	token := config.Token{
		Access:   cmp.Or(a.AccessToken, a.Key),
		Refresh:  a.RefreshToken,
		ClientID: c.ClientID,
		Server:   c.Server,
	}
	if a.ExpiresIn > 0 {
		token.Expires = time.Now().Add(seconds(a.ExpiresIn)).UnixMilli()
	}
	switch {
	case token.Access == "":
		return config.Token{}, fmt.Errorf("%s answered without a token", c.Account)
	case c.NeededScope != "" && a.Scope != "" && !slices.Contains(strings.Fields(a.Scope), c.NeededScope):
		return config.Token{}, fmt.Errorf("%s did not grant the use of your plan (%s): allow it when you sign in, or use an API key", c.Account, c.NeededScope)
	}
	return token, nil
}

// seconds converts a server's number, and keeps it from overflowing.
func seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }

func (c Client) post(ctx context.Context, path string, fields url.Values) (a answer, err error) {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, contentType := c.encode(fields)
	req, err := http.NewRequestWithContext(limited, http.MethodPost, c.Server+path, strings.NewReader(body))
	if err != nil {
		return a, err
	}
	req.Header = http.Header{"Content-Type": {contentType}, "Accept": {"application/json"}, "User-Agent": {programName}}
	client := *c.HTTP
	// Redirects are not followed, because the body holds secrets for this server alone.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	var data []byte
	resp, err := client.Do(req)
	if err == nil {
		defer resp.Body.Close()
		data, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	}
	if err != nil {
		return a, cmp.Or[error](ctx.Err(), fault.FromTransport(req.URL, err))
	}
	err = jsonio.Unmarshal(data, &a)
	if err == nil && a.Error == nil && resp.StatusCode == http.StatusOK {
		return a, nil
	}
	return a, c.failure(resp.StatusCode, a, fields)
}

func (c Client) encode(fields url.Values) (body, contentType string) {
	if !c.IssuesKey {
		fields.Set("client_id", c.ClientID)
		return fields.Encode(), "application/x-www-form-urlencoded"
	}
	object := map[string]string{}
	for name := range fields {
		object[name] = fields.Get(name)
	}
	return string(jsonio.MustMarshal(object)), "application/json"
}

// failure quotes only the fields that are meant for people, and those without
// the secrets that were sent.
func (c Client) failure(status int, a answer, sent url.Values) error {
	code, _ := a.Error.(string)
	if object, ok := a.Error.(map[string]any); ok {
		a.Description, _ = object["message"].(string)
	}
	reason := cmp.Or(a.Description, code, fmt.Sprintf("status %d, and nothing that pith can read", status))
	for _, name := range []string{"refresh_token", "code", "code_verifier", "device_code"} {
		if secret := sent.Get(name); secret != "" {
			reason = strings.ReplaceAll(reason, secret, "[secret]")
		}
	}
	text := fmt.Sprintf("%s answered: %.300s", c.Account, reason)
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests && code != slowDown {
		return &llm.Error{Kind: llm.Transient, Status: status, Message: text}
	}
	return refusalError{code, text}
}

// IsTransient reports whether an error is transient, so that trying again later can help.
func IsTransient(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && e.Kind == llm.Transient
}
