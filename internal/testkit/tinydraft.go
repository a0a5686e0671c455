package testkit

// TinyHybridModel says what [TinyModel] says, in the architecture of Qwen3.5: one recurrent layer and one with attention.
func TinyHybridModel() []byte {
	f := newHybridFile(2)
	f.hybridLayers()
	return f.bytes()
}

// TinyModelWithHead is [TinyHybridModel] with a head for multi-token prediction, whose drafts are all right.
func TinyModelWithHead() []byte {
	f := newHybridFile(3)
	f.hybridLayers()
	f.head()
	return f.bytes()
}

// TinyHeadFile is the head of [TinyModelWithHead] alone, as a draft file for [TinyHybridModel].
func TinyHeadFile() []byte {
	f := newHybridFile(3)
	f.head()
	return f.bytes()
}

// TinyEagle3File is an EAGLE-3 draft file for the tiny models. Its drafts are wrong.
func TinyEagle3File() []byte {
	f := newTinyFile("eagle3", 1)
	f.set("eagle3.target_layers", []int32{0, 0, 0})
	f.set("eagle3.target_hidden_size", uint32(tinyWidth))
	f.table(successors())
	f.zeros(3*tinyWidth, tinyWidth, "fc")
	f.norms("blk.0.attn_norm", "blk.0.attn_norm_2", "blk.0.ffn_norm")
	f.zeros(2*tinyWidth, tinyInner, "blk.0.attn_q", "blk.0.attn_k", "blk.0.attn_v")
	f.zeros(tinyWidth, tinyInner, "blk.0.ffn_gate", "blk.0.ffn_up")
	f.zeros(tinyInner, tinyWidth, "blk.0.attn_output", "blk.0.ffn_down")
	return f.bytes()
}

// TinyDFlashFile is a DFlash draft file for the tiny models. Its drafts are wrong.
func TinyDFlashFile() []byte {
	f := newTinyFile("dflash", 1)
	f.set("dflash.target_layers", []int32{0})
	f.set("dflash.block_size", uint32(4))
	f.set("tokenizer.ggml.mask_token_id", uint32(tokenUnknown))
	f.zeros(tinyWidth, tinyWidth, "fc")
	f.norms("enc.output_norm", "output_norm", "blk.0.ffn_norm")
	f.attentionLayer("blk.0.", tinyInner)
	return f.bytes()
}

func newHybridFile(layers uint32) *gguf {
	f := newTinyFile("qwen35", layers)
	f.set("qwen35.full_attention_interval", uint32(2))
	f.set("qwen35.rope.dimension_sections", []int32{6, 5, 5, 0})
	f.set("qwen35.ssm.conv_kernel", uint32(4))
	f.set("qwen35.ssm.inner_size", uint32(tinyInner))
	f.set("qwen35.ssm.state_size", uint32(tinyInner))
	f.set("qwen35.ssm.time_step_rank", uint32(1))
	f.set("qwen35.ssm.group_count", uint32(1))
	f.table(successors())
	return f
}

func (f *gguf) hybridLayers() {
	f.norms("blk.0.attn_norm", "blk.0.post_attention_norm", "blk.1.post_attention_norm")
	f.zeros(tinyWidth, 3*tinyInner, "blk.0.attn_qkv")
	f.zeros(tinyWidth, tinyInner, "blk.0.attn_gate", "blk.0.ffn_gate", "blk.0.ffn_up")
	f.zeros(4, 3*tinyInner, "blk.0.ssm_conv1d")
	f.zeros(tinyWidth, 1, "blk.0.ssm_beta", "blk.0.ssm_alpha")
	f.zeros(tinyInner, tinyWidth, "blk.0.ssm_out", "blk.0.ffn_down")
	f.tensor("blk.0.ssm_norm", make([]float32, tinyInner), tinyInner)
	f.namedTensor("blk.0.ssm_dt.bias", []float32{0}, 1)
	f.namedTensor("blk.0.ssm_a", []float32{-1}, 1)
	f.attentionLayer("blk.1.", 2*tinyInner)
}

// head adds a third layer that hands the embedding of the last token to the table, as the model itself does.
func (f *gguf) head() {
	f.set("qwen35.nextn_predict_layers", uint32(1))
	f.attentionLayer("blk.2.", 2*tinyInner)
	f.norms("blk.2.post_attention_norm", "blk.2.nextn.enorm", "blk.2.nextn.hnorm", "blk.2.nextn.shared_head_norm")
	projection := make([]float32, 2*tinyWidth*tinyWidth)
	for i := range tinyWidth {
		projection[i*2*tinyWidth+i] = 1
	}
	f.tensor("blk.2.nextn.eh_proj", projection, 2*tinyWidth, tinyWidth)
}

// attentionLayer adds a layer that passes its input through. Queries are twice as wide where they carry a gate.
func (f *gguf) attentionLayer(prefix string, queryWidth uint64) {
	f.norms(prefix + "attn_norm")
	f.zeros(tinyWidth, queryWidth, prefix+"attn_q")
	f.zeros(tinyWidth, tinyInner, prefix+"attn_k", prefix+"attn_v", prefix+"ffn_gate", prefix+"ffn_up")
	f.zeros(tinyInner, tinyWidth, prefix+"attn_output", prefix+"ffn_down")
	f.tensor(prefix+"attn_q_norm", make([]float32, tinyInner), tinyInner)
	f.tensor(prefix+"attn_k_norm", make([]float32, tinyInner), tinyInner)
}

// GGUFHeader returns a GGUF file with some metadata, and tensors that have only names.
// A value is a uint32, float32, bool, string, []int32 or []string.
func GGUFHeader(metadata map[string]any, tensors ...string) []byte {
	var f gguf
	for key, value := range metadata {
		f.set(key, value)
	}
	for _, name := range tensors {
		f.namedTensor(name, []float32{0}, 1)
	}
	return f.bytes()
}
