package rpc

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/jsonio"
)

// reply is the client's answer to a dialog.
type reply struct {
	Type  string  `json:"type"`
	ID    string  `json:"id"`
	Value *string `json:"value"`
}

// Ask implements [pith.Options.Ask] with Pi's select and input dialogs.
func (s *Server) Ask(ctx context.Context, q pith.Question) (string, error) {
	id, replies := rand.Text(), make(chan reply, 1)
	s.questions.Store(id, replies)
	defer s.questions.Delete(id)
	dialog := object{"type": "extension_ui_request", "id": id, "title": strings.TrimSpace(q.Title + "\n\n" + q.Body)}
	if len(q.Choices) > 0 {
		dialog["method"], dialog["options"] = "select", q.Choices
	} else {
		dialog["method"], dialog["placeholder"] = "input", q.Text
	}
	s.out.Write(dialog)
	select {
	case r := <-replies:
		if r.Value == nil || len(q.Choices) > 0 && !slices.Contains(q.Choices, *r.Value) {
			return "", pith.ErrDismissed
		}
		return *r.Value, nil
	case <-s.inputEnded:
		return "", pith.ErrUnattended
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// takeReply reports whether a line answers a dialog. It runs as lines are read,
// since the command in hand may be what waits for the answer.
func (s *Server) takeReply(line []byte) bool {
	const kind = "extension_ui_response"
	var r reply
	if !bytes.Contains(line, []byte(kind)) || jsonio.Unmarshal(line, &r) != nil || r.Type != kind {
		return false
	}
	if replies, open := s.questions.LoadAndDelete(r.ID); open {
		replies.(chan reply) <- r
	}
	return true
}

// Display implements [app.Options.Display] with Pi's statuses and widgets.
func (s *Server) Display(p app.Panel) {
	request := object{"type": "extension_ui_request", "id": rand.Text(), "method": "setStatus", "statusKey": p.Key}
	key, text := "statusText", any(strings.Join(p.Lines, " "))
	if p.Place != app.Status {
		delete(request, "statusKey")
		request["method"], request["widgetKey"], key, text = "setWidget", p.Key, "widgetLines", p.Lines
		request["widgetPlacement"] = map[app.Place]string{app.Above: "aboveEditor", app.Below: "belowEditor"}[p.Place]
	}
	if len(p.Lines) > 0 {
		request[key] = text
	}
	s.out.Write(request)
}
