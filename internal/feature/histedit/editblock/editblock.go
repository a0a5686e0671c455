// Package editblock writes messages as <pi_edit> blocks for people to edit, and
// reads them back.
//
// Bodies are never escaped. In the plain form, position decides what is a tag:
// reasoning comes first, calls or images come last, and the rest is the text. A
// message that would be misread that way is written in the marked form, in
// which only the tags that carry the block's mark count, in any order:
//
//	<pi_edit id="0" role="user" mark="x1"><pi_text:x1>any text</pi_text:x1></pi_edit:x1>
package editblock

import (
	"strings"
	"unicode"

	"github.com/pith/pith/llm"
)

// Block is a message, with the index that it replaces. A negative ID adds one.
type Block struct {
	ID      int
	Role    llm.Role
	Content llm.Content
}

const (
	editTag      = "pi_edit"
	textTag      = "pi_text"
	reasoningTag = "pi_reasoning_content"
	callTag      = "pi_tool_call"
	imageTag     = "pi_image"
)

// Starts reports whether input, after any whitespace, opens an edit block.
func Starts(input string) bool { return opens(trimStart(input), editTag) }

func trimStart(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

func trimEnd(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }

func isBlank(s string) bool { return trimStart(s) == "" }
