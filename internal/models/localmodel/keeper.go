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
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/retry"
)

// KeeperCommand is the first argument of the pith process that runs [Keep].
const KeeperCommand = "--keep-llama-server"

// serverDir is the folder through which the users of one server and its keeper coordinate. They rely on file locks, which the system
// releases however a process ends.
type serverDir string

const (
	// usersLock is shared by every pith that uses the server.
	usersLock = "users.lock"
	// keeperLock is held by the keeper for as long as it runs.
	keeperLock = "keeper.lock"
	// startLock is held by the pith that is starting a keeper.
	startLock = "start.lock"
	stateFile = "server.json"
	logFile   = "server.log"

	lockRetry = 10 * time.Millisecond
)

// serverInfo says how to reach a server.
type serverInfo struct {
	Address string `json:"address"`
	Key     string `json:"key"`
	PID     int    `json:"pid"`
}

func (dir serverDir) path(name string) string { return filepath.Join(string(dir), name) }

func (dir serverDir) lock(name string) *flock.Flock { return flock.New(dir.path(name)) }

// hasKeeper reports whether a keeper is alive.
func (dir serverDir) hasKeeper() bool {
	lock := dir.lock(keeperLock)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (dir serverDir) serverInfo() (s serverInfo, err error) {
	err = readJSON(dir.path(stateFile), &s)
	return s, err
}

// Keep runs a server until the server exits, ctx ends, or no pith uses it any more. Args are the server's folder and then its
// command. Ready is closed once the server has been started.
func Keep(ctx context.Context, args []string, ready io.Closer) error {
	if len(args) < 2 {
		return errors.New(KeeperCommand + " is for pith's own use; to run a model: pith --model FILE.gguf")
	}
	dir := serverDir(args[0])
	// The locks are held until the process exits, so whoever gets one of them next knows that the server is gone.
	keeper := dir.lock(keeperLock)
	users := dir.lock(usersLock)
	defer runtime.KeepAlive(keeper)
	defer runtime.KeepAlive(users)
	// Another pith may hold the lock for a moment, to see whether it is free.
	lockCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := keeper.TryLockContext(lockCtx, lockRetry); err != nil {
		return fmt.Errorf("cannot lock %s: %w", keeper.Path(), err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// [tiedToParent] ties the server to the thread that starts it.
	runtime.LockOSThread()
	server, s, err := dir.launch(ctx, args[1:])
	if err != nil {
		return err
	}
	// A state file that stays behind is ignored, since it has no keeper.
	defer func() { _ = os.Remove(dir.path(stateFile)) }()
	if err := ready.Close(); err != nil {
		stop()
		return errors.Join(err, server.Wait())
	}
	go func() {
		defer stop()
		dir.awaitLastUser(ctx, users, s)
	}()
	published := make(chan error, 1)
	go func() {
		defer stop()
		// No pith may use the server before the keeper has seen its port open, or the keeper could miss that it has closed.
		err := dir.publish(ctx, s)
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

// awaitLastUser returns, with the users locked out, once no pith uses the server and its slots are saved.
// The lock is free during the save, so that a pith which starts meanwhile finds the model still loaded.
func (dir serverDir) awaitLastUser(ctx context.Context, users *flock.Flock, server serverInfo) {
	// saved is the text of the ledger after the last save.
	var saved []byte
	for {
		// If it is unknown whether the server has users, it must not stay for ever.
		if users.Lock() != nil {
			return
		}
		// Without a ledger there is nothing to save.
		current, _ := os.ReadFile(dir.path(ledgerFile))
		if bytes.Equal(current, saved) || users.Unlock() != nil {
			return
		}
		saved = dir.saveSlots(ctx, server)
	}
}

// saveSlots saves what the server's slots hold, and returns the text of the ledger after that.
func (dir serverDir) saveSlots(ctx context.Context, server serverInfo) []byte {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	lock := dir.lock(slotsLock)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockRetry); err == nil {
		if l := dir.openLedger(ctx, server); l != nil {
			l.saveAll(ctx)
		}
	}
	// The caller compares the text with another read that ignores errors.
	text, _ := os.ReadFile(dir.path(ledgerFile))
	return text
}

// launch starts the server on a free port of loopback, with a key that keeps
// out other users and web pages. The end of ctx kills it.
func (dir serverDir) launch(ctx context.Context, command []string) (*exec.Cmd, serverInfo, error) {
	s, listen, err := freeAddress()
	if err != nil {
		return nil, s, err
	}
	server := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], listen)...)
	server.Env = append(os.Environ(), "LLAMA_API_KEY="+s.Key)
	server.Stdout = os.Stderr
	server.Stderr = os.Stderr
	server.SysProcAttr = tiedToParent()
	if err := server.Start(); err != nil {
		return nil, s, err
	}
	s.PID = server.Process.Pid
	return server, s, nil
}

// publish writes the state of a server once that listens. It writes nothing if ctx ends first.
func (dir serverDir) publish(ctx context.Context, s serverInfo) error {
	for dial(s.Address) != nil {
		if !retry.Sleep(ctx, lockRetry) {
			return nil
		}
	}
	return os.WriteFile(dir.path(stateFile), jsonio.MustMarshal(s), 0o600)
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
