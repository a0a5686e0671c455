package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

const (
	// MaxFile is the size of the largest file that is kept.
	MaxFile  = 2 << 20
	maxFiles = 200_000
	// settleTime is how long after a change a file could change again without its times showing it.
	settleTime = 2 * time.Second
	gitName    = ".git"
)

// errTooLarge is for a project that can have no checkpoints.
var errTooLarge = errors.New("the project is too large for them")

// scanOptions adjust a scan. With the zero value, it stores all that git does not ignore.
type scanOptions struct {
	// scope has paths that are looked at even in an ignored folder. If it is complete, no others are.
	scope *scope
	// followed has files that are kept although they are ignored.
	followed pathSet
	// earlier is the scan before a call. What it kept is kept and what it left out is left
	// out, under any name, so that a changed rule or a rename makes no file come or go.
	earlier *snapshot
	// dry stores no content.
	dry bool
}

// scanner holds the state of one scan.
type scanner struct {
	*Store
	scanOptions
	ctx context.Context
	// root keeps a link that appears meanwhile from leading out of the project.
	root   *os.Root
	host   sandbox.Sandbox
	denied func(string) bool
	// settled is the time before which a file must have changed for the index to trust its status.
	settled int64
	// leftOut has the kinds of what the earlier scan left out.
	leftOut     map[identity]string
	files, size int64
	result      *snapshot
}

// folderContext is what a scan knows about the folder whose entries it is adding.
type folderContext struct {
	dir   string
	rules ignore.Rules
	// repository is the top of the repository that the folder is in, with a slash at its end, or "" for the project's own.
	repository string
	// whole is set if all entries are looked at, and not only those on the way to what a call names.
	whole   bool
	ignored bool
	secret  bool
}

// scan reads the state of the files. The caller holds the lock.
func (s *Store) scan(ctx context.Context, opts scanOptions) (*snapshot, error) {
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s.loadIndex()
	sc := scanner{
		Store:       s,
		scanOptions: opts,
		ctx:         ctx,
		root:        root,
		host:        sandbox.NewHost(sandbox.HostOptions{Dir: s.Root}),
		denied:      func(string) bool { return false },
		settled:     time.Now().Add(-settleTime).UnixNano(),
		leftOut:     map[identity]string{},
		result:      &snapshot{states: map[string]state{}, unread: map[string]bool{}},
	}
	if s.Denied != nil {
		sc.denied = s.Denied()
	}
	if sc.scope == nil {
		sc.scope = &scope{}
	}
	if sc.earlier == nil {
		sc.earlier = &snapshot{}
	}
	for _, earlier := range sc.earlier.states {
		if earlier.leftOut() {
			sc.leftOut[earlier.ID] = earlier.Kind
		}
	}
	top := folderContext{dir: ".", rules: ignore.Above(ctx, sc.host, s.Root), whole: !sc.scope.complete}
	if err := sc.walk(top); err != nil {
		return nil, err
	}
	if sc.result.unread["."] {
		return nil, fmt.Errorf("%s cannot be listed", s.Root)
	}
	if s.index.stored == (status{}) { // Without its file, the index in memory would be dropped again.
		err = s.saveIndex()
	}
	return sc.result, err
}

func (sc *scanner) absolute(name string) string { return filepath.Join(sc.Root, name) }

func (sc *scanner) walk(at folderContext) error {
	if err := sc.ctx.Err(); err != nil {
		return err
	}
	names, ok := sc.list(at.dir)
	if !ok {
		sc.result.unread[at.dir] = true
		return nil
	}
	if slices.Contains(names, gitName) { // An outer repository's rules stop at an inner one.
		at.rules = ignore.OfRepository(sc.ctx, sc.host, sc.absolute(at.dir))
		at.repository = strings.TrimPrefix(at.dir+"/", "./")
	}
	if slices.Contains(names, ".gitignore") {
		at.rules = at.rules.With(string(readRegular(sc.absolute(at.dir+"/.gitignore"))), sc.absolute(at.dir))
	}
	for _, base := range names {
		name := path.Join(at.dir, base)
		inScope := at.whole || sc.scope.leadsTo(name)
		if name == gitName || !inScope {
			continue
		}
		if err := sc.add(at, name); err != nil {
			return err
		}
	}
	return nil
}

func (sc *scanner) list(dir string) (names []string, ok bool) {
	folder, err := sc.root.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	names, err = folder.Readdirnames(-1)
	return names, err == nil
}

