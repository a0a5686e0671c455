package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// family finds the processes of one command: those in its shell's session, and those that have
// left the session but carry its mark among their variables.
type family struct {
	mark string

	mu sync.Mutex
	// session is zero once it is empty, since its id can then be used again.
	session int
	// strangers are the processes that are known not to belong to the command.
	strangers map[int]bool
}

// newFamily must be called before the shell starts. It returns the variables for that shell.
func newFamily() (*family, []string) {
	f := &family{mark: "PITH_COMMAND=" + rand.Text(), strangers: map[int]bool{}}
	for _, pid := range allProcesses() {
		f.strangers[pid] = true
	}
	return f, []string{f.mark}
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
	strangers := make(map[int]bool, len(f.strangers))
	for _, pid := range allProcesses() {
		if f.strangers[pid] {
			strangers[pid] = true
			continue
		}
		session, running := sessionOf(pid)
		if !running {
			settled = false
			continue
		}
		if session == 0 { // It is a thread of the kernel.
			strangers[pid] = true
			continue
		}
		if session == f.session {
			inSession = true
			found = append(found, pid)
			continue
		}
		environ, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		switch {
		case bytes.Contains(environ, []byte(f.mark)):
			found = append(found, pid)
		case len(environ) > 0 || errors.Is(err, fs.ErrPermission):
			strangers[pid] = true
		default:
			settled = false
		}
	}
	f.strangers = strangers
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
