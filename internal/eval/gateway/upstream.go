package gateway

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/eval/results"
)

// Key stands for the user's key inside the sandbox.
const Key = "pith-eval-key"

const (
	askTimeout    = 10 * time.Second
	maxAnswerSize = 8 << 20
)

// Upstream is a model's server. As a transport, it sends every request there, whatever host the request names.
type Upstream struct {
	BaseURL   *url.URL
	Transport http.RoundTripper
	// Credentials returns the key and the further headers for a request.
	Credentials func(context.Context) (string, http.Header, error)
	// Sign, if set, is called last for a request that has no key.
	Sign func(*http.Request) error
}

// InsideURL returns the base URL at which an agent finds the server.
func (u *Upstream) InsideURL() string { return "http://" + insideAddress + u.BaseURL.EscapedPath() }

// RoundTrip implements [http.RoundTripper].
func (u *Upstream) RoundTrip(r *http.Request) (*http.Response, error) {
	key, header, err := u.Credentials(r.Context())
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.URL.Scheme = u.BaseURL.Scheme
	r.URL.Host = u.BaseURL.Host
	r.Host = ""
	// llama-server closes connections that it has offered to keep, which would look like a crash.
	r.Close = true
	r.Header.Del("Accept-Encoding") // The reply is read on its way.
	for _, name := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"} {
		value := r.Header.Get(name)
		r.Header.Del(name)
		if key != "" && strings.Contains(value, Key) {
			r.Header.Set(name, strings.Replace(value, Key, key, 1))
		}
	}
	if user := u.BaseURL.User; user != nil && r.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		r.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(r.Header, header)
	if u.Sign != nil && r.Header.Get("Authorization") == "" {
		if err := u.Sign(r); err != nil {
			return nil, err
		}
	}
	return u.Transport.RoundTrip(r)
}

// ask reads the JSON at a path into answer, if it can. It fails only if the server is down or is still loading.
func (u *Upstream) ask(ctx context.Context, path string, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+insideAddress+path, nil)
	if err != nil {
		return err
	}
	r.Header.Set("Authorization", "Bearer "+Key)
	response, err := u.RoundTrip(r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // It is only read.
	if response.StatusCode >= http.StatusBadGateway {
		return fmt.Errorf("it answers %s", response.Status)
	}
	if response.StatusCode == http.StatusOK {
		_ = jsonio.Read(io.LimitReader(response.Body, maxAnswerSize), answer) // A server need not tell anything.
	}
	return nil
}

// Describe returns what a server tells of itself and of a model, or an error if it is down. It loads no model.
// A hosted service is only asked whether it is there.
func (u *Upstream) Describe(ctx context.Context, modelID string, hosted bool) (results.Server, error) {
	var server results.Server
	var list struct {
		Data []struct {
			ID     string `json:"id"`
			Window int    `json:"max_model_len"`
			Status struct {
				Args []string `json:"args"`
			} `json:"status"`
		} `json:"data"`
	}
	base := u.BaseURL.EscapedPath()
	if err := u.ask(ctx, base+"/models", &list); err != nil {
		return server, fmt.Errorf("the model's server at %s://%s is not ready: %w", u.BaseURL.Scheme, u.BaseURL.Host, err)
	}
	if hosted {
		return server, nil
	}
	for _, model := range list.Data {
		if model.ID == modelID {
			server.Window = model.Window
			server.Flags = withoutKeys(model.Status.Args)
		}
	}

	// What a server does not tell stays empty.
	root := strings.TrimSuffix(base, "/v1")
	u.readProps(ctx, root, modelID, &server)
	for _, path := range []string{"/api/version", "/version"} {
		if server.Build == "" {
			var answer struct {
				Version string `json:"version"`
			}
			_ = u.ask(ctx, root+path, &answer)
			server.Build = answer.Version
		}
	}
	return server, nil
}

// readProps adds what llama-server has at /props.
func (u *Upstream) readProps(ctx context.Context, root, modelID string, server *results.Server) {
	var props struct {
		Build    string `json:"build_info"`
		File     string `json:"model_path"`
		Slots    int    `json:"total_slots"`
		Settings struct {
			Window int            `json:"n_ctx"`
			Params map[string]any `json:"params"`
		} `json:"default_generation_settings"`
	}
	_ = u.ask(ctx, root+"/props?autoload=false&model="+url.QueryEscape(modelID), &props)
	server.Build = props.Build
	server.File = props.File
	server.Slots = props.Slots
	server.Window = max(server.Window, props.Settings.Window)
	var sampling []string
	for _, name := range []string{"temperature", "top_k", "top_p", "min_p", "repeat_penalty", "presence_penalty"} {
		if value, ok := props.Settings.Params[name].(float64); ok {
			sampling = append(sampling, fmt.Sprintf("%s %.4g", name, value))
		}
	}
	server.Sampling = strings.Join(sampling, ", ")
}

// withoutKeys joins a server's arguments, less those that are secret and the port, which changes with each start.
func withoutKeys(args []string) string {
	dropped := []string{"--api-key", "--hf-token", "-hft", "--port"}
	var kept []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		if !slices.Contains(dropped, name) {
			kept = append(kept, args[i])
		} else if !hasValue {
			i++
		}
	}
	return strings.Join(kept, " ")
}
