package html

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
)

// nestedCalls writes the calls that a tool has made to other tools, one on a line.
func (p *page) nestedCalls(result *llm.Message) {
	record := callctx.RecordOf(result)
	if len(record.Calls) == 0 {
		return
	}
	var lines []string
	for _, call := range record.Calls {
		line := fmt.Sprintf("%s: %s %s", call.Status, call.Name, call.Arguments)
		lines = append(lines, strings.TrimSpace(line))
	}
	if !record.Complete {
		lines = append(lines, "(Some calls or arguments were too large to keep.)")
	}
	text := strings.Join(lines, "\n")
	p.collapseIfLong("Calls", text, openOutput, func() { p.code(text, "") })
}
