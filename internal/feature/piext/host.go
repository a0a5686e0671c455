// Package piext runs Pi's extensions in one Node process. Those of a session are one
// [Set], which is an extension like any other.
package piext

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/feature/piext/children"
	"github.com/pith/pith/internal/feature/piext/packages"
	"github.com/pith/pith/internal/tool/output"
)

//go:embed host
var hostFiles embed.FS

// nodeHost starts Node for the first [Set] that needs it, and again after it has stopped.
type nodeHost struct {
	// Dir is pith's own folder.
	Dir       string
	Environ   []string
	Installer packages.Installer
	Children  *children.Server
	Notify    func(string)
	// Wake is called when the goroutine that drives the app should call [nodeHost.runJobs].
	Wake func()

	once sync.Once
	jobs chan func(context.Context)

	mu      sync.Mutex
	process *process
	sets    map[int]*Set
	latest  *Set
	lastID  int
	// generation changes when files must be read again.
	generation int
}

var errClosed = errors.New("pith is ending")

func (h *nodeHost) init() {
	h.once.Do(func() {
		h.jobs = make(chan func(context.Context), 64)
		h.sets = map[int]*Set{}
	})
}

var errNoNode = errors.New("extensions need Node.js 22.18 or later on PATH, on Linux or macOS")

// Check returns an error unless there is a Node.js that can run extensions.
func Check(ctx context.Context) error {
	if runtime.GOOS == "windows" || exec.CommandContext(ctx, "node", "-e", "process.exit(process.features.typescript ? 0 : 1)").Run() != nil {
		return errNoNode
	}
	return nil
}

// currentProcess returns the latest process, which may have stopped. It is nil if none has been started.
func (h *nodeHost) currentProcess() *process {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.process
}

// ensureProcess returns the process that is running. If there is none, it starts one, unless verify refuses.
func (h *nodeHost) ensureProcess(verify func() error) (*process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.process != nil && !h.process.hasFailed() {
		return h.process, nil
	}
	if _, err := exec.LookPath("node"); err != nil || runtime.GOOS == "windows" {
		return nil, errNoNode
	}
	if err := verify(); err != nil {
		return nil, fmt.Errorf("the project's extensions are not started: %w", err)
	}
	folder, err := h.unpack()
	if err != nil {
		return nil, err
	}
	environ, err := h.Children.Open(folder, h.Environ)
	if err != nil {
		return nil, fmt.Errorf("the agents that extensions start could not be kept under the session's rules: %w", err)
	}
	runtimes := jsonio.MustMarshal(object{"version": packages.PiVersion, "folders": h.Installer.Runtimes(os.Getenv("PATH"))})
	// By default, V8 lets its space for new objects grow by tens of megabytes while extensions load.
	options := []string{"node", "--disable-warning=ExperimentalWarning", "--max-semi-space-size=4"}
	printed := &noticeWriter{notify: h.Notify}
	p, err := startProcess(tether.Command{
		Argv:   append(options, filepath.Join(folder, "main.js"), string(runtimes)),
		Env:    environ,
		Stdout: printed,
		Stderr: printed,
	}, h.serve)
	if err != nil {
		return nil, err
	}
	p.servesChild = h.Children.Busy
	context.AfterFunc(p.lifetime, func() {
		if cause := context.Cause(p.lifetime); !errors.Is(cause, errClosed) {
			h.Notify(fmt.Sprintf("The extension host has stopped: %v. It is started again when it is needed.", cause))
		}
	})
	h.process = p
	return p, nil
}

// unpack writes the JavaScript of the host into a folder that is named after its digest, and returns that folder.
func (h *nodeHost) unpack() (string, error) {
	files, _ := fs.Sub(hostFiles, "host") // Embedded files can always be read.
	sum := sha256.New()
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := fs.ReadFile(files, name) // A folder adds nothing.
		sum.Write(data)
		return nil
	})
	folder := filepath.Join(h.Dir, "node", fmt.Sprintf("%.6x", sum.Sum(nil)))
	if disk.Exists(folder) {
		return folder, nil
	}
	return folder, packages.Build(folder, func(scratch string) error { return os.CopyFS(scratch, files) })
}

type installParams struct {
	Name string `json:"name"`
}

// install installs one of the packages that extensions get from pith, and returns its folder.
func (h *nodeHost) install(ctx context.Context, p installParams) (string, error) {
	return h.Installer.EnsureRuntime(ctx, p.Name)
}

// serve passes a call from the Node process to the set that it comes from.
func (h *nodeHost) serve(ctx context.Context, m message) (any, error) {
	h.mu.Lock()
	set := h.sets[m.SetID]
	latest := h.latest
	h.mu.Unlock()
	if set == nil && (strings.HasPrefix(m.Method, "ui.") || m.Method == "install") {
		set = latest
	}
	if set == nil {
		return nil, errors.New("its session has been replaced; use the context that withSession is given")
	}
	return set.serve(ctx, m)
}

// invalidateFiles has the next [Set] read its files again.
func (h *nodeHost) invalidateFiles() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.generation++
}

// runJobs does what extensions have asked of the goroutine that drives the app.
func (h *nodeHost) runJobs(ctx context.Context) {
	h.init()
	for len(h.jobs) > 0 {
		job := <-h.jobs
		job(ctx)
	}
}

// Close ends the process, and all that it has started.
func (h *nodeHost) Close() {
	if p := h.currentProcess(); p != nil {
		p.end(errClosed)
		<-p.exited
	}
}

// noticeWriter makes notices of what extensions print, which would otherwise spoil the screen or a protocol.
type noticeWriter struct {
	notify func(string)
}

func (p *noticeWriter) Write(data []byte) (int, error) {
	if text := strings.TrimSpace(plain.Text(string(data))); text != "" {
		p.notify(output.Prefix(text, 4000))
	}
	return len(data), nil
}
