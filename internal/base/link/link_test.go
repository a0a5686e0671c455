//go:build unix

package link_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/base/link"
	. "github.com/pith/pith/internal/testkit"
)

func listen(t *testing.T, method link.Method) *link.Server {
	dir, err := os.MkdirTemp("/tmp", "link") //nolint:usetesting // The path of a test's own folder is too long for a socket.
	NoError(t, err)
	t.Cleanup(func() { NoError(t, os.RemoveAll(dir)) })
	server, err := link.Listen(filepath.Join(dir, "socket"), map[string]link.Method{"do": method})
	NoError(t, err)
	t.Cleanup(func() { _ = server.Close() }) // The test may have closed it.
	return server
}

func TestAMethodCanAskItsCaller(t *testing.T) {
	server := listen(t, link.NewMethod(func(ctx context.Context, caller *link.Caller, greeting string) (string, error) {
		var name string
		err := caller.Ask(ctx, "name", nil, &name)
		return greeting + " " + name, err
	}))
	var answer string
	NoError(t, server.Address.Call(t.Context(), "do", "Hello", &answer, func(string, json.RawMessage) (any, error) { return "Ann", nil }))
	Equal(t, answer, "Hello Ann")

	stranger := link.Address{Socket: server.Address.Socket, Token: "guessed"}
	Contains(t, stranger.Call(t.Context(), "do", "Hello", nil, nil).Error(), "the token is wrong")

	NoError(t, server.Close())
	Equal(t, errors.Is(server.Address.Call(t.Context(), "do", "Hello", nil, nil), link.ErrGone), true)
}

func TestACallerThatGivesUpEndsTheMethod(t *testing.T) {
	ended := make(chan struct{})
	server := listen(t, func(ctx context.Context, caller *link.Caller, _ json.RawMessage) (any, error) {
		caller.Tell("started", nil)
		<-ctx.Done()
		close(ended)
		return nil, ctx.Err()
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := server.Address.Call(ctx, "do", nil, nil, func(string, json.RawMessage) (any, error) {
		cancel()
		return true, nil
	})
	Equal(t, errors.Is(err, context.Canceled), true)
	<-ended
}
