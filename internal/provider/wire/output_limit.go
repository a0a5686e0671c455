package wire

import (
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// cutAtLimit is the fault of the call that the model was writing when it reached the output limit.
const cutAtLimit = "The call was cut off at the output limit, so nothing was run. " +
	"Split the work into smaller calls; for a long file, write a first part and then add to it."

// CutCall returns the call in which a reply reached the output limit, if it did.
func CutCall(reply *llm.Message) (call llm.Block, cut bool) {
	for _, b := range slices.Backward(reply.Content) {
		if b.Fault == cutAtLimit {
			return b, true
		}
	}
	return llm.Block{}, false
}

// UserLimitsOutput reports whether a request has an output limit that its user chose. The
// limits of the catalogue, of a server, and those that pith picks for a server are not such.
func UserLimitsOutput(req *llm.Request) bool {
	if limit := req.Model.MaxTokens; limit > 0 && limit != req.Model.OwnMaxTokens {
		return true
	}
	params := Params{}
	params.Sample(req)
	for _, name := range []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "max_new_tokens", "n_predict"} {
		var limit float64
		value, _ := params[name].(json.RawMessage)
		// Null and -1 are ways to ask for no limit.
		if jsonio.Unmarshal(value, &limit) == nil && limit > 0 {
			return true
		}
	}
	return false
}
