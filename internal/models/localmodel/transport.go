package localmodel

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// BaseURL stands for the address of a model's server, which changes with each start.
const BaseURL = "http://127.0.0.1/v1"

// Client returns the client for [BaseURL]. A request waits until m is served.
func (r *Runner) Client(m config.LocalModel) *http.Client {
	direct := wire.NewTransport()
	direct.Proxy = nil
	return &http.Client{Transport: &transport{runner: r, model: m, direct: direct}}
}

type transport struct {
	runner *Runner
	model  config.LocalModel
	direct http.RoundTripper
	// lockStuck says that the holder of the ledger seems to be suspended.
	lockStuck atomic.Bool
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	// A server that is idle while its request waits for a slot to be saved or restored must not be taken to have lost it.
	if req.URL.Path == "/slots" && t.runner.preparing.Load() > 0 {
		return nil, errors.New("the slots are being prepared for a request")
	}
	isChat := strings.HasSuffix(req.URL.Path, "/chat/completions")
	s, err := t.runner.ensureServer(req.Context(), t.model, nil)
	if err != nil {
		// The user is shown the failure of a chat request, and may then try again. The failure of a side request is not shown.
		if errors.Is(err, errKeepsCrashing) && isChat {
			t.runner.resetCrashes()
		}
		closeBody(req)
		// An error that has no kind yet becomes a permanent one, since a retry would not help.
		_, classified := errors.AsType[*llm.Error](err)
		if !classified && req.Context().Err() == nil {
			err = &llm.Error{Message: err.Error(), Cause: err}
		}
		return nil, err
	}
	ctx, done := t.runner.leaseContext(req.Context(), t.model)
	req = req.Clone(ctx)
	req.URL.Host = s.Address
	req.Host = ""
	req.Header.Set("Authorization", "Bearer "+s.Key)
	var resp *http.Response
	if isChat {
		resp, err = t.chat(req, s)
	} else {
		resp, err = t.direct.RoundTrip(req)
	}
	if err != nil {
		done()
		return nil, err
	}
	resp.Body = &reply{ReadCloser: resp.Body, runner: t.runner, stream: isStream(resp), done: done}
	return resp, nil
}

func isStream(resp *http.Response) bool {
	return resp.Header.Get("Content-Type") == "text/event-stream"
}

// closeBody closes the body of a request that is not sent, as an [http.RoundTripper] must.
func closeBody(req *http.Request) {
	if req.Body != nil {
		// Nothing was read, so an error does not matter.
		_ = req.Body.Close()
	}
}

// reply is the body of a response. A stream that is read without an error clears the count of crashes.
type reply struct {
	io.ReadCloser
	runner *Runner
	stream bool
	broken bool
	// done ends the request's context.
	done func()
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.broken = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (r *reply) Close() error {
	defer r.done()
	if r.stream && !r.broken {
		r.runner.resetCrashes()
	}
	return r.ReadCloser.Close()
}
