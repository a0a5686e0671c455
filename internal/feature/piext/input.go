package piext

import (
	"context"
	"fmt"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// Input lets the extensions change what the user has typed, or deal with it. It is for the driver.
func (s *Set) Input(ctx context.Context, typed *feature.Typed) (handled bool, err error) {
	if !s.Listens("input") {
		return false, nil
	}
	var outcome struct {
		Text    string      `json:"text"`
		Images  llm.Content `json:"images"`
		Handled bool        `json:"handled"`
	}
	fields := object{"text": typed.Text, "source": s.UI.Source}
	if images := imagesOf(typed.Attachments); len(images) > 0 {
		fields["images"] = images
	}
	if s.session.Load().Running() != nil {
		fields["streamingBehavior"] = "steer"
		if typed.IfBusy == pith.FollowUpIfBusy {
			fields["streamingBehavior"] = "followUp"
		}
	}
	if err := s.drive(ctx, s.event("input", fields, &outcome)); err != nil {
		return false, err
	}
	others := slices.DeleteFunc(slices.Clone(typed.Attachments), func(b llm.Block) bool { return b.Type == llm.BlockImage })
	typed.Text = outcome.Text
	typed.Attachments = slices.Concat(others, outcome.Images)
	return outcome.Handled, nil
}

// Shortcut runs the handler of a key. It is for the driver.
func (s *Set) Shortcut(ctx context.Context, key string) error {
	return s.driveByUser(ctx, request{method: "shortcut", params: object{"name": key}})
}

func (s *Set) driveByUser(ctx context.Context, r request) error {
	defer s.unhandled.Store(true) // A message that the handler has sent may still be passing the handlers of input.
	return s.drive(ctx, r)
}

// commands returns the slash commands that the extensions have registered.
func (s *Set) commands() []pith.Command {
	var commands []pith.Command
	for _, c := range s.Registered().Commands {
		command := pith.Command{Name: c.Name, Description: c.Description}
		command.Run = func(ctx context.Context, args string) (pith.CommandResult, error) {
			return pith.CommandResult{}, s.runCommand(ctx, c.Name, args)
		}
		if c.Completes {
			command.Complete = func(ctx context.Context, args string) []string {
				return s.completeCommand(ctx, c.Name, args)
			}
		}
		commands = append(commands, command)
	}
	return commands
}

func (s *Set) runCommand(ctx context.Context, name, args string) error {
	err := s.driveByUser(ctx, request{method: "command", params: object{"name": name, "args": args}})
	if err != nil {
		return fmt.Errorf("/%s: %w", name, err)
	}
	return nil
}

// completeCommand returns the arguments that a command proposes, and none if it fails.
func (s *Set) completeCommand(ctx context.Context, name, args string) []string {
	var values []string
	_ = s.call(ctx, request{method: "complete", params: object{"name": name, "args": args}, result: &values})
	return values
}
