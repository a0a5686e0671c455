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
// In a sandbox without a shell, the files that should be gone are left empty.
func (v *View) WriteSkill(ctx context.Context, name string, files map[string]string) error {
	if err := v.prepare(ctx); err != nil {
		return err
	}
	dir := SkillDir(name)
	if parent, ok := asView(v.box); ok {
		// The parent's path policy is for the model, and must not stop this.
		err := parent.WriteSkill(ctx, name, files)
		if err == nil && len(files) > 0 {
			parent.allowChildSkill(dir)
		}
		return err
	}
	lock := skillLock(v.box.Dir() + dir)
	lock.Lock()
	defer lock.Unlock()

	_, err := v.box.Stat(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return v.writeFiles(ctx, dir, files)
	}
	if err != nil {
		return err
	}
	return v.replaceFiles(ctx, dir, files)
}

func skillLock(key string) *sync.Mutex {
	return &skillLocks[crc32.ChecksumIEEE([]byte(key))%uint32(len(skillLocks))]
}

// replaceFiles renews a skill's folder that exists, if pith wrote it and its files differ.
func (v *View) replaceFiles(ctx context.Context, dir string, files map[string]string) error {
	written, err := v.readMarker(ctx, dir)
	isForeign := errors.Is(err, fs.ErrNotExist)
	switch {
	case isForeign && len(files) == 0:
		return nil // Somebody has put their own skill in the place of the one to remove.
	case isForeign:
		return fmt.Errorf("%s is there already, and pith did not write it; give the skill another name", dir)
	case err != nil:
		return err
	case written == digestOf(files):
		return nil
	}
	if err := removeDir(ctx, v.box, dir); err != nil {
		return err
	}
	return v.writeFiles(ctx, dir, files)
}

// writeFiles writes the marker first and its digest last, so that a folder which is half written is known as pith's, and is renewed.
func (v *View) writeFiles(ctx context.Context, dir string, files map[string]string) error {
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
	return v.box.WriteFile(ctx, dir+marker, []byte(digestOf(files)))
}

func digestOf(files map[string]string) string {
	return fmt.Sprintf("%x", sha256.Sum256(jsonio.MustMarshal(files)))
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
