package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool/internal/search"
)

const (
	defaultGrepLimit = 100
	// maxGrepContext leaves room for the match within the usual caps, and
	// shrinks with them.
	maxGrepContext = 100
	// Files are searched grepBatch at a time, in parallel, and reported in order.
	grepBatch       = 128
	maxGrepParallel = 8
)

type grepArguments struct {
	Compact
	Pattern    string          `json:"pattern" jsonschema:"Regular expression (RE2)"`
	Path       string          `json:"path,omitzero" jsonschema:"File or folder; default ."`
	Glob       string          `json:"glob,omitzero" jsonschema:"Only these files, as in *.go or src/**/*.go"`
	IgnoreCase bool            `json:"ignoreCase,omitzero"`
	Literal    bool            `json:"literal,omitzero" jsonschema:"The pattern is plain text"`
	Context    arguments.Count `json:"context,omitzero" jsonschema:"Lines to show around each match"`
	Limit      arguments.Count `json:"limit,omitzero" jsonschema:"Most matches; default 100"`
}

// Grep returns the tool that searches the content of files.
func Grep() Tool {
	const description = "Search files for lines that match. Returns file:line: text, with files relative to path. " +
		"Skips binary files and what git ignores."
	t := Func("grep", description, runGrep)
	t.Aliases = []string{"Grep"}
	t.ParameterAliases = map[string]string{"ignoreCase": "-i"}
	t.Summary = "Search file contents"
	t.Subject = arguments.PatternAndPath
	t.ReadOnly = true
	t.Repair = repairGrep
	return t
}

// repairGrep renames parameters, and drops arguments that ask for what grep does anyway.
func repairGrep(given json.RawMessage) json.RawMessage {
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		rename(*args,
			parameter{"pattern", "regex", "query"},
			folderParameter(),
			parameter{"glob", "include"},
			parameter{"ignoreCase", "caseInsensitive", "i"},
			parameter{"context", "contextLines", "C"},
			parameter{"limit", "maxResults", "headLimit"},
		)
		dropDefault(args, parameter{"recursive", "n", "lineNumbers", "caseSensitive"}, "true")
		dropDefault(args, parameter{"outputMode"}, "content")
	})
}

func runGrep(ctx context.Context, call Call, args grepArguments) (Result, error) {
	matcher, err := search.Compile(args.Pattern, args.Literal, args.IgnoreCase)
	if err != nil {
		return Result{}, err
	}
	g := grep{
		tree:  tree{box: call.Sandbox, root: cmp.Or(args.Path, ".")},
		limit: args.Limit.Or(defaultGrepLimit),
		list:  newListing(call),
	}
	g.context = min(args.Context.Or(0), maxGrepContext*g.list.maxBytes/output.MaxBytes)
	for range min(runtime.GOMAXPROCS(0), maxGrepParallel) {
		// One match or line more than can be shown tells that there are more.
		g.searchers = append(g.searchers,
			&search.Searcher{
				Matcher:    matcher,
				Context:    g.context,
				MaxMatches: g.limit + 1,
				MaxLines:   output.MaxLines + 1,
			})
	}
	info, err := stat(ctx, g.box, g.root)
	if err != nil {
		return Result{}, err
	}
	if info.IsDir() {
		err = g.searchTree(ctx, args.Glob)
	} else {
		err = g.searchRootFile(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	if g.list.details.LinesTruncated {
		g.list.note("Lines are cut to %d characters.", search.MaxWidth)
	}
	g.explain(&g.list)
	return g.list.result("No matches found"), nil
}

// grep is one search.
type grep struct {
	tree
	searchers      []*search.Searcher
	limit, context int

	list    listing
	matches int
}

func (g *grep) searchRootFile(ctx context.Context) error {
	lines, err := searchFile(ctx, g.box, g.root, g.searchers[0])
	if err != nil && len(lines) == 0 {
		return fmt.Errorf("cannot search %s: %w", g.root, err)
	}
	if g.report(filepath.Base(g.root), lines) && err != nil {
		g.list.note("The rest was not searched: %v.", err)
	}
	return ctx.Err()
}

func (g *grep) searchTree(ctx context.Context, pattern string) (err error) {
	g.glob, err = parseGlob(ctx, g.box, g.root, pattern)
	if err != nil {
		return err
	}
	var batch []string
	for entry := range g.entries(ctx) {
		if entry.Type().IsRegular() {
			batch = append(batch, entry.Path)
		}
		if len(batch) == grepBatch {
			if !g.searchBatch(ctx, batch) {
				return ctx.Err()
			}
			batch = batch[:0]
		}
	}
	g.searchBatch(ctx, batch)
	return cmp.Or(g.err, ctx.Err())
}

// searchBatch reports whether there is room for more.
func (g *grep) searchBatch(ctx context.Context, names []string) bool {
	found := make([][]search.Line, len(names))
	errs := make([]error, len(names))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for _, searcher := range g.searchers {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(names); i = int(taken.Add(1)) - 1 {
				found[i], errs[i] = searchFile(ctx, g.box, g.root+"/"+names[i], searcher)
			}
		})
	}
	workers.Wait()
	for i, name := range names {
		if errs[i] != nil && !errors.Is(errs[i], search.ErrBinary) {
			g.unread.add(name)
		}
		if !g.report(name, found[i]) {
			return false
		}
	}
	return true
}

func searchFile(ctx context.Context, box sandbox.Sandbox, name string, searcher *search.Searcher) ([]search.Line, error) {
	file, err := box.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return searcher.Search(ctx, file)
}

// report adds a file's lines to the result, and says whether there is room for
// more.
func (g *grep) report(name string, lines []search.Line) bool {
	contextEnd := 0
	for _, line := range lines {
		if g.matches == g.limit && (line.IsMatch || line.Number > contextEnd) {
			g.list.details.MatchLimitReached = g.limit
			g.list.noteLimit(g.limit)
			return false
		}
		mark := '-'
		if line.IsMatch {
			mark = ':'
			contextEnd = line.Number + g.context
			g.matches++
		}
		if !g.list.add(fmt.Sprintf("%s%c%d%[2]c %[4]s", name, mark, line.Number, line.Text)) {
			return false
		}
		g.list.details.LinesTruncated = g.list.details.LinesTruncated || line.Clipped
	}
	return true
}
