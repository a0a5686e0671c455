//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// BenchmarkPackages starts pith and Pi in a terminal with five popular packages and a prompt, and waits for the answer.
// A figure is the median of the runs. The first run, which has nothing cached, is reported apart.
func BenchmarkPackages(b *testing.B) {
	var folders []string
	for _, name := range list("pi-subagents", "pi-mcp-adapter", "pi-web-access", "context-mode", "@juicesharp/rpiv-todo") {
		folders = append(folders, needPackage(b, name))
	}
	uncache(b, binary)
	uncache(b, "node")
	settings := JSON(record{"packages": folders})
	for _, c := range contenders()[:2] {
		b.Run(c.name, func(b *testing.B) {
			f := newField(b, c)
			f.write("~/.pi/agent/settings.json", settings) // pith reads Pi's folder too.
			f.proof = `"name":"web_search"`
			f.proofs = 1
			first, _ := f.answerWithPackages()
			var times, sizes []float64
			for b.Loop() {
				ms, mb := f.answerWithPackages()
				times = append(times, ms)
				sizes = append(sizes, mb)
			}
			slices.Sort(times)
			slices.Sort(sizes)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first, "first-ms")
			b.ReportMetric(times[len(times)/2], "ms")
			b.ReportMetric(sizes[len(sizes)/2], "peak-MB")
		})
	}
}

// answerWithPackages returns the time until the answer is on the screen, and the sum of the peak sizes of all processes by then.
func (f *field) answerWithPackages() (ms, mb float64) {
	began := time.Now()
	p := f.inPseudoTerminal(f.program, append(f.interactive, "hi")...)
	defer p.kill()
	p.until(lastWord)
	ms = time.Since(began).Seconds() * 1000
	for _, id := range family(p.cmd.Process.Pid) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id)) // A process that has ended counts for nothing.
		if _, peak, found := strings.Cut(string(status), "VmHWM:"); found {
			kb, err := strconv.Atoi(strings.Fields(peak)[0])
			NoError(f.t, err)
			mb += float64(kb) / 1024
		}
	}
	return ms, mb
}

// family returns the id of a process, and those of all that it has started.
func family(id int) []int {
	ids := []int{id}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", id))
	for _, path := range lists {
		children, _ := os.ReadFile(path) // The thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			ids = append(ids, family(id)...)
		}
	}
	return ids
}
