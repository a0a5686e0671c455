package pith

import (
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/eventjson"
	"github.com/pith/pith/llm"
)

// EventJSON returns one of a session's events as Pi's JSON, which is a line of
// `pith --mode json` without its line end. It returns nil and no error for an event
// to which Pi has no counterpart, such as [llm.Notice].
func EventJSON(e llm.Event) (json.RawMessage, error) {
	if !eventjson.ExistsInPi(e.Type) {
		return nil, nil
	}
	return jsonio.Marshal(eventjson.Of(e))
}

// HeaderJSON returns the header of the session's history, which is the line that
// `pith --mode json` writes before the first event.
func (s *Session) HeaderJSON() json.RawMessage { return jsonio.MustMarshal(s.log.Header()) }
