//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// The faults, one of which strikes each run.
const (
	killed       = "SIGKILL"
	cutStream    = "cut stream"
	restart      = "server restart"
	fullDisk     = "full disk"
	secondWriter = "second writer"
)

const runsPerSession = 10

// The seed fixes each run's work, its fault and the moment for that. Where pith is at that moment is up to the scheduler.
func TestFaults(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	runs := setting(t, "PITH_FAULT_RUNS", 40)
	seed := setting(t, "PITH_FAULT_SEED", 1)
	tally := map[string]int{}
	for first := 0; first < runs; first += runsPerSession {
		t.Run(fmt.Sprintf("seed %d from run %d", seed, first), func(t *testing.T) {
			v := newVictim(t, rand.New(rand.NewPCG(uint64(seed), uint64(first))), tally)
			for run := first; run < min(first+runsPerSession, runs) && !t.Failed(); run++ {
				v.suffer([]string{killed, killed, killed, cutStream, restart, fullDisk, fullDisk, secondWriter}[v.random.IntN(8)])
			}
		})
	}
	t.Log(tally)
}

// setting returns the number in a variable.
func setting(t *testing.T, name string, otherwise int) int {
	if os.Getenv(name) == "" {
		return otherwise
	}
	n, err := strconv.Atoi(os.Getenv(name))
	NoError(t, err)
	return n
}

// victim is a world on a small disk, with one session that goes through many faults.
type victim struct {
	*world
	random *rand.Rand
	worker *faultyModel
	tally  map[string]int
	// finished has the text of each message that pith has announced as finished.
	finished []string
}

