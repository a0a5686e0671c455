// Package html writes a session as one web page that needs no network.
//
// All branches are rendered here, one after another, with those off the active
// branch hidden. The page's script only changes which are shown.
package html

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

var (
	//go:embed page.css
	style markup
	//go:embed page.js
	script markup
)

// Write writes the page for all branches of a session, which may be in use.
func Write(w io.Writer, log *history.Log) error {
	records, leafID, err := log.Records("")
	if err != nil {
		return err
	}
	t := newTree(records, leafID, log.Labels())
	title := cmp.Or(strings.TrimSpace(log.Name()), t.firstPrompt(), "Session")

	p := &page{out: bufio.NewWriterSize(w, 64<<10), parser: newParser(), lexers: map[string]chroma.Lexer{}}
	p.head(title)
	p.outline(t)
	p.put(`<main>`)
	p.header(title, log.Header(), log.Stats(), t.models())
	for _, s := range t.sections {
		p.section(s)
	}
	p.put("</main>\n<script type=\"module\">%s</script>\n</body></html>\n", script)
	return p.out.Flush()
}

// IsPage reports whether a file starts as those of [Write] do.
func IsPage(r io.Reader) bool {
	const headSize = 2048
	head, _ := io.ReadAll(io.LimitReader(r, headSize)) // A file that cannot be read is no page.
	isHTML := bytes.HasPrefix(head, []byte("<!doctype html>\n"))
	return isHTML && bytes.Contains(head, []byte("\n"+`<meta name="generator" content="pith">`+"\n"))
}

// page is a document that is being written.
type page struct {
	// out keeps the first error, for Flush to return.
	out    *bufio.Writer
	parser parser.Parser
	lexers map[string]chroma.Lexer
}

func (p *page) head(title string) {
	p.put(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="pith">
<title>%s</title>
<style>%s</style>
</head><body>
`, hash(style), hash(script), title, style)
}

// hash names an inline style or script in a policy. A browser hashes it with
// LF line ends, whichever the checkout had.
func hash(source markup) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(string(source), "\r\n", "\n")))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func (p *page) header(title string, h history.Header, s history.Stats, models []string) {
	fact := func(name, value string) {
		if value != "" {
			p.put(`<div><dt>%s</dt><dd>%s</dd></div>`, name, value)
		}
	}
	p.put(`<header><h1>%s</h1><dl>`, title)
	fact("Directory", h.Cwd)
	fact("Started", formatTime(h.Timestamp, longTime))
	fact(noun(len(models), "Model"), strings.Join(models, ", "))
	fact("Activity", count(s.UserMessages, "prompt")+", "+count(s.ToolCalls, "tool call"))
	fact("Tokens", describeTokens(llm.Usage{
		Input:      s.Input,
		Output:     s.Output,
		CacheRead:  s.CacheRead,
		CacheWrite: s.CacheWrite,
	}))
	if s.Cost >= 0.1 {
		fact("Cost", fmt.Sprintf("$%.2f", s.Cost))
	} else if s.Cost > 0 {
		fact("Cost", fmt.Sprintf("$%.4f", s.Cost))
	}
	p.put("</dl></header>\n")
}
