package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
)

// UI is what a front end offers to extensions. A function of the Screen that is nil does nothing.
type UI struct {
	feature.Screen
	Ask   func(context.Context, pith.Question) (string, error)
	Mask  func(string) string
	Panel func(key, place string, lines []string)
}

type dialog struct {
	Method      string   `json:"method"`
	Title       string   `json:"title"`
	Options     []string `json:"options,omitzero"`
	Message     *string  `json:"message,omitzero"`
	Placeholder string   `json:"placeholder,omitzero"`
	Prefill     string   `json:"prefill,omitzero"`
}

type panel struct {
	Key   string   `json:"key"`
	Place string   `json:"place"`
	Lines []string `json:"lines"`
}

type notice struct {
	Text  string `json:"text"`
	Level string `json:"level"`
	// The fields below are for an extension's error.
	Path  string `json:"path"`
	Event string `json:"event"`
	Error string `json:"error"`
}

func (s *Set) uiMethods() map[string]method {
	panels := &shownPanels{set: s}
	methods := map[string]method{
		"ui.dialog":    slow(method{run: s.dialog}),
		"ui.notify":    withNotice(s.notify),
		"ui.fault":     withNotice(s.reportError),
		"ui.title":     withNotice(s.setTitle),
		"ui.draft":     withNotice(s.setDraft),
		"ui.alert":     withNotice(s.alert),
		"ui.panel":     newMethod(panels.show),
		"ui.paste":     withNotice(s.paste),
		"ui.readDraft": slow(getter(s.readDraft)),
	}
	maps.Copy(methods, s.canvasMethods())
	return methods
}

// withNotice returns a method that takes a notice, and has no result.
func withNotice(handle func(notice)) method {
	return newMethod(func(_ context.Context, n notice) (any, error) {
		handle(n)
		return nil, nil
	})
}

// requestOfClient passes a request on to an RPC client. It masks what is only shown, as the other front ends do.
func (s *Set) requestOfClient(ctx context.Context, fields object, awaitsAnswer bool) json.RawMessage {
	for _, name := range []string{"title", "message"} {
		if text, ok := fields[name].(string); ok {
			fields[name] = s.UI.Mask(text)
		}
	}
	return s.UI.Request(ctx, fields, awaitsAnswer)
}

func (s *Set) setTitle(n notice) {
	if s.UI.Request != nil {
		s.requestOfClient(s.lifetime, object{"method": "setTitle", "title": n.Text}, false)
	} else if s.UI.Title != nil {
		s.UI.Title(s.UI.Mask(plain.Text(n.Text)))
	}
}

func (s *Set) setDraft(n notice) {
	if s.UI.Request != nil {
		s.requestOfClient(s.lifetime, object{"method": "set_editor_text", "text": n.Text}, false)
	} else if s.UI.Draft != nil {
		s.UI.Draft(n.Text)
	}
}

// paste replaces the draft where a front end can do no more.
func (s *Set) paste(n notice) {
	if s.UI.Paste != nil {
		s.UI.Paste(n.Text)
	} else {
		s.setDraft(n)
	}
}

func (s *Set) readDraft() string {
	if s.UI.ReadDraft == nil {
		return ""
	}
	return s.UI.ReadDraft()
}

func (s *Set) alert(n notice) {
	if s.UI.Alert != nil {
		s.UI.Alert(s.UI.Mask(plain.Text(n.Text)))
	}
}

// shownPanels are the statuses and widgets of a set. They go if Node stops, since nothing keeps them true then.
type shownPanels struct {
	set *Set

	mu sync.Mutex
	// process has shown the panels, of which the key and the place are kept.
	process *process
	panels  map[[2]string]bool
}

func (shown *shownPanels) show(_ context.Context, p panel) (any, error) {
	s := shown.set
	shown.mu.Lock()
	defer shown.mu.Unlock()
	if current := s.host.currentProcess(); current != shown.process {
		shown.process = current
		shown.panels = map[[2]string]bool{}
		stop := context.AfterFunc(current.lifetime, shown.remove)
		context.AfterFunc(s.lifetime, func() { stop() })
	}
	shown.panels[[2]string{p.Key, p.Place}] = true
	s.UI.Panel(p.Key, p.Place, p.Lines)
	return nil, nil
}

