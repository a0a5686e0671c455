package agent

import (
	"errors"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/pith/pith/llm"
)

// ErrLooping ends a run whose model went on repeating itself after it was told.
var ErrLooping = errors.New("stopped by the loop breaker")

// ErrRunaway ends a reply that has a [Loop]. The run goes on with [RunawayMessage].
var ErrRunaway = errors.New("went in circles and was cut off")

// A repeat is pointed out when it happens for the third time, and ends the run
// at the fifth.
const (
	tellAt = 3
	stopAt = 5
)

// leastThought is the length below which a thought, such as "Next file", counts as a habit and not as a loop.
const leastThought = 20

// Breaker spots a model that makes no progress. A turn counts as a repeat only
// if it brought no new pair of call and result: running the same failing test
// after each of many different edits is work, and going A, B, A, B is not.
type Breaker struct {
	seed maphash.Seed
	seen map[uint64]bool
	// repeats counts each pair since the last turn that brought a new one.
	repeats map[uint64]int

	// thought is the latest reply's thinking, and thoughts counts the replies in a row that had it.
	thought  string
	thoughts int
	// runaways counts the replies in a row that were cut off.
	runaways int
}

// Observe takes a finished turn. It returns a warning for the model, or the error
// that ends the run.
func (b *Breaker) Observe(reply *llm.Message, results []*llm.Message) (warning string, err error) {
	b.runaways = 0
	name, times := b.countCalls(reply.Content.ToolCalls(), results)
	thought := strings.Join(strings.Fields(reply.Content.Thinking()), " ")
	if len(thought) >= leastThought && thought == b.thought {
		b.thoughts++
	} else {
		b.thought = thought
		b.thoughts = 1
	}
	const advice = " You are in a loop. Do something different, or say what is in your way. If you go on repeating, the run will be stopped.]"
	switch {
	case times >= stopAt:
		return "", fmt.Errorf("%w: the model made the same %s call, with the same result, %d times", ErrLooping, name, times)
	case b.thoughts >= stopAt:
		return "", fmt.Errorf("%w: the model repeated the same thought %d times", ErrLooping, b.thoughts)
	case times >= tellAt:
		return fmt.Sprintf("[You have repeated this %s call %d times, with the same result.", name, times) + advice, nil
	case b.thoughts >= tellAt:
		return fmt.Sprintf("[You have repeated the same thought %d times.", b.thoughts) + advice, nil
	}
	return "", nil
}

// countCalls returns the most repeated call of a turn that brought nothing new.
func (b *Breaker) countCalls(calls []llm.Block, results []*llm.Message) (name string, times int) {
	if b.seen == nil {
		b.seed = maphash.MakeSeed()
		b.seen = map[uint64]bool{}
	}
	turn := map[uint64]string{}
	progress := false
	for i, call := range calls {
		key := b.fingerprint(call, results[i])
		turn[key] = call.Name
		progress = progress || !b.seen[key]
	}
	if progress {
		b.repeats = map[uint64]int{}
	}
	for key, callName := range turn {
		b.seen[key] = true
		b.repeats[key]++
		winsTie := b.repeats[key] == times && callName < name // The map's order must not decide.
		if b.repeats[key] > times || winsTie {
			name = callName
			times = b.repeats[key]
		}
	}
	return name, times
}

func (b *Breaker) fingerprint(call llm.Block, result *llm.Message) uint64 {
	var h maphash.Hash
	h.SetSeed(b.seed)
	maphash.WriteComparable(&h, keyOf(call))
	maphash.WriteComparable(&h, comparableText(call, result))
	for _, block := range result.Content {
		maphash.WriteComparable(&h, block.Data)
	}
	return h.Sum64()
}

// Runaway returns why a reply with a loop is cut off: to tell the model the
// first time, and to end the run the second.
func (b *Breaker) Runaway(loop Loop) error {
	b.runaways++
	if b.runaways > 1 {
		return fmt.Errorf("%w: the model's %s went in circles again", ErrLooping, loop.Part())
	}
	return fmt.Errorf("the %s %w", loop.Part(), ErrRunaway)
}

// RunawayMessage tells the model that its reply was cut off.
func RunawayMessage(loop Loop) *llm.Message {
	advice := "Nothing was run. Make a shorter call; if a file needs that much repetition, generate it with a command."
	switch loop {
	case LoopInThinking:
		advice = "Think briefly, then act or answer."
	case LoopInText:
		advice = "Act, or answer briefly."
	}
	return note("pith.loopBreaker", fmt.Sprintf("[Your %s repeated itself in a loop and was cut off. %s]", loop.Part(), advice))
}

// CallsCutWarning tells the model that a [LoopOfCalls] was taken out of its reply.
const CallsCutWarning = "[Your reply went on repeating its calls in a loop, and was cut off. The repeats were not run.]"
