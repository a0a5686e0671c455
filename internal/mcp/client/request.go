package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Progress is how far a server is with a call.
type Progress = sdk.ProgressNotificationParams

func (c *Client) errTimeout() error {
	return fmt.Errorf("it gave no answer in %v; if it needs longer, raise its timeout", c.config.Timeout)
}

// pinKey is the context's key for the only connection that a request may use.
type pinKey struct{}

// Pin checks that the server still knows the session, or starts a new one. Requests
// with the context that it returns go to that session or fail.
func (c *Client) Pin(ctx context.Context) (context.Context, error) {
	if _, err := c.Relist(ctx); err != nil {
		return nil, err
	}
	conn, err := c.await(ctx)
	return context.WithValue(ctx, pinKey{}, conn), err
}

// request calls use with a connected session, under the server's timeout, which each signal on
// alive restarts. It tries a second time only if the server cannot have acted on the first.
func request[T any](
	ctx context.Context, c *Client, alive <-chan struct{}, use func(context.Context, *sdk.ClientSession) (T, error),
) (result T, err error) {
	done := c.pending.add()
	defer done()
	for range 2 {
		conn, pinned := ctx.Value(pinKey{}).(*connection)
		if !pinned {
			conn, err = c.await(ctx)
			if err != nil {
				return result, err
			}
		}
		timed, stop := c.clock.limit(ctx, c.config.Timeout, c.errTimeout(), alive)
		release := context.AfterFunc(conn.ctx, stop)
		conn.sending.RLock()
		err = context.Cause(conn.ctx)
		if err == nil {
			result, err = use(timed, conn.session)
		}
		conn.sending.RUnlock()
		interruption := context.Cause(timed)
		release()
		stop()
		_, unanswered := errors.AsType[*url.Error](err)
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
			return result, ctx.Err()
		case errors.Is(err, errSessionLost):
			conn.retire()
			continue
		case conn.ctx.Err() != nil:
			return result, context.Cause(conn.ctx)
		case interruption != nil:
			return result, interruption
		case unanswered && (StatusOf(err) == 0 || errors.Is(err, ErrSignIn)):
			conn.end(rootCause(err))
		}
		break
	}
	return result, rootCause(err)
}

// Call calls a tool. Progress, which may be nil, is not called after it returns.
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage, progress func(Progress)) (*sdk.CallToolResult, error) {
	token := "pith-" + strconv.FormatInt(c.lastProgressToken.Add(1), 10)
	reports := make(chan Progress, 16)
	alive := make(chan struct{}, 1)
	done := make(chan struct{})
	c.progress.Store(token, reports)
	var relay sync.WaitGroup
	relay.Go(func() {
		for {
			select {
			case <-done:
				return
			case report := <-reports:
				select {
				case alive <- struct{}{}:
				default:
				}
				if progress != nil {
					progress(report)
				}
			}
		}
	})
	defer func() {
		c.progress.Delete(token)
		close(done)
		relay.Wait()
	}()
	return request(ctx, c, alive, func(ctx context.Context, s *sdk.ClientSession) (*sdk.CallToolResult, error) {
		return s.CallTool(ctx, &sdk.CallToolParams{
			Name:      name,
			Arguments: arguments,
			Meta:      sdk.Meta{"progressToken": token},
		})
	})
}

// relayProgress drops reports that come faster than they are shown.
func (c *Client) relayProgress(report *Progress) {
	token, _ := report.ProgressToken.(string)
	if reports, ok := c.progress.Load(token); ok {
		select {
		case reports.(chan Progress) <- *report:
		default:
		}
	}
}

// Prompt returns the messages of a prompt.
func (c *Client) Prompt(ctx context.Context, name string, arguments map[string]string) (*sdk.GetPromptResult, error) {
	return request(ctx, c, nil, func(ctx context.Context, s *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return s.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: arguments})
	})
}

// Resources returns a page of resources.
func (c *Client) Resources(ctx context.Context, cursor string) (*sdk.ListResourcesResult, error) {
	return request(ctx, c, nil, func(ctx context.Context, s *sdk.ClientSession) (*sdk.ListResourcesResult, error) {
		return s.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
	})
}

// Templates returns a page of resource templates.
func (c *Client) Templates(ctx context.Context, cursor string) (*sdk.ListResourceTemplatesResult, error) {
	return request(ctx, c, nil, func(ctx context.Context, s *sdk.ClientSession) (*sdk.ListResourceTemplatesResult, error) {
		return s.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
	})
}

// Read returns a resource.
func (c *Client) Read(ctx context.Context, uri string) (*sdk.ReadResourceResult, error) {
	return request(ctx, c, nil, func(ctx context.Context, s *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
		return s.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	})
}

// Relist fetches the server's offer again.
func (c *Client) Relist(ctx context.Context) (*Offer, error) {
	return request(ctx, c, nil, func(ctx context.Context, s *sdk.ClientSession) (*Offer, error) {
		err := c.list(ctx, s)
		return c.Offer(), err
	})
}
