package tool

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pith/pith/internal/tool/arguments"
)

const defaultFindLimit = 1000

type findArguments struct {
	Compact
	Pattern string          `json:"pattern" jsonschema:"Glob: *.go matches names at any depth, src/**/*.go matches paths"`
	Path    string          `json:"path,omitzero" jsonschema:"Folder to search; default ."`
	Limit   arguments.Count `json:"limit,omitzero" jsonschema:"Most results; default 1000"`
}

// Find returns the tool that finds files by name.
func Find() Tool {
	t := Func("find", "Find files and folders by glob. Returns paths relative to path. Skips what git ignores.", runFind)
	t.Aliases = []string{"Glob"}
	t.Summary = "Find files by name"
	t.Subject = arguments.PatternAndPath
	t.ReadOnly = true
	t.Repair = renaming(
		parameter{"pattern", "glob", "name", "query"},
		parameter{"path", "directory", "dir", "folder"},
		parameter{"limit", "maxResults"},
	)
	return t
}

func runFind(ctx context.Context, call Call, args findArguments) (Result, error) {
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
		if limit := args.Limit.Or(defaultFindLimit); list.rows == limit {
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
