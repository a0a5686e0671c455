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
	// maxRepaired leaves room for a message to grow when it is repaired.
	maxRepaired = 4 * maxMessage
)

// serve connects, and keeps the offer up to date until the connection ends.
func (c *Client) serve(conn *connection) {
	timed, stop := c.clock.limit(conn.ctx, c.config.Timeout, c.errTimeout(), nil)
	release := context.AfterFunc(timed, func() { conn.end(context.Cause(timed)) })
	session, err := c.open(conn)
	if err == nil {
		defer session.Close()
		err = c.list(conn.ctx, session)
	}
	release()
	stop()
	if err != nil {
		conn.end(rootCause(err))
		c.reportEnd(conn)
		close(conn.ready)
		return
	}
	conn.session = session
	close(conn.ready)
	go func() { conn.end(errDisconnected(session.Wait())) }()
	c.followChanges(conn)
	c.reportEnd(conn)
}

// reportEnd tells Config.Ended why a connection ended, unless Close or Restart ended it.
func (c *Client) reportEnd(conn *connection) {
	cause := context.Cause(conn.ctx)
	deliberate := c.ctx.Err() != nil || errors.Is(cause, errRestarted)
	if c.config.Ended != nil && !deliberate {
		c.config.Ended(cause)
	}
}

// followChanges lists the offer again whenever the server announces a change, until the connection ends.
func (c *Client) followChanges(conn *connection) {
	for {
		select {
		case <-conn.ctx.Done():
			return
		case <-conn.listsChanged:
			ctx, stop := c.clock.limit(conn.ctx, c.config.Timeout, c.errTimeout(), nil)
			if err := c.list(ctx, conn.session); err != nil {
				logLine(&c.log, "cannot list again: "+rootCause(err).Error())
			}
			stop()
		}
	}
}

// open tries the transports and revisions that the server may speak.
func (c *Client) open(conn *connection) (*sdk.ClientSession, error) {
	connect := func(sse bool, version string) (*sdk.ClientSession, error) {
		return c.newSDKClient(conn).Connect(conn.ctx, c.transport(conn, sse), &sdk.ClientSessionOptions{ProtocolVersion: version})
	}
	if c.config.Stateless {
		return connect(false, statelessVersion)
	}
	session, err := connect(c.config.SSE, handshakeVersion)
	if err == nil || c.config.SSE || conn.ctx.Err() != nil {
		return session, err
	}
	fallbackErr := err
	status := StatusOf(err)
	switch {
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		session, fallbackErr = connect(true, handshakeVersion)
	case status == http.StatusBadRequest, isRefusal(err):
		session, fallbackErr = connect(false, statelessVersion)
	}
	if fallbackErr == nil {
		return session, nil
	}
	return nil, err
}

func (c *Client) transport(conn *connection, sse bool) sdk.Transport {
	if c.config.URL == "" {
		return &process{config: &c.config, log: &c.log}
	}
	httpClient := *c.config.HTTP
	httpClient.Transport = newRoundTripper(c, conn, sse)
	if sse {
		return &sdk.SSEClientTransport{Endpoint: c.config.URL, HTTPClient: &httpClient, MaxEventSize: maxRepaired}
	}
	return &sdk.StreamableClientTransport{
		Endpoint:             c.config.URL,
		HTTPClient:           &httpClient,
		MaxEventSize:         maxRepaired,
		DisableStandaloneSSE: c.config.NoStream,
	}
}

func (c *Client) newSDKClient(conn *connection) *sdk.Client {
	client := sdk.NewClient(&sdk.Implementation{Name: "pith", Version: "1"}, &sdk.ClientOptions{
		// The capabilities are the same whether or not anybody can be asked, since a server's tools may depend on them.
		Capabilities: &sdk.ClientCapabilities{
			RootsV2: &sdk.RootCapabilities{}, //nolint:staticcheck // servers of the earlier revisions ask for roots
			Elicitation: &sdk.ElicitationCapabilities{
				Form: &sdk.FormElicitationCapabilities{},
				URL:  &sdk.URLElicitationCapabilities{},
			},
		},
		ElicitationHandler: func(ctx context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return c.elicit(ctx, conn, r.Params)
		},
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { conn.markListsChanged() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { conn.markListsChanged() },
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { c.relayProgress(r.Params) },
		LoggingMessageHandler: func(_ context.Context, r *sdk.LoggingMessageRequest) {
			// The data came as JSON, so it can be encoded.
			data, _ := jsonio.Marshal(r.Params.Data)
			logLine(&c.log, fmt.Sprintf("%s: %s", r.Params.Level, data))
		},
	})
	if root := c.config.Root; root != "" {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")}
		client.AddRoots(&sdk.Root{URI: uri.String(), Name: filepath.Base(root)}) //nolint:staticcheck // as above
	}
	return client
}

// elicit passes a server's question on. The question is withdrawn when the connection ends,
// or when the last request in flight does.
func (c *Client) elicit(ctx context.Context, conn *connection, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	if c.config.Elicit == nil {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	release := context.AfterFunc(conn.ctx, cancel)
	defer release()
	ended := c.pending.ended()
	go func() {
		select {
		case <-ended:
			cancel()
		case <-ctx.Done():
		}
	}()
	resume := c.clock.pause()
	defer resume()
	return c.config.Elicit(ctx, params)
}

// list fetches and stores the server's offer. If only the prompts cannot be listed, the tools are kept.
func (c *Client) list(ctx context.Context, session *sdk.ClientSession) (err error) {
	info := session.InitializeResult()
	capabilities := info.Capabilities
	if capabilities == nil {
		capabilities = new(sdk.ServerCapabilities)
	}
	offer := &Offer{Instructions: info.Instructions, Resources: capabilities.Resources != nil}
	offer.Tools, err = collect(session.Tools(ctx, nil))
	if err != nil && (capabilities.Tools != nil || !isRefusal(err)) {
		return err
	}
	if capabilities.Prompts != nil {
		offer.Prompts, err = collect(session.Prompts(ctx, nil))
		if err != nil {
			logLine(&c.log, "cannot list the prompts: "+rootCause(err).Error())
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
