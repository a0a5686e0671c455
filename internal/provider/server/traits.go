package server

import (
	"context"
	"sync"

	"github.com/pith/pith/llm"
)

// Kind is the name of a server program.
type Kind string

const (
	// LlamaCpp is llama-server, the one program that pith can also run and manage.
	LlamaCpp Kind = "llama.cpp"
	// Other is a program that pith does not know.
	Other Kind = "local"
)

// known holds the result of [programs]. It cannot be a [sync.OnceValue], because the
// programs' functions lead back to it, which the compiler refuses as a cycle.
var known struct {
	once     sync.Once
	programs []Traits
}

// programs returns every program that pith knows, in the order in which they are
// recognized. Those that name themselves come before those that must be asked.
// All callers share the maps and slices in the result, and must not change them.
func programs() []Traits {
	known.once.Do(func() {
		known.programs = []Traits{
			ikLlama(), llamaCpp(), llamaSwap(), koboldCpp(), vllm(), sglang(), liteLLM(), mlx(), ollama(), lmStudio(), unnamedLlama(),
		}
	})
	return known.programs
}

// Traits are the ways in which a server program differs from the others. Each
// program has one value, in a file of its own.
type Traits struct {
	Kind Kind
	// Provider is the provider's id for a server that was found by its port. Sessions store it.
	Provider string

	// TakesVariables says that chat_template_kwargs reach the chat template.
	TakesVariables bool
	// ReasoningField is the only name under which the template finds a reply's
	// thinking. It is empty if the server takes back the name that it sent.
	ReasoningField string
	// Params go with every request, below the user's own.
	Params map[string]any
	// OutputLimit returns the limit for a model that has none, on a server whose own
	// would cut replies short. The window is zero if it is not known.
	OutputLimit func(window, prompt int) int
	Prefill     Prefill

	// Warms says that a request for one token is free, and leaves its prompt in a cache.
	Warms bool
	// ChoiceCostsCache says that tool_choice "none" changes the prompt.
	ChoiceCostsCache bool
	// TakesSchema says that a JSON Schema in response_format is enforced, and leaves the prompt as it is.
	TakesSchema bool
	// TakesGrammar says the same of a grammar in GBNF.
	TakesGrammar bool
	// RenderLoads says that [Server.Render] loads the model, and waits in line with its real requests.
	RenderLoads bool

	// LoadsOnDemand says that a request loads its model, whose window is known only then.
	LoadsOnDemand bool
	Overflow      Overflow
	// WindowRemedy says how to get a larger window.
	WindowRemedy string

	// ClosesStreams says that a connection is of no use after a stream.
	ClosesStreams bool
	// ProgressComment starts the comments of a stream that say "DONE/TOTAL" of the prompt.
	ProgressComment string
	// SilentFailure is the meaning of a stream that ends in good order, but without
	// a finish reason. It is nil if that is merely a cut connection.
	SilentFailure *llm.Error

	// thinking is how the thinking is steered, as far as that is the same for all models.
	thinking Thinking
	// slots is how many conversations the server works on at once, unless it tells.
	slots int
	// listsWithoutKey says that the list of models needs no key, so that getting it does not prove that the key is valid.
	listsWithoutKey bool
	// windowIsGuess says that the server does not enforce the window that it names.
	windowIsGuess bool

	// recognize reports whether the server is this program. If so, it corrects info,
	// which holds the models of the list.
	recognize func(ctx context.Context, s *Server, list listing, info *Info) bool
	// adjust corrects a copy of info for what pith has done since the survey.
	adjust func(s *Server, info *Info)
	// describe completes a profile. It never loads the model.
	describe func(ctx context.Context, s *Server, offer Offer, p *Profile)
	// load loads a model that cannot be described before.
	load     func(ctx context.Context, s *Server, modelID string) error
	render   question[string]
	tokenize question[[]int]
	// parsesText is nil for a server that takes control tokens in a message for plain text.
	parsesText question[bool]
	// template asks for the template again. If it is nil, the template in the profile stays in use.
	template func(ctx context.Context, s *Server, modelID string) string
	// check finds out the state of a server that has gone silent. If it is nil, the list of models is requested.
	check func(ctx context.Context, s *Server, modelID string) Health
	// explain corrects the kind or the message of a failure.
	explain func(s *Server, failure *llm.Error)
}

// question asks a server about the JSON body of a chat request, without inference.
type question[T any] func(ctx context.Context, s *Server, modelID string, request []byte) (T, error)

// Prefill says how a server continues a reply. The zero Prefill says that it cannot.
type Prefill struct {
	// Params ask for the last message to be continued.
	Params map[string]any
	// Text, Thinking and Calls say which parts of a reply the server takes up.
	Text, Thinking, Calls bool
	// EchoesText and EchoesThinking say which parts its stream repeats.
	EchoesText, EchoesThinking bool
	// HasLookalikes says that forks and old builds are recognized as this program, but continue a reply without repeating it. A stream
	// that reports progress is not from such a fork.
	HasLookalikes bool
	// ParsesAlone says that the server sorts only the new tokens into thinking and
	// text, and so takes the rest of an answer for the start of a thought.
	ParsesAlone bool
}

// Overflow is what a server does with a prompt that is larger than its window.
type Overflow int

// The kinds of overflow.
const (
	// MayCut is for a server that can be set to cut the prompt, or of which nothing is known.
	MayCut Overflow = iota
	// Refuses is for a server that answers with an error.
	Refuses
	// Cuts is for a server that drops a part of the prompt, and does not say so.
	Cuts
	// Reads is for a server that reads a prompt of any length.
	Reads
)

// Traits returns those of a program. Little is assumed of one that is not known.
func (k Kind) Traits() Traits {
	for _, program := range programs() {
		if program.Kind == k {
			return program
		}
	}
	return Traits{
		Kind:         k,
		Provider:     string(Other),
		WindowRemedy: "Give the model a larger context window. If this is Ollama: " + ollamaWindowRemedy,
		// A server that is not recognized yet may turn out to be a llama-server.
		ClosesStreams: k == "",
	}
}

// Traits returns those of the program that answers for a model. Behind a proxy,
// they are complete once the model has been described.
func (i Info) Traits(modelID string) Traits {
	if profile, ok := i.profiles[modelID]; ok {
		return profile.Traits
	}
	return i.Kind.Traits()
}
