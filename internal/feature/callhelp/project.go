package callhelp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/base/vendored"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

const (
	// maxEntries bounds the walk through a project, and maxSearchedBytes the size of a file that is searched.
	maxEntries       = 2000
	maxSearchedBytes = 128 << 10
)

// textExtensions are those of the files that a model can be asked to read or to create.
const textExtensions = " py js mjs cjs jsx ts tsx go rs rb php java kt c h cc cpp hpp cs swift lua pl sh bash sql html css scss vue svelte " +
	"md rst txt csv tsv log json yaml yml toml ini cfg conf properties xml env gitignore dockerignore editorconfig "

// project searches the working directory for one survey. The model still has to read each file by a call, to which the rules apply.
type project struct {
	box sandbox.Sandbox
	// earlier are the files of the job before, which a request that names none is likely about.
	earlier []string
	// until is when the search ends.
	until time.Time

	listed   []string
	isListed bool
}

// files returns the first text files that are neither ignored nor hidden. The caller must not change the list.
func (p *project) files(ctx context.Context) []string {
	if p.isListed {
		return p.listed
	}
	p.isListed = true
	isShown := func(e ignore.Entry) bool {
		return !e.Ignored && !strings.HasPrefix(e.Name(), ".") && !vendored.IsFolder(e.Name())
	}
	count := 0
	for entry, err := range ignore.WalkInto(ctx, p.box, ".", isShown) {
		if err == nil && isShown(entry) && entry.Type().IsRegular() && isTextFile(entry.Path) {
			p.listed = append(p.listed, entry.Path)
		}
		count++
		if count == maxEntries || time.Now().After(p.until) {
			break
		}
	}
	return p.listed
}

// locate returns the file that a request names, perhaps without its folder, or "" if that is not one file.
// It also reports whether the project has anything by that name.
func (p *project) locate(ctx context.Context, name string) (file string, exists bool) {
	info, err := p.box.Stat(ctx, name)
	switch {
	case err == nil && info.Mode().IsRegular():
		return name, true
	case err == nil:
		return "", true
	}
	found := slices.DeleteFunc(slices.Clone(p.files(ctx)), func(other string) bool { return !strings.HasSuffix(other, "/"+name) })
	if len(found) == 1 {
		return found[0], true
	}
	return "", len(found) > 0
}

// text returns a file's text, or "" if it cannot be searched, or the time is up.
func (p *project) text(ctx context.Context, name string) string {
	if time.Now().After(p.until) || ctx.Err() != nil {
		return ""
	}
	text, _ := readText(ctx, p.box, name, maxSearchedBytes)
	return text
}

// having returns the files that have one of the clues.
func (p *project) having(ctx context.Context, c clues) []string {
	if len(c) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.files(ctx)), func(name string) bool { return len(c.metBy(p.text(ctx, name))) == 0 })
}

// naming returns those of the files that have a name just as it is written, and not as a part of another.
func (p *project) naming(ctx context.Context, files []string, name string) []string {
	if name == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.Contains(namePattern().FindAllString(p.text(ctx, file), -1), name)
	})
}

// fittest returns the files that fit the clues about as well as the best does, in the order of their fit.
func (p *project) fittest(ctx context.Context, files []string, c clues) []string {
	scores := map[string]float64{}
	var inTexts, inNames [][]string
	for _, name := range files {
		text := p.text(ctx, name)
		met := c.metBy(text)
		inTexts = append(inTexts, met)
		inNames = append(inNames, c.metBy(name))
		if len(met) > 0 && slices.ContainsFunc(strings.Split(text, "\n"), c.isDefinedIn) {
			scores[name] += nameWeight
		}
		if slices.Contains(p.earlier, name) {
			scores[name]++
		}
	}
	byText := c.scores(inTexts)
	byName := c.scores(inNames)
	best := 0.0
	for i, name := range files {
		scores[name] += byText[i] + 2*byName[i]
		best = max(best, scores[name])
	}
	fittest := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return scores[name] <= best/2 })
	slices.SortStableFunc(fittest, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return fittest
}

var errTooLarge = errors.New("the file is too large")

// readText returns a file's text with Unix line ends, or an error if it has over limit bytes.
func readText(ctx context.Context, box sandbox.Sandbox, name string, limit int) (string, error) {
	opened, err := box.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(textfile.Decoded(opened), int64(limit)+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > limit:
		return "", errTooLarge
	}
	return textfile.UnixLines(string(data)), nil
}

func isTextFile(name string) bool {
	return isIn(textExtensions, strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))) || isIn(" Makefile Dockerfile ", path.Base(name))
}
