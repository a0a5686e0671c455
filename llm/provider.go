package llm

import (
	"context"
	"errors"
	"time"
)

// Provider speaks one wire format to one server. It may serve many sessions
// at once.
type Provider interface {
	// Stream makes one request, and calls emit for each piece of the reply, one
	// call at a time and none after it returns. It does not retry. On failure it
	// returns what had arrived, if anything, with the error; an [*Error] says
	// whether trying again can help.
	Stream(ctx context.Context, req *Request, emit func(Delta)) (*Message, error)
}

// WindowReporter is a [Provider] that can tell the context window that its
// server has loaded, which may be far smaller than the model's own.
type WindowReporter interface {
	// LoadedWindow answers at once, in tokens, with zero while it does not know.
	LoadedWindow(modelID string) int
}

// Warmer is a [Provider] whose server can read a prompt ahead of time.
type Warmer interface {
	// Warm has the server read req into its cache, and returns how many tokens
	// were new to it. It does nothing on a server where that is of no use.
	Warm(ctx context.Context, req *Request, progress func(Progress)) (int, error)
}

// Tokenizer is a [Provider] whose server can show the prompt that it makes of a request.
type Tokenizer interface {
	// Tokenize returns the tokens of req's prompt, or nil if the server cannot tell.
	Tokenize(ctx context.Context, req *Request) []int
}

var (
	// ErrNoPrefill is the error of a provider that cannot continue a reply.
	ErrNoPrefill = errors.New("the server cannot continue a reply")
	// ErrEchoMismatch says that the server did not go on from the prefill that it was given.
	ErrEchoMismatch = errors.New("prefill echo mismatch: the server did not take up the reply as it was sent")
)

// Purpose says what a [Request] is for. Later releases may add purposes.
type Purpose int

const (
	// PurposeReply asks for the next reply of the conversation.
	PurposeReply Purpose = iota
	// PurposeSummary asks for the summary of a compaction or of a branch.
	PurposeSummary
	// PurposeWarm has the server read the likeliest next request into its cache. Its
	// reply has only a Usage, whose Input counts the tokens that were new to the server.
	PurposeWarm
	// PurposeTokenize has the server turn a prompt into tokens. Its reply is empty.
	PurposeTokenize
	// PurposeSide asks a question that is no part of the conversation.
	PurposeSide
	// PurposeChild is a child session's PurposeReply, as the hooks of its parent see it.
	PurposeChild
	// PurposeQuestion asks a side question about the conversation. The question ends the last message.
	PurposeQuestion
)

// Request asks a model for its next reply.
type Request struct {
	// Purpose is for the hooks that see a request. A provider need not look at it.
	Purpose  Purpose
	Model    Model
	Thinking ThinkingLevel
	// ThinkingBudget caps the thinking in tokens, where the server takes a cap.
	ThinkingBudget int
	// TemplateThinking leaves it to the model's chat template whether the thinking
	// of earlier turns stays in the prompt. Otherwise it stays, for the cache's sake.
	TemplateThinking bool
	System           string
	Tools            []ToolSpec
	// NoCalls asks for text only. The tools are sent all the same, since they
	// are part of the cached prompt.
	NoCalls bool
	// Messages hold only user, assistant and tool result messages. Each call is
	// followed by exactly one result, in call order. A user message with a
	// CustomType is a note from pith or an extension.
	Messages []*Message
	// Prefill, if set, is the start of the reply. The provider emits it as deltas
	// that are Replayed, has the model go on from there, and returns the whole.
	// If it cannot, it returns [ErrNoPrefill] before it emits anything.
	Prefill *Message
	// Tokens estimates the size of the prompt.
	Tokens int
	// Memo, if not nil, is where the provider may keep its encoding of this
	// request for the next. The caller passes the same Memo only while Messages
	// merely grows and Model, System and Tools stay as they are.
	Memo *Memo
}

// Memo is a provider's scratch space for one conversation.
type Memo struct{ Value any }

// DeltaType says which fields of a [Delta] are in use.
type DeltaType string

// A block has a start, any number of deltas and an end. A start with an Index
// that was used before replaces that block: text can turn out to be thinking.
const (
	TextStart     DeltaType = "text_start"
	TextDelta     DeltaType = "text_delta"
	TextEnd       DeltaType = "text_end"
	ThinkingStart DeltaType = "thinking_start"
	ThinkingDelta DeltaType = "thinking_delta"
	ThinkingEnd   DeltaType = "thinking_end"
	ToolCallStart DeltaType = "toolcall_start"
	ToolCallDelta DeltaType = "toolcall_delta"
	ToolCallEnd   DeltaType = "toolcall_end"
	// Waiting says that the server is at work but has nothing to show yet.
	Waiting DeltaType = "waiting"
	// Warning carries Text for the user, not a part of the reply.
	Warning DeltaType = "warning"
)

// Delta is a piece of a streaming reply. The finished [Message] has the last
// word on what the reply holds.
type Delta struct {
	Type DeltaType
	// Index is the block's position in the reply.
	Index int
	// Text is what a delta adds: text, thinking, or a call's raw arguments.
	Text string
	// Block is the whole block at an end, and a call's ID and Name at its start.
	Block *Block
	// Replayed marks what repeats [Request.Prefill].
	Replayed bool
	// Progress comes with Waiting.
	Progress Progress
}

// Progress tells how far a server is with the prompt. The counts are in
// tokens, and zero if it does not say. Processed starts at Cached.
type Progress struct {
	Elapsed                  time.Duration
	Total, Cached, Processed int
}

// ErrorKind says what can be done about an [Error].
type ErrorKind int

// The kinds of error.
const (
	// Permanent errors come back however often the request is sent.
	Permanent ErrorKind = iota
	// Transient errors heal with time: the server is down, busy or loading.
	Transient
	// Erratic errors, such as an empty reply, are worth a few more tries.
	Erratic
	// Overflow means that the prompt does not fit the context window.
	Overflow
	// Quota means that the account's credit or allowance is spent. A rate limit,
	// which passes, is Transient with the status 429.
	Quota
	// Refusal means that the provider declined the prompt or stopped the reply.
	Refusal
)

// Error is a failed request. An error of any other type counts as permanent.
type Error struct {
	Kind ErrorKind
	// Status is the HTTP status, or zero.
	Status  int
	Message string
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration
	// Cause is the network error behind it, if any.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }
