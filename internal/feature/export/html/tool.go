package html

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

// How many lines stay open. A change matters more to a reader than an output.
const (
	openOutput = 12
	openChange = 40
	openPrompt = 60
)

// call writes a tool call and its result, which may be nil.
func (p *page) call(b llm.Block, result *node) {
	var args jsonio.Object
	if jsonio.Unmarshal(b.Arguments, &args) != nil && len(b.Arguments) > 0 {
		args = jsonio.Object{{Key: "arguments", Value: b.Arguments}}
	}
	if result != nil && diffOf(result.Message) != "" {
		args.Delete("edits") // The diff says the same, better.
	}
	key, subject := takeSubject(&args)
	p.put(`<div class="call%s"><div class="head"><b>%s</b> <code>`, when(result != nil && result.Message.IsError, " failed"), b.Name)
	if key == "command" {
		p.highlight(subject, "bash")
	} else {
		p.put(`%s`, subject)
	}
	p.put(`</code>`)
	var large jsonio.Object
	for _, arg := range args {
		if text, isString := argumentText(arg.Value); fitsHead(text) && (!isString || arg.Key != "content") {
			p.put(` <span>%s: %s</span>`, arg.Key, text)
		} else {
			large = append(large, arg)
		}
	}
	p.put(`</div>`)

	for _, arg := range large {
		text, isString := argumentText(arg.Value)
		language := ""
		switch {
		case !isString:
			language = "json"
		case arg.Key == "command":
			language = "bash"
		case arg.Key == "content" && key == "path":
			language = languageOf(subject)
		}
		p.foldLong(arg.Key, text, openOutput, func() { p.code(text, language) })
	}
	if b.Fault != "" {
		p.put(`<p class="remark">%s</p>`, b.Fault)
	}
	if result != nil {
		p.result(result)
	}
	p.put(`</div>`)
}

// takeSubject removes and returns the argument that says what a call is about.
func takeSubject(args *jsonio.Object) (key, value string) {
	for _, key := range [...]string{"command", "pattern", "path", "url", "query"} {
		if value, isString := argumentText(args.Get(key)); isString && strings.Count(value, "\n") < openOutput {
			args.Delete(key)
			return key, value
		}
	}
	return "", ""
}

// argumentText returns a string as it is, and any other value as indented JSON.
func argumentText(value []byte) (text string, isString bool) {
	if bytes.HasPrefix(value, []byte{'"'}) && jsonio.Unmarshal(value, &text) == nil {
		return text, true
	}
	return indent(value), false
}

func fitsHead(text string) bool { return len(text) <= 60 && !strings.Contains(text, "\n") }

func indent(value []byte) string {
	var out bytes.Buffer
	// Indenting costs the square of the depth, so what may be very deep stays on one line.
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) > 500 || json.Indent(&out, value, "", "  ") != nil {
		return string(value)
	}
	return out.String()
}

// languageOf guesses from a file's name.
func languageOf(file string) string {
	name := path.Base(file)
	return name[strings.LastIndexByte(name, '.')+1:]
}

// loneResult writes a result whose call is not just before it.
func (p *page) loneResult(n *node) {
	p.put(`<div class="call%s"><div class="head"><b>%s</b> <span>result</span></div>`, when(n.Message.IsError, " failed"), n.Message.ToolName)
	p.result(n)
	p.put(`</div>`)
}

func (p *page) result(n *node) {
	p.begin(n, "result")
	if diff := diffOf(n.Message); diff != "" {
		p.foldLong("Diff", diff, openChange, func() { p.diff(diff) })
	}
	for _, b := range n.Message.Content {
		if b.Type == llm.BlockText {
			p.output(b.Text)
		} else {
			p.block(b)
		}
	}
	p.end()
}

func (p *page) output(text string) {
	p.foldLong("Output", text, openOutput, func() { p.code(text, "") })
}

func diffOf(result *llm.Message) string {
	var details struct {
		Diff string `json:"diff"`
	}
	if jsonio.Unmarshal(result.Details, &details) != nil {
		return ""
	}
	return details.Diff
}

// diff writes the lines of an edit's diff. Each one's sign and number go into
// the margin, where a selection leaves them out.
func (p *page) diff(diff string) {
	p.put(`<pre class="diff">`)
	for line := range strings.Lines(plain.Text(diff)) {
		margin, text := splitMargin(line)
		switch line[0] {
		case '+':
			p.put(`<ins data-margin="%s">%s</ins>`, margin, text)
		case '-':
			p.put(`<del data-margin="%s">%s</del>`, margin, text)
		default:
			p.put(`<span data-margin="%s">%s</span>`, margin, text)
		}
	}
	p.put(`</pre>`)
}

// splitMargin divides a line such as "+ 9 text". A line of another shape is all text.
func splitMargin(line string) (margin, text string) {
	numbered := strings.TrimLeft(line[1:], " ")
	if strings.TrimSuffix(numbered, "\n") == "..." {
		return "⋮  ", "\n"
	}
	lineNumber, text, found := strings.Cut(numbered, " ")
	if !found || !strings.ContainsAny(line[:1], "+- ") || strings.Trim(lineNumber, "0123456789") != "" {
		return "", line
	}
	return lineNumber + " " + line[:1], text
}