func (sc *scanner) add(at folderContext, name string) error {
	absolute := sc.absolute(name)
	found, err := statusOf(absolute)
	if errors.Is(err, fs.ErrPermission) {
		sc.result.unread[at.dir] = true
	}
	if err != nil {
		return nil //nolint:nilerr // it has gone since the folder was listed, or it is unread
	}
	base := path.Base(name)
	isFolder := found.mode.IsDir()
	ignored := at.ignores(absolute, base, isFolder)
	isGitOrStore := isFolder && (base == gitName || absolute == filepath.Dir(filepath.Dir(sc.Dir)))
	hasSecretName := access.LooksSecret(base)
	earlierKind, wasLeftOut := sc.leftOut[found.toState("").ID]
	switch {
	case wasLeftOut:
		sc.result.states[name] = found.toState(earlierKind)
	case isGitOrStore, ignored && !sc.wanted(at, name, isFolder):
		sc.result.states[name] = found.toState(kindIgnored)
	case sc.denied(absolute), at.holdsSecret(base, isFolder, hasSecretName):
		sc.result.states[name] = found.toState(kindSkipped)
	case isFolder:
		sc.result.states[name] = found.toState(kindFolder)
		at.dir = name
		at.whole = at.whole || sc.scope.coversAllOf(name)
		at.ignored = ignored
		at.secret = at.secret || hasSecretName
		return sc.walk(at)
	default:
		if ignored && !sc.followed[name] && !sc.tracked(at, name) {
			sc.result.newlyIgnored = append(sc.result.newlyIgnored, name)
		}
		return sc.addFile(name, found)
	}
	return nil
}

// ignores reports whether an entry of the folder is ignored.
func (at folderContext) ignores(absolute, base string, isFolder bool) bool {
	if at.ignored || (isFolder && base == "node_modules") {
		return true
	}
	return base != gitName && at.rules.Ignores(absolute, isFolder)
}

// holdsSecret reports whether an entry of the folder must not be copied into the store.
// Source code is kept even beneath a folder such as src/secrets.
func (at folderContext) holdsSecret(base string, isFolder, hasSecretName bool) bool {
	if isFolder {
		return hasSecretName && !mayHoldCode(base)
	}
	return hasSecretName || (at.secret && !isCode(base))
}

// wanted reports whether an ignored file is kept all the same, or an ignored folder is entered.
func (sc *scanner) wanted(at folderContext, name string, isFolder bool) bool {
	earlier := sc.earlier.states[name]
	if isFolder {
		return earlier.Kind == kindFolder || sc.followed.leadsTo(name) || sc.scope.leadsInto(name) || sc.tracked(at, name)
	}
	return earlier.hasContent() || sc.followed[name] || sc.scope.file == name || sc.tracked(at, name)
}

// tracked reports whether git tracks the path, or one beneath it.
func (sc *scanner) tracked(at folderContext, name string) bool {
	return sc.trackedIn(sc.absolute(at.repository)).leadsTo(strings.TrimPrefix(name, at.repository))
}

// addFile stores a file. It skips one that is too large, cannot be read, or holds a private key.
func (sc *scanner) addFile(name string, found status) (err error) {
	sc.result.states[name] = found.toState(kindSkipped)
	if found.size > MaxFile {
		return nil
	}
	sc.files++
	sc.size += found.size
	if sc.files > maxFiles || sc.size > sc.MaxBytes/2 {
		return fmt.Errorf("%w: it has over %d files or %s that git does not ignore", errTooLarge, maxFiles, output.Size(sc.MaxBytes/2))
	}
	kept := found.toState(kindFile)
	if found.mode&fs.ModeSymlink != 0 {
		kept.Kind = kindLink
	}
	if cached := sc.index.files[name]; cached.Status == found.key() {
		kept.Hash = cached.Hash
		sc.result.states[name] = kept
		return nil
	}
	data, ok := readContent(sc.root, name, found.mode)
	switch {
	case !ok:
		return nil
	case sc.dry:
		kept.Hash = hashOf(data)
	default:
		kept.Hash, err = sc.put(data)
		if err != nil {
			return err
		}
		if found.changed < sc.settled {
			sc.index.files[name] = indexEntry{Status: found.key(), Hash: kept.Hash}
			sc.index.unsaved = true
		}
	}
	sc.result.states[name] = kept
	return nil
}

// readContent returns a file's content or a link's target, unless that may not be kept.
func readContent(root *os.Root, name string, mode fs.FileMode) (data []byte, ok bool) {
	if mode&fs.ModeSymlink != 0 {
		target, err := root.Readlink(name)
		return []byte(target), err == nil
	}
	if !mode.IsRegular() {
		return nil, false
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, MaxFile+1))
	return data, err == nil && len(data) <= MaxFile && !isPrivateKey(data)
}
