package html

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// These are the numbers of lines up to which a text is not collapsed. A change matters more to a reader than an output.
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
	subjectKey, subject := takeSubject(&args)
	failed := result != nil && result.Message.IsError
	p.put(`<div class="call%s"><div class="head"><b>%s</b> <code>`, when(failed, " failed"), b.Name)
	if subjectKey == "command" {
		p.highlight(subject, "bash")
	} else {
		p.put(`%s`, subject)
	}
	p.put(`</code>`)
	var large jsonio.Object
	for _, arg := range args {
		text, isString := argumentText(arg.Value)
		isFileContent := isString && arg.Key == "content"
		if fitsHead(text) && !isFileContent {
			p.put(` <span>%s: %s</span>`, arg.Key, text)
		} else {
			large = append(large, arg)
		}
	}
	p.put(`</div>`)

	file := ""
	if subjectKey == "path" {
		file = subject
	}
	for _, arg := range large {
		p.largeArgument(arg, file)
	}
	if b.Fault != "" {
		p.put(`<p class="remark">%s</p>`, b.Fault)
	}
	if result != nil {
		p.result(result)
	}
	p.put(`</div>`)
}

// largeArgument writes an argument as a block of code. File is the one that the call is about, if any.
func (p *page) largeArgument(arg jsonio.Member, file string) {
	text, isString := argumentText(arg.Value)
	language := ""
	switch {
	case !isString:
		language = "json"
	case arg.Key == "command":
		language = "bash"
	case arg.Key == "code":
		language = "javascript"
	case arg.Key == "content":
		language = languageOf(file)
	}
	p.collapseIfLong(arg.Key, text, openOutput, func() { p.code(text, language) })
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
	const maxBrackets = 500
	brackets := bytes.Count(value, []byte("[")) + bytes.Count(value, []byte("{"))
	if brackets > maxBrackets || json.Indent(&out, value, "", "  ") != nil {
		return string(value)
	}
	return out.String()
}

// languageOf guesses from a file's name.
func languageOf(file string) string {
	name := path.Base(file)
	return name[strings.LastIndexByte(name, '.')+1:]
}

// orphanResult writes a result whose call is not just before it.
func (p *page) orphanResult(n *node) {
	p.put(`<div class="call%s"><div class="head"><b>%s</b> <span>result</span></div>`, when(n.Message.IsError, " failed"), n.Message.ToolName)
	p.result(n)
	p.put(`</div>`)
}

func (p *page) result(n *node) {
	p.begin(n, "result")
	p.nestedCalls(n.Message)
	if diff := diffOf(n.Message); diff != "" {
		p.collapseIfLong("Diff", diff, openChange, func() { p.diff(diff) })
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
	p.collapseIfLong("Output", text, openOutput, func() { p.code(text, "") })
}
