package wire

import "github.com/pith/pith/internal/base/jsonio"

// Turns is a body that ends in a list of turns, each with a list of parts. The
// last turn stays open, for a neighbour of its kind to join it.
type Turns struct {
	Bytes []byte
	kind  string
}

// Add appends a part. Unless the last turn is of this kind, opening starts
// another, up to the bracket of its parts.
func (t *Turns) Add(kind, opening string, part any) {
	switch t.kind {
	case kind:
		t.Bytes = append(t.Bytes, ',')
	case "":
		t.Bytes = append(t.Bytes, opening...)
	default:
		t.Bytes = append(t.Bytes, "]},"...)
		t.Bytes = append(t.Bytes, opening...)
	}
	t.kind = kind
	t.Bytes = append(t.Bytes, jsonio.MustMarshal(part)...)
}

// Ending returns what closes the last turn and the list.
func (t *Turns) Ending() string {
	if t.kind == "" {
		return "]"
	}
	return "]}]"
}
