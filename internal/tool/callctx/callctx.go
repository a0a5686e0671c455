// Package callctx carries what a session gives to its built-in tools, in the context of a tool call.
// These values are not fields of tool.Call, so that they stay out of the public API.
package callctx

import (
	"context"
	"io/fs"

	"github.com/pith/pith/llm"
)

// Conversation tells the tools that write files what the model has been shown.
type Conversation struct {
	// Messages returns the conversation since its last compaction.
	Messages func() []*llm.Message
	// Mask returns a text as the model would get it, without the session's secrets.
	Mask func(text string) string
}

type conversationKey struct{}

// WithConversation returns a context whose tool calls can see a session's conversation.
func WithConversation(ctx context.Context, c Conversation) context.Context {
	return context.WithValue(ctx, conversationKey{}, c)
}

// ConversationFrom returns the value of [WithConversation]. A tool that is run outside a session has none.
func ConversationFrom(ctx context.Context) (Conversation, bool) {
	c, ok := ctx.Value(conversationKey{}).(Conversation)
	return c, ok
}

// ManualPrefix starts the paths that name a page of pith's manual.
const ManualPrefix = "pith://"

type manualKey struct{}

// WithManual returns a context in which the read tool can open the pages of the manual.
func WithManual(ctx context.Context, pages fs.FS) context.Context {
	return context.WithValue(ctx, manualKey{}, pages)
}

// ManualFrom returns the pages of [WithManual], or nil.
func ManualFrom(ctx context.Context) fs.FS {
	pages, _ := ctx.Value(manualKey{}).(fs.FS)
	return pages
}

type outsideKey struct{}

// WithOutside returns the context of a call whose model has its conversation outside of any session.
func WithOutside(ctx context.Context) context.Context {
	return context.WithValue(ctx, outsideKey{}, true)
}

// IsOutside reports whether a context comes from [WithOutside].
func IsOutside(ctx context.Context) bool { return ctx.Value(outsideKey{}) != nil }

type skillsKey struct{}

// WithSkills returns a context in which the read tool knows the files of skills, and shows those whole.
func WithSkills(ctx context.Context, paths func() []string) context.Context {
	return context.WithValue(ctx, skillsKey{}, paths)
}

// SkillsFrom returns the paths of [WithSkills], or nil.
func SkillsFrom(ctx context.Context) []string {
	if paths, ok := ctx.Value(skillsKey{}).(func() []string); ok {
		return paths()
	}
	return nil
}
