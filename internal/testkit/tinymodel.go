package testkit

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
)

// What the tiny model says. It picks each token from the previous one alone, so
// it gives the same reply to every prompt, and a prefill that ends in "m" goes
// on with "n". One byte is one token, and so is each tag of its template.
const (
	TinyReasoning = "abcdefghijklmnopqrstuvwxyz"
	TinyText      = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

	// TinyArgument is the value of each required string in a tool call.
	TinyArgument = "0123456789"
)

// Token ids that steer the tiny model through a request's logit_bias.
// The id of an ASCII character other than space is its code.
const (
	// TokenEndThought closes the reasoning. Ban it, with [[261, false]], and
	// the model repeats [TinyReasoning] until something stops it.
	TokenEndThought = 261

	// TokenToolCall opens a tool call. Favour it, with [[262, 30]], and a call
	// follows the text of every reply. Of several tools the model takes the
	// one whose initial sorts first; add [114, 100] to prefer an "r".
	TokenToolCall = 262
)

// The other tokens that follow the 256 bytes.
const (
	tokenSpace       = 256
	tokenUnknown     = 257
	tokenStartTurn   = 258
	tokenEndTurn     = 259
	tokenThought     = 260
	tokenEndToolCall = 263
	vocabSize        = 264
)

//go:embed tinymodel.jinja
var chatTemplate string

// vocabulary returns the spelling and the GGUF type of each token.
func vocabulary() (pieces []string, types []int32) {
	const normal, unknown, control, userDefined, rawByte = 1, 2, 3, 4, 6
	pieces = make([]string, vocabSize)
	types = make([]int32, vocabSize)
	define := func(id int, piece string, typ int32) {
		pieces[id] = piece
		types[id] = typ
	}
	for b := range 256 {
		define(b, fmt.Sprintf("<0x%02X>", b), rawByte)
	}
	define(tokenSpace, "\u2581", normal)
	define(tokenUnknown, "<unk>", unknown)
	define(tokenStartTurn, "<|im_start|>", control)
	define(tokenEndTurn, "<|im_end|>", control)
	define(tokenThought, "<think>", userDefined)
	define(TokenEndThought, "</think>", userDefined)
	define(TokenToolCall, "<tool_call>", userDefined)
	define(tokenEndToolCall, "</tool_call>", userDefined)
	return pieces, types
}

// Logits, far enough apart that sampling has no choice at usual temperatures.
const (
	logitFirst  = 90
	logitSecond = 70
	logitNever  = -400
)

// successors returns, for each token that has a rule, the logits of the tokens
// meant to follow it. Any other token counts as [tokenUnknown].
func successors() map[int]map[int]float32 {
	next := make(map[int]map[int]float32)
	chain := func(from int, text string, to int) {
		for _, c := range text {
			next[from] = map[int]float32{int(c): logitFirst}
			from = int(c)
		}
		next[from] = map[int]float32{to: logitFirst}
	}
	chain(tokenThought, TinyReasoning, TokenEndThought)
	chain(TokenEndThought, TinyText, tokenEndTurn)
	chain(tokenUnknown, "", 'A')
	chain('"', TinyArgument, '"')
	chain(tokenEndToolCall, "", tokenEndTurn)

	// Spacing JSON as the template does keeps a replayed call in the cache.
	chain(':', "", tokenSpace)
	chain(',', "", tokenSpace)

	next['z']['a'] = logitSecond
	next['Z'][TokenToolCall] = logitSecond
	return next
}

// fallback returns the logit of a token that no rule asks for. It matters when
// a grammar forbids the rule's choice: the model then heads for the end of the
// JSON it is in, or else takes the lowest printable character.
func fallback(token int) float32 {
	closers := []int{'0', ',', '"', ']', '}', tokenEndToolCall}
	if rank := slices.Index(closers, token); rank >= 0 {
		return float32(16 + 8*rank)
	}
	if '!' <= token && token <= '~' {
		return float32(4 * ('!' - token))
	}
	return logitNever
}

// EndlessModel is [TinyModel], but never ends its thought.
func EndlessModel() []byte {
	next := successors()
	delete(next['z'], TokenEndThought)
	return tableModel(next)
}

// TinyModel returns the GGUF file that [StartLlama] serves.
func TinyModel() []byte { return tableModel(successors()) }

// The sizes of the tiny model. The width must be at least the number of rules.
const tinyWidth, tinyInner = 96, 32

// tableModel returns a GGUF file of the llama architecture that is really a
// lookup table. Its one layer is all zeros and so passes its input through.
func tableModel(next map[int]map[int]float32) []byte {
	f := newTinyFile("llama", 1)
	f.table(next)
	f.norms("blk.0.attn_norm", "blk.0.ffn_norm")
	f.zeros(tinyWidth, tinyInner, "blk.0.attn_q", "blk.0.attn_k", "blk.0.attn_v", "blk.0.ffn_gate", "blk.0.ffn_up")
	f.zeros(tinyInner, tinyWidth, "blk.0.attn_output", "blk.0.ffn_down")
	return f.bytes()
}

