// Package server knows model servers apart from their chat: where they listen,
// what kind they are, what they have loaded, and whether they are alive.
package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/future"
	"github.com/pith/pith/llm"
)

// Credentials go with every request to a server.
type Credentials struct {
	APIKey string
	Header http.Header
}

// Server is one model server. Its methods may be called concurrently.
type Server struct {
	baseURL     string
	client      *http.Client
	credentials func(context.Context) (Credentials, error)
	remedies    Remedies

	mu   sync.Mutex
	info Info
	// profiles and refused are by the name of their model.
	profiles map[string]Profile
	refused  map[string]refusals
	// survey and descriptions are the latest attempts to recognize the server and to describe each model, finished or not.
	survey       *future.Future[Info]
	descriptions map[string]*future.Future[Profile]

	// latest is the model that was last prepared for a request.
	latest atomic.Pointer[string]
	// justLoaded is the model that llama-swap has loaded for pith, until it has been described.
	justLoaded atomic.Pointer[string]
	// statedWindows has the names of the models whose window the user has stated.
	statedWindows sync.Map
	// wantedWindows holds a [*wantedWindow] by the name of its model.
	wantedWindows sync.Map
	// keyRefused says that the latest survey met a LiteLLM that turned down the key.
	keyRefused atomic.Bool
	// hubCache is set by [Server.ShareFiles].
	hubCache atomic.Pointer[string]
}

// New returns the server whose API is at baseURL, without contacting it.
// Client and credentials may be nil.
func New(baseURL string, client *http.Client, credentials func(context.Context) (Credentials, error)) *Server {
	ownClient := *cmp.Or(client, http.DefaultClient)
	s := &Server{
		baseURL:      strings.TrimRight(baseURL, "/"),
		client:       &ownClient,
		credentials:  credentials,
		remedies:     LibraryRemedies(),
		profiles:     map[string]Profile{},
		refused:      map[string]refusals{},
		descriptions: map[string]*future.Future[Profile]{},
	}
	if ownClient.CheckRedirect == nil {
		ownClient.CheckRedirect = s.stayOnHost
	}
	return s
}

// derive returns a server at another address, or with other credentials, that has the same client and remedies.
func (s *Server) derive(baseURL string, credentials func(context.Context) (Credentials, error)) *Server {
	derived := New(baseURL, s.client, credentials)
	derived.remedies = s.remedies
	return derived
}

// stayOnHost refuses a redirect to another host, since net/http passes on a key that is in any header but Authorization.
func (s *Server) stayOnHost(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	first := via[0].URL
	changesHost := next.URL.Hostname() != first.Hostname()
	dropsTLS := next.URL.Scheme == "http" && first.Scheme != "http"
	if changesHost || dropsTLS || len(via) >= maxRedirects {
		return fmt.Errorf("it redirects to %s://%s; if that is to get the key, put it in %s", next.URL.Scheme, next.URL.Host, s.remedies.BaseURL)
	}
	return nil
}

// BaseURL returns where the OpenAI-compatible API is.
func (s *Server) BaseURL() string { return s.baseURL }

// SelfHosted reports whether the server is the user's own. It goes by the address: no cloud service is reached without TLS.
func (s *Server) SelfHosted() bool { return strings.HasPrefix(s.baseURL, "http://") }

// NewRequest prepares an authorized request for a path below the base URL. One
// that starts with a slash is for the server's own API, beside "/v1".
func (s *Server) NewRequest(ctx context.Context, method, path string) (*http.Request, error) {
	target, err := url.Parse(s.baseURL)
	if err != nil {
		return nil, fmt.Errorf("the base URL is not valid: %w", err)
	}
	path, query, hasQuery := strings.Cut(path, "?")
	if hasQuery {
		target.RawQuery = query
	}
	if strings.HasPrefix(path, "/") {
		target.Path = strings.TrimSuffix(target.Path, "/v1")
	}
	req, err := http.NewRequestWithContext(ctx, method, target.JoinPath(path).String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "pith")
	req.Header.Set("Content-Type", "application/json")
	if s.credentials == nil {
		return req, nil
	}
	credentials, err := s.credentials(ctx)
	if err != nil {
		return nil, err
	}
	if credentials.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+credentials.APIKey)
	}
	maps.Copy(req.Header, credentials.Header)
	return req, nil
}

// Do sends a request. Any outcome but a success is an [*llm.Error].
func (s *Server) Do(req *http.Request) (*http.Response, error) {
	req, err := s.toVariant(req)
	if err != nil {
		return nil, err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, fault.FromTransport(req.URL, err)
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	return nil, fault.Redact(s.failureOf(resp), req)
}

const (
	askTimeout  = 10 * time.Second
	maxAskReply = 16 << 20
)

// ask makes a small request and decodes the answer: a POST if body is not nil,
// else a GET.
func (s *Server) ask(ctx context.Context, path string, body, answer any) error {
	_, err := s.askWithHeader(ctx, path, body, answer)
	return err
}

// askWithHeader is [Server.ask], and also returns the header of a successful response.
func (s *Server) askWithHeader(ctx context.Context, path string, body, answer any) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	req, err := s.newJSONRequest(ctx, path, body)
	if err != nil {
		return nil, err
	}
	return s.answer(req, answer)
}

// askAndLoad is [Server.ask] without a time limit, for a question that loads a model.
// It goes to the model's variant, as a chat request does.
func (s *Server) askAndLoad(ctx context.Context, path string, body, answer any) error {
	req, err := s.newJSONRequest(ctx, path, body)
	if err != nil {
		return err
	}
	if body != nil {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(jsonio.MustMarshal(body))), nil }
	}
	_, err = s.answer(req, answer)
	return err
}

func (s *Server) newJSONRequest(ctx context.Context, path string, body any) (*http.Request, error) {
	req, err := s.NewRequest(ctx, http.MethodGet, path)
	if err != nil {
		return nil, err
	}
	// A connection kept from an earlier question would outlive the server's
	// listening socket, and so hide that the server is going down.
	req.Close = true
	if body != nil {
		data := jsonio.MustMarshal(body)
		req.Method = http.MethodPost
		req.Body = io.NopCloser(bytes.NewReader(data))
		req.ContentLength = int64(len(data))
	}
	return req, nil
}

func (s *Server) answer(req *http.Request, answer any) (http.Header, error) {
	resp, err := s.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body := bufio.NewReader(io.LimitReader(resp.Body, maxAskReply))
	// The cause is io.EOF for an empty body.
	_, cause := body.Peek(1)
	if jsonio.Read(body, answer) != nil {
		return resp.Header, &llm.Error{
			Status:  resp.StatusCode,
			Cause:   cause,
			Message: fault.Address(req.URL) + " does not answer as a model server does",
		}
	}
	return resp.Header, nil
}
