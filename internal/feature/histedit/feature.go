// Package histedit lets the user edit, delete and fork the messages of a conversation, and move within its tree.
package histedit

import (
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/histedit/editblock"
)

// Feature has the commands that work on messages, and carries out edit blocks.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "histedit",
		Group: feature.GroupConversation,
		Commands: []feature.Command{
			{
				Name:        "edit",
				Usage:       "[N|text]",
				Description: "Rewrite a message; 0 is the newest",
				Run:         feature.WhenIdle(edit),
			},
			{
				Name:        "continue",
				Description: "Have the model go on, even in mid-thought",
				Run:         feature.WhenIdle(continueRun),
			},
			{
				Name:        "swipe",
				Usage:       "[N|prev|next|list]",
				Description: "Get another version of the last reply",
				Run:         feature.WhenIdle(swipe),
				Details:     feature.Details{Aliases: []string{"retry"}},
			},
			{
				Name:        "delete",
				Usage:       "[N|text]",
				Description: "Drop the newest results, calls and messages",
				Run:         feature.WhenIdle(deleteMessages),
			},
			{
				Name:        "restore",
				Usage:       "[N]",
				Description: "Undo deletes",
				Run:         feature.WhenIdle(restore),
			},
			{
				Name:        "copy",
				Usage:       "[N|text]",
				Description: "Copy a message to the clipboard",
				Run:         copyMessage,
				Details:     feature.Details{NotForEditors: true},
			},
			{
				Name:        "fork",
				Usage:       "[N|text]",
				Description: "Start a new session from a message",
				Run:         fork,
				Details:     feature.Details{NotForEditors: true},
			},
			{
				Name:        "tree",
				Description: "Go back to any point of this session",
				Run:         showTree,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"timeline"}},
			},
		},
		Input: feature.Input{Match: matchEditBlocks},
	}
}

func matchEditBlocks(text string) *feature.Command {
	if !editblock.Starts(text) {
		return nil
	}
	return &feature.Command{Run: feature.WhenIdle(applyEdits)}
}