func newVictim(t *testing.T, random *rand.Rand, tally map[string]int) *victim {
	v := &victim{world: newWorld(t), random: random, tally: tally}
	mountSmallDisk(t, filepath.Dir(v.dir))
	v.write("../tmp/.keep", "")
	v.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1,"maxBackoffMs":10}}`)
	v.window([]int{16384, 1 << 20, 1 << 20}[random.IntN(3)])
	v.worker = newFaultyModel(v.world)
	v.model.Always(v.worker.answer)
	return v
}

// suffer makes a run with a fault in it, and checks what is left.
func (v *victim) suffer(fault string) {
	v.tally[fault]++
	defer func() {
		if v.t.Failed() {
			v.t.Log("the fault was:", fault)
		}
	}()
	v.worker.plan(v.random, fault)
	moment := v.random.IntN(50)
	delay := time.Duration(v.random.IntN(1<<v.random.IntN(15))) * time.Microsecond
	if v.random.IntN(8) == 0 {
		moment = 0
	}
	checkFiles := v.worker.watchFiles()
	second, first := new(attempt), v.begin()
	if fault == restart {
		moment = 0 // the model has chosen it
	}
	first.follow(moment)
	time.Sleep(delay)
	switch fault {
	case killed:
		_ = first.kill() // it may have ended
	case restart:
		v.restartInMidReply(first, delay)
	case fullDisk:
		fillDisk(v.t, v.path("../filler"), v.random.Int64N(1<<v.random.IntN(19)))
	case secondWriter:
		second = v.begin()
	}
	v.end(first, fault)
	if fault == secondWriter {
		v.end(second, fault)
	}
	NoError(v.t, os.RemoveAll(v.path("../filler")))

	if left := survivors(v.t); len(left) > 0 {
		v.t.Errorf("processes were left behind: %q", left)
	}
	checkFiles(first.changes + second.changes)
	v.tally["changed files"] += first.changes + second.changes
	strays, _ := filepath.Glob(v.path(".pith-*")) // the pattern is sound
	for _, stray := range strays {
		v.tally["temporary file left by "+fault]++
		NoError(v.t, os.Remove(stray))
	}
	v.checkResume()
}

// restartInMidReply follows a run to its end, and has the server away for a while once a reply has stalled.
func (v *victim) restartInMidReply(a *attempt, away time.Duration) {
	ended := make(chan struct{})
	go func() { a.follow(-1); close(ended) }()
	select {
	case <-v.worker.held:
		v.model.Close()
		time.Sleep(away)
		v.model = StartScriptAt(v.t, strings.TrimPrefix(v.model.URL, "http://")).Always(v.worker.answer)
	case <-ended:
	}
	<-ended
	if !a.retried {
		v.t.Error("pith has not noticed the restart")
	}
}

// end waits for a run, which may fail only as its fault explains.
func (v *victim) end(a *attempt, fault string) {
	a.follow(-1)
	code, said := a.wait(), a.stderr.String()
	switch {
	case code == 0:
	case fault == killed && code == -1,
		fault == fullDisk && code == 1 && strings.Contains(said, "no space left"),
		fault == secondWriter && code == 1 && strings.Contains(said, "another p"):
		v.tally[fault+" ended a run"]++
	default:
		v.t.Errorf("pith exited with %d:\n%s", code, said)
	}
	forLackOfSpace := strings.Contains(a.failure, "no space left") || code == 1 // a run that cannot be saved stops its calls
	if a.failure != "" && (fault != fullDisk || !forLackOfSpace) {
		v.t.Errorf("a call has failed: %s", a.failure)
	}
	if strings.Contains(said, "cannot save the session") { // it still shows the message that it could not save
		a.finished = a.finished[:a.builtOn]
	}
	v.finished = append(v.finished, a.finished...)
	v.tally["finished messages"] += len(a.finished)
}

// checkResume goes on with the session. The script fails the test if the request is not valid.
func (v *victim) checkResume() {
	v.worker.rest()
	prompt := v.worker.mark("resume")
	v.pith("-p", "--session", v.path("~/s.jsonl"), prompt)
	request := v.model.Last()
	Contains(v.t, request.Latest(), prompt)
	kept := request.Chat()
	if stored := v.read("~/s.jsonl"); strings.Contains(stored, `{"type":"compaction"`) { // the model no longer gets them all
		v.tally["resumed after a compaction"]++
		kept = ""
		for line := range strings.Lines(stored) {
			if entry := (record{}); json.Unmarshal([]byte(line), &entry) == nil {
				kept += textOf(entry) + "\n"
			}
		}
	}
	for _, text := range v.finished {
		if !strings.Contains(kept, text) {
			v.t.Errorf("a finished message is lost: %.100q", text)
		}
	}
}

// attempt is a pith at work on the session.
type attempt struct {
	events *bufio.Reader
	stderr bytes.Buffer
	kill   func() error
	wait   func() int
	// finished has the texts of its messages, of which it has acted on the first builtOn.
	finished []string
	builtOn  int
	// changes counts the writes and edits that succeeded, and failure is the result of a call that did not.
	changes int
	failure string
	retried bool
}

func (v *victim) begin() *attempt {
	cmd := v.command(binary, "--mode", "json", "--session", v.path("~/s.jsonl"), v.worker.mark("prompt"))
	stdout, err := cmd.StdoutPipe()
	a := &attempt{events: bufio.NewReader(stdout)}
	cmd.Stderr = &a.stderr
	NoError(v.t, errors.Join(err, cmd.Start()))
	stuck := time.AfterFunc(patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	a.kill = cmd.Process.Kill
	a.wait = func() int {
		_ = cmd.Wait() // the exit code tells
		stuck.Stop()
		return cmd.ProcessState.ExitCode()
	}
	return a
}

// follow reads so many events, or up to the start of a command that never ends. With -1 it reads them all.
func (a *attempt) follow(count int) {
	for seen := 0; seen != count; seen++ {
		line, err := a.events.ReadBytes('\n')
		var e record
		if errors.Is(err, io.EOF) || json.Unmarshal(line, &e) != nil {
			return
		}
		kind, role := e.get("type"), e.get("message.role")
		// Once a result cannot be saved, the later calls of its reply are still announced, but they do not run.
		if kind == "tool_execution_end" && !strings.Contains(e.get("result.content.0.text"), "before this call started") {
			a.builtOn = len(a.finished)
		}
		switch {
		case kind == "tool_execution_start" && count > 0 && strings.Contains(e.get("args.command"), endless):
			return
		case kind == "message_start" && role == "assistant":
			a.builtOn = len(a.finished)
		case kind == "auto_retry_start":
			a.retried = true
		case kind == "tool_execution_end" && e.get("isError") == "true":
			a.failure = e.get("result.content.0.text")
		case kind == "tool_execution_end" && e.get("toolName") != "bash":
			a.changes++
		case kind == "message_end" && role != "system" && e.get("message.stopReason") != "error":
			a.finished = append(a.finished, textOf(e))
		}
	}
}

// textOf returns the message of an event or an entry as it stands in [Request.Chat]. No two messages of a session have the same.
func textOf(r record) string {
	if r.get("message.role") == "toolResult" {
		return "tool " + r.get("message.toolCallId") + ": " + r.get("message.content.0.text")
	}
	return r.get("message.content.0.text")
}
