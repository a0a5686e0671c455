package transcript

import (
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// heldRenderer draws the messages of the type "card", with their text as lines, and only when the test lets it.
type heldRenderer struct {
	work []func() func()
}

func withHeldRenderer() (*Transcript, *heldRenderer) {
	t := newTranscript()
	t.Keys = func() map[string][]string { return nil }
	r := new(heldRenderer)
	t.UseRenderer(r, nil, func(work func() func()) { r.work = append(r.work, work) })
	return t, r
}

func (r *heldRenderer) Draws(kind feature.PieceKind, name string) bool {
	return kind == feature.MessagePiece && name == "card"
}

func (r *heldRenderer) Draw(sheet feature.Sheet) []feature.Drawing {
	drawings := make([]feature.Drawing, len(sheet.Pieces))
	for i, piece := range sheet.Pieces {
		if text := piece.Message.Content.Text(); text != "fails" {
			drawings[i].Body = strings.Split(strings.ReplaceAll(text, "card", "CARD"), "\n")
		}
	}
	return drawings
}

func (r *heldRenderer) Mask(text string) string { return strings.ReplaceAll(text, "secret", "***") }

func (r *heldRenderer) answer(i int) { r.work[i]()() }

func card(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleCustom, CustomType: "card", Display: true, Content: llm.Content{llm.Text(text)}}
}

func (t *Transcript) end(m *llm.Message) { t.Observe(llm.Event{Type: llm.MessageEnd, Message: m}) }

func (t *Transcript) taken() string { return plain.Text(strings.Join(t.Take(), "|")) }

func TestDrawingsKeepTheirPlaces(t *testing.T) {
	transcript, renderer := withHeldRenderer()
	transcript.Note("one")
	transcript.end(card("card a"))
	transcript.Note("two")
	transcript.end(card(""))
	transcript.Note("three")
	transcript.end(card("fails"))
	transcript.Note("four")
	Equal(t, transcript.taken(), "one")
	Equal(t, bare(transcript.Live(20)), "two\n\nthree\n\nfour")

	renderer.answer(1)
	Equal(t, transcript.taken(), "")
	renderer.answer(0)
	Equal(t, transcript.taken(), "|CARD a||two|three")
	renderer.answer(2)
	transcript.Note("five")
	Equal(t, transcript.taken(), "|card|fails||four|five")
	Equal(t, len(transcript.Live(20)), 0)
}

func TestAReplyStreamsBehindAGap(t *testing.T) {
	transcript, renderer := withHeldRenderer()
	transcript.end(card("card"))
	transcript.delta(llm.Delta{Type: llm.TextDelta, Text: "one\ntw"})
	Equal(t, bare(transcript.Live(20)), "one\ntw")
	renderer.answer(0)
	transcript.delta(llm.Delta{Type: llm.TextDelta, Text: "o\n"})
	Equal(t, transcript.taken(), "CARD||one|two")
}

func TestFlushDoesNotWaitForTheRenderer(t *testing.T) {
	transcript, renderer := withHeldRenderer()
	transcript.end(card("card a"))
	transcript.Flush()
	Equal(t, transcript.taken(), "card|card a")
	renderer.answer(0)
	Equal(t, transcript.taken(), "")
}

func TestAResumedSessionIsOneSheet(t *testing.T) {
	transcript, renderer := withHeldRenderer()
	transcript.Replay(slices.Repeat([]*llm.Message{card("card")}, 500), 0)
	Equal(t, len(renderer.work), 1)
	renderer.answer(0)
	Equal(t, strings.Count(transcript.taken(), "CARD"), 200)
}

func TestADrawingIsMadeSafe(t *testing.T) {
	for name, c := range map[string]struct{ drawn, want string }{
		"sequences": {"a\x1b[2J\x1b]52;c;eA==\a\x1b[5Ab\r", "ab"},
		"a secret":  {"sec\x1b[1mret", "***"},
		"too wide":  {strings.Repeat("x", 70), strings.Repeat("x", 59) + "…"},
		"padding":   {"   \na   \n\nb\n ", "a||b"},
	} {
		t.Run(name, func(t *testing.T) {
			transcript, renderer := withHeldRenderer()
			transcript.end(card(c.drawn))
			renderer.answer(0)
			Equal(t, strings.Join(transcript.Take(), "|"), c.want)
		})
	}
}

func TestAMessageAtTheStartOfASessionIsShownOnce(t *testing.T) {
	transcript, renderer := withHeldRenderer()
	log := history.New("", history.NewHeader("id", "/"))
	transcript.UseRenderer(renderer, log, func(work func() func()) { renderer.work = append(renderer.work, work) })
	early, late, missed := card("card 1"), card("card 2"), card("card 3")
	transcript.end(early)
	transcript.end(missed)
	transcript.Log = log
	transcript.Replay([]*llm.Message{early, late}, 0)
	transcript.end(late)
	renderer.answer(0)
	Equal(t, transcript.taken(), "CARD 1||CARD 2||CARD 3")
	Equal(t, len(renderer.work), 1)
}
