package wire

import "fmt"

// The limits on one reply, far above what a model writes.
const (
	maxStream = 256 << 20
	maxBlocks = 10_000
)

// checkSize stops a reply that a server might never end. Received counts the data of all events.
func (x *Exchange) checkSize(reply *Reply, received int) error {
	if received <= maxStream && len(reply.Blocks) <= maxBlocks {
		return nil
	}
	reply.Blocks = nil // They would fill the session.
	return fmt.Errorf("the reply is over the limit of %d MB or %d blocks; set %s for the model, and check its server",
		maxStream>>20, maxBlocks, x.route.Server.Remedies().MaxTokens)
}
