package acp

import (
	"cmp"
	"crypto/rand"
	"io"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/llm"
)

// maxDiffed is the size of the largest file that a write is shown against.
const maxDiffed = 1 << 20

// action is a call as an editor shows it.
type action struct {
	title string
	kind  sdk.ToolKind

	Path    string  `json:"path"`
	Command string  `json:"command"`
	Pattern string  `json:"pattern"`
	URL     string  `json:"url"`
	Content *string `json:"content"`
	Edits   []struct {
		Old string `json:"oldText"`
		New string `json:"newText"`
	} `json:"edits"`
}

func (s *session) describe(call llm.Block) action {
	a := action{kind: kindOf(call.Name)}
	_ = jsonio.Unmarshal(call.Arguments, &a) // Another tool may have these names for values of other types.
	if call.Name == "bash" {
		a.Command = cmp.Or(bash.Shown(call.Arguments), a.Command)
	}
	subject := cmp.Or(a.Command, a.Pattern, a.URL, a.Path)
	t := s.app.Tool(call.Name)
	if subject == "" && t != nil && t.Subject != nil {
		subject = t.Subject(call.Arguments)
	}
	a.title = strings.TrimSpace(call.Name + " " + history.Preview(subject))
	return a
}

// kindOf returns the kind by which an editor chooses the icon for a tool.
func kindOf(name string) sdk.ToolKind {
	switch name {
	case "read":
		return sdk.ToolKindRead
	case "edit", "write":
		return sdk.ToolKindEdit
	case "bash":
		return sdk.ToolKindExecute
	case "grep", "find", "ls":
		return sdk.ToolKindSearch
	case "web_fetch", "web_search":
		return sdk.ToolKindFetch
	}
	return sdk.ToolKindOther
}

// shownCall is a call that the editor knows. Its id is pith's own, since servers repeat theirs.
type shownCall struct {
	id      sdk.ToolCallId
	hasDiff bool
}

func (s *session) idOf(callID string) sdk.ToolCallId {
	if shown, ok := s.calls.Load(callID); ok {
		return shown.(shownCall).id
	}
	return sdk.ToolCallId(rand.Text())
}

// showsDiff reports whether the editor has been given a diff for a call.
func (s *session) showsDiff(callID string) bool {
	shown, known := s.calls.Load(callID)
	return known && shown.(shownCall).hasDiff
}

// announce comes before any question about a reply's calls. With live, they have yet to run.
func (s *session) announce(reply *llm.Message, live bool) {
	for _, call := range reply.Content.ToolCalls() {
		a := s.describe(call)
		id := sdk.ToolCallId(rand.Text())
		opts := []sdk.ToolCallStartOpt{
			sdk.WithStartKind(a.kind),
			sdk.WithStartStatus(sdk.ToolCallStatusPending),
			sdk.WithStartRawInput(call.Arguments),
		}
		var diffs []sdk.ToolCallContent
		if a.Path != "" && a.kind != sdk.ToolKindOther {
			a.Path = dialect.Absolute(s.life, s.app.Session().Sandbox(), a.Path)
			diffs = s.diffs(a, live)
			opts = append(opts, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: a.Path}}), sdk.WithStartContent(diffs))
		}
		s.calls.Store(call.ID, shownCall{id, diffs != nil})
		s.send(sdk.StartToolCall(id, a.title, opts...))
	}
}

func (s *session) diffs(a action, live bool) (diffs []sdk.ToolCallContent) {
	for _, edit := range a.Edits {
		diffs = append(diffs, sdk.ToolDiffContent(a.Path, edit.New, edit.Old))
	}
	if a.Content == nil || a.kind != sdk.ToolKindEdit {
		return diffs
	}
	if !live {
		return append(diffs, sdk.ToolDiffContent(a.Path, *a.Content))
	}
	var old []string
	if file, err := s.app.Session().Sandbox().Open(s.life, a.Path); err == nil {
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, maxDiffed))
		if err == nil && len(data) < maxDiffed {
			old = []string{string(data)}
		}
	}
	return append(diffs, sdk.ToolDiffContent(a.Path, *a.Content, old...))
}

func (s *session) conclude(result *llm.Message) {
	known, ok := s.calls.LoadAndDelete(result.ToolCallID)
	if !ok {
		return
	}
	shown := known.(shownCall)
	status := sdk.ToolCallStatusCompleted
	if result.IsError {
		status = sdk.ToolCallStatusFailed
	}
	opts := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status)}
	if result.IsError || !shown.hasDiff {
		opts = append(opts, sdk.WithUpdateContent(contentOf(result)))
	}
	s.send(sdk.UpdateToolCall(shown.id, opts...))
}

func contentOf(result *llm.Message) (content []sdk.ToolCallContent) {
	for _, b := range result.Content {
		if b.Type == llm.BlockImage {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(b.Data, b.MimeType)))
		} else {
			content = append(content, sdk.ToolContent(sdk.TextBlock(fenced(b.Text))))
		}
	}
	return content
}
