package acp

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/filediff"
	"github.com/pith/pith/llm"
)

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
	id sdk.ToolCallId
	// path is set if the call is about a file.
	path string
	// proposed are the diffs that follow from the arguments alone.
	proposed []sdk.ToolCallContent
}

func (s *session) idOf(callID string) sdk.ToolCallId {
	if shown, ok := s.calls.Load(callID); ok {
		return shown.(shownCall).id
	}
	return sdk.ToolCallId(rand.Text())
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
		shown := shownCall{id: id}
		if a.Path != "" && a.kind != sdk.ToolKindOther {
			a.Path = s.absolute(a.Path)
			shown.path = a.Path
			shown.proposed = s.proposedDiffs(a, live)
			opts = append(opts, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: a.Path}}), sdk.WithStartContent(shown.proposed))
		}
		s.calls.Store(call.ID, shown)
		s.send(sdk.StartToolCall(id, a.title, opts...))
	}
}

func (s *session) absolute(path string) string {
	return dialect.Absolute(s.life, s.app.Session().Sandbox(), path)
}

// proposedDiffs reads no file, since no rule has seen the call yet. So a write over a
// file gets its diff only with the question or the result, where it is masked too.
func (s *session) proposedDiffs(a action, live bool) (diffs []sdk.ToolCallContent) {
	for _, edit := range a.Edits {
		diffs = append(diffs, sdk.ToolDiffContent(a.Path, edit.New, edit.Old))
	}
	if a.Content == nil || a.kind != sdk.ToolKindEdit {
		return diffs
	}
	if live {
		if _, err := s.app.Session().Sandbox().Stat(s.life, a.Path); !errors.Is(err, fs.ErrNotExist) {
			return diffs
		}
	}
	return append(diffs, sdk.ToolDiffContent(a.Path, *a.Content))
}

// patchContent returns a diff for each hunk of a patch.
func patchContent(path, patch string, isNew bool) (diffs []sdk.ToolCallContent) {
	for _, passage := range filediff.Passages(patch) {
		if isNew {
			diffs = append(diffs, sdk.ToolDiffContent(path, passage.After))
		} else {
			diffs = append(diffs, sdk.ToolDiffContent(path, passage.After, passage.Before))
		}
	}
	return diffs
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
	s.send(sdk.UpdateToolCall(shown.id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(shown.outcome(result))))
}

// outcome returns what the call has changed in its file, or else its result.
func (c shownCall) outcome(result *llm.Message) []sdk.ToolCallContent {
	var details struct {
		Patch string `json:"patch"`
	}
	_ = jsonio.Unmarshal(result.Details, &details) // Most results have no details.
	switch {
	case result.IsError:
	case c.path != "" && details.Patch != "":
		return patchContent(c.path, details.Patch, false)
	case c.proposed != nil:
		return c.proposed
	}
	return contentOf(result)
}

func fencedContent(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(fenced(text)))
}

func contentOf(result *llm.Message) (content []sdk.ToolCallContent) {
	for _, b := range result.Content {
		if b.Type == llm.BlockImage {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(b.Data, b.MimeType)))
		} else {
			content = append(content, fencedContent(b.Text))
		}
	}
	return content
}
