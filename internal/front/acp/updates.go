package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func (s *session) send(updates ...sdk.SessionUpdate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, updates...)
	if !s.greeted {
		return
	}
	for _, update := range s.held {
		notification := sdk.SessionNotification{SessionId: s.id, Update: update}
		_ = s.conn.SessionUpdate(context.Background(), notification) // If the editor has gone, the server ends anyway.
	}
	s.held = nil
}

// greet is for when the editor knows the session.
func (s *session) greet() {
	s.mu.Lock()
	s.greeted = true
	s.mu.Unlock()
	_ = s.do(s.life, func() error { // The session may have been closed already.
		s.app.CatchUp(s.life)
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
	if s.optionsAreStale() {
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
		if e.ParentCallID != "" {
			s.announce(&llm.Message{Content: llm.Content{*e.Call}}, true) // No reply has this call.
		}
		title := sdk.WithUpdateTitle(s.describe(*e.Call).title)
		s.send(sdk.UpdateToolCall(s.idOf(e.Call.ID), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), title))
	case llm.ToolUpdate:
		s.send(sdk.UpdateToolCall(s.idOf(e.Call.ID), sdk.WithUpdateContent(contentOf(e.Message))))
	case llm.ToolEnd:
		s.conclude(e.Message)
	case llm.CompactionEnd:
		if e.Err != nil && e.Text != "manual" { // A command reports its own failure.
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
