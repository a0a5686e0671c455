package localmodel

import (
	"slices"
	"strconv"
	"strings"
)

// Suggestion is an open coding model that pith offers.
type Suggestion struct {
	Name, Ref string
	// Size is that of the download, with the head or file for drafting. Like all sizes here, it is in bytes.
	Size int64
	// sparse marks a mixture of experts, which reads few of its weights for each token, and so stays fast in the RAM.
	sparse bool
	// cachePerToken is what a token of context takes, with the draft's share.
	cachePerToken int64
	// stateSize is the part of the context that cannot be rolled back: the recurrent layers of a hybrid
	// model, or a sliding window. Each checkpoint is a copy of it.
	stateSize int64
	// sampling is what the model's makers advise for code.
	sampling string
}

// Suggestions returns the models, the best first.
func Suggestions() []Suggestion {
	const qwen = "--top-p 0.95 --top-k 20 --min-p 0 --temp "
	return []Suggestion{{
		Name:          "Qwen3.8 27B",
		Ref:           "hf:unsloth/Qwen3.8-27B-GGUF:UD-Q4_K_M",
		Size:          16_500e6,
		cachePerToken: 68 << 10,
		stateSize:     150 * mebibyte,
		sampling:      qwen + "1.0",
	}, {
		Name:          "Qwen3.6 35B-A3B",
		Ref:           "hf:unsloth/Qwen3.6-35B-A3B-MTP-GGUF:UD-Q4_K_M",
		Size:          22_700e6,
		sparse:        true,
		cachePerToken: 22 << 10,
		stateSize:     63 * mebibyte,
		sampling:      qwen + "0.6",
	}, {
		Name:          "gpt-oss 20B",
		Ref:           "hf:ggml-org/gpt-oss-20b-GGUF:MXFP4",
		Size:          13_000e6,
		sparse:        true,
		cachePerToken: 26 << 10,
		stateSize:     18 * mebibyte,
		sampling:      "--top-p 1.0 --top-k 0 --min-p 0 --temp 1.0",
	}, {
		Name:          "Qwen3.5 9B",
		Ref:           "hf:unsloth/Qwen3.5-9B-MTP-GGUF:Q4_K_M",
		Size:          5_900e6,
		cachePerToken: 36 << 10,
		stateSize:     50 * mebibyte,
		sampling:      qwen + "0.6",
	}, {
		Name:          "Qwen3.5 4B",
		Ref:           "hf:unsloth/Qwen3.5-4B-MTP-GGUF:Q4_K_M",
		Size:          2_800e6,
		cachePerToken: 36 << 10,
		stateSize:     50 * mebibyte,
		sampling:      qwen + "0.6",
	}}
}

// minWindow is the context that an agent needs, in tokens.
const minWindow = 32768

// footprint is the memory that a server takes once it has run for long.
type footprint struct {
	// device goes to the GPU as far as that has room, and host always stays in the RAM.
	device, host int64
}

func (s Suggestion) footprint(m Machine, window int) footprint {
	const (
		buffers      = 768 * mebibyte
		draftBuffers = 384 * mebibyte
		// The server keeps the current state, and one for each token of a draft.
		liveStates = 4
	)
	return footprint{
		device: s.Size + int64(window)*s.cachePerToken + liveStates*s.stateSize + buffers + draftBuffers,
		host:   checkpointCount(m.ram)*s.stateSize + promptCacheSize(m.ram),
	}
}

// Window returns the context with which the model fits the machine, in tokens,
// or zero if it does not fit, or would be too slow there.
func (s Suggestion) Window(m Machine) int {
	if s.TooSlow(m) || !m.holds(s.footprint(m, minWindow)) {
		return 0
	}
	for window := 4 * minWindow; window > minWindow; window /= 2 {
		need := s.footprint(m, window)
		// A longer context is not worth pushing a dense model's layers off the cards.
		spills := !s.sparse && len(m.cards) > 0 && need.device > m.cardRoom()
		if m.holds(need) && !spills {
			return window
		}
	}
	return minWindow
}

// TooSlow reports whether the model is a large dense one, and the machine has no fast GPU that holds all of it.
func (s Suggestion) TooSlow(m Machine) bool {
	// Ordinary RAM delivers this much about five times a second, and so five tokens.
	const large = 10e9
	return !s.sparse && s.Size > large && s.footprint(m, minWindow).device > m.fastRoom()
}

// Best returns the index of the best suggestion that fits, or else of the smallest.
func Best(m Machine) int {
	all := Suggestions()
	if i := slices.IndexFunc(all, func(s Suggestion) bool { return s.Window(m) > 0 }); i >= 0 {
		return i
	}
	return len(all) - 1
}

// Args returns llama-server's arguments for the model on this machine.
func (s Suggestion) Args(m Machine) []string {
	return append([]string{"--ctx-size", strconv.Itoa(max(s.Window(m), minWindow))}, strings.Fields(s.sampling)...)
}
