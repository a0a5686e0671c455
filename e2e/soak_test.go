//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// A turn is a reply and the result of its call. Each brings 16 KB, of which only the log's index may stay in memory.
func TestSoak(t *testing.T) {
	const turnsPerPrompt, parts = 10, 10
	turns := setting(t, "PITH_SOAK_TURNS", 500)
	w := newWorld(t)
	var replies, summaries atomic.Int64
	// The script's own path would keep every request.
	w.model.Handle("/soak/v1/chat/completions", func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // pith reports a broken connection
		deltas := []string{Text(strings.Repeat("Some words. ", 700))}
		if bytes.Contains(body, []byte(`"tool_choice":"none"`)) {
			deltas[0] = Text(fmt.Sprint("Summary ", summaries.Add(1)))
		} else if n := replies.Add(1); n%turnsPerPrompt == 5 {
			deltas = append(deltas, Call(0, "bash", fmt.Sprintf(`{"command":"echo %d; cat file"}`, n)))
		} else if n%turnsPerPrompt == 7 {
			deltas = append(deltas, Call(0, "write", fmt.Sprintf(`{"path":"out","content":"%08000d"}`, n)))
		} else if n%turnsPerPrompt != 0 {
			deltas = append(deltas, Call(0, "read", fmt.Sprintf(`{"path":"file","limit":%d}`, 100+n)))
		}
		Raw(Deltas(deltas...)+"data: [DONE]\n\n")(rw, nil)
	})
	w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{"local":{"baseUrl":"%s/soak/v1","models":[{"id":"m1","contextWindow":65536}]}}}`, w.model.URL))
	w.write("file", strings.Repeat(strings.Repeat("x", 79)+"\n", 100))

	cmd := w.command(binary, "--mode", "rpc")
	prompt := serve(t, cmd)
	var medians []int
	for range parts {
		var samples []int
		for range turns / parts / turnsPerPrompt {
			prompt()
			samples = append(samples, anonymousMemory(t, cmd.Process.Pid))
		}
		slices.Sort(samples)
		medians = append(medians, samples[len(samples)/2])
	}
	log, err := os.Stat(w.session())
	NoError(t, err)
	t.Logf("%d turns, %d compactions, a log of %d MB; median KB in each tenth: %v", replies.Load(), summaries.Load(), log.Size()>>20, medians)
	Equal(t, int(replies.Load()), turns)
	Equal(t, int(summaries.Load()) >= turns/50, true)
	growth, allowed := medians[parts-1]-medians[1], 3<<10+turns
	if growth > allowed {
		t.Errorf("memory grew by %d KB, and %d KB are allowed", growth, allowed)
	}
}

// serve starts pith in RPC mode, and returns a function that has it work on a prompt. Unlike a [process], it keeps no events.
func serve(t *testing.T, cmd *exec.Cmd) (prompt func()) {
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	NoError(t, errors.Join(inErr, outErr, cmd.Start()))
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	events := bufio.NewReader(stdout)
	return func() {
		defer time.AfterFunc(4*patience, func() { _ = cmd.Process.Kill() }).Stop()
		_, err := io.WriteString(stdin, `{"type":"prompt","message":"Go on."}`+"\n")
		for line := ""; err == nil && !strings.Contains(line, `"agent_settled"`); {
			line, err = events.ReadString('\n')
		}
		NoError(t, err)
	}
}

// anonymousMemory returns the KB that a process holds, less the pages of its files.
func anonymousMemory(t *testing.T, pid int) (kb int) {
	_, rest, _ := strings.Cut(ReadFile(t, fmt.Sprintf("/proc/%d/status", pid)), "RssAnon:")
	_, err := fmt.Sscan(rest, &kb)
	NoError(t, err)
	return kb
}
