package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/filename"
	"github.com/pith/pith/sandbox"
)

// checkPath refuses what can name no file of the sandbox.
func checkPath(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("path is empty; name a file")
	case strings.HasPrefix(name, callctx.ManualPrefix):
		return fmt.Errorf("%s is in pith's manual, which only the read tool can open", name)
	}
	return nil
}

// stat is [sandbox.Sandbox.Stat] with errors that help a model find the file.
// It suggests other paths and does not try them: the path that was allowed
// must be the one that is used.
func stat(ctx context.Context, box sandbox.Sandbox, name string) (fs.FileInfo, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	info, err := box.Stat(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if nearest := filename.Nearest(ctx, box, name); nearest != nil {
		return nil, fmt.Errorf("%s: %w; did you mean %s?", name, fs.ErrNotExist, strings.Join(nearest, " or "))
	}
	return nil, fmt.Errorf("%s: %w (the working directory is %s)", name, fs.ErrNotExist, box.Dir())
}

// checkNewPath refuses to make a file whose name is a slip for another.
func checkNewPath(ctx context.Context, box sandbox.Sandbox, name string) error {
	meant := filename.Meant(ctx, box, name)
	if meant == name {
		meant = filename.Twin(ctx, box, name)
	}
	if meant == "" {
		return nil
	}
	return fmt.Errorf("nothing was written: did you mean %s? If the name really is %q, first make the file with bash", meant, name)
}
