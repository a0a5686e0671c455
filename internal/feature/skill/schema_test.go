package skill

import (
	"testing"

	"github.com/pith/pith/internal/testkit/tooltest"
)

func TestSchemasKeepTheirBytes(t *testing.T) {
	tooltest.CheckSchemas(t, new(Registry).tool())
}

func TestSubjects(t *testing.T) {
	tooltest.CheckSubject(t, new(Registry).tool(), `{"name":"review","arguments":"main"}`, "review")
}
