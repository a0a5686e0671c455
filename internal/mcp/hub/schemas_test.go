package hub

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// These bytes are part of the cached prompt of stored sessions.
func TestTheSchemasStayAsTheyWereReleased(t *testing.T) {
	const paging = `{"type":"object","properties":{"server":{"type":"string"},"cursor":{"type":"string"}}}`
	want := map[string]string{
		listResources: paging,
		listTemplates: paging,
		readResource:  `{"type":"object","properties":{"server":{"type":"string"},"uri":{"type":"string"}},"required":["server","uri"]}`,
		searchName: `{"type":"object","properties":{"query":{"type":"string","description":"Keywords for what you need"},` +
			`"limit":{"type":"integer"}},"required":["query"]}`,
	}
	v := &view{Hub: New(Options{})}
	for _, tool := range append(v.newResourceTools(), v.searchTool()) {
		t.Run(tool.Name, func(t *testing.T) { Equal(t, string(tool.Parameters), want[tool.Name]) })
	}
}
