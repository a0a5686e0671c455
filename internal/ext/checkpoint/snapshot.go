package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pith/pith/internal/ext/permission"
	"github.com/pith/pith/internal/ignore"
	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/output"
	"github.com/pith/pith/sandbox"
)

const (
	// MaxFile is the size of the largest file that is kept.
	MaxFile  = 2 << 20
	maxFiles = 200_000
	// settleTime is how long after a change a file could change again without its times showing it.
	settleTime = 2 * time.Second
)

// errTooLarge is for a project that can have no checkpoints.
var errTooLarge = errors.New("the project is too large for them")

// scan is one snapshot in the making.
type scan struct {
	*Store
	// root keeps a link that appears meanwhile from leading out of the project.
	root        *os.Root
	denied      func(string) bool
	settled     int64
	old, index  map[string]known
	files, size int64
	// open holds the listings of the folders that the walk is in, the top first.
	open [][]entry
}

// snapshot stores the files as they are, and returns the hash of the top listing. The caller holds the lock.
func (s *Store) snapshot(ctx context.Context) (tree string, err error) {
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	sc := scan{Store: s, root: root, denied: s.Denied(), settled: time.Now().Add(-settleTime).UnixNano(), old: s.readIndex(), index: map[string]known{}, open: [][]entry{nil}}
	for found, walkErr := range ignore.Walk(ctx, sandbox.NewHost(sandbox.HostOptions{Dir: s.Root}), ".") {
		if walkErr != nil && found.DirEntry == nil {
			return "", walkErr
		}
		if err := sc.add(found, walkErr); err != nil {
			return "", err
		}
	}
	if err := sc.leave(1); err != nil {
		return "", err
	}
	if !maps.Equal(sc.index, sc.old) {
		err = s.writeIndex(sc.index)
	}
	tree, putErr := s.put(jsonio.MustMarshal(sc.open[0]))
	return tree, errors.Join(err, putErr)
}

// leave stores the listings of the folders that are deeper than depth.
func (sc *scan) leave(depth int) (err error) {
	for n := len(sc.open); n > depth && err == nil; n-- {
		parent := sc.open[n-2]
		parent[len(parent)-1].Hash, err = sc.put(jsonio.MustMarshal(sc.open[n-1]))
		sc.open = sc.open[:n-1]
	}
	return err
}

func (sc *scan) add(found ignore.Entry, unreadable error) (err error) {
	depth := strings.Count(found.Path, "/") + 1
	if depth > len(sc.open) {
		return nil // it is in a folder that is left out
	}
	if err := sc.leave(depth); err != nil {
		return err
	}
	listing := &sc.open[depth-1]
	e, absolute := entry{Name: []byte(found.Name()), Kind: kindSkipped}, filepath.Join(sc.Root, found.Path)
	switch {
	case unreadable != nil: // the folder comes a second time
		(*listing)[len(*listing)-1] = e
		return nil //nolint:nilerr // it is left out
	case found.Ignored, found.IsDir() && (found.Name() == "node_modules" || absolute == filepath.Dir(filepath.Dir(sc.Dir))):
		e.Kind = kindIgnored
	case permission.LooksSecret(path.Base(found.Path)), sc.denied(absolute):
	case found.IsDir():
		e.Kind = kindFolder
	case found.Type()&fs.ModeSymlink != 0:
		if target, readErr := sc.root.Readlink(found.Path); readErr == nil {
			e.Kind = kindLink
			e.Hash, err = sc.put([]byte(target))
		}
	case found.Type().IsRegular():
		err = sc.addFile(&e, found.Path, absolute)
	}
	if *listing = append(*listing, e); e.Kind == kindFolder {
		sc.open = append(sc.open, nil)
	}
	return err
}

// addFile leaves a file skipped that is too large, cannot be read, or holds a private key.
func (sc *scan) addFile(e *entry, name, absolute string) (err error) {
	now, mode, statErr := statusOf(absolute)
	if statErr != nil || now[0] > MaxFile {
		return nil //nolint:nilerr // see above
	}
	if sc.files, sc.size = sc.files+1, sc.size+now[0]; sc.files > maxFiles || sc.size > sc.MaxBytes/2 {
		return fmt.Errorf("%w: it has over %d files or %s that git does not ignore", errTooLarge, maxFiles, output.Size(sc.MaxBytes/2))
	}
	k := sc.old[name]
	if k.Status != now {
		data, ok := sc.read(name)
		if !ok {
			return nil
		}
		if k.Hash, err = sc.put(data); err != nil {
			return err
		}
	}
	if e.Kind, e.Mode, e.Hash = kindFile, mode, k.Hash; now[2] < sc.settled {
		sc.index[name] = known{now, k.Hash}
	}
	return nil
}

func (sc *scan) read(name string) (data []byte, ok bool) {
	file, err := sc.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, MaxFile+1))
	firstLine, _, _ := strings.Cut(string(data[:min(len(data), 80)]), "\n")
	return data, err == nil && len(data) <= MaxFile && (!strings.HasPrefix(firstLine, "-----BEGIN") || !strings.Contains(firstLine, "PRIVATE KEY"))
}
