package transcript

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/codemode"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/highlight"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
)

// How many lines the transcript shows of a script, and of the calls that a tool makes to other tools.
const (
	scriptLines = 10
	nestedLines = 6
)

// nestedCalls are the latest calls that a running tool has made.
type nestedCalls struct {
	latest []*call
	// earlier counts those that have ended and are no longer shown.
	earlier int
}

// observeNested takes an event of a call that another tool has made, at any depth.
func (t *Transcript) observeNested(e llm.Event) {
	at := slices.IndexFunc(t.calls, func(c *call) bool { return strings.HasPrefix(e.Call.ID, c.ID+"/") })
	if at < 0 {
		return
	}
	n := &t.calls[at].nested
	if e.Type == llm.ToolStart {
		n.latest = append(n.latest, &call{Block: *e.Call, started: true})
	}
	for _, c := range n.latest {
		if c.ID == e.Call.ID {
			c.result = e.Message
			c.done = e.Type == llm.ToolEnd
			c.header = nil
		}
	}
	oldest := slices.IndexFunc(n.latest, func(c *call) bool { return c.done })
	if oldest >= 0 && len(n.latest) > nestedLines {
		n.latest = slices.Delete(n.latest, oldest, oldest+1)
		n.earlier++
	}
}

// liveNested returns a row for each of the latest calls, and below those that are running their output so far.
func (t *Transcript) liveNested(n nestedCalls) (rows []string) {
	if n.earlier > 0 {
		rows = append(rows, t.Paint(theme.Dim, "  … "+plain.Count(n.earlier, "earlier call")))
	}
	for _, c := range n.latest {
		if c.header == nil {
			c.header = []string{t.nestedLine(c)}
		}
		rows = append(rows, cells.Clip(c.header[0], t.inner()))
		if c.result != nil && !c.done {
			rows = append(rows, t.lastLines(c.result.Content.Text())...)
		}
	}
	return rows
}

// nestedLine names a call on one line, with the start of its error if it has failed.
func (t *Transcript) nestedLine(c *call) string {
	header := t.header(c)
	line := "  " + header[0]
	if len(header) > 1 {
		line += t.Paint(theme.Dim, " …")
	}
	if c.done && c.result.IsError && c.Name != "bash" { // A command's result starts with its output.
		first, _, _ := strings.Cut(c.result.Content.Text(), "\n")
		line += t.Paint(theme.Dim, " · ") + t.Paint(theme.Error, OneLine(first))
	}
	return line
}

// recordedNested returns the lines for the calls that a tool has made, as its result has kept them.
func (t *Transcript) recordedNested(result *llm.Message) []string {
	record := callctx.RecordOf(result)
	lines := make([]string, len(record.Calls))
	for i, recorded := range record.Calls {
		outcome := &llm.Message{IsError: recorded.Status != callctx.StatusOK, Content: llm.Content{llm.Text(recorded.Error)}}
		lines[i] = t.nestedLine(&call{Block: llm.Block{Name: recorded.Name, Arguments: recorded.Arguments}, result: outcome, done: true})
		if !t.expanded {
			lines[i] = cells.Clip(lines[i], t.inner())
		}
	}
	if record.Later > 0 {
		lines = append(lines, t.Paint(theme.Dim, "  … "+plain.Count(record.Later, "later call")))
	}
	if !t.folds(lines, nestedLines) {
		return lines
	}
	hidden := len(lines) - nestedLines
	return append([]string{"  " + t.folded(plain.Count(hidden, "earlier call"))}, lines[hidden:]...)
}

// codeLines returns the script of a call to codemode.
func (t *Transcript) codeLines(c *call) []string {
	lines := cells.Clean(strings.Trim(codemode.Script(c.Arguments), "\n"), false)
	lines = highlight.Lines(t.Theme, "javascript", lines)
	for i, line := range lines {
		lines[i] = t.shorten(line)
	}
	return t.head(lines, scriptLines)
}

// scriptOutput returns the lines for what a script has put out. An error is shown however long the output before it is.
func (t *Transcript) scriptOutput(result *llm.Message) []string {
	printed, failure := codemode.SplitResult(result)
	return slices.Concat(t.head(t.output(printed), outputLines), t.head(t.paint(theme.Error, failure), outputLines))
}
