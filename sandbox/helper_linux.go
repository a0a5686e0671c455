package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// These follow the control socket in the supervisor.
const (
	programFile = controlFile + 1
	rulesetFile = controlFile + 2
)

// withRuleset is the supervisor's optional second argument. The first is a [socketLimit].
const withRuleset = "ruleset"

func runRole(role string, args []string) error {
	// This keeps commands from the helper's memory and descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	switch role {
	case "supervise":
		return supervise(args)
	case "serve":
		return (&helperServer{busy: othersRun}).serve()
	case "listen":
		return sendListener()
	case "connect":
		return sendConnection(args)
	}
	return fmt.Errorf("the sandbox's helper has no role %q", role)
}

// supervise starts the server, and adopts every process that loses its parent.
// When the server or standard input ends, it ends them all.
func supervise(limits []string) error {
	if len(limits) == 0 {
		return errors.New("the sandbox's supervisor was given no limits")
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	var server *os.Process
	started := make(chan error)
	go func() {
		// The limits hold for this thread and its children. It ends with the goroutine.
		runtime.LockOSThread()
		err := limitThread(slices.Contains(limits, withRuleset), socketLimit(limits[0]))
		if err == nil {
			files := []*os.File{os.Stdin, os.Stdout, os.Stderr, os.NewFile(controlFile, "control")}
			server, err = os.StartProcess("/proc/self/exe", []string{"sandbox", helperFlag, "serve"}, &os.ProcAttr{Files: files})
			_ = files[controlFile].Close()
		}
		started <- err
	}()
	if err := <-started; err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = server.Kill()
	}()
	ending := false
	for {
		pid, err := syscall.Wait4(-1, nil, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return nil
		}
		ending = ending || pid == server.Pid
		if ending {
			for _, child := range childrenOf(os.Getpid()) {
				_ = syscall.Kill(child, syscall.SIGKILL)
			}
		}
	}
}

// othersRun reports whether the sandbox has more processes than the server and the supervisor.
func othersRun() bool {
	if os.Getppid() == 1 {
		// In a namespace of its own, one call looks at all others at once. It sends nothing.
		return syscall.Kill(-1, 0) == nil
	}
	return len(childrenOf(os.Getpid(), os.Getppid())) > 1
}

// childrenOf returns the processes whose parent is one of these.
func childrenOf(parents ...int) (children []int) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		// The state and the parent follow the name, which may hold anything.
		stat, _ := os.ReadFile("/proc/" + process.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 2 {
			continue
		}
		if parent, _ := strconv.Atoi(string(fields[1])); slices.Contains(parents, parent) {
			children = append(children, pid)
		}
	}
	return children
}

// sendListener is the other end of [fetchListener].
func sendListener() error {
	listener, err := listenOn(proxyAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	return sendFileTo(containerSocket, listener)
}

// sendFileTo is the other end of [acceptFile].
func sendFileTo(socket string, file *os.File) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	return sendFiles(conn, file)
}
