package localmodel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/base/jsonio"

	"github.com/pith/pith/internal/core/retry"
)

// KeeperCommand is the first argument of the pith process that runs [Keep].
const KeeperCommand = "--keep-llama-server"

// post is the folder in which the users of one server meet its keeper. They
// rely on file locks, which the system lifts however a process ends.
type post string

const (
	usersLock  = "users.lock"  // shared by every pith that uses the server
	keeperLock = "keeper.lock" // held by the keeper for its life
	startLock  = "start.lock"  // held by the pith that is starting a keeper
	stateFile  = "server.json"
	logFile    = "server.log"

	lockRetry = 10 * time.Millisecond
)

// state says how to reach a server.
type state struct {
	Address string `json:"address"`
	Key     string `json:"key"`
	PID     int    `json:"pid"`
}

func (p post) path(name string) string { return filepath.Join(string(p), name) }

func (p post) lock(name string) *flock.Flock { return flock.New(p.path(name)) }

// kept reports whether a keeper is alive.
func (p post) kept() bool {
	lock := p.lock(keeperLock)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (p post) state() (s state, err error) {
	err = readJSON(p.path(stateFile), &s)
	return s, err
}

// failure returns the end of the server's log, or of the errors in it.
func (p post) failure() string {
	file, err := os.Open(p.path(logFile))
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	const tail, most = 16 << 10, 4
	_, _ = file.Seek(-tail, io.SeekEnd) // a shorter log is read from its start
	text, _ := io.ReadAll(file)         // any part will do
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	shown := lines[max(len(lines)-most, 0):]
	// The first error is the cause, and the rest follow from it.
	i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, " E ") || strings.HasPrefix(line, "error") })
	if i >= 0 {
		shown = lines[i:min(i+most-1, len(lines))]
	}
	return fmt.Sprintf("  %s\nThe whole log is %s", strings.Join(shown, "\n  "), p.path(logFile))
}

// Keep runs a server until it ends, ctx does, or no pith uses it any more. Args
// are the post and the server's command. Ready is closed once the server has been started.
func Keep(ctx context.Context, args []string, ready io.Closer) error {
	if len(args) < 2 {
		return errors.New(KeeperCommand + " is for pith's own use; to run a model: pith --model FILE.gguf")
	}
	p := post(args[0])
	// The locks are held until the process ends, so whoever gets one next finds all gone.
	keeper := p.lock(keeperLock)
	users := p.lock(usersLock)
	defer runtime.KeepAlive(keeper)
	defer runtime.KeepAlive(users)
	brief, cancel := context.WithTimeout(ctx, time.Second) // a pith may be looking at the lock
	defer cancel()
	if _, err := keeper.TryLockContext(brief, lockRetry); err != nil {
		return fmt.Errorf("cannot lock %s: %w", keeper.Path(), err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	runtime.LockOSThread() // for [tied]
	server, s, err := p.launch(ctx, args[1:])
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(p.path(stateFile)) }() // without a keeper it counts for nothing
	if err := ready.Close(); err != nil {
		stop()
		return errors.Join(err, server.Wait())
	}
	go func() {
		defer stop()
		p.outlastUsers(ctx, users, s)
	}()
	published := make(chan error, 1)
	go func() {
		defer stop()
		// No pith may use the server before the keeper has seen its port open, or the keeper could miss that it has closed.
		err := p.publish(ctx, s)
		published <- err
		if err == nil {
			awaitClosedPort(s.Address)
		}
	}()
	err = server.Wait()
	stopped := ctx.Err() != nil
	stop()
	if err := <-published; err != nil {
		return err
	}
	if err != nil && !stopped {
		return fmt.Errorf("llama-server ended: %w", err)
	}
	return nil
}

// saveTimeout is how long a server is kept for the sake of saving its slots.
const saveTimeout = 5 * time.Minute

// outlastUsers returns, with the users locked out, once no pith uses the server and its slots are saved.
// The lock is free during the save, so that a pith which starts meanwhile finds the model still loaded.
func (p post) outlastUsers(ctx context.Context, users *flock.Flock, server state) {
	var saved []byte // the ledger as the last save left it
	for {
		if users.Lock() != nil { // if the users cannot be told, the server must not stay for ever
			return
		}
		current, _ := os.ReadFile(p.path(ledgerFile)) // without a ledger there is nothing to save
		if bytes.Equal(current, saved) || users.Unlock() != nil {
			return
		}
		saved = p.saveSlots(ctx, server)
	}
}

// saveSlots saves what the server's slots hold, and returns the text of the ledger after that.
func (p post) saveSlots(ctx context.Context, server state) []byte {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	lock := p.lock(slotsLock)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockRetry); err == nil {
		if l := p.openLedger(ctx, server); l != nil {
			l.saveAll(ctx)
		}
	}
	text, _ := os.ReadFile(p.path(ledgerFile)) // it is compared with the same kind of read
	return text
}

// launch starts the server on a free port of loopback, with a key that keeps
// out other users and web pages. The end of ctx kills it.
func (p post) launch(ctx context.Context, command []string) (*exec.Cmd, state, error) {
	s, listen, err := freeAddress()
	if err != nil {
		return nil, s, err
	}
	server := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], listen)...)
	server.Env = append(os.Environ(), "LLAMA_API_KEY="+s.Key)
	server.Stdout = os.Stderr
	server.Stderr = os.Stderr
	server.SysProcAttr = tied()
	if err := server.Start(); err != nil {
		return nil, s, err
	}
	s.PID = server.Process.Pid
	return server, s, nil
}

// publish writes the state of a server once that listens. It writes nothing if ctx ends first.
func (p post) publish(ctx context.Context, s state) error {
	for dial(s.Address) != nil {
		if !retry.Sleep(ctx, lockRetry) {
			return nil
		}
	}
	return os.WriteFile(p.path(stateFile), jsonio.MustMarshal(s), 0o600)
}

// awaitClosedPort returns when a server has stopped listening. One that was told
// to stop in the middle of a reply can stay like that for ever.
func awaitClosedPort(address string) {
	for {
		time.Sleep(time.Second)
		if err := dial(address); err != nil && !os.IsTimeout(err) {
			return
		}
	}
}

// dial fails unless something listens at an address.
func dial(address string) error {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}
