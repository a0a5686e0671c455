package localmodel

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// BaseURL stands for the address of a model's server, which changes with each start.
const BaseURL = "http://127.0.0.1/v1"

// Client returns the client for [BaseURL]. A request waits until m is served.
func (r *Runner) Client(m Model) *http.Client {
	direct := wire.NewTransport()
	direct.Proxy = nil
	return &http.Client{Transport: &transport{r, m, direct}}
}

type transport struct {
	runner *Runner
	model  Model
	direct http.RoundTripper
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	s, err := t.runner.reach(req.Context(), t.model)
	if err != nil {
		// The user hears of a chat's failure, but not of that of a question beside it.
		if errors.Is(err, errKeepsDying) && strings.HasSuffix(req.URL.Path, "/chat/completions") {
			t.runner.forgive()
		}
		if req.Body != nil {
			_ = req.Body.Close() // nothing was read
		}
		if _, judged := errors.AsType[*llm.Error](err); !judged && req.Context().Err() == nil { // waiting would not mend it
			err = &llm.Error{Message: err.Error(), Cause: err}
		}
		return nil, err
	}
	req = req.Clone(req.Context())
	req.URL.Host, req.Host = s.Address, ""
	req.Header.Set("Authorization", "Bearer "+s.Key)
	resp, err := t.direct.RoundTrip(req)
	if err == nil && resp.Header.Get("Content-Type") == "text/event-stream" {
		resp.Body = &reply{ReadCloser: resp.Body, runner: t.runner}
	}
	return resp, err
}

// reply clears the count of deaths if its server lives to the end of it.
type reply struct {
	io.ReadCloser
	runner *Runner
	broken bool
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.broken = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (r *reply) Close() error {
	if !r.broken {
		r.runner.forgive()
	}
	return r.ReadCloser.Close()
}
