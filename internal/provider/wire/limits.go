package wire

import "fmt"

// The limits on one reply, far above what a model writes.
const (
	maxStream = 256 << 20
	maxBlocks = 10_000
)

// checkSize is for a server that might never end its reply. Received counts the data of all events.
func checkSize(reply *Reply, received int) error {
	if received <= maxStream && len(reply.Blocks) <= maxBlocks {
		return nil
	}
	reply.Blocks = nil // they would fill the session
	return fmt.Errorf("the reply is over the limit of %d MB or %d blocks; set maxTokens for the model, and check its server", maxStream>>20, maxBlocks)
}
