package agent

import (
	"strings"

	"github.com/pith/pith/llm"
)

// These are the lengths at which a repeated passage is a loop. Nobody asks for repetition in
// a thought, but text and arguments may be a fixture, or hundreds of equal lines.
const (
	thoughtSpan = 8 << 10
	outputSpan  = 32 << 10
	// A window of fewer than smallWindow tokens would be full too soon, so there outputSpan is halved.
	smallWindow = 16000
	// wholeCallSpan is for arguments that come in one piece. The model has come to their end, which speaks against a loop.
	wholeCallSpan = 128 << 10
)

// A reply's calls are a loop once this many in a row have all been in it before. A cycle
// is cut sooner than one call, since its repeats would run. Long calls are cut by their size.
const (
	mostEqualCalls   = 48
	mostCyclingCalls = 24
)

// Loop says where a reply has begun to repeat itself without end.
type Loop int

// The places of a loop.
const (
	NoLoop Loop = iota
	LoopInThinking
	LoopInText
	LoopInArguments
	LoopOfCalls
)

// Part names the part of the reply that has the loop.
func (l Loop) Part() string {
	switch l {
	case LoopInThinking:
		return "thinking"
	case LoopInText:
		return "answer"
	}
	return "tool call"
}

// Watch follows the stream of one reply, and spots a loop in any part of it.
type Watch struct {
	// span is the length of a loop in text or arguments.
	span   int
	loop   Loop
	blocks map[int]*passageWatch

	// latest is the start of the call that is streaming.
	latest *llm.Delta
	calls  callWatch
}

// NewWatch returns a watch for a model with a window of that many tokens, which is zero if it is
// unknown. The rest of an answer that was cut off gets less room, since a loop may have begun before it.
func NewWatch(window int, isRest bool) *Watch {
	w := &Watch{span: outputSpan, blocks: map[int]*passageWatch{}}
	if isRest || window > 0 && window < smallWindow {
		w.span /= 2
	}
	return w
}

// Loop returns the loop that has been found.
func (w *Watch) Loop() Loop { return w.loop }

// Add takes the next delta, and reports whether the reply has a loop.
func (w *Watch) Add(d llm.Delta) bool {
	if w.loop != NoLoop {
		return true
	}
	switch d.Type {
	case llm.ThinkingStart, llm.TextStart, llm.ToolCallStart:
		w.start(d)
	case llm.ThinkingDelta:
		w.grow(d, thoughtSpan, LoopInThinking)
	case llm.TextDelta:
		w.grow(d, w.span, LoopInText)
	case llm.ToolCallDelta:
		w.grow(d, w.span, LoopInArguments)
	}
	return w.loop != NoLoop
}

// start begins a block. If that is a call, the call before it is whole.
func (w *Watch) start(d llm.Delta) {
	if w.latest != nil && d.Index <= w.latest.Index { // The reply begins anew.
		w.latest = nil
		w.calls = callWatch{}
	}
	delete(w.blocks, d.Index)
	if d.Type != llm.ToolCallStart || d.Block == nil {
		return
	}
	if w.latest != nil {
		call := callKey{name: w.latest.Block.Name}
		if arguments := w.blocks[w.latest.Index]; arguments != nil {
			call.arguments = string(arguments.text)
		}
		if w.calls.add(call, w.span) {
			w.loop = LoopOfCalls
		}
	}
	w.latest = new(d)
}

func (w *Watch) grow(d llm.Delta, span int, place Loop) {
	block := w.blocks[d.Index]
	if block == nil {
		if place == LoopInArguments && len(d.Text) >= span {
			span = wholeCallSpan
		}
		block = &passageWatch{span: span}
		w.blocks[d.Index] = block
	}
	if _, loops := block.add(d.Text); loops {
		w.loop = place
	}
}

// Trim returns the content of a reply that was cut, without its loop. Of a loop of calls,
// the first round is left. After any other loop no call is to run, so none is left.
func (w *Watch) Trim(content llm.Content) llm.Content {
	keptCalls := 0
	if w.loop == LoopOfCalls {
		keptCalls = w.calls.untilLastNew
	}
	var kept llm.Content
	for _, b := range content {
		switch b.Type {
		case llm.BlockThinking:
			b.Text = withoutLoop(b.Text, thoughtSpan)
		case llm.BlockText:
			b.Text = withoutLoop(b.Text, w.span)
		case llm.BlockToolCall:
			if keptCalls == 0 {
				return kept
			}
			keptCalls--
			b.Raw = ""
		}
		kept = append(kept, b)
	}
	return kept
}

func withoutLoop(text string, span int) string {
	watch := passageWatch{span: span}
	keep, loops := watch.add(text)
	if !loops {
		return text
	}
	// The copy lets go of the long text, and the cut may have split a character.
	return strings.ToValidUTF8(strings.Clone(text[:keep]), "")
}

// callWatch spots a reply that goes on making calls which it has made already.
type callWatch struct {
	seen map[callKey]bool
	// untilLastNew counts the calls up to the latest that was new.
	untilLastNew int
	// repeats counts the calls since then, and size the bytes of their arguments.
	repeats, size int
	// previous is the latest call, and cycles says that the repeats are not all equal.
	previous callKey
	cycles   bool
}

// add takes a whole call, and reports whether the calls are a loop. Span is the size of repeats that makes one.
func (w *callWatch) add(call callKey, span int) bool {
	if w.seen == nil {
		w.seen = map[callKey]bool{}
	}
	if !w.seen[call] {
		w.seen[call] = true
		*w = callWatch{seen: w.seen, untilLastNew: w.untilLastNew + w.repeats + 1}
		return false
	}
	if w.repeats > 0 && call != w.previous {
		w.cycles = true
	}
	w.previous = call
	w.repeats++
	w.size += len(call.arguments)
	if w.cycles && w.repeats >= mostCyclingCalls {
		return true
	}
	return w.repeats >= mostEqualCalls || w.repeats >= leastRounds && w.size >= span
}
