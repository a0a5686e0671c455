package question

import (
	"testing"

	"github.com/pith/pith/internal/testkit/tooltest"
)

func TestSchemasKeepTheirBytes(t *testing.T) {
	tooltest.CheckSchemas(t, Tool(nil))
}
