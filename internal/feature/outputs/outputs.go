package outputs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

// savedOutputs ties the files of saved output on this machine to their sessions.
// Every other sandbox has a temporary folder of its own, which is removed with it.
type savedOutputs struct {
	// sessions maps each file that this process has made to that of its session, or to "".
	sessions sync.Map
	expiring sync.WaitGroup
}

// outputTag marks the files of a session. The id alone would not do, since a user can give one to several.
func outputTag(sessionPath, id string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(filepath.Base(sessionPath)+"\x00"+id)))
}

// track returns the host as a sandbox whose saved output belongs to the session in log.
func (s *savedOutputs) track(host sandbox.Sandbox, log *history.Log) sandbox.Sandbox {
	return &trackedHost{Sandbox: host, outputs: s, log: log}
}

type trackedHost struct {
	sandbox.Sandbox
	outputs *savedOutputs
	log     *history.Log
}

func (h *trackedHost) CreateTemp(ctx context.Context, pattern string) (io.WriteCloser, string, error) {
	pattern, isOutput := output.Tag(pattern, outputTag(h.log.Path(), h.log.Header().ID))
	file, path, err := h.Sandbox.CreateTemp(ctx, pattern)
	if err == nil && isOutput {
		h.outputs.sessions.Store(path, h.log.Path())
	}
	return file, path, err
}

// close removes the files of the sessions that are not stored.
func (s *savedOutputs) close() (err error) {
	s.expiring.Wait()
	for file, session := range s.sessions.Range {
		_, statErr := os.Stat(session.(string))
		if session == "" || errors.Is(statErr, fs.ErrNotExist) {
			err = errors.Join(err, output.Remove(file.(string)))
		}
	}
	return err
}
