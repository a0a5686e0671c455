package workspace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/sandbox"
)

// keepFile is the empty file that makes a folder exist in a sandbox without a shell.
const keepFile = ".keep"

// makeDir makes a folder and its parents. A sandbox has no method for that, so
// if it has no shell either, the folder is made by writing a file into it.
func makeDir(ctx context.Context, box sandbox.Sandbox, dir string) error {
	shellErr := run(ctx, box, "mkdir -p -- "+quote(dir))
	if shellErr == nil || ctx.Err() != nil {
		return shellErr
	}
	if info, err := box.Stat(ctx, dir); err == nil && info.IsDir() {
		return nil
	}
	if err := box.WriteFile(ctx, dir+"/"+keepFile, nil); err != nil {
		return errors.Join(shellErr, err)
	}
	return nil
}

// removeDir removes a folder. A sandbox without a shell cannot remove anything,
// so there the folder's files are emptied.
func removeDir(ctx context.Context, box sandbox.Sandbox, dir string) error {
	shellErr := run(ctx, box, "rm -rf -- "+quote(dir))
	if shellErr == nil || ctx.Err() != nil {
		return shellErr
	}
	if err := emptyFiles(ctx, box, dir); err != nil {
		return errors.Join(shellErr, err)
	}
	return nil
}

// emptyFiles truncates the regular files below dir. It follows no link, since that may lead to the user's files.
func emptyFiles(ctx context.Context, box sandbox.Sandbox, dir string) error {
	entries, err := box.ReadDir(ctx, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := dir + "/" + entry.Name()
		switch {
		case entry.IsDir():
			err = emptyFiles(ctx, box, name)
		case entry.Type().IsRegular():
			err = box.WriteFile(ctx, name, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// run runs a script, and takes any exit code but zero for an error.
func run(ctx context.Context, box sandbox.Sandbox, script string) error {
	var stderr strings.Builder
	code, err := box.Run(ctx, sandbox.Command{Script: script, Stderr: &stderr})
	if err == nil && code != 0 {
		err = fmt.Errorf("%s: exit code %d: %s", script, code, strings.TrimSpace(stderr.String()))
	}
	return err
}

// quote makes a path one word for the shell, which still expands a leading "~".
func quote(name string) string {
	if name == "~" {
		return name
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return "~/" + words.Quote(rest)
	}
	return words.Quote(name)
}
