package arguments_test

import (
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
)

// An MCP server can send any schema. What is let through is still JSON.
func FuzzAnySchema(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"anyOf":[{"$ref":"#"},{"type":["integer","null"],"minimum":1}]}},"required":["a"]}`, `{"a":{"a":"2"}}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		if !jsonio.Valid([]byte(args)) {
			return
		}
		if got, err := arguments.Conform([]byte(schema), []byte(args)); err == nil && !jsonio.Valid(got) {
			t.Errorf("%s under %s gives %s", args, schema, got)
		}
	})
}
