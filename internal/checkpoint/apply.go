package checkpoint

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

var (
	// errChanged is for a path that is not as the plan found it.
	errChanged = errors.New("it has changed meanwhile")
	// errNotEmpty is for a folder that must go and still holds something.
	errNotEmpty = errors.New("the folder is not empty")
)

// applier carries out a plan. It looks at each path again just before it changes it,
// since the user may have saved the file while a question was open.
type applier struct {
	*Plan
	root *os.Root
	// current has the state that each item should have by now.
	current map[*item]state
	byPath  map[string]*item
	// steps has what was done. Each move is a step of its own, since it changes the paths of what it holds.
	steps []step
}

func newApplier(p *Plan) (*applier, error) {
	root, err := os.OpenRoot(p.store.Root)
	if err != nil {
		return nil, err
	}
	p.Settle()
	a := &applier{
		Plan:    p,
		root:    root,
		current: map[*item]state{},
		byPath:  map[string]*item{},
		steps:   []step{{Command: true}},
	}
	for _, it := range p.items {
		a.current[it] = it.now
		a.byPath[it.path] = it
	}
	return a, nil
}

// prepare makes sure that the store has all the content that will be written or lost. It returns the step that is intended.
func (a *applier) prepare() (step, error) {
	intended := step{Command: true}
	for _, it := range a.items {
		if it.keepReason != 0 {
			continue
		}
		if it.to.hasContent() {
			if _, err := a.store.get(it.to.Hash); err != nil {
				return step{}, err
			}
		}
		if data, ok := a.content(it.path, it.now); ok {
			if _, err := a.store.put(data); err != nil {
				return step{}, err
			}
		}
		intended.Changes = append(intended.Changes, change{Path: []byte(it.path), Before: it.now, After: it.to})
	}
	return intended, nil
}

// content returns a file's content, if it still has the hash that the state names.
func (a *applier) content(name string, s state) (data []byte, ok bool) {
	if !s.hasContent() {
		return nil, false
	}
	data, ok = readContent(a.root, name, s.Mode)
	return data, ok && hashOf(data) == s.Hash
}

// run tries the items again and again, since one may stand in the way of another. A move
// comes only when nothing else can be done, so that what is in a folder is restored first.
func (a *applier) run() error {
	pending := a.ordered()
	a.openFolders(pending)
	failures := map[*item]error{}
	allowMoves := false
	for len(pending) > 0 {
		count := len(pending)
		pending = slices.DeleteFunc(pending, func(it *item) bool {
			if it.source != nil && !allowMoves {
				return false
			}
			failures[it] = a.change(it)
			it.done = failures[it] == nil
			return it.done
		})
		stuck := len(pending) == count
		if stuck && allowMoves {
			break
		}
		allowMoves = stuck
	}
	var errs []error
	for _, it := range pending {
		err := failures[it]
		switch {
		case errors.Is(err, errNotEmpty) && !it.to.exists(): // The folder stays, since the plan may not remove what it holds.
		case errors.Is(err, errChanged), errors.Is(err, errNotEmpty):
			it.keepReason = ChangedMeanwhile
		default:
			errs = append(errs, fmt.Errorf("%s is not restored: %w", it.name(), err))
		}
	}
	const maxErrors = 10
	errs = errs[:min(len(errs), maxErrors)]
	return errors.Join(errors.Join(errs...), a.setFolderModes())
}

// ordered returns the items to change: first those that go, the deepest first, and then the others from the top.
func (a *applier) ordered() (items []*item) {
	for _, it := range slices.Backward(a.items) {
		if it.keepReason == 0 && !it.to.exists() {
			items = append(items, it)
		}
	}
	for _, it := range a.items {
		if it.keepReason == 0 && it.to.exists() {
			items = append(items, it)
		}
	}
	return items
}

// openFolders lets the owner write in the folders that the plan changes. setFolderModes closes them again.
func (a *applier) openFolders(items []*item) {
	for _, it := range items {
		if it.now.Kind == kindFolder && it.now.Mode&0o700 != 0o700 && !it.movesAway && a.check(it) == nil {
			_ = a.root.Chmod(it.path, it.now.Mode|0o700) // If this fails, changing the files inside reports an error.
		}
	}
}

// setFolderModes comes last, since a folder's mode may forbid writing in it.
func (a *applier) setFolderModes() (err error) {
	for _, it := range slices.Backward(a.items) {
		wanted := a.current[it]
		if wanted.Kind != kindFolder || wanted.Mode == 0 || it.keepReason != 0 {
			continue
		}
		found, statErr := a.status(it.path)
		if statErr == nil && found.inode == wanted.ID.Inode && found.mode != wanted.Mode {
			err = errors.Join(err, a.root.Chmod(it.path, wanted.Mode))
		}
	}
	return err
}

func (a *applier) status(name string) (status, error) {
	return statusOf(filepath.Join(a.store.Root, name))
}

