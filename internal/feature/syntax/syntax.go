// Package syntax tells the model when its edit or write has broken a file's syntax.
// A false alarm costs more than a missed fault, so in any doubt it says nothing.
package syntax

import (
	"context"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

const (
	maxFileBytes = 1 << 20
	// maxNesting keeps the parsers, which recurse, from overflowing the stack.
	maxNesting = 1000
	// A line or a message over maxQuoted bytes is left out.
	maxQuoted = 200
)

// Alarm starts the remark in the result of a call that has broken a file.
const Alarm = "The file now has a syntax error"

var enabled = config.Setting[bool]{Key: "syntaxCheck", Default: true}

// Feature checks the files that edit and write change.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "syntax",
		Settings:  []config.Descriptor{enabled},
		Subagents: true,
		Setup:     setUp,
	}
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	if !enabled.In(agent.Project.Settings) {
		return pith.Hooks{}, nil
	}
	found := new(programs)
	around := func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
		c := checker{box: call.Sandbox, programs: found}
		return run(callctx.WithReviewer(ctx, c.review), call)
	}
	return pith.Hooks{AroundTool: around}, nil
}

// fault is the first syntax error in a text.
type fault struct {
	// line counts from 1.
	line    int
	message string
}

// A parser returns the first fault of a text, or nil if it has none. Sure is false if the parser cannot tell.
type parser func(ctx context.Context, text string) (found *fault, sure bool)

type checker struct {
	box      sandbox.Sandbox
	programs *programs
}

// review describes the fault that a change has brought into a file which had none.
func (c checker) review(ctx context.Context, change callctx.Change) string {
	change.Before = strings.TrimPrefix(change.Before, "\uFEFF")
	change.After = strings.TrimPrefix(change.After, "\uFEFF")
	if max(len(change.Before), len(change.After)) > maxFileBytes || isBlank(change.After) {
		return ""
	}
	parse := c.parserFor(change)
	if parse == nil {
		return ""
	}
	found, _ := parse.safely(ctx, change.After)
	if found == nil {
		return ""
	}
	number, line := lineAt(change.After, found.line)
	if strings.Contains(line, "{%") || strings.Contains(line, "<%") {
		// The file is a template for one of its kind.
		return ""
	}
	if !isBlank(change.Before) {
		if earlier, sure := parse.safely(ctx, change.Before); earlier != nil || !sure {
			return ""
		}
	}
	if callctx.HasSecret(ctx, change.Before) || callctx.HasSecret(ctx, change.After) {
		return describe(number, "", "")
	}
	return describe(number, line, found.message)
}

// safely keeps a text that a parser cannot cope with from failing a call whose work is done.
func (parse parser) safely(ctx context.Context, text string) (found *fault, sure bool) {
	defer func() { _ = recover() }() // The results then say that the parser cannot tell.
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
		if depth > maxNesting {
			return nil, false
		}
	}
	return parse(ctx, text)
}

func describe(number int, line, message string) string {
	text := fmt.Sprintf("%s at line %d", Alarm, number)
	message, _, _ = strings.Cut(message, "\n")
	if message != "" && len(message) <= maxQuoted {
		text += ": " + strings.TrimSuffix(message, ".")
	}
	text += ". Fix it."
	if strings.Contains(line, `\n  `) || strings.Contains(line, `\n\t`) {
		text += ` The line has \n as two characters, where line breaks may be meant.`
	}
	if !isBlank(line) && len(line) <= maxQuoted {
		text += fmt.Sprintf("\n%d:%s", number, line)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// lineAt returns a line without its ending. A fault at the very end of a text belongs to its last line.
func lineAt(text string, wanted int) (number int, line string) {
	wanted = min(max(wanted, 1), output.CountLines(text))
	for line = range strings.Lines(text) {
		number++
		if number == wanted {
			break
		}
	}
	return number, strings.TrimRight(line, "\r\n")
}

// faultAt returns the fault at an offset in bytes.
func faultAt(text string, offset int, message string) *fault {
	return &fault{line: 1 + strings.Count(text[:min(offset, len(text))], "\n"), message: message}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
