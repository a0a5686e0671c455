package agent

// ThoughtWatch spots a streaming thought whose end is one passage over and over.
type ThoughtWatch struct {
	recent []byte
}

const (
	// A thought circles if its last thoughtWindow bytes hold one passage at least leastRounds times.
	thoughtWindow = 8 << 10
	leastRounds   = 4
)

// Circles takes the next piece of the thought, and reports whether the thought now repeats itself.
func (w *ThoughtWatch) Circles(piece string) bool {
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
