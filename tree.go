package pith

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Node is an entry of the session's tree, on any branch.
type Node struct {
	ID string
	// ParentID is empty for a root.
	ParentID string
	// Type is the entry's type in the session file, such as "message", "compaction" or "custom".
	Type string
	// Message is as it was first stored, without later edits. It is nil for an entry
	// that is no part of the conversation.
	Message *llm.Message
	// Label is what [Session.SetLabel] gave the entry.
	Label string
	// Active says that the entry is on the active branch.
	Active bool
}

// Tree returns the entries of all branches, oldest first. It reads the whole history.
func (s *Session) Tree() ([]Node, error) {
	if err := s.checkOpen(); err != nil {
		return nil, err
	}
	stored := s.log.Tree()
	nodes := make([]Node, len(stored))
	for i, n := range stored {
		nodes[i] = Node{ID: n.ID, Type: string(n.Kind), Message: n.Message, Label: n.Label, Active: n.Active}
		if n.Parent >= 0 {
			nodes[i].ParentID = stored[n.Parent].ID
		}
	}
	return nodes, nil
}

// SetLabel gives an entry of any branch a label, or with "" takes its label away.
// The model does not see labels. It may be called during a run.
func (s *Session) SetLabel(entryID, label string) error {
	if err := s.checkOpen(); err != nil {
		return err
	}
	if !s.log.Has(entryID) {
		return fmt.Errorf("the session has no entry %q", entryID)
	}
	return s.log.Append(history.Entry{Kind: history.KindLabel, TargetID: entryID, Label: label})
}

// MoveOptions adjust [Session.MoveTo].
type MoveOptions struct {
	// Summarize has the model sum up the messages that are left behind, for the
	// new branch to start with. Focus tells it what matters.
	Summarize bool
	Focus     string
	// Summary, with Summarize, saves asking the model. Details are stored with it.
	Summary string
	Details json.RawMessage
	// Label, if set, is given to the summary, or without one to the entry that is moved to.
	Label string
}

// MoveTo goes on from another entry of the session's tree; no branch is lost.
// For a user message it goes to the entry before, and returns the message's
// text. If it fails or is aborted, the session stays where it was.
func (s *Session) MoveTo(ctx context.Context, entryID string, opts MoveOptions) (draft string, err error) {
	moved := false
	err = s.exclusively(ctx, func(ctx context.Context) error {
		move, err := s.log.PlanMove(entryID)
		if err != nil {
			return err
		}
		draft = move.Draft
		summary, err := s.summarizeBranch(ctx, &move, opts)
		if err != nil {
			return fmt.Errorf("cannot summarize the branch: %w", err)
		}
		before := s.log.Leaf()
		err = s.log.Apply(move, summary)
		moved = s.log.Leaf() != before
		if err != nil || opts.Label == "" {
			return err
		}
		if summary != nil {
			return s.SetLabel(s.log.Leaf(), opts.Label)
		}
		return s.SetLabel(entryID, opts.Label)
	})
	if moved {
		s.recallRoute()
		s.events.post(llm.Event{Type: llm.HistoryChanged, Text: "move"})
	}
	return draft, err
}

// summarizeBranch returns the summary that comes along with a move, or nil.
func (s *Session) summarizeBranch(ctx context.Context, move *history.Move, opts MoveOptions) (*llm.Message, error) {
	if !opts.Summarize || move.First == nil {
		return nil, nil
	}
	if opts.Summary != "" {
		move.Supplied = &history.Supplied{Details: opts.Details}
		return &llm.Message{Content: llm.Content{llm.Text(s.mask(opts.Summary))}}, nil
	}
	config, err := s.routeDirectly(ctx)
	if err != nil {
		return nil, err
	}
	return s.askForSummary(ctx, config, summaryRequest{messages: s.log.Prompt().Messages, question: branchQuestion(*move, opts.Focus)})
}

// branchQuestion asks for a summary of the messages that a move leaves behind.
func branchQuestion(move history.Move, focus string) string {
	label := "INCOMING"
	switch move.First.Role {
	case llm.RoleAssistant:
		label = "OUTGOING"
	case llm.RoleToolResult:
		label = "TOOL"
	}
	return summaryQuestion(fmt.Sprintf(branchTask, label, move.Opening()), focus)
}

const branchTask = "The conversation is going back to before the %s message that starts %q. " +
	"Summarize what happened from that message on, and nothing earlier: " +
	"what was tried, what was learned, which files were changed, and what failed. Be brief, and keep exact names and paths."
