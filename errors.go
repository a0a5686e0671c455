package pith

import (
	"errors"

	"github.com/pith/pith/internal/core/agent"
)

var (
	// ErrBusy is the error for starting a run while another is in progress.
	ErrBusy = errors.New("the agent is already working")
	// ErrClosed is the error for using a session after [Session.Close].
	ErrClosed = errors.New("the session is closed")
	// ErrDone is for [Hooks.AfterCalls], to end a run as if the model had.
	ErrDone = errors.New("the run is done")
	// ErrLooping ends a run whose model went on repeating itself after it was told.
	ErrLooping = agent.ErrLooping

	errSettingUp = errors.New("the session is still setting up its extensions; do this once New has returned, for example in a hook")
)

// PanicError is a panic of a tool, hook, listener or provider that the session has
// contained. Its field Value has what was passed to panic, and its field Stack the trace.
// Find it with [errors.As] in a returned error, or in the Err of an [llm.ToolEnd] or an
// [llm.Notice]. The model is told only the value.
type PanicError = agent.PanicError
