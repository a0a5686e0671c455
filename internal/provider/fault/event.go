package fault

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/jsonio"
)

// IsSet reports whether a JSON field holds something. Servers fill their error
// fields with empty values when all is well.
func IsSet(field []byte) bool {
	return !slices.Contains([]string{"", "null", "false", "0", "{}", "[]", `""`}, string(field))
}

// event is an event of a stream in any API, as far as it can report a failure.
type event struct {
	errorBody `json:",inline"`
	Object    jsontext.Value `json:"object"`
	Choices   jsontext.Value `json:"choices"`
	Groq      jsontext.Value `json:"x_groq"`
}

// InEvent returns the failure that an event of a stream reports, or nil. A server
// that has answered 200 has no status left to fail with, and each finds its own way.
func InEvent(data []byte) error {
	if !jsonio.Valid(data) {
		return nil
	}
	var e event
	// An event that is not an object reports no failure.
	_ = jsonio.Unmarshal(unwrapList(data), &e)
	if e.isFailure() {
		return FromBody(0, data)
	}
	// OpenRouter may put the error into the choice, and Groq into a field of its own.
	for _, part := range [][]byte{unwrapList(e.Choices), e.Groq} {
		var inner errorBody
		if jsonio.Unmarshal(part, &inner) == nil && IsSet(inner.Error) {
			return FromBody(0, inner.Error)
		}
	}
	return nil
}

func (e *event) isFailure() bool {
	hasErrorField := IsSet(e.Error) || IsSet(e.Errors) || IsSet(e.ErrorMsg)
	if hasErrorField || namesError(e.Object) || namesError(e.Type) {
		return true
	}
	var base errorBody
	if jsonio.Unmarshal(e.Base, &base) == nil && IsSet(base.StatusCode) {
		return true
	}
	// An event with either of these fields is a part of a reply.
	if IsSet(e.Choices) || IsSet(e.Type) {
		return false
	}
	hasReason := e.Message.Kind() == '"' || e.Msg.Kind() == '"'
	hasCode := IsSet(e.Code) && !slices.Contains([]string{"200", "0", "success", "ok"}, word(e.Code))
	hasStatus := httpStatus(e.Status) != 0 || httpStatus(e.StatusCode) != 0
	return IsSet(e.Detail) || (hasReason && (hasCode || hasStatus))
}

// namesError reports whether a field has a value such as "error", "response.error", "server_error" or "BadRequestError".
func namesError(field jsontext.Value) bool { return strings.HasSuffix(word(field), "error") }

func word(field jsontext.Value) string { return strings.ToLower(strings.Trim(string(field), `"`)) }
