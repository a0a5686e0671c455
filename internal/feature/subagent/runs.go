package subagent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/llm"
)

// nameKey is where a subagent's history holds the agent's name.
const nameKey = "pith.subagent"

// waitingInChain is what an agent does until it is given its task.
const waitingInChain = "waiting for its turn"

// errStopped is the outcome of an agent that the user has stopped alone. The model reads it.
var errStopped = errors.New("the user has stopped it")

// run is one agent's work on one job, as the user sees it.
type run struct {
	// number is what the user calls it. The first of a session is 1.
	number      int
	agent, task string
	transcript  transcript
	// began is the time in the header of a stored run.
	began string

	mu sync.Mutex
	// doing says how far it is.
	doing engine.Progress
	// stop ends it. It is nil before its turn in a chain has come.
	stop  context.CancelCauseFunc
	ended bool
	// path is the file of its history, if it has one.
	path string
}

func (r *run) begin(stop context.CancelCauseFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop = stop
}

func (r *run) setDoing(doing engine.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doing = doing
}

func (r *run) setPath(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.path = path
}

// end leaves the conversation to its file, if that was written.
func (r *run) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	r.ended = true
	if r.stop == nil {
		r.doing = engine.Progress{Step: "never began"}
	}
	if _, err := os.Stat(r.path); err == nil {
		r.transcript.forget()
	} else {
		r.path = ""
	}
	r.transcript.signal()
}

func (r *run) state() (doing engine.Progress, ended bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.doing, r.ended
}

// interrupt stops the agent, and no other.
func (r *run) interrupt() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.ended:
		return fmt.Errorf("the agent %d has already ended", r.number)
	case r.stop == nil:
		return fmt.Errorf("the agent %d has not begun; stop the one before it", r.number)
	}
	r.stop(errStopped)
	return nil
}

// messages returns the conversation so far. Before there is one, that is the task.
func (r *run) messages() ([]*llm.Message, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended && r.path != "" {
		return readMessages(r.path)
	}
	if messages := r.transcript.messages(); len(messages) > 0 {
		return messages, nil
	}
	return []*llm.Message{history.UserText(r.task)}, nil
}

// runs are those of all subagents of the user's session, at any depth.
type runs struct {
	// session is the file of the user's session, or "".
	session string

	mu sync.Mutex
	// files are the histories from before the session was opened, and found says that they have been looked for.
	files []string
	found bool
	// earlier has a run for each of files, once the user has asked for them. Added are the runs since.
	earlier, added []*run
}

func runsOf(agent *feature.Agent) *runs {
	root := agent.Root()
	return feature.Value(&root.Values, func() *runs { return &runs{session: root.Log.Path()} })
}

// add makes a run for each job. It needs only the number of the earlier ones, and so opens none of their files.
func (rs *runs) add(jobs []Job) (added []*run) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.findFiles()
	for _, job := range jobs {
		r := &run{number: len(rs.files) + len(rs.added) + 1, agent: job.Agent.Name, task: job.Task}
		r.doing.Step = waitingInChain
		r.transcript.changed = make(chan struct{}, 1)
		rs.added = append(rs.added, r)
		added = append(added, r)
	}
	return added
}

// list returns all runs, the oldest first.
func (rs *runs) list() []*run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.findFiles()
	if rs.earlier == nil {
		rs.earlier = storedRuns(rs.files)
	}
	return slices.Concat(rs.earlier, rs.added)
}

// findFiles looks for the histories beside the session's file, once.
func (rs *runs) findFiles() {
	if rs.found || rs.session == "" {
		return
	}
	rs.found = true
	folder := history.Annex(rs.session)
	entries, _ := os.ReadDir(folder) // Most sessions have no such folder.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "agent-") && strings.HasSuffix(entry.Name(), ".jsonl") {
			rs.files = append(rs.files, filepath.Join(folder, entry.Name()))
		}
	}
}

// storedRuns returns a run for each history, numbered from the oldest.
func storedRuns(paths []string) (stored []*run) {
	for _, path := range paths {
		stored = append(stored, storedRun(path))
	}
	slices.SortStableFunc(stored, func(a, b *run) int { return strings.Compare(a.began, b.began) })
	for i, r := range stored {
		r.number = i + 1
	}
	return stored
}

// storedRun describes the run in a history. One that cannot be read is described too, since it has taken a number.
func storedRun(path string) *run {
	r := &run{agent: "agent", doing: engine.Progress{Step: "ended"}, ended: true, path: path}
	log, err := history.Read(path)
	if err != nil {
		r.doing.Step = "its history cannot be read"
		return r
	}
	defer log.Close()
	if prompts := log.UserMessages(); len(prompts) > 0 {
		r.task = prompts[0].Message.Content.Text()
	}
	r.began = log.Header().Timestamp
	log.LoadData(nameKey, &r.agent)
	return r
}

// readMessages returns all messages of a history, also those that were compacted.
func readMessages(path string) (messages []*llm.Message, err error) {
	log, err := history.Read(path)
	if err != nil {
		return nil, err
	}
	for _, line := range log.Lines() {
		var entry history.Entry
		if jsonio.Unmarshal(line, &entry) == nil && entry.Message != nil {
			messages = append(messages, entry.Message)
		}
	}
	return messages, log.Close()
}
