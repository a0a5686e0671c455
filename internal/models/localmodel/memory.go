package localmodel

// These functions bound the memory that llama-server takes beside the model and its context.
// Each gets the machine's RAM in bytes.

// promptCacheSize returns the bytes in which the server keeps the conversations that are not in its slot.
// A small machine gives less, since it needs its memory for the model.
func promptCacheSize(ram int64) int64 {
	const least, most = 512 << 20, 8 << 30
	// A machine with 24 GB reports a little less.
	if ram < 23<<30 {
		return max(ram/16, least)
	}
	return min(ram/8, most)
}

// checkpointCount returns how many checkpoints the slot of a hybrid or sliding-window model keeps. The server
// can go back in a conversation only to one of them, and each request makes up to three. Its own limit is 32.
func checkpointCount(ram int64) int64 {
	switch {
	case ram < 15<<30:
		return 4
	case ram < 60<<30:
		return 8
	default:
		return 16
	}
}
