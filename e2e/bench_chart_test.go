//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math"
	"strings"
)

var chartFile = flag.String("chart", "", "where BenchmarkField draws its figures, as SVG")

// chart has a bar for each agent and job, on a scale of powers of ten.
func chart(results map[string]figures) []byte {
	const left, perDecade, rowHeight = 300.0, 90.0, 16
	var b strings.Builder
	y := 34
	for _, job := range [][2]string{
		{"answer", "One short answer"}, {"frame", "First frame (elapsed)"}, {"deltas", "20,000 deltas"}, {"painted", "20,000 deltas, terminal"}, {"turns", "200 turns"}, {"resume", "Resume 100 MB"},
	} {
		fmt.Fprintf(&b, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n", y+11, job[1])
		for _, c := range contenders() {
			if result, ok := results[job[0]+"/1x/"+c.name]; ok {
				ms := result.time.Seconds() * 1000
				width := perDecade * math.Log10(ms)
				colour := "#8c959f"
				if c.name == "pith" {
					colour = "#1a7f37"
				}
				fmt.Fprintf(&b, `<text x="%g" y="%d" text-anchor="end">%s</text>`, left-8, y+11, c.name)
				fmt.Fprintf(&b, `<rect x="%g" y="%d" width="%.0f" height="12" fill="%s"/>`, left, y+1, width, colour)
				fmt.Fprintf(&b, `<text x="%.0f" y="%d">%.0f</text>`+"\n", left+width+6, y+11, ms)
				y += rowHeight
			}
		}
		y += rowHeight / 2
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/><text x="%g" y="20">Milliseconds of CPU, on a logarithmic scale that starts at 1</text>
%s</svg>
`, y+4, left, &b)
}
