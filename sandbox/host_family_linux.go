package sandbox

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// family finds the processes of one command: those in its shell's session, and those that have
// left the session but carry its mark.
//
// The mark is a large random number, which is inherited in two ways. It is in a variable, which any shell hands on. And since
// daemons such as Redis overwrite their variables, it is also the soft limit on file locks, which Linux keeps but does not enforce.
type family struct {
	mark []byte

	mu sync.Mutex
	// session is zero once it is empty, since its id can then be used again.
	session int
	// unrelated are the processes that are known not to belong to the command.
	unrelated map[int]bool
}

// newFamily must be called before the shell starts.
func newFamily() (*family, familyMark) {
	mark := strconv.FormatInt(1<<61+rand.Int64N(1<<61), 10)
	f := &family{mark: []byte(mark), unrelated: map[int]bool{}}
	for _, pid := range allProcesses() {
		f.unrelated[pid] = true
	}
	return f, familyMark{env: []string{"PITH_COMMAND=" + mark}, setup: "ulimit -S -x " + mark + " 2>/dev/null; "}
}

func (f *family) started(shell int) { f.session = shell }

// members returns the ids of those that are running, in order.
func (f *family) members() []int {
	f.mu.Lock()
	defer f.mu.Unlock()
	const tries = 3
	for range tries {
		found, settled := f.scan()
		if len(found) > 0 || settled {
			return found
		}
		time.Sleep(2 * time.Millisecond)
	}
	return nil
}

// scan is not settled if it may have missed a process, such as a daemon that was forking or starting its program just then.
func (f *family) scan() (found []int, settled bool) {
	settled = true
	inSession := false
	unrelated := make(map[int]bool, len(f.unrelated))
	for _, pid := range allProcesses() {
		if f.unrelated[pid] {
			unrelated[pid] = true
			continue
		}
		session, running := sessionOf(pid)
		if !running {
			settled = false
			continue
		}
		if session == 0 { // It is a thread of the kernel.
			unrelated[pid] = true
			continue
		}
		if session == f.session {
			inSession = true
			found = append(found, pid)
			continue
		}
		limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
		environ, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		switch {
		case bytes.Contains(limits, f.mark), bytes.Contains(environ, f.mark):
			found = append(found, pid)
		case len(environ) > 0 || errors.Is(err, fs.ErrPermission):
			unrelated[pid] = true
		default:
			settled = false
		}
	}
	f.unrelated = unrelated
	if !inSession && (settled || len(found) > 0) {
		f.session = 0
	}
	slices.Sort(found)
	return found, settled
}

// allProcesses returns nothing where /proc is not mounted.
func allProcesses() (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// sessionOf does not count a zombie as running.
func sessionOf(pid int) (session int, running bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The state, the parent, the group and the session follow the name, which is in brackets.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 4 || string(fields[0]) == "Z" || string(fields[0]) == "X" {
		return 0, false
	}
	session, err := strconv.Atoi(string(fields[3]))
	return session, err == nil
}
