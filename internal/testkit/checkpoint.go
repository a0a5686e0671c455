package testkit

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// WriteTinyCheckpoint writes the tiny model into dir in the format of Hugging Face, for servers that read no GGUF.
// It has the same tokens, template and replies as [TinyModel]. Its config.json gives it a window of 16384 tokens.
func WriteTinyCheckpoint(t testing.TB, dir string) {
	t.Helper()
	files := map[string]string{
		"config.json":                  checkpointConfig(),
		"model.safetensors":            string(checkpointWeights()),
		"model.safetensors.index.json": `{"metadata":{},"weight_map":{"lm_head.weight":"model.safetensors"}}`,
		"tokenizer.json":               checkpointTokenizer(),
		"tokenizer_config.json":        `{"tokenizer_class":"PreTrainedTokenizerFast","eos_token":"<|im_end|>","tool_parser_type":"json_tools"}`,
		"chat_template.jinja":          chatTemplate,
	}
	NoError(t, os.MkdirAll(dir, 0o700))
	for name, content := range files {
		NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func checkpointConfig() string {
	return JSON(map[string]any{
		"architectures":           []string{"LlamaForCausalLM"},
		"model_type":              "llama",
		"dtype":                   "float32",
		"num_hidden_layers":       1,
		"num_attention_heads":     1,
		"hidden_size":             tinyWidth,
		"head_dim":                tinyInner,
		"intermediate_size":       tinyInner,
		"rms_norm_eps":            1e-6,
		"vocab_size":              vocabSize,
		"max_position_embeddings": 16384,
		"tie_word_embeddings":     false,
		"eos_token_id":            tokenEndTurn,
	})
}

// checkpointWeights returns a safetensors file: the length of a JSON index, the index, and the data.
func checkpointWeights() []byte {
	index := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	var data []byte
	add := func(name string, values []float32, shape ...int) {
		start := len(data)
		data, _ = binary.Append(data, binary.LittleEndian, values) // This fails only for types without a fixed size.
		index[name+".weight"] = map[string]any{"dtype": "F32", "shape": shape, "data_offsets": []int{start, len(data)}}
	}

	const layer = "model.layers.0."
	embedding, output := lookupTable(successors())
	add("model.embed_tokens", embedding, vocabSize, tinyWidth)
	add("lm_head", output, vocabSize, tinyWidth)
	for _, name := range []string{"model.norm", layer + "input_layernorm", layer + "post_attention_layernorm"} {
		add(name, slices.Repeat([]float32{1}, tinyWidth), tinyWidth)
	}
	zeros := make([]float32, tinyWidth*tinyInner)
	for _, name := range []string{"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "mlp.gate_proj", "mlp.up_proj"} {
		add(layer+name, zeros, tinyInner, tinyWidth)
	}
	for _, name := range []string{"self_attn.o_proj", "mlp.down_proj"} {
		add(layer+name, zeros, tinyWidth, tinyInner)
	}

	header := []byte(JSON(index))
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data)
}

// checkpointTokenizer returns a byte-level tokenizer without merges.
func checkpointTokenizer() string {
	pieces, _ := vocabulary()
	ids := make(map[string]int)
	for b, letter := range byteLetters() {
		ids[letter] = b
	}
	// The model's space is a token of its own, so nothing spells the byte.
	ids[byteLetters()[' ']] = tokenSpace
	ids[pieces[' ']] = ' '

	var tags []map[string]any
	for id := tokenUnknown; id < vocabSize; id++ {
		ids[pieces[id]] = id
		tags = append(tags, map[string]any{
			"id":          id,
			"content":     pieces[id],
			"special":     id <= tokenEndTurn,
			"single_word": false,
			"lstrip":      false,
			"rstrip":      false,
			"normalized":  false,
		})
	}
	byteLevel := map[string]any{
		"type":             "ByteLevel",
		"add_prefix_space": false,
		"trim_offsets":     false,
		"use_regex":        false,
	}
	return JSON(map[string]any{
		"version":       "1.0",
		"added_tokens":  tags,
		"pre_tokenizer": byteLevel,
		"decoder":       byteLevel,
		"model":         map[string]any{"type": "BPE", "vocab": ids, "merges": []string{}},
	})
}

// byteLetters returns how a byte-level tokenizer spells each byte: a visible
// Latin-1 character as itself, and the others as the characters from U+0100 on.
func byteLetters() (letters [256]string) {
	substitute := rune(0x100)
	for b := range rune(256) {
		if '!' <= b && b <= '~' || b >= 0xA1 && b != 0xAD {
			letters[b] = string(b)
			continue
		}
		letters[b] = string(substitute)
		substitute++
	}
	return letters
}
