//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "github.com/pith/pith/internal/testkit"
)

// contender is an agent. Works names the jobs that it can be given, and tenfold those that it is given at ten times the size.
type contender struct {
	name, program, readArgument string
	once, interactive           []string
	works, tenfold              string
}

func contenders() []contender {
	const all = "answer frame deltas painted turns resume"
	return []contender{
		{"pith", binary, "path", list("-p"), nil, all, all},
		{"Pi", "pi", "path", list("--offline", "-p"), list("--offline"), all, "deltas resume"},
		{"Codex", "codex", "", list("exec", "--skip-git-repo-check"), nil, "answer deltas", ""},
		{"OpenCode", "opencode", "filePath", list("run"), nil, "answer deltas turns", ""},
	}
}

// field is one agent, with a server that keeps nothing and answers at once.
type field struct {
	*world
	contender
	// Each run reads so many files, and then gets a reply of so many deltas.
	reads, deltas int
	turn          atomic.Int64
	// proof is what the last request must hold, so many times.
	proof  string
	proofs int
}

const (
	lastWord = "THE-END"
	// titlePrompt marks a request that OpenCode makes on the side.
	titlePrompt = "title generator"
)

func newField(b *testing.B, c contender) *field {
	f := &field{world: emptyWorld(b), contender: c}
	server := httptest.NewServer(f)
	b.Cleanup(server.Close)
	url := server.URL + "/v1"
	models := `{"providers":{"local":{"baseUrl":"` + url + `","api":"openai-completions","apiKey":"none","models":[{"id":"m1","contextWindow":10000000}]}}}`
	f.with("~/.pith/models.json", models).with("~/.pi/agent/models.json", models).
		with("~/.codex/config.toml", "model='m1'\nmodel_provider='l'\n[model_providers.l]\nname='l'\nwire_api='responses'\nbase_url='"+url+"'").
		with("~/.config/opencode/opencode.json", `{"model":"l/m1","snapshot":false,"provider":{"l":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"`+url+`"},"models":{"m1":{}}}}}`)
	f.env = append(f.env, "OPENCODE_DISABLE_MODELS_FETCH=1")
	return f
}

func (f *field) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, _ := io.ReadAll(io.LimitReader(r.Body, 4096))
	if f.turn.Load() < int64(f.reads) || r.Method != http.MethodPost || bytes.Contains(start, []byte(titlePrompt)) {
		_, _ = io.Copy(io.Discard, r.Body)
	} else if rest, _ := io.ReadAll(r.Body); strings.Count(string(start)+string(rest), f.proof) < f.proofs {
		f.t.Errorf("%s has not done the job: its last request lacks %q", f.name, f.proof)
	}
	if r.URL.Path == "/v1/models" {
		_, _ = io.WriteString(w, `{"data":[{"id":"m1"}]}`)
		return
	} else if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	words := strings.Repeat("word ", 15) + "word\n\n"
	deltas := slices.Repeat(strings.SplitAfter(words, " "), f.deltas/16)
	for i := 0; i < len(deltas); i += 16 {
		deltas[i] = fmt.Sprintf("%04x ", i/16) // Equal paragraphs would be cut off as a loop.
	}
	var body strings.Builder
	switch {
	case strings.HasSuffix(r.URL.Path, "/responses"):
		event := func(kind, fields string) {
			fmt.Fprintf(&body, "event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, fields)
		}
		const item = `"item":{"type":"message","role":"assistant","id":"m","content":[{"type":"output_text","text":%q}]}`
		event("output_item.added", fmt.Sprintf(item, ""))
		for _, delta := range append(deltas, lastWord) {
			event("output_text.delta", `"delta":`+JSON(delta))
		}
		event("output_item.done", fmt.Sprintf(item, strings.Join(deltas, "")+lastWord))
		event("completed", `"response":{"id":"r"}`)
	case bytes.Contains(start, []byte(titlePrompt)):
		body.WriteString(Deltas(Text("Title")) + Finish("stop"))
	case f.turn.Add(1) <= int64(f.reads):
		body.WriteString(Deltas(Call(0, "read", JSON(record{f.readArgument: f.path(fmt.Sprint("f", f.turn.Load()))}))) + Finish("tool_calls"))
	default:
		for _, delta := range append(deltas, lastWord) {
			body.WriteString(Deltas(Text(delta)))
		}
		body.WriteString(Finish("stop"))
	}
	_, _ = io.WriteString(w, strings.ReplaceAll(body.String(), "call_0", fmt.Sprint("call_", f.turn.Load())))
}

// figures are those of one run. Time is CPU time, or for a frame the time until it is there.
type figures struct {
	time   time.Duration
	peakMB float64
}

// print runs a job to its end. A child inherits the peak memory of the process that
// starts it, so a small one stands between; that run is apart, or its CPU time would count too.
func (f *field) print(forMemory bool, args ...string) figures {
	argv := slices.Concat(list(f.program), f.once, args)
	if forMemory {
		argv = append(list("time", "-f", "%M"), argv...)
	}
	f.turn.Store(0)
	var stdout, stderr strings.Builder
	cmd := f.command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil || !strings.Contains(stdout.String(), lastWord) {
		f.t.Fatalf("%s has not done the job: %v\n%.2000s", f.name, err, &stderr)
	}
	peakKB, _ := strconv.Atoi(strings.TrimSpace(stderr.String()[strings.LastIndex(strings.TrimSpace(stderr.String()), "\n")+1:]))
	return figures{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), float64(peakKB) / 1024}
}

