package wire

import "fmt"

// The limits on one reply, far above what a model writes.
const (
	maxStream = 256 << 20
	maxBlocks = 10_000
)

// limited returns take for a server that might never end its reply.
func limited(reply *Reply, take func([]byte) error) func([]byte) error {
	size := 0
	return func(event []byte) error {
		if size += len(event); size > maxStream || len(reply.Blocks) > maxBlocks {
			reply.Blocks = nil // they would fill the session
			return fmt.Errorf("the reply is over the limit of %d MB or %d blocks; set maxTokens for the model, and check its server", maxStream>>20, maxBlocks)
		}
		return take(event)
	}
}