// newTinyFile starts a file with the sizes and the vocabulary of the tiny model.
func newTinyFile(architecture string, layers uint32) *gguf {
	var f gguf
	f.set("general.architecture", architecture)
	f.set("general.name", "tiny")
	f.set(architecture+".block_count", layers)
	f.set(architecture+".context_length", uint32(131072))
	f.set(architecture+".embedding_length", uint32(tinyWidth))
	f.set(architecture+".feed_forward_length", uint32(tinyInner))
	f.set(architecture+".attention.head_count", uint32(1))
	f.set(architecture+".attention.key_length", uint32(tinyInner))
	f.set(architecture+".attention.value_length", uint32(tinyInner))
	f.set(architecture+".attention.layer_norm_rms_epsilon", float32(1e-6))
	f.set(architecture+".rope.dimension_count", uint32(tinyInner))

	pieces, types := vocabulary()
	f.set("tokenizer.chat_template", chatTemplate)
	f.set("tokenizer.ggml.model", "llama")
	f.set("tokenizer.ggml.tokens", pieces)
	f.set("tokenizer.ggml.token_type", types)
	f.set("tokenizer.ggml.unknown_token_id", uint32(tokenUnknown))
	f.set("tokenizer.ggml.bos_token_id", uint32(tokenUnknown))
	f.set("tokenizer.ggml.eos_token_id", uint32(tokenEndTurn))
	f.set("tokenizer.ggml.add_bos_token", false)
	f.set("tokenizer.ggml.add_space_prefix", false)
	return &f
}

// lookupTable returns the model's weights. The embedding turns a token into the one-hot number
// of its rule, and the output matrix holds that rule's logits in the matching column.
func lookupTable(next map[int]map[int]float32) (embedding, output []float32) {
	rules := slices.Sorted(maps.Keys(next))
	gain := float32(math.Sqrt(tinyWidth)) // This is what RMS normalization does to a one-hot vector.
	embedding = make([]float32, vocabSize*tinyWidth)
	output = make([]float32, vocabSize*tinyWidth)
	for token := range vocabSize {
		own := slices.Index(rules, token)
		if own < 0 {
			own = slices.Index(rules, tokenUnknown)
		}
		embedding[token*tinyWidth+own] = 1
		for column, previous := range rules {
			logit, ok := next[previous][token]
			if !ok {
				logit = fallback(token)
			}
			output[token*tinyWidth+column] = logit / gain
		}
	}
	return embedding, output
}

// table adds the lookup table.
func (f *gguf) table(next map[int]map[int]float32) {
	embedding, output := lookupTable(next)
	f.tensor("token_embd", embedding, tinyWidth, vocabSize)
	f.tensor("output", output, tinyWidth, vocabSize)
	f.norms("output_norm")
}

// norms adds normalizations that scale nothing.
func (f *gguf) norms(names ...string) {
	for _, name := range names {
		f.tensor(name, slices.Repeat([]float32{1}, tinyWidth), tinyWidth)
	}
}

// zeros adds matrices of zeros.
func (f *gguf) zeros(columns, rows uint64, names ...string) {
	for _, name := range names {
		f.tensor(name, make([]float32, columns*rows), columns, rows)
	}
}

// A gguf collects the sections of a version 3 GGUF file.
type gguf struct {
	keys, tensors         uint64
	metadata, index, data []byte
}

// Type numbers of metadata values.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

// set adds a metadata entry.
func (f *gguf) set(key string, value any) {
	var header []any
	switch v := value.(type) {
	case uint32:
		header = []any{ggufUint32}
	case float32:
		header = []any{ggufFloat32}
	case bool:
		header = []any{ggufBool}
	case string:
		header = []any{ggufString}
	case []int32:
		header = []any{ggufArray, ggufInt32, uint64(len(v))}
	case []string:
		header = []any{ggufArray, ggufString, uint64(len(v))}
	default:
		panic(fmt.Sprintf("no GGUF type for %T", value))
	}
	f.keys++
	f.metadata = encode(f.metadata, slices.Concat([]any{key}, header, []any{value})...)
}

// tensor adds weights; shape gives the length of a row first.
func (f *gguf) tensor(name string, weights []float32, shape ...uint64) {
	f.namedTensor(name+".weight", weights, shape...)
}

// namedTensor is [gguf.tensor] with the whole name.
func (f *gguf) namedTensor(name string, weights []float32, shape ...uint64) {
	const typeF32 uint32 = 0
	f.tensors++
	f.index = encode(f.index, name, uint32(len(shape)), shape, typeF32, uint64(len(f.data)))
	f.data = align(encode(f.data, weights))
}

func (f *gguf) bytes() []byte {
	const version uint32 = 3
	head := encode([]byte("GGUF"), version, f.tensors, f.keys, f.metadata, f.index)
	return append(align(head), f.data...)
}

// encode appends values to b in little-endian order, each string after its length.
func encode(b []byte, values ...any) []byte {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			b = append(encode(b, uint64(len(v))), v...)
		case []string:
			for _, s := range v {
				b = encode(b, s)
			}
		default:
			var err error
			b, err = binary.Append(b, binary.LittleEndian, v)
			if err != nil {
				panic(err)
			}
		}
	}
	return b
}

// align pads b to the multiple of 32 bytes at which a tensor must start.
func align(b []byte) []byte {
	return append(b, make([]byte, -len(b)&31)...)
}