// show runs the terminal until it has a text.
func (f *field) show(text string, args ...string) (elapsed time.Duration, used figures) {
	f.turn.Store(0)
	began := time.Now()
	p := f.inPseudoTerminal(f.program, append(f.interactive, args...)...)
	defer p.kill()
	p.until(text)
	elapsed = time.Since(began)
	_, peak, _ := strings.Cut(ReadFile(f.t, fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)), "VmHWM:")
	peakKB, _ := strconv.Atoi(strings.Fields(peak)[0])
	return elapsed, figures{p.cpu(), float64(peakKB) / 1024}
}

// writeSession stores one of 100 MB for each 60,000 entries, compacted near its end, and returns its size.
func (f *field) writeSession(entries int) int64 {
	file, err := os.Create(f.path("big.jsonl"))
	NoError(f.t, err)
	out := bufio.NewWriter(file)
	write := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	write(`{"type":"session","version":3,"id":"big","timestamp":"2026-01-01T00:00:00.000Z","cwd":%q}`, f.dir)
	const reply = `,"api":"openai-completions","provider":"local","model":"m1","stopReason":"stop","usage":{"input":9,"output":1,"cacheRead":0,"cacheWrite":0,"totalTokens":10,"cost":{"total":0}}`
	parent, text := "null", strings.Repeat("lorem ipsum ", 124)
	for i := range entries {
		kind := "message"
		rest := fmt.Sprintf(`"message":{"role":%q,"content":[{"type":"text","text":"%s"}]%s}`, list("user", "assistant")[i%2], text, list("", reply)[i%2])
		if i == entries-10 {
			kind = "compaction"
			rest = fmt.Sprintf(`"summary":"So far.","tokensBefore":1,"firstKeptEntryId":"%08x"`, i-10)
		}
		write(`{"type":%q,"id":"%08x","parentId":%s,"timestamp":"2026-01-01T00:00:00.000Z",%s}`, kind, i, parent, rest)
		parent = fmt.Sprintf(`"%08x"`, i)
	}
	NoError(f.t, out.Flush())
	size, err := file.Seek(0, io.SeekCurrent)
	NoError(f.t, cmp.Or(err, file.Sync(), file.Close()))
	return size
}

// prepare returns one run of a job.
func (f *field) prepare(work string, size int) func(forMemory bool) figures {
	switch work {
	case "frame":
		return func(bool) figures {
			elapsed, _ := f.show("m1")
			return figures{time: elapsed}
		}
	case "painted":
		f.deltas = 20000 * size
		return func(bool) figures {
			_, used := f.show(lastWord, "hi")
			return used
		}
	case "resume":
		bytes := f.writeSession(60000 * size)
		f.proof, f.proofs = "So far.", 1
		return func(forMemory bool) figures {
			NoError(f.t, os.Truncate(f.path("big.jsonl"), bytes))
			return f.print(forMemory, "--session", "big.jsonl", "next")
		}
	case "deltas":
		f.deltas = 20000 * size
	case "turns":
		f.reads = 200 * size
		f.proof, f.proofs = "0123456789abcde", 256*f.reads
		for i := range f.reads {
			f.write(fmt.Sprint("f", i+1), strings.Repeat("0123456789abcde\n", 256))
		}
	}
	return func(forMemory bool) figures { return f.print(forMemory, "hi") }
}

// uncache has a program read from the disk again, as after a restart of the machine. While
// it is newly written the kernel keeps it in large pieces, and counts more of it as in use.
func uncache(b *testing.B, program string) {
	path, err := exec.LookPath(program)
	if err != nil {
		return
	}
	file, err := os.Open(path)
	NoError(b, err)
	NoError(b, cmp.Or(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()))
}

// BenchmarkField gives each agent that is installed the same jobs. A figure is the median of the runs, after one that is not counted.
func BenchmarkField(b *testing.B) {
	NeedIsolation(b)
	uncache(b, binary)
	uncache(b, "node")
	results := map[string]figures{}
	for job := range strings.FieldsSeq("answer/1x frame/1x deltas/1x painted/1x turns/1x resume/1x deltas/10x painted/10x turns/10x resume/10x") {
		work, size, _ := strings.Cut(strings.TrimSuffix(job, "x"), "/")
		for _, c := range contenders() {
			if _, err := exec.LookPath(c.program); err != nil || !strings.Contains(map[string]string{"1": c.works, "10": c.tenfold}[size], work) {
				continue
			}
			b.Run(job+"/"+c.name, func(b *testing.B) {
				run := newField(b, c).prepare(work, map[string]int{"1": 1, "10": 10}[size])
				run(false)
				var times []time.Duration
				for b.Loop() {
					times = append(times, run(false).time)
				}
				slices.Sort(times)
				result := figures{times[len(times)/2], run(true).peakMB}
				results[job+"/"+c.name] = result
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(result.time.Seconds()*1000, "ms")
				b.ReportMetric(result.peakMB, "peak-MB")
			})
		}
	}
	if *chartFile != "" {
		NoError(b, os.WriteFile(*chartFile, chart(results), 0o600))
	}
}
