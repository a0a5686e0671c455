package html_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/export/html"
	. "github.com/pith/pith/internal/testkit"
)

// session builds a session file. Each entry goes below leaf, and becomes it.
type session struct {
	cwd   string
	leaf  any
	lines []string
}

// add returns the entry's id, which it makes up unless the entry has one.
func (s *session) add(kind string, entry object) string {
	if entry["id"] == nil {
		entry["id"] = "e" + strconv.Itoa(len(s.lines))
	}
	entry["type"], entry["parentId"], entry["timestamp"] = kind, s.leaf, "2026-03-04T10:20:30.000Z"
	s.leaf, s.lines = entry["id"], append(s.lines, JSON(entry))
	return entry["id"].(string)
}

func (s *session) message(role string, m object) string {
	m["role"] = role
	return s.add("message", object{"message": m})
}

func (s *session) user(text string) string { return s.message("user", object{"content": text}) }

func (s *session) reply(blocks ...object) string {
	return s.message("assistant", object{"provider": "local", "model": "m1", "content": blocks, "stopReason": "stop"})
}

func (s *session) result(id, output string, details object) {
	s.message("toolResult", object{"toolCallId": id, "toolName": "tool", "content": []object{text(output)}, "details": details})
}

func text(text string) object { return object{"type": "text", "text": text} }

func call(id, name string, arguments object) object {
	return object{"type": "toolCall", "id": id, "name": name, "arguments": arguments}
}

func picture(mimeType, data string) object {
	return object{"type": "image", "mimeType": mimeType, "data": data}
}

// pngData is an image 3 pixels wide, in base64.
func pngData(t *testing.T) string {
	var data bytes.Buffer
	NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 3, 2))))
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

func (s *session) log(t testing.TB) *history.Log {
	t.Helper()
	header := JSON(object{"type": "session", "version": 3, "id": "s", "timestamp": "2026-03-04T10:20:30.000Z", "cwd": s.cwd})
	path := filepath.Join(t.TempDir(), "session.jsonl")
	NoError(t, os.WriteFile(path, []byte(header+"\n"+strings.Join(s.lines, "\n")+"\n"), 0o600))
	log, err := history.Open(path, "/")
	NoError(t, err)
	t.Cleanup(func() { NoError(t, log.Close()) })
	return log
}

func export(t *testing.T, log *history.Log) string {
	t.Helper()
	var page strings.Builder
	NoError(t, html.Write(&page, log))
	return page.String()
}

// longSession has this many entries, and a side branch after so many turns.
func longSession(entries, turnsPerBranch int) *session {
	s := &session{}
	for turn := 1; len(s.lines) < entries; turn++ {
		s.user("Question " + strconv.Itoa(turn))
		s.reply(call("c", "read", object{"path": "main.go"}))
		s.result("c", "package main\n", nil)
		answer := s.reply(text("It is **fine**."))
		if turn%turnsPerBranch == 0 {
			s.user("Aside " + strconv.Itoa(turn))
			s.leaf = answer
		}
	}
	s.user("The end")
	return s
}
