package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/sandbox"
)

// checkPath refuses what can name no file of the sandbox.
func checkPath(name string) error {
	switch {
	case name == "":
		return errors.New("path is empty; name a file")
	case strings.HasPrefix(name, callctx.ManualPrefix):
		return fmt.Errorf("%s is in pith's manual, which only the read tool can open", name)
	}
	return nil
}

// stat is [sandbox.Sandbox.Stat] with errors that help a model find the file.
// It suggests other spellings and does not try them: the path that was allowed
// must be the one that is used.
func stat(ctx context.Context, box sandbox.Sandbox, name string) (fs.FileInfo, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	info, err := box.Stat(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if rest, ok := strings.CutPrefix(name, "@"); ok {
		return nil, fmt.Errorf("%s: %w; did you mean %s?", name, fs.ErrNotExist, rest)
	}
	if other := lookalike(ctx, box, name); other != "" {
		return nil, fmt.Errorf("%s: %w; did you mean %s?", name, fs.ErrNotExist, other)
	}
	return nil, fmt.Errorf("%s: %w (the working directory is %s)", name, fs.ErrNotExist, box.Dir())
}

// lookalike returns the one file beside name that differs from it only in case
// or in the kind of space or apostrophe, or "".
func lookalike(ctx context.Context, box sandbox.Sandbox, name string) string {
	plain := func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ToLower(r)
	}
	dir, base := path.Split(name)
	wanted := strings.Map(plain, base)
	found := ""
	entries, _ := box.ReadDir(ctx, dir+".")
	for _, entry := range entries {
		if entry.Name() != base && strings.Map(plain, entry.Name()) == wanted {
			if found != "" {
				return ""
			}
			found = dir + entry.Name()
		}
	}
	return found
}
