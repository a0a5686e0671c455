package terminal

import (
	"io"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
)

func TestPickerSearch(t *testing.T) {
	l := &newUI(t, io.Discard).look
	picker := feature.Picker{Ordered: true, Start: 2, Items: []feature.Item{{Label: "the best of them"}, {Label: "run a test"}, {Label: "last"}}}
	for script, want := range map[string]int{"": 2, "test": 1, "<ctrl+r>test": 1, "tbo": 0, "test<ctrl+u>": 2} {
		answer := make(chan feature.Pick, 1)
		o := newPicker(l, picker, answer)
		for _, ev := range keysOf(script + "<enter>") {
			o.handle(l, ev)
		}
		close(answer)
		if got := (<-answer).Index; got != want {
			t.Errorf("%s: got %d, want %d", script, got, want)
		}
	}
}

func TestDialogTakesAWholePaste(t *testing.T) {
	l, answer := &newUI(t, io.Discard).look, make(chan feature.Pick, 1)
	o := newDialog(l, pith.Question{}, answer)
	long := strings.Repeat("x", 2000)
	for _, ev := range keysOf("<=a\n" + long + "><enter>") {
		o.handle(l, ev)
	}
	Equal(t, (<-answer).Query, "a "+long)
}

func TestNarrowOverlayHidesNothingSilently(t *testing.T) {
	l := &newUI(t, io.Discard).look
	shown := func(o *overlay) string { return plain.Text(strings.Join(o.view(l, 40, 20).rows, "\n")) }
	item := feature.Item{Label: "a setting with a long name", Detail: "What it means, in full"}
	Contains(t, shown(newPicker(l, feature.Picker{Items: []feature.Item{item}}, nil)), "…\n  "+item.Detail+"\n")
	Contains(t, shown(newDialog(l, pith.Question{Body: strings.Repeat("word ", 100)}, nil)), "…\n❯")
}