func (shown *shownPanels) remove() {
	shown.mu.Lock()
	defer shown.mu.Unlock()
	if !shown.process.hasFailed() {
		return
	}
	for keyAndPlace := range shown.panels {
		shown.set.UI.Panel(keyAndPlace[0], keyAndPlace[1], nil)
	}
}

func (s *Set) notify(n notice) {
	if s.UI.Request == nil {
		n.Text = plain.Text(n.Text) // A colour within a secret would keep it from being masked.
	}
	switch {
	case s.UI.Request != nil:
		s.requestOfClient(s.lifetime, object{"method": "notify", "message": n.Text, "notifyType": n.Level}, false)
	case n.Level == "warning":
		s.host.Notify("Warning: " + n.Text)
	case n.Level == "error":
		s.host.Notify("Error: " + n.Text)
	default:
		s.host.Notify(n.Text)
	}
}

func (s *Set) reportError(n notice) {
	// An event may still be in hand when its session ends. That its calls then fail is no fault of the extension.
	if s.lifetime.Err() != nil && n.Error == pith.ErrClosed.Error() {
		return
	}
	if s.UI.Record != nil {
		s.UI.Record(object{"type": "extension_error", "extensionPath": n.Path, "event": n.Event, "error": s.UI.Mask(n.Error)})
	}
	s.host.Notify(fmt.Sprintf("%s has failed in %s: %s", n.Path, n.Event, s.maskStyled(n.Error)))
}

// dialog answers as an RPC client would, and with nothing if the dialog is dismissed or nobody can be asked.
func (s *Set) dialog(ctx context.Context, raw json.RawMessage) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.lifetime, cancel)()
	if s.UI.Request != nil {
		return newMethod(func(ctx context.Context, fields object) (json.RawMessage, error) {
			return s.requestOfClient(ctx, fields, true), nil
		}).run(ctx, raw)
	}
	return newMethod(s.ask).run(ctx, raw)
}

func (s *Set) ask(ctx context.Context, d dialog) (object, error) {
	const yes = "Yes"
	choices := s.maskChoices(d.Options)
	q := pith.Question{Choices: choices, Text: d.Prefill, Lines: d.Method == "editor"}
	q.Title, q.Body, _ = strings.Cut(strings.TrimSpace(s.maskStyled(d.Title)), "\n")
	q.Body = strings.TrimSpace(q.Body + "\n" + s.maskStyled(*cmp.Or(d.Message, &d.Placeholder)))
	if d.Method == "confirm" {
		q.Offer(pith.ChoiceAllow, yes)
		q.Offer(pith.ChoiceRefuse, "No")
	}
	if s.UI.Mode != "rpc" && s.UI.Mode != "tui" {
		return nil, nil
	}
	answer, err := s.UI.Ask(ctx, q)
	if err != nil {
		return nil, nil //nolint:nilerr // A dialog that fails counts as dismissed.
	}
	if at := slices.Index(choices, answer); at >= 0 {
		answer = d.Options[at]
	}
	return object{"value": answer, "confirmed": answer == yes}, nil
}

// maskStyled masks a text in which a colour may split a secret. Only a text that has one loses its sequences.
func (s *Set) maskStyled(text string) string {
	unstyled := plain.Text(text)
	if masked := s.UI.Mask(unstyled); masked != unstyled {
		return masked
	}
	return s.UI.Mask(text)
}

// maskChoices numbers the choices that masking has made alike, since an answer is the text of a choice.
func (s *Set) maskChoices(options []string) (choices []string) {
	for i, option := range options {
		choice := s.maskStyled(option)
		if choice != option && (slices.Contains(choices, choice) || slices.Contains(options, choice)) {
			choice = fmt.Sprintf("%s (%d)", choice, i+1)
		}
		choices = append(choices, choice)
	}
	return choices
}
