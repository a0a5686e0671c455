package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/jsonio"
)

const (
	// handshakeVersion is the last revision that begins with initialize. It is
	// tried first, since older servers break on any other opening.
	handshakeVersion = "2025-11-25"
	statelessVersion = "2026-07-28"
	// maxListed bounds a list, whose pages might never end.
	maxListed = 20_000
	// maxMended leaves room for a message to grow when it is mended.
	maxMended = 4 * maxMessage
)

// serve connects, and keeps the offer up to date until the link ends.
func (c *Client) serve(l *link) {
	timed, stop := c.clock.limit(l.ctx, c.config.Timeout, c.errSilent(), nil)
	release := context.AfterFunc(timed, func() { l.end(context.Cause(timed)) })
	session, err := c.open(l)
	if err == nil {
		defer session.Close()
		err = c.list(l.ctx, session)
	}
	release()
	stop()
	if err != nil {
		l.end(explain(err))
		c.report(l)
		close(l.ready)
		return
	}
	l.session = session
	close(l.ready)
	go func() { l.end(errLost(session.Wait())) }()
	c.follow(l)
	c.report(l)
}

func (c *Client) report(l *link) {
	if cause := context.Cause(l.ctx); c.config.Ended != nil && c.ctx.Err() == nil && !errors.Is(cause, errRestarted) {
		c.config.Ended(cause)
	}
}

func errLost(cause error) error {
	if cause == nil {
		return errors.New("the server closed the connection")
	}
	return explain(cause)
}

func (c *Client) follow(l *link) {
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-l.stale:
			ctx, stop := c.clock.limit(l.ctx, c.config.Timeout, c.errSilent(), nil)
			if err := c.list(ctx, l.session); err != nil {
				logLine(&c.log, "cannot list again: "+explain(err).Error())
			}
			stop()
		}
	}
}

// open tries the transports and revisions that the server may speak.
func (c *Client) open(l *link) (*sdk.ClientSession, error) {
	connect := func(sse bool, version string) (*sdk.ClientSession, error) {
		return c.newSDKClient(l).Connect(l.ctx, c.transport(l, sse), &sdk.ClientSessionOptions{ProtocolVersion: version})
	}
	if c.config.Stateless {
		return connect(false, statelessVersion)
	}
	session, err := connect(c.config.SSE, handshakeVersion)
	if err == nil || c.config.SSE || l.ctx.Err() != nil {
		return session, err
	}
	again := err
	switch status := StatusOf(err); {
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		session, again = connect(true, handshakeVersion)
	case status == http.StatusBadRequest, isRefusal(err):
		session, again = connect(false, statelessVersion)
	}
	if again == nil {
		return session, nil
	}
	return nil, err
}

func (c *Client) transport(l *link, sse bool) sdk.Transport {
	if c.config.URL == "" {
		return &process{config: &c.config, log: &c.log}
	}
	web := *c.config.HTTP
	web.Transport = newRoundTripper(c, l, sse)
	if sse {
		return &sdk.SSEClientTransport{Endpoint: c.config.URL, HTTPClient: &web, MaxEventSize: maxMended}
	}
	return &sdk.StreamableClientTransport{
		Endpoint:             c.config.URL,
		HTTPClient:           &web,
		MaxEventSize:         maxMended,
		DisableStandaloneSSE: c.config.NoStream,
	}
}

func (c *Client) newSDKClient(l *link) *sdk.Client {
	client := sdk.NewClient(&sdk.Implementation{Name: "pith", Version: "1"}, &sdk.ClientOptions{
		// They are the same whether or not anybody can be asked, since a server's tools may depend on them.
		Capabilities: &sdk.ClientCapabilities{
			RootsV2: &sdk.RootCapabilities{}, //nolint:staticcheck // servers of the earlier revisions ask for roots
			Elicitation: &sdk.ElicitationCapabilities{
				Form: &sdk.FormElicitationCapabilities{},
				URL:  &sdk.URLElicitationCapabilities{},
			},
		},
		ElicitationHandler: func(ctx context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return c.elicit(ctx, l, r.Params)
		},
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { l.changed() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { l.changed() },
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { c.relayProgress(r.Params) },
		LoggingMessageHandler: func(_ context.Context, r *sdk.LoggingMessageRequest) {
			data, _ := jsonio.Marshal(r.Params.Data) // it came as JSON
			logLine(&c.log, fmt.Sprintf("%s: %s", r.Params.Level, data))
		},
	})
	if root := c.config.Root; root != "" {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")}
		client.AddRoots(&sdk.Root{URI: uri.String(), Name: filepath.Base(root)}) //nolint:staticcheck // as above
	}
	return client
}

func (c *Client) elicit(ctx context.Context, l *link, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	if c.config.Elicit == nil {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	ended := c.pending.ended()
	go func() {
		select {
		case <-ended:
			cancel()
		case <-ctx.Done():
		}
	}()
	defer c.clock.pause()()
	return c.config.Elicit(ctx, params)
}

// list reads the offer. A server that fails at its prompts still has its tools.
func (c *Client) list(ctx context.Context, session *sdk.ClientSession) (err error) {
	info := session.InitializeResult()
	has := info.Capabilities
	if has == nil {
		has = new(sdk.ServerCapabilities)
	}
	offer := &Offer{Instructions: info.Instructions, Resources: has.Resources != nil}
	offer.Tools, err = collect(session.Tools(ctx, nil))
	if err != nil && (has.Tools != nil || !isRefusal(err)) {
		return err
	}
	if has.Prompts != nil {
		offer.Prompts, err = collect(session.Prompts(ctx, nil))
		if err != nil {
			logLine(&c.log, "cannot list the prompts: "+explain(err).Error())
		}
	}
	c.offer.Store(offer)
	return nil
}

func collect[T any](items iter.Seq2[*T, error]) (all []*T, err error) {
	for item, err := range items {
		switch {
		case err != nil:
			return nil, err
		case len(all) == maxListed:
			return nil, fmt.Errorf("it lists more than %d entries", maxListed)
		case item != nil:
			all = append(all, item)
		}
	}
	return all, nil
}

// isRefusal reports whether the server itself answered with an error. The SDK
// wraps a failure of HTTP in an error of the same type.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	_, unanswered := errors.AsType[*url.Error](err)
	return answered && !unanswered
}

// explain returns the cause without the layers around it, which also hold a URL that may have a key in it.
func explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		if len(refusal.Data) > 0 && string(refusal.Data) != "null" { // it often says which argument was wrong
			return fmt.Errorf("%w: %.2000s", refusal, string(refusal.Data))
		}
		return refusal
	}
	if before, rest, quotesURL := strings.Cut(fmt.Sprint(err), `"http`); quotesURL { // the SDK has kept only the text
		_, after, _ := strings.Cut(rest, `"`)
		return errors.New(strings.TrimSpace(before) + after)
	}
	return err
}
