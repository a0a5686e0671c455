package tasks

import (
	"testing"

	"github.com/pith/pith/internal/testkit/tooltest"
)

func TestSchemasKeepTheirBytes(t *testing.T) {
	tooltest.CheckSchemas(t, Bash(), new(Tasks).StopTool())
}

func TestSubjects(t *testing.T) {
	tooltest.CheckSubject(t, Bash(), `{"command":"make","run_in_background":true}`, "make")
	tooltest.CheckSubject(t, new(Tasks).StopTool(), `{"id":"t1"}`, "t1")
}
