package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/dialect"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/llm"
)

// maxDiffed is the size of the largest file that a write is shown against.
const maxDiffed = 1 << 20

func (s *session) send(updates ...sdk.SessionUpdate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, updates...)
	if !s.greeted {
		return
	}
	for _, update := range s.held {
		_ = s.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update}) // an editor that has gone ends all
	}
	s.held = nil
}

// greet is for when the editor knows the session.
func (s *session) greet() {
	s.mu.Lock()
	s.greeted = true
	s.mu.Unlock()
	_ = s.do(s.life, func() error { // it may have been closed already
		s.app.Settle(s.life)
		s.report()
		return nil
	})
}

// report sends what a command or a run may have changed. It is for the driver.
func (s *session) report() {
	commands := []sdk.AvailableCommand{}
	for _, c := range s.app.Agent().Commands() {
		if details := feature.DetailsOf(c); details.Unlisted || details.NotForEditors {
			continue
		}
		entry := sdk.AvailableCommand{Name: c.Name, Description: c.Description}
		if c.Usage != "" {
			entry.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.Usage}}
		}
		commands = append(commands, entry)
	}
	s.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}},
		sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: s.modes().CurrentModeId}})
	offered := *s.offered.Load()
	if len(offered) > 0 && (string(offered[0].Select.CurrentValue) != s.app.Session().Model().String() ||
		string(offered[1].Select.CurrentValue) != string(s.app.Session().Thinking())) {
		s.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.options(s.life)}})
	}
	if tokens, measured := s.app.Log().Tokens(); measured && s.app.Session().Model().ContextWindow > 0 {
		s.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
			Used: int64(tokens),
			Size: int64(s.app.Session().Model().ContextWindow),
		}})
	}
}

func (s *session) observe(e llm.Event) {
	switch e.Type {
	case llm.MessageUpdate:
		if d := e.Delta; d.Type == llm.TextDelta && !d.Replayed {
			s.send(sdk.UpdateAgentMessageText(d.Text))
		} else if d.Type == llm.ThinkingDelta && !d.Replayed {
			s.send(sdk.UpdateAgentThoughtText(d.Text))
		}
	case llm.MessageEnd:
		if e.Message.Role == llm.RoleCustom && e.Message.Display {
			s.Show(e.Message.Content.Text())
		} else if !e.Message.Failed() {
			s.announce(e.Message, true)
		}
	case llm.ToolStart:
		s.send(sdk.UpdateToolCall(s.idOf(e.Call.ID), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateTitle(describe(*e.Call).title)))
	case llm.ToolUpdate:
		s.send(sdk.UpdateToolCall(s.idOf(e.Call.ID), sdk.WithUpdateContent(contentOf(e.Message))))
	case llm.ToolEnd:
		s.conclude(e.Message)
	case llm.CompactionEnd:
		if e.Err != nil && e.Text != "manual" { // a command reports its own
			s.Show(e.Err.Error())
		}
	case llm.AgentSettled:
		if e.Err != nil && !s.prompting.Load() {
			s.Show(e.Err.Error())
		}
	case llm.RetryStart, llm.SummaryRetry:
		s.Show(plain.Retry(e.Err, e.Attempt, e.MaxAttempts, e.Delay))
	case llm.Notice:
		s.Show(e.Text)
	}
}

// replay is for the driver.
func (s *session) replay() {
	for _, m := range s.app.Session().Messages() {
		for _, b := range m.Content {
			switch {
			case m.Role == llm.RoleUser && b.Type == llm.BlockImage:
				s.send(sdk.UpdateUserMessage(sdk.ImageBlock(b.Data, b.MimeType)))
			case m.Role == llm.RoleUser:
				s.send(sdk.UpdateUserMessageText(b.Text))
			case b.Type == llm.BlockThinking:
				s.send(sdk.UpdateAgentThoughtText(b.Text))
			case b.Type == llm.BlockText && (m.Role == llm.RoleAssistant || m.Display):
				s.send(sdk.UpdateAgentMessageText(b.Text))
			}
		}
		switch {
		case m.Role == llm.RoleToolResult:
			s.conclude(m)
		case m.Summary != "":
			s.Show(m.Summary)
		case !m.Failed():
			s.announce(m, false)
		}
	}
}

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

func describe(call llm.Block) (a action) {
	_ = jsonio.Unmarshal(call.Arguments, &a) // another tool's are shown as they are
	if call.Name == "bash" {
		a.Command = cmp.Or(bash.Shown(call.Arguments), a.Command)
	}
	a.title = strings.TrimSpace(call.Name + " " + history.Preview(cmp.Or(a.Command, a.Pattern, a.URL, a.Path)))
	a.kind = cmp.Or(map[string]sdk.ToolKind{
		"read": sdk.ToolKindRead, "edit": sdk.ToolKindEdit, "write": sdk.ToolKindEdit, "bash": sdk.ToolKindExecute, "grep": sdk.ToolKindSearch, "find": sdk.ToolKindSearch,
		"ls": sdk.ToolKindSearch, "web_fetch": sdk.ToolKindFetch, "web_search": sdk.ToolKindFetch,
	}[call.Name], sdk.ToolKindOther)
	return a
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

// announce comes before any question about a reply's calls. With live, they have yet to run.
func (s *session) announce(reply *llm.Message, live bool) {
	for _, call := range reply.Content.ToolCalls() {
		a := describe(call)
		id := sdk.ToolCallId(rand.Text())
		opts := []sdk.ToolCallStartOpt{sdk.WithStartKind(a.kind), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartRawInput(call.Arguments)}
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
	var old []string
	if file, err := s.app.Session().Sandbox().Open(s.life, a.Path); err == nil {
		defer file.Close()
		if data, err := io.ReadAll(io.LimitReader(file, maxDiffed)); live && err == nil && len(data) < maxDiffed {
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
	opts := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(map[bool]sdk.ToolCallStatus{
		false: sdk.ToolCallStatusCompleted,
		true:  sdk.ToolCallStatusFailed,
	}[result.IsError])}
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

// fenced keeps an editor from taking text for Markdown.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
