//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/pith/pith/internal/testkit"
)

// endless is a command that only pith's end can end. It has a second process group.
const endless = "timeout 600 sleep 600 | cat"

// faultyModel writes and edits files, and runs commands.
type faultyModel struct {
	w     *world
	marks atomic.Int64

	mu    sync.Mutex
	steps []step
	// held gets a value when a reply has stalled.
	held chan struct{}
}

// step is a reply. If cut is above zero, its stream breaks off after that share of its bytes, or stalls there.
type step struct {
	calls          []string
	cut            float64
	aborts, stalls bool
}

// versioned are the files that it changes. pith writes linked in place, since that has a hard link.
var versioned = map[string]int{"edited": 20_000, "written": 300, "linked": 300}

// version returns a file's content, which names its version at both ends. Later ones tend to be longer.
func version(name string, n int) string {
	lines := versioned[name]
	if name != "edited" {
		lines += n % 7 * 200
	}
	return fmt.Sprintf("first %d\n%slast %[1]d\n", n, strings.Repeat("some text\n", lines))
}

func newFaultyModel(w *world) *faultyModel {
	for name := range versioned {
		w.write(name, version(name, 0))
	}
	NoError(w.t, os.Link(w.path("linked"), w.path("link")))
	return &faultyModel{w: w, held: make(chan struct{}, 1)}
}

// read returns a file, and the version that its first line names.
func (m *faultyModel) read(name string) (content string, n int) {
	data, _ := os.ReadFile(m.w.path(name)) // checkFiles fails on a file that is gone
	_, _ = fmt.Sscanf(string(data), "first %d", &n)
	return string(data), n
}

// watchFiles returns a check that each file is whole, and has had the changes that pith has reported.
// A kill seldom lands inside a write, so it also checks that the files were replaced, and the old ones never touched.
func (m *faultyModel) watchFiles() (check func(changes int)) {
	t, versions := m.w.t, 0
	olds := map[*os.File]string{}
	for name := range versioned {
		content, n := m.read(name)
		versions += n
		if name != "linked" {
			file, err := os.Open(m.w.path(name))
			NoError(t, err)
			olds[file] = content
		}
	}
	return func(changes int) {
		for name := range versioned {
			content, n := m.read(name)
			versions -= n
			if content != version(name, n) {
				t.Errorf("%s is half written: version %d has %d bytes of %d", name, n, len(content), len(version(name, n)))
			}
		}
		if -versions < changes {
			t.Errorf("pith has reported %d changes, and the files show %d", changes, -versions)
		}
		for file, content := range olds {
			if now, err := io.ReadAll(file); errors.Join(err, file.Close()) != nil || string(now) != content {
				t.Errorf("%s was written in place", file.Name())
			}
		}
	}
}

// mark returns a text that no other message has.
func (m *faultyModel) mark(kind string) string { return fmt.Sprintf("%s-%d-", kind, m.marks.Add(1)) }

// plan draws the work of the next run.
func (m *faultyModel) plan(random *rand.Rand, fault string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	work := []string{"edited", "written", "echo", "linked"}
	if fault == killed {
		work[3] = "endless" // a kill can tear what is written in place
	}
	m.steps = make([]step, 2+random.IntN(3))
	for i := range m.steps {
		for _, n := range random.Perm(len(work))[:1+random.IntN(2)] {
			if work[n] == "written" || work[n] == "linked" { // write replaces only what the model has seen
				m.steps[i].calls = append(m.steps[i].calls, "look")
			}
			m.steps[i].calls = append(m.steps[i].calls, work[n])
		}
		if fault == cutStream && (i == 0 || random.IntN(2) == 0) {
			m.steps[i].cut, m.steps[i].aborts = random.Float64(), random.IntN(2) == 0
		}
	}
	if fault == restart {
		s := &m.steps[random.IntN(len(m.steps))]
		s.cut, s.stalls = 1-random.Float64(), true
	}
}

// rest drops the work that is left.
func (m *faultyModel) rest() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = nil
}

func (m *faultyModel) next() (s step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.steps) == 0 {
		return s
	}
	s = m.steps[0]
	if s.cut > 0 {
		m.steps[0].cut, m.steps[0].stalls = 0, false
	} else {
		m.steps = m.steps[1:]
	}
	return s
}

func (m *faultyModel) answer(rw http.ResponseWriter, r *Request) {
	var s step
	if !isSummary(r) {
		s = m.next()
	}
	deltas := []string{Text(m.mark("reply")), Text(strings.Repeat(" wörd", 200))}
	for i, work := range s.calls {
		name, arguments := m.call(work)
		deltas = append(deltas, strings.Replace(Call(i, name, arguments), "call_", m.mark("call"), 1))
	}
	body := Deltas(deltas...) + strings.Replace(Finish("stop"), `"prompt_tokens":120`, fmt.Sprint(`"prompt_tokens":`, len(r.Body)/4), 1)
	if s.stalls {
		unfinished := Deltas(deltas...)
		Raw(unfinished[:int(s.cut*float64(len(unfinished)))])(rw, r)
		m.held <- struct{}{}
		<-r.HTTP.Context().Done()
		return
	}
	if s.cut > 0 {
		body = body[:int(s.cut*float64(len(body)))]
	}
	Raw(body)(rw, r)
	if s.cut > 0 && s.aborts {
		panic(http.ErrAbortHandler)
	}
}

func (m *faultyModel) call(work string) (name, arguments string) {
	_, n := m.read(work)
	switch work {
	case "echo":
		return "bash", `{"command":"echo ` + m.mark("output") + `"}`
	case "look": // this prints every line of both files, and fits the smallest window
		return "bash", `{"command":"uniq written; uniq linked"}`
	case "endless":
		return "bash", `{"command":"` + endless + `"}`
	case "edited":
		return "edit", fmt.Sprintf(`{"path":"edited","edits":[{"oldText":"first %d","newText":"first %d"},{"oldText":"last %[1]d","newText":"last %d"}]}`, n, n+1)
	}
	return "write", fmt.Sprintf(`{"path":%q,"content":%s}`, work, JSON(version(work, n+1)))
}
