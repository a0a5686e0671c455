package report

import (
	_ "embed" // The page carries its style.
	"fmt"
	"html"
	"net/url"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/eval/results"
)

//go:embed page.css
var style string

const pageStart = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pith eval</title>
`

// markup builds HTML.
type markup struct{ strings.Builder }

// add writes a line. Every argument that is a string is escaped, so only the format can hold markup.
func (m *markup) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(plain.Text(text))
		}
	}
	fmt.Fprintf(&m.Builder, format+"\n", args...)
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

func (r *Report) page() string {
	m := &markup{}
	m.WriteString(pageStart + "<style>\n" + style + "</style>\n")
	m.add("<h1>pith eval</h1>")
	m.add("<p>%s</p>", r.heading())
	r.drawChart(m)
	m.addTable(r.armTable())
	m.add(`<p class="note">%s</p>`, costNote)
	if len(r.Comparisons) > 0 {
		m.add("<h2>Differences</h2>")
	}
	for _, comparison := range r.Comparisons {
		m.add("<p>%s</p>", comparison.Summary)
	}
	m.add("<h2>Runs</h2>")
	r.addRuns(m)
	m.add("<h2>Arms</h2>\n<dl>")
	for _, arm := range r.Arms {
		m.add("<dt>%s</dt>", arm.Name)
		for _, line := range arm.setUp() {
			m.add("<dd>%s</dd>", line)
		}
	}
	m.add("</dl>\n</html>")
	return m.String()
}

func (m *markup) addTable(rows [][]string) {
	m.add(`<div class="table"><table>`)
	for i, row := range rows {
		m.add("<tr>")
		for _, text := range row {
			if i == 0 {
				m.add("<th>%s</th>", text)
			} else {
				m.add("<td>%s</td>", text)
			}
		}
		m.add("</tr>")
	}
	m.add("</table></div>")
}

func (r *Report) addRuns(m *markup) {
	m.add(`<div class="table"><table><tr><th>Task</th>`)
	for _, arm := range r.Arms {
		m.add("<th>%s</th>", arm.Name)
	}
	m.add("</tr>")
	for _, task := range r.Tasks {
		m.add("<tr><th>%s</th>", task)
		for _, arm := range r.Arms {
			m.add("<td>")
			for _, run := range r.cells[cell{task, arm.Name}] {
				m.addRun(run)
			}
			m.add("</td>")
		}
		m.add("</tr>")
	}
	m.add("</table></div>")
}

func (m *markup) addRun(run results.Run) {
	class := "run"
	if run.Solved {
		class = "run solved"
	}
	m.add(`<div class="%s">%s<br>`, class, Outcome(run))
	link := func(name, path string) {
		if path != "" {
			// The dot keeps a path from being read as a scheme or a host.
			m.add(`<a href="./%s">%s</a>`, escapePath(path), name)
		}
	}
	link("session", run.Files.Session)
	link("diff", run.Files.Diff)
	link("check", run.Files.Check)
	link("output", run.Files.Output)
	m.add("</div>")
}

// drawChart draws each arm's share as a bar under its name, with the interval as a line.
func (r *Report) drawChart(m *markup) {
	const width, margin, rowHeight, barHeight, axisHeight = 800, 24, 52, 20, 24
	x := func(share float64) float64 { return margin + share*(width-2*margin) }
	bottom := len(r.Arms) * rowHeight
	m.add(`<svg viewBox="0 0 %d %d" role="img" aria-label="The share of tasks that each arm solved, with its 95%% interval">`,
		width, bottom+axisHeight)
	for percent := 0; percent <= 100; percent += 25 {
		at := x(float64(percent) / 100)
		m.add(`<line class="grid" x1="%.1f" x2="%.1f" y1="0" y2="%d"/>`, at, at, bottom)
		m.add(`<text class="axis" x="%.1f" y="%d">%d%%</text>`, at, bottom+axisHeight-6, percent)
	}
	for i, arm := range r.Arms {
		if arm.Share == nil {
			continue
		}
		top := i*rowHeight + 22
		share := *arm.Share
		m.add(`<text x="%d" y="%d">%s: %s</text>`, margin+4, top-6, arm.Name, describeShare(share))
		m.add(`<rect class="bar" x="%d" y="%d" width="%.1f" height="%d"/>`, margin, top, x(share.Value)-margin, barHeight)
		m.add(`<path class="interval" d="M%.1f %dv10m0 -5H%.1fm0 -5v10"/>`, x(share.Low), top+5, x(share.High))
	}
	m.add("</svg>")
}
