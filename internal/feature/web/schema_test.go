package web

import (
	"testing"

	"github.com/pith/pith/internal/testkit/tooltest"
)

func TestSchemasKeepTheirBytes(t *testing.T) {
	tooltest.CheckSchemas(t, Fetch(Network{}), Search(nil, ""))
}

func TestSubjects(t *testing.T) {
	tooltest.CheckSubject(t, Fetch(Network{}), `{"url":"https://example.com","offset":500}`, "https://example.com")
	tooltest.CheckSubject(t, Search(nil, ""), `{"query":"go iterators"}`, "go iterators")
}
