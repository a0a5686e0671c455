package terminal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// newUI has no terminal and no session.
func newUI(t testing.TB, out io.Writer) *ui {
	noVariables := func(string) string { return "" }
	user, err := config.LoadUser(noVariables, t.TempDir())
	NoError(t, err)
	ctx, quit := context.WithCancelCause(t.Context())
	u := newScreen(ctx, quit, Options{App: feature.Options{Env: noVariables, Environ: []string{"TERM=xterm-256color"}}})
	u.painter = painter{out: out}
	u.applySettings(user, user.Settings().Display, nil)
	u.transcript.Resize(80)
	return u
}

func (u *ui) frame() {
	const width, height = 80, 24
	u.check(u.painter.paint(u.transcript.Take(), u.view(width, height), width, height))
}

func delta(kind llm.DeltaType, text string) llm.Event {
	return llm.Event{Type: llm.MessageUpdate, Delta: llm.Delta{Type: kind, Text: text}}
}

func TestFrameRewritesOnlyWhatChanged(t *testing.T) {
	var out bytes.Buffer
	u := newUI(t, &out)
	u.footer.folder = "~/project"
	u.frame()
	out.Reset()
	u.frame()
	Equal(t, out.String(), "")
	u.editor.Insert("x")
	u.frame()
	Equal(t, strings.Count(out.String(), eraseLine), 1)
	Lacks(t, out.String(), "project", "\x1b[J")
}

func TestLiveRegionFitsAnyScreen(t *testing.T) {
	u := newUI(t, io.Discard)
	wide := strings.Repeat("日本語 👩‍👩‍👧 \t", 200)
	u.observe(llm.Event{Type: llm.AgentStart})
	u.observe(delta(llm.TextDelta, wide))
	u.observe(llm.Event{Type: llm.QueueUpdate, Steering: []string{wide, "a", "b"}, FollowUps: []string{"c", "d"}})
	u.editor.Insert(wide[:400] + "\nend")
	u.footer = footer{folder: wide, branch: wide, model: llm.Model{ID: wide}}
	for _, picking := range []bool{false, true} {
		if picking {
			u.overlay = newPicker(&u.look, feature.Picker{Title: wide, Items: []feature.Item{{Label: wide, Detail: wide, Marked: true}}}, nil)
		}
		for _, width := range []int{1, 2, 3, 5, 17, 80} {
			for _, height := range []int{1, 2, 3, 7, 24} {
				v := u.view(width, height)
				if len(v.rows) > max(height-1, 1) || v.cursorRow >= len(v.rows) || v.cursorCol >= width {
					t.Fatalf("%dx%d: %d rows, the cursor at %d,%d", width, height, len(v.rows), v.cursorRow, v.cursorCol)
				}
				for _, row := range v.rows {
					if cells.Width(row) > width {
						t.Fatalf("%dx%d: %q is too wide", width, height, row)
					}
				}
			}
		}
	}
}

func TestTextThatTurnsOutToBeThinkingIsShownOnce(t *testing.T) {
	for _, thought := range []string{"plan", "plan\nmore"} {
		u := newUI(t, io.Discard)
		for _, e := range []llm.Event{
			delta(llm.TextStart, ""), delta(llm.TextDelta, thought), delta(llm.ThinkingStart, ""), delta(llm.ThinkingDelta, thought),
			{Type: llm.MessageUpdate, Delta: llm.Delta{Type: llm.TextDelta, Index: 1, Text: "Hi"}},
			{Type: llm.MessageEnd, Message: &llm.Message{Role: llm.RoleAssistant}},
		} {
			u.observe(e)
		}
		Equal(t, plain.Text(strings.Join(u.transcript.Take(), "\n")), thought+"\n\nHi")
	}
}

func TestTimeLeftFollowsTheLastKnownSpeed(t *testing.T) {
	u, start := newUI(t, io.Discard), time.Now()
	a := &u.activity
	a.observe(llm.Event{Type: llm.AgentStart}, start)
	for i, processed := range []int{10000, 12000} {
		progress := llm.Progress{Total: 20000, Cached: 10000, Processed: processed}
		a.observe(llm.Event{Type: llm.ModelWaiting, Delta: llm.Delta{Progress: progress}}, start.Add(time.Duration(i)*20*time.Second))
	}
	title, details := a.describe(&u.look, start.Add(30*time.Second))
	Equal(t, plain.Text(title+" "+details[0]), "Reading 9.8k tokens ━━━━──────────── 30% 1m 11s left")
}

// BenchmarkToken is a token with a frame of its own, after so many tokens of
// the reply and messages of the session.
func BenchmarkToken(b *testing.B) {
	for _, size := range [][2]int{{100, 0}, {100000, 0}, {100, 10000}} {
		b.Run(fmt.Sprintf("tokens=%d/messages=%d", size[0], size[1]), func(b *testing.B) {
			u := newUI(b, io.Discard)
			for range size[1] {
				u.observe(llm.Event{Type: llm.MessageEnd, Message: &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text("Go on.")}}})
			}
			u.observe(llm.Event{Type: llm.AgentStart})
			tokens := 0
			token := func() {
				tokens++
				if tokens%60 == 0 {
					u.observe(delta(llm.TextDelta, ".\n\n"))
				} else {
					u.observe(delta(llm.TextDelta, " word"))
				}
			}
			for range size[0] {
				token()
			}
			u.frame()
			for b.Loop() {
				token()
				u.frame()
			}
		})
	}
}
