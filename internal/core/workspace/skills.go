package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/sandbox"
)

// marker is the file by which pith knows a skill's folder as its own. Once that is whole, it holds a digest of the files.
const marker = "/.written-by-pith"

// skillLocks keep sessions that share a sandbox from writing one skill at once.
var skillLocks [64]sync.Mutex

// SkillDir returns where a skill that is given as data is written.
func SkillDir(name string) string { return "~/.agents/skills/" + name }

// WriteSkill makes a skill's folder hold exactly these files. With none, it removes the folder.
func (v *View) WriteSkill(ctx context.Context, name string, files map[string]string) error {
	if err := v.prepare(ctx); err != nil {
		return err
	}
	dir := SkillDir(name)
	if parent, ok := asView(v.box); ok { // its path policy is for the model, and not for this
		err := parent.WriteSkill(ctx, name, files)
		if err == nil && len(files) > 0 {
			parent.lendGuest(dir)
		}
		return err
	}
	lock := &skillLocks[int(crc32.ChecksumIEEE([]byte(v.box.Dir()+dir))%uint32(len(skillLocks)))]
	lock.Lock()
	defer lock.Unlock()

	digest := fmt.Sprintf("%x", sha256.Sum256(jsonio.MustMarshal(files)))
	if _, err := v.box.Stat(ctx, dir); err == nil {
		switch marked, err := v.readMarker(ctx, dir); {
		case errors.Is(err, fs.ErrNotExist) && len(files) == 0:
			return nil // somebody has put their own in its place
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s is there already, and pith did not write it; give the skill another name", dir)
		case err != nil, marked == digest:
			return err
		}
		if err := run(ctx, v.box, "rm -rf -- "+quote(dir)); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(files) == 0 {
		return nil
	}
	if err := v.box.WriteFile(ctx, dir+marker, nil); err != nil {
		return err
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if err := v.box.WriteFile(ctx, dir+"/"+file, []byte(files[file])); err != nil {
			return err
		}
	}
	return v.box.WriteFile(ctx, dir+marker, []byte(digest))
}

// asView returns the view that box is, also beneath the wrapper with which a session masks secrets.
func asView(box sandbox.Sandbox) (*View, bool) {
	if wrapper, ok := box.(interface{ Unwrap() sandbox.Sandbox }); ok {
		box = wrapper.Unwrap()
	}
	view, ok := box.(*View)
	return view, ok
}

func (v *View) readMarker(ctx context.Context, dir string) (string, error) {
	file, err := v.box.Open(ctx, dir+marker)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 2*sha256.Size))
	return string(text), err
}
