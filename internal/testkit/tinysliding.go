package testkit

// TinySlidingModel says what [TinyModel] says, in the architecture of Gemma 3.
// Like gpt-oss, it has layers that attend only to a sliding window of 128 tokens.
func TinySlidingModel() []byte {
	f := newTinyFile("gemma3", 2)
	f.set("gemma3.attention.sliding_window", uint32(128))
	f.set("gemma3.attention.sliding_window_pattern", uint32(2))
	f.table(successors())
	for _, layer := range []string{"blk.0.", "blk.1."} {
		f.attentionLayer(layer, tinyInner)
		f.norms(layer+"ffn_norm", layer+"post_attention_norm", layer+"post_ffw_norm")
	}
	return f.bytes()
}
