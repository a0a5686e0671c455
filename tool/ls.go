package tool

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pith/pith/internal/sandbox/ignore"
)

const defaultLsLimit = 500

// Ls returns the tool that lists a folder.
func Ls() Tool {
	return Tool{
		Name:        "ls",
		Aliases:     []string{"LS"},
		Summary:     "List a folder",
		Description: "List a folder, dotfiles included. Folders end in /. What git ignores is only summed up.",
		Parameters: []byte(`{"type":"object","properties":{` +
			`"path":{"type":"string","description":"Default ."},` +
			`"limit":{"type":"integer","description":"Most entries; default 500"}}}`),
		Repair:   renaming(folderParameter()),
		ReadOnly: true,
		Run:      runLs,
	}
}

func runLs(ctx context.Context, call Call) (Result, error) {
	args, err := decode[struct {
		Path  string `json:"path"`
		Limit count  `json:"limit"`
	}](call)
	if err != nil {
		return Result{}, err
	}
	dir := cmp.Or(args.Path, ".")
	info, err := stat(ctx, call.Sandbox, dir)
	if err != nil {
		return Result{}, err
	}
	if !info.IsDir() {
		return Result{}, fmt.Errorf("%s is a file, not a folder; open it with read", dir)
	}
	entries, err := ignore.List(ctx, call.Sandbox, dir)
	if err != nil {
		return Result{}, err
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
	for _, entry := range slices.DeleteFunc(entries, func(e ignore.Entry) bool { return e.Ignored }) {
		if limit := args.Limit.or(defaultLsLimit); list.rows == limit {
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
	return list.result("(empty folder)"), nil
}
