package tool

import (
	"cmp"
	"context"
	"fmt"
)

const defaultFindLimit = 1000

// Find returns the tool that finds files by name.
func Find() Tool {
	return Tool{
		Name:        "find",
		Aliases:     []string{"Glob"},
		Summary:     "Find files by name",
		Description: "Find files and folders by glob. Returns paths relative to path. Skips what git ignores.",
		Parameters: []byte(`{"type":"object","required":["pattern"],"properties":{` +
			`"pattern":{"type":"string","description":"Glob: *.go matches names at any depth, src/**/*.go matches paths"},` +
			`"path":{"type":"string","description":"Folder to search; default ."},` +
			`"limit":{"type":"integer","description":"Most results; default 1000"}}}`),
		Repair: renaming(parameter{"pattern", "glob", "name", "query"}, parameter{"path", "directory", "dir", "folder"},
			parameter{"limit", "maxResults"}),
		ReadOnly: true,
		Run:      runFind,
	}
}

func runFind(ctx context.Context, call Call) (Result, error) {
	args, err := decode[struct {
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
		Limit   count  `json:"limit"`
	}](call)
	if err != nil {
		return Result{}, err
	}
	t := tree{box: call.Sandbox, root: cmp.Or(args.Path, ".")}
	info, err := stat(ctx, t.box, t.root)
	if err != nil {
		return Result{}, err
	}
	if !info.IsDir() {
		return Result{}, fmt.Errorf("%s is a file; path must be a folder", t.root)
	}
	t.glob, err = parseGlob(ctx, t.box, t.root, args.Pattern)
	if err != nil {
		return Result{}, err
	}
	list := newListing(call)
	for entry := range t.entries(ctx) {
		if limit := args.Limit.or(defaultFindLimit); list.rows == limit {
			list.details.ResultLimitReached = limit
			list.noteLimit(limit)
			break
		}
		if !list.add(displayPath(entry)) {
			break
		}
	}
	if t.err != nil {
		return Result{}, t.err
	}
	t.explain(&list)
	return list.result("No files found"), nil
}
