package hub

import (
	"context"
	"encoding/json"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
)

func FuzzAFormIsAnsweredWithItsOwnFields(f *testing.F) {
	f.Add(`{"type":"integer","minimum":1,"default":2}`, "3")
	f.Add(`{"type":"array","items":{"anyOf":[{"const":"a","title":"A"}]},"default":["a"]}`, "a, b")
	f.Add(`{"enum":["a","b"],"enumNames":["A"],"default":"b"}`, "")
	f.Fuzz(func(t *testing.T, schema, typed string) {
		var form any
		if json.Unmarshal([]byte(`{"required":["x"],"properties":{"x":`+schema+`}}`), &form) != nil || !json.Valid([]byte(schema)) {
			return
		}
		h := New(Options{Ask: func(_ context.Context, q pith.Question) (string, error) { return append(q.Choices, typed)[0], nil }})
		defer h.Close()
		result, err := h.elicit(t.Context(), "s", &sdk.ElicitParams{RequestedSchema: form})
		if err != nil {
			t.Fatal(err)
		}
		delete(result.Content, "x")
		if len(result.Content) > 0 {
			t.Errorf("it has %v", result.Content)
		}
	})
}
