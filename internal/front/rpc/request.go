package rpc

import (
	"encoding/json"
	"fmt"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// request has the fields of all commands.
type request struct {
	ID   json.RawMessage `json:"id"`
	Type string          `json:"type"`

	Message           string      `json:"message"`
	Images            llm.Content `json:"images"`
	StreamingBehavior string      `json:"streamingBehavior"`

	CustomInstructions string `json:"customInstructions"`

	Provider string `json:"provider"`
	ModelID  string `json:"modelId"`
	Level    string `json:"level"`
	Mode     string `json:"mode"`
	Enabled  *bool  `json:"enabled"`

	Command            string `json:"command"`
	ExcludeFromContext bool   `json:"excludeFromContext"`

	ParentSession string `json:"parentSession"`
	SessionPath   string `json:"sessionPath"`
	OutputPath    string `json:"outputPath"`
	EntryID       string `json:"entryId"`
	Since         string `json:"since"`
	Name          string `json:"name"`
}

type response struct {
	ID      json.RawMessage `json:"id,omitzero"`
	Type    string          `json:"type"`
	Command string          `json:"command"`
	Success bool            `json:"success"`
	Data    any             `json:"data,omitzero"`
	Error   string          `json:"error,omitzero"`
}

// object is the data of a response.
type object map[string]any

// null is data that is present, and null.
var null = json.RawMessage("null")

func (r *request) respond(data any, err error) any {
	out := response{ID: r.ID, Type: "response", Command: r.Type, Success: err == nil}
	if err != nil {
		out.Error = err.Error()
		return out
	}
	if raw, ok := data.(json.RawMessage); ok { // The data can be nested deeper than the encoder allows.
		line := jsonio.MustMarshal(out)
		return json.RawMessage(fmt.Appendf(line[:len(line)-1], `,"data":%s}`, []byte(raw)))
	}
	out.Data = data
	return out
}
