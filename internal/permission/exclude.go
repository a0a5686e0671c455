package permission

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/shell"
)

// maxNamed bounds the files that the note about a search names.
const maxNamed = 5

// withoutBarred returns a script in which the searches leave out the files that rules of these kinds bar from
// reading, and a note for the model that says so. A script that would come upon no such file stays as it is.
func (j *judge) withoutBarred(script string, kinds ...access.Kind) (changed, note string, err error) {
	s := j.newSieve(access.Read, kinds...)
	if s == nil {
		return script, "", nil
	}
	ctx, cancel := context.WithTimeout(j.Ctx, searchTime)
	defer cancel()
	r := &scriptReader{judge: j}
	var insertions []shell.Insertion
	var names []string
	byName := false
	for c := range r.commands(shell.Parse(script, j.variables)) {
		c = r.expanded(c)
		if !c.CanExclude() {
			continue
		}
		more, left, err := r.excluding(ctx, s, c)
		if err != nil {
			const format = "%s was not run, since it could show files that a rule denies, and %w; give it a smaller folder"
			return "", "", fmt.Errorf(format, c.Program(), err)
		}
		insertions = append(insertions, more...)
		names = append(names, left...)
		excludesByPath := c.Program() == "git" || c.Program() == "find"
		if len(left) > 0 && !excludesByPath {
			byName = true
		}
	}
	return shell.Insert(script, insertions), noteOnExcluded(names, byName), nil
}

// excluding returns what keeps the barred files out of one command, and their names.
func (r *scriptReader) excluding(ctx context.Context, s *sieve, c shell.Command) (_ []shell.Insertion, names []string, _ error) {
	if git, ok := r.showingGit(c); ok {
		return r.excludingFromGit(ctx, s, git)
	}
	hits, err := r.shown(ctx, s, c, 0)
	_, unknown := errors.AsType[unknownError](err)
	if err != nil && !unknown { // The user has been asked about what is not known.
		return nil, nil, err
	}
	if len(hits) == 0 {
		return nil, nil, nil
	}
	var entries []shell.Entry
	for _, h := range hits {
		entries = append(entries, h.Entry)
		names = append(names, path.Clean(h.String()))
	}
	return c.Excluding(entries), names, nil
}

// noteOnExcluded keeps the model from taking a search that has left files out for proof that they hold nothing.
func noteOnExcluded(names []string, byName bool) string {
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	names = slices.Compact(names)
	list := plain.List(names, maxNamed)
	note := "Left out, since a rule denies reading it: " + plain.Visible(list) + "."
	if byName {
		note += " So is anything else of that name, unless you search it by itself."
	}
	return "\n[" + note + "]\n"
}
