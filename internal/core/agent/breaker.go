package agent

import (
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// ErrLooping ends a run whose model went on repeating itself after it was told.
var ErrLooping = errors.New("stopped by the loop breaker")

var errRunaway = errors.New("the thinking went in circles and was cut off")

// A repeat is pointed out when it happens for the third time, and ends the run
// at the fifth.
const tellAt, stopAt = 3, 5

// leastThought is the length below which a thought is a habit, such as "Next file."
const leastThought = 20

// breaker spots a model that makes no progress. A turn counts as a repeat only
// if it brought no new pair of call and result: running the same failing test
// after each of many different edits is work, and going A, B, A, B is not.
type breaker struct {
	seed maphash.Seed
	seen map[uint64]bool
	// repeats counts each pair since the last turn that brought a new one.
	repeats map[uint64]int

	thought  string
	thoughts int // replies in a row with that thought
	runaways int // replies in a row that were cut off
}

// observe takes a finished turn. It returns a note for the model, or the error
// that ends the run.
func (b *breaker) observe(reply *llm.Message, calls []llm.Block, results []*llm.Message) (note string, err error) {
	b.runaways = 0
	name, times := b.countCalls(calls, results)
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
func (b *breaker) countCalls(calls []llm.Block, results []*llm.Message) (name string, times int) {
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
		if b.repeats[key] > times || b.repeats[key] == times && callName < name {
			name = callName
			times = b.repeats[key]
		}
	}
	return name, times
}

func (b *breaker) fingerprint(call llm.Block, result *llm.Message) uint64 {
	arguments := jsontext.Value(call.Arguments).Clone()
	_ = arguments.Canonicalize() // key order is no difference; on failure the bytes stand
	var h maphash.Hash
	h.SetSeed(b.seed)
	maphash.WriteComparable(&h, [2]string{call.Name, string(arguments)})
	for _, block := range result.Content {
		maphash.WriteComparable(&h, [2]string{output.Unnamed(block.Text), block.Data})
	}
	return h.Sum64()
}

// runaway returns why a thought that circles is cut off: to tell the model the
// first time, and to end the run the second.
func (b *breaker) runaway() error {
	b.runaways++
	if b.runaways > 1 {
		return fmt.Errorf("%w: the model's thinking went in circles again", ErrLooping)
	}
	return errRunaway
}

func runawayNote() *llm.Message {
	const text = "[Your thinking repeated itself in a loop and was cut off. Think briefly, then act or answer.]"
	return &llm.Message{
		Role:       llm.RoleCustom,
		CustomType: "pith.loopBreaker",
		Display:    true,
		Content:    llm.Content{llm.Text(text)},
		Timestamp:  time.Now().UnixMilli(),
	}
}

// thoughtWatch spots a streaming thought whose end is one passage over and over.
type thoughtWatch struct {
	recent []byte
}

const (
	thoughtWindow = 8 << 10
	leastRounds   = 4
)

// circles takes the next piece of the thought.
func (w *thoughtWatch) circles(piece string) bool {
	w.recent = append(w.recent, piece...)
	if len(w.recent) < thoughtWindow {
		return false
	}
	tail := w.recent[len(w.recent)-thoughtWindow:]
	circling := period(tail) <= thoughtWindow/leastRounds
	w.recent = append(w.recent[:0], tail[thoughtWindow/8:]...)
	return circling
}

// period returns the least shift that lays text on itself, found through the
// failure function of Knuth, Morris and Pratt.
func period(text []byte) int {
	border := make([]int32, len(text))
	for i := 1; i < len(text); i++ {
		k := border[i-1]
		for k > 0 && text[i] != text[k] {
			k = border[k-1]
		}
		if text[i] == text[k] {
			k++
		}
		border[i] = k
	}
	return len(text) - int(border[len(text)-1])
}
