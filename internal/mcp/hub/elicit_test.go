package hub

import (
	"context"
	"encoding/json"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
)

func TestLongNumberInAFormIsSentAsTyped(t *testing.T) {
	h := New(Options{Ask: func(_ context.Context, q pith.Question) (string, error) {
		return append(q.Choices, "1834567890123456789")[0], nil
	}})
	defer h.Close()
	result, err := h.elicit(t.Context(), "s", &sdk.ElicitParams{RequestedSchema: json.RawMessage(`{"properties":{"id":{"type":"integer"}}}`)})
	NoError(t, err)
	Equal(t, JSON(result.Content), `{"id":1834567890123456789}`)
}
