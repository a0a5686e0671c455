package chat

import (
	"context"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// prepareServer runs before each request to a server that is not hosted. It learns what the server is and
// what the model can do, unless that is known, so that the first request is like the later ones.
func (c *Client) prepareServer(ctx context.Context, model llm.Model, emit func(llm.Delta)) {
	if !Awaited(model, c.server) {
		c.server.Survey()
		return
	}
	// The exchange only reports the time that passes, which may be spent on loading the model.
	waiting := wire.Route{Server: c.server, SilenceLimit: c.silenceLimit, Hosted: true}.Begin(ctx, emit)
	defer waiting.End()
	c.server.Prepare(ctx, model)
}

// Awaited reports whether it is worth a brief wait to learn what a model's server is. A server that has prices and is reached with
// TLS is a hosted service, even if pith does not know it.
func Awaited(model llm.Model, s *server.Server) bool {
	return s.SelfHosted() || model.Cost.Input == 0 && model.Cost.Output == 0
}
