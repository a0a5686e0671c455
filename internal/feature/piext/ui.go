package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
)

// UI is what a front end offers to extensions. A function that is nil does nothing.
type UI struct {
	feature.Screen
	Ask   func(context.Context, pith.Question) (string, error)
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
	// These are for a fault, and for a call that pith lacks.
	Path  string `json:"path"`
	Event string `json:"event"`
	Error string `json:"error"`
	Name  string `json:"name"`
}

func (s *Set) uiCalls() map[string]Call {
	telling := func(tell func(notice)) Call {
		return Serve(func(_ context.Context, n notice) (any, error) {
			tell(n)
			return nil, nil
		})
	}
	passing := func(method, field string, own func(string)) Call {
		return telling(func(n notice) {
			if s.UI.Request != nil && method != "" {
				s.UI.Request(s.life, object{"method": method, field: n.Text}, false)
			} else if own != nil {
				own(n.Text)
			}
		})
	}
	return map[string]Call{
		"ui.dialog":  Slow(Call{run: s.dialog}),
		"ui.notify":  telling(s.notify),
		"ui.fault":   telling(s.fault),
		"ui.lacking": telling(s.lacking),
		"ui.title":   passing("setTitle", "title", s.UI.Title),
		"ui.draft":   passing("set_editor_text", "text", s.UI.Draft),
		"ui.alert":   passing("", "", s.UI.Alert),
		"ui.panel": Serve(func(_ context.Context, p panel) (any, error) {
			s.UI.Panel(p.Key, p.Place, p.Lines)
			return nil, nil
		}),
	}
}

func (s *Set) notify(n notice) {
	if s.UI.Request != nil {
		s.UI.Request(s.life, object{"method": "notify", "message": n.Text, "notifyType": n.Level}, false)
	} else {
		s.host.Notify(map[string]string{"warning": "Warning: ", "error": "Error: "}[n.Level] + n.Text)
	}
}

func (s *Set) fault(n notice) {
	if s.UI.Record != nil {
		s.UI.Record(object{"type": "extension_error", "extensionPath": n.Path, "event": n.Event, "error": n.Error})
	}
	s.host.Notify(fmt.Sprintf("%s has failed in %s: %s", n.Path, n.Event, n.Error))
}

func (s *Set) lacking(n notice) {
	if _, told := s.host.lacked.LoadOrStore(n.Path+n.Name, true); !told {
		name := filepath.Base(n.Path)
		if strings.HasPrefix(name, "index.") {
			name = filepath.Join(filepath.Base(filepath.Dir(n.Path)), name)
		}
		s.host.Notify(fmt.Sprintf("%s uses %s, which pith does not support.", name, n.Name))
	}
}

// dialog answers as an RPC client would, and with nothing if the dialog is dismissed or nobody can be asked.
func (s *Set) dialog(ctx context.Context, raw json.RawMessage) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	if s.UI.Request != nil {
		return Serve(func(ctx context.Context, fields object) (json.RawMessage, error) {
			return s.UI.Request(ctx, fields, true), nil
		}).run(ctx, raw)
	}
	return Serve(s.ask).run(ctx, raw)
}

func (s *Set) ask(ctx context.Context, d dialog) (object, error) {
	const yes = "Yes"
	q := pith.Question{Choices: d.Options, Text: d.Prefill, Lines: d.Method == "editor"}
	q.Title, q.Body, _ = strings.Cut(strings.TrimSpace(d.Title), "\n")
	q.Body = strings.TrimSpace(q.Body + "\n" + *cmp.Or(d.Message, &d.Placeholder))
	if d.Method == "confirm" {
		q.Offer(pith.ChoiceAllow, yes)
		q.Offer(pith.ChoiceRefuse, "No")
	}
	if s.UI.Mode != "rpc" || s.UI.Ask == nil {
		return nil, nil
	}
	answer, err := s.UI.Ask(ctx, q)
	if err != nil {
		return nil, nil //nolint:nilerr // see above
	}
	return object{"value": answer, "confirmed": answer == yes}, nil
}
