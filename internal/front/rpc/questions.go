package rpc

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
)

// reply is the client's answer to a dialog.
type reply struct {
	Value *string `json:"value"`
	// Cancelled outweighs a value: a client may also send what was selected when the user cancelled.
	Cancelled bool `json:"cancelled"`
}

// Ask implements [pith.Options.Ask] with Pi's select and input dialogs.
func (s *Server) Ask(ctx context.Context, q pith.Question) (string, error) {
	dialog := object{"title": strings.TrimSpace(q.Title + "\n\n" + q.BodyWithDiffs())}
	if len(q.Choices) > 0 {
		dialog["method"] = "select"
		dialog["options"] = q.Choices
	} else {
		dialog["method"] = "input"
		dialog["placeholder"] = q.Text
	}
	line, err := s.await(ctx, dialog)
	if err != nil {
		return "", err
	}
	var r reply
	if jsonio.Unmarshal(line, &r) != nil || r.Cancelled || r.Value == nil {
		return "", pith.ErrDismissed
	}
	if len(q.Choices) > 0 && !slices.Contains(q.Choices, *r.Value) {
		return "", pith.ErrDismissed
	}
	return *r.Value, nil
}

func (s *Server) request(id string, fields object) {
	fields["type"] = "extension_ui_request"
	fields["id"] = id
	s.out.Write(fields)
}

// await returns the client's answer to a dialog.
func (s *Server) await(ctx context.Context, dialog object) ([]byte, error) {
	id := rand.Text()
	replies := make(chan []byte, 1)
	s.questions.Store(id, replies)
	defer s.questions.Delete(id)
	s.request(id, dialog)
	select {
	case line := <-replies:
		return line, nil
	case <-s.inputEnded:
		return nil, pith.ErrUnattended
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// UI passes what extensions show and ask on to the client.
func (s *Server) UI() feature.Screen {
	return feature.Screen{
		Mode:   "rpc",
		Source: "rpc",
		Record: s.out.Write,
		Draft:  client{out: s.out}.Draft,
		Request: func(ctx context.Context, fields map[string]any, awaits bool) json.RawMessage {
			if !awaits {
				s.request(rand.Text(), fields)
			} else if line, err := s.await(ctx, fields); err == nil {
				return line
			}
			return null
		},
	}
}

// takeReply reports whether a line answers a dialog. It runs as lines are read,
// since the command in hand may be what waits for the answer.
func (s *Server) takeReply(line []byte) bool {
	const kind = "extension_ui_response"
	// Only the address is read here, so that a malformed answer still ends its dialog.
	var r struct {
		Type string `json:"type"`
		ID   string `json:"id"`
	}
	if !bytes.Contains(line, []byte(kind)) || jsonio.Unmarshal(line, &r) != nil || r.Type != kind {
		return false
	}
	if replies, open := s.questions.LoadAndDelete(r.ID); open {
		replies.(chan []byte) <- bytes.Clone(line)
	}
	return true
}

// Display implements [feature.Options.Display] with Pi's statuses and widgets.
func (s *Server) Display(p feature.Panel) {
	if p.Place == feature.Status {
		s.request(rand.Text(), statusFields(p))
	} else {
		s.request(rand.Text(), widgetFields(p))
	}
}

func statusFields(p feature.Panel) object {
	fields := object{"method": "setStatus", "statusKey": p.Key}
	if len(p.Lines) > 0 {
		fields["statusText"] = strings.Join(p.Lines, " ")
	}
	return fields
}

func widgetFields(p feature.Panel) object {
	fields := object{"method": "setWidget", "widgetKey": p.Key, "widgetPlacement": "aboveEditor"}
	if p.Place == feature.Below {
		fields["widgetPlacement"] = "belowEditor"
	}
	if len(p.Lines) > 0 {
		fields["widgetLines"] = p.Lines
	}
	return fields
}