// check returns errChanged unless the path is as the plan expects it by now. It never lets a change go through a link.
func (a *applier) check(it *item) error {
	for parent := range parents(it.path) {
		if found, err := a.status(parent); err == nil && !found.mode.IsDir() {
			return errChanged
		}
		// What belongs in a folder that is still to be made must not get into the one that has its place.
		above := a.byPath[parent]
		if above != nil && above.movesAway && above.to.Kind == kindFolder && !above.done {
			return errChanged
		}
	}
	want := a.current[it]
	found, err := a.status(it.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !want.exists():
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return errChanged
	case err != nil:
		return err
	case !want.hasContent():
		if found.inode != want.ID.Inode || found.mode.Type() != want.Mode.Type() || !want.exists() {
			return errChanged
		}
		return nil
	}
	if _, ok := a.content(it.path, want); !ok || found.mode != want.Mode {
		return errChanged
	}
	return nil
}

// change brings one path to its target.
func (a *applier) change(it *item) error {
	current := a.current[it]
	if it.movesAway && current.exists() {
		return errChanged // The item of its destination must move it away first.
	}
	if !current.exists() && !it.to.exists() {
		return nil
	}
	if it.source != nil {
		if err := a.check(it.source); err != nil {
			return err
		}
	}
	if err := a.check(it); err != nil {
		return err
	}
	bothFiles := current.hasContent() && it.to.hasContent()
	bothFolders := current.Kind == kindFolder && it.to.Kind == kindFolder
	inPlace := bothFiles || bothFolders
	if current.exists() && !inPlace {
		if err := a.remove(it); err != nil {
			return err
		}
	}
	if !it.to.exists() {
		return nil
	}
	if err := a.makeParent(it.path); err != nil {
		return err
	}
	switch {
	case it.source != nil:
		return a.move(it)
	case it.to.Kind == kindFolder && inPlace:
		return a.noteArrival(it)
	case it.to.Kind == kindFolder:
		return a.makeFolder(it)
	}
	return a.write(it)
}

// makeParent makes the missing folders above a path, unless the plan has one of them too, and will give it its mode.
func (a *applier) makeParent(name string) error {
	for _, parent := range slices.Backward(slices.Collect(parents(name))) {
		if _, err := a.status(parent); err == nil {
			continue
		}
		above := a.byPath[parent]
		if above != nil && above.keepReason == 0 && above.to.isFolder() && !above.done {
			return errChanged
		}
		if err := a.makeFolder(&item{path: parent, to: state{Kind: kindFolder}}); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) remove(it *item) error {
	err := a.root.Remove(it.path)
	if errors.Is(err, fs.ErrExist) {
		return errNotEmpty
	}
	if err == nil {
		a.note(it, state{})
	}
	return err
}

func (a *applier) makeFolder(it *item) error {
	mode := fs.FileMode(0o700)
	if it.to.Mode == 0 {
		mode = 0o777
	}
	if err := a.root.Mkdir(it.path, mode); err != nil {
		return err
	}
	return a.noteArrival(it)
}

func (a *applier) move(it *item) error {
	found, err := a.status(it.source.path)
	if err != nil {
		return err
	}
	if err := a.root.Rename(it.source.path, it.path); err != nil {
		return err
	}
	moved := found.toState(it.to.Kind)
	a.steps = append(a.steps, step{Command: true})
	a.current[it.source] = moved
	a.note(it.source, state{})
	a.note(it, moved)
	a.steps = append(a.steps, step{Command: true})
	return nil
}

func (a *applier) write(it *item) error {
	data, err := a.store.get(it.to.Hash)
	if err != nil {
		return err
	}
	temporary := path.Join(path.Dir(it.path), ".pith-"+rand.Text())
	err = a.create(temporary, it.to, data)
	if err == nil {
		err = a.root.Rename(temporary, it.path)
	}
	if err != nil {
		_ = a.root.Remove(temporary) // The file may never have been made.
		return err
	}
	return a.noteArrival(it)
}

// create makes a new link or file with this content.
func (a *applier) create(name string, target state, data []byte) error {
	if target.Kind == kindLink {
		return a.root.Symlink(string(data), name)
	}
	if err := a.root.WriteFile(name, data, 0o600); err != nil {
		return err
	}
	return a.root.Chmod(name, target.Mode)
}

// noteArrival notes that a path has reached its target, with the identity that it has now.
func (a *applier) noteArrival(it *item) error {
	found, err := a.status(it.path)
	if err != nil {
		return err
	}
	arrived := found.toState(it.to.Kind)
	arrived.Hash = it.to.Hash
	if it.to.Kind == kindFolder && it.to.Mode != 0 {
		arrived.Mode = it.to.Mode
	}
	a.note(it, arrived)
	return nil
}

func (a *applier) note(it *item, after state) {
	last := &a.steps[len(a.steps)-1]
	doubt := max(it.doubt, it.undoneDoubt)
	last.Changes = append(last.Changes, change{
		Path:   []byte(it.path),
		Before: a.current[it],
		After:  after,
		Doubt:  doubt,
	})
	a.current[it] = after
}
