package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/internal/tool/arguments"
)

const defaultLsLimit = 500

type lsArguments struct {
	Compact
	Path  string          `json:"path,omitzero" jsonschema:"Default ."`
	Limit arguments.Count `json:"limit,omitzero" jsonschema:"Most entries; default 500"`
}

// Ls returns the tool that lists a folder.
func Ls() Tool {
	t := Func("ls", "List a folder, dotfiles included. Folders end in /. What git ignores is only summed up.", runLs)
	t.Aliases = []string{"LS"}
	t.Summary = "List a folder"
	t.Subject = arguments.Path
	t.ReadOnly = true
	t.Repair = repairLs
	return t
}

// repairLs renames parameters, and drops arguments that ask for what ls does anyway.
func repairLs(given json.RawMessage) json.RawMessage {
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		rename(*args, folderParameter())
		dropDefault(args, parameter{"recursive"}, "false")
		dropDefault(args, parameter{"depth", "maxDepth"}, "1")
		dropDefault(args, parameter{"all", "showHidden", "includeHidden"}, "true")
	})
}

func runLs(ctx context.Context, call Call, args lsArguments) (Result, error) {
	dir := cmp.Or(args.Path, ".")
	info, err := stat(ctx, call.Sandbox, dir)
	if err != nil {
		return Result{}, err
	}
	if !info.IsDir() {
		return Result{}, fmt.Errorf("%s is a file, not a folder; open it with read", dir)
	}
	list, err := listFolder(ctx, call, dir, 0, args.Limit.Or(defaultLsLimit))
	if err != nil {
		return Result{}, err
	}
	return list.result("(empty folder)"), nil
}

// listFolder returns up to limit entries, after it has skipped some.
func listFolder(ctx context.Context, call Call, dir string, skip, limit int) (*listing, error) {
	entries, err := ignore.List(ctx, call.Sandbox, dir)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b ignore.Entry) int {
		return cmp.Compare(strings.ToLower(a.Path), strings.ToLower(b.Path))
	})
	var hidden omitted
	for _, entry := range entries {
		if entry.Ignored {
			hidden.add(displayPath(entry))
		}
	}
	list := newListing(call)
	entries = slices.DeleteFunc(entries, func(e ignore.Entry) bool { return e.Ignored })
	for _, entry := range entries[min(skip, len(entries)):] {
		if list.rows == limit {
			list.details.EntryLimitReached = limit
			list.noteLimit(limit)
			break
		}
		row := displayPath(entry)
		if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := call.Sandbox.Stat(ctx, dir+"/"+entry.Path); err == nil && target.IsDir() {
				row += "/"
			}
		}
		if !list.add(row) {
			break
		}
	}
	if hidden.count > 0 {
		list.note("%d ignored by git: %s", hidden.count, &hidden)
	}
	return &list, nil
}
