package catalog

import (
	"slices"
	"testing"
)

func FuzzAModelIsFoundByItsOwnID(f *testing.F) {
	f.Add("qwen3:high", "qwen3")
	f.Add("a[*?/b:latest", "A[*?/B:latest")
	f.Fuzz(func(t *testing.T, id, otherID string) {
		other := &Entry{source: new(source)}
		own := &Entry{source: new(source)}
		other.model.ID, own.model.ID = otherID, id
		if id == otherID {
			return
		}
		p, entries := parsePattern(id), []*Entry{other, own}
		if found := p.find(entries); found != own || p.choice(own).Thinking != "" {
			t.Errorf("%q finds %+v", id, found)
		}
		if all := p.all(entries); len(all) == 0 || slices.Contains(all, nil) {
			t.Errorf("%q as a glob finds %v", id, all)
		}
	})
}
