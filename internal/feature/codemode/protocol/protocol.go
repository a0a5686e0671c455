// Package protocol has the messages between pith and the process in which a script runs. Each is a line of JSON.
// It is a package of its own so that only the command, and not every test of a feature, has to link the engine.
package protocol

import "encoding/json"

// EngineFlag, as the only argument, makes pith the engine for one script.
const EngineFlag = "--codemode-engine"

// MaxMessage is the size in bytes of the longest message.
const MaxMessage = 32 << 20

// Job is the first message to the engine. All later ones are of the type [Reply].
type Job struct {
	Code  string                     `json:"code"`
	Tools []Tool                     `json:"tools"`
	Store map[string]json.RawMessage `json:"store"`
	// Seconds is how long the script may compute. The time in which it waits for a reply does not count.
	Seconds int `json:"seconds"`
}

// Tool is an entry of a script's ALL_TOOLS.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Reply answers the request with that ID. With an Error, the script's promise is rejected.
type Reply struct {
	ID    int             `json:"id"`
	Value json.RawMessage `json:"value,omitzero"`
	Error string          `json:"error,omitzero"`
}

// The types of a [Message].
const (
	// Call and Lookup are requests. Name is that of the tool, or of a function such as api.
	Call   = "call"
	Lookup = "lookup"
	// These are output. An Image has its base64 as the Text.
	Text    = "text"
	Console = "console"
	Image   = "image"
	// One of these is the last message. Failed has the error as its Text.
	Done   = "done"
	Failed = "failed"
)

// Message is what the engine sends.
type Message struct {
	Type      string          `json:"type"`
	ID        int             `json:"id,omitzero"`
	Name      string          `json:"name,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	Text      string          `json:"text,omitzero"`
	// Stack is the engine's trace of an error. The script's own frames have the file name [ScriptName].
	Stack string `json:"stack,omitzero"`
	// Changes come with Done.
	Changes StoreChanges `json:"changes,omitzero"`
	// Abandoned counts the calls to tools that had no result when the script ended.
	Abandoned int `json:"abandoned,omitzero"`
}

// ScriptName is what the engine calls code that is given to eval, as the script is.
const ScriptName = "<input>"

// StoreChanges are what a script has done with store. This is also the form of Pi's entry for them in the history.
type StoreChanges struct {
	Set    map[string]json.RawMessage `json:"set"`
	Delete []string                   `json:"delete"`
}
