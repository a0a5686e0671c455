package terminal

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/complete"
	"github.com/pith/pith/internal/front/terminal/input"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// keysOf reads a script, in which <name> is a key and <=text> a paste.
func keysOf(script string) (events []input.Event) {
	for i, part := range strings.Split(strings.ReplaceAll(script, ">", "<"), "<") {
		if text, ok := strings.CutPrefix(part, "="); ok {
			events = append(events, input.Event{Kind: input.Paste, Text: text})
		} else if i%2 == 1 {
			events = append(events, input.Event{Key: part})
		} else {
			for _, r := range part {
				events = append(events, input.Event{Key: string(r), Text: string(r)})
			}
		}
	}
	return events
}

func TestWhenTheListIsOpen(t *testing.T) {
	box := sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir()})
	for _, name := range []string{"src/main.go", "src/map.go"} {
		NoError(t, box.WriteFile(t.Context(), name, nil))
	}
	session, err := pith.New(t.Context(), pith.Options{Sandbox: box, Model: llm.Model{ID: "m"}, Provider: struct{ llm.Provider }{}})
	NoError(t, err)
	defer session.Close()
	for script, want := range map[string]string{
		"@ma":                              "@ma [map.go main.go]",
		"@ma<down><enter>":                 "@src/main.go  []",
		"@maix<backspace>":                 "@mai [main.go]",
		"@ma<escape>":                      "@ma []",
		"@sr<tab>":                         "@src/ [main.go map.go]",
		"!ls s<tab>":                       "!ls src/ []",
		"!ls s<tab><tab>mai":               "!ls src/mai [main.go]",
		"@ma x<left><left>":                "@ma x []",
		"@man<left>i":                      "@main []",
		"a<ctrl+j>@ma<ctrl+j>bcd<up><up>!": "a!\n@ma\nbcd []",
		"<=npm i @ma>":                     "npm i @ma []",
	} {
		synctest.Test(t, func(t *testing.T) { // in which no answer is slow
			u := newUI(t, io.Discard)
			u.state.completer = complete.New(box)
			u.state.agent = &feature.Agent{Host: new(feature.Host), Session: session}
			for _, ev := range keysOf(script) {
				u.handle(ev)
			}
			var labels []string
			for _, item := range u.completion.Items {
				labels = append(labels, item.Label)
			}
			Equal(t, script+": "+u.editor.Text()+" ["+strings.Join(labels, " ")+"]", script+": "+want)
		})
	}
}
