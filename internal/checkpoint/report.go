package checkpoint

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
)

// Report names what a plan has changed and what it has left. A folder is named only if nothing in it is.
type Report struct {
	// Moved has entries such as "dataset/ to data/".
	Restored, Removed, Moved []string
	Left                     map[Reason][]string
}

// Changed counts what is restored, removed or moved.
func (r Report) Changed() int { return len(r.Restored) + len(r.Removed) + len(r.Moved) }

// Report says what [Keeper.Apply] did. Before that, it has only the files that are sure to be left.
func (p *Plan) Report() Report {
	r := Report{Left: map[Reason][]string{}}
	for _, it := range p.listed() {
		switch {
		case it.keepReason != 0:
			r.Left[it.keepReason] = append(r.Left[it.keepReason], it.name())
		case !it.done:
		case it.source != nil:
			r.Moved = append(r.Moved, it.source.name()+" to "+it.name())
		case it.to.exists():
			r.Restored = append(r.Restored, it.name())
		default:
			r.Removed = append(r.Removed, it.name())
		}
	}
	return r
}

// listed returns the items that the user is told of. It omits the place that a move
// leaves empty, and the folders that come and go with the files in them.
func (p *Plan) listed() []*item {
	holdsMore := map[string]bool{}
	for _, it := range p.items {
		for parent := range parents(it.path) {
			holdsMore[parent] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(p.items), func(it *item) bool {
		if it.movesAway && !it.to.exists() {
			return true
		}
		removesFolder := it.now.Kind == kindFolder && !it.to.exists()
		makesFolder := it.to.Kind == kindFolder && !it.now.exists()
		return (removesFolder || makesFolder) && holdsMore[it.path]
	})
}

// name returns the path as it is shown to the user.
func (it *item) name() string {
	name := it.path
	if (it.now.isFolder() || it.to.isFolder()) && !it.now.hasContent() && !it.to.hasContent() {
		name += "/"
	}
	return shown(name)
}

// shown quotes a path if it could be mistaken for several, or holds what cannot be shown.
func shown(name string) string {
	needsQuotes := func(r rune) bool { return r == ',' || r == '"' || !strconv.IsPrint(r) }
	if !utf8.ValidString(name) || strings.ContainsFunc(name, needsQuotes) {
		return strconv.Quote(name)
	}
	return name
}

// Files counts the files that the plan changes if all are allowed.
func (p *Plan) Files() (n int) {
	for _, it := range p.listed() {
		if it.keepReason == 0 {
			n++
		}
	}
	return n
}

// maxNamed is how many files a question or a note names.
const maxNamed = 50

// changing returns the first few of the items that the plan changes, and counts the rest.
// If names are given, which are from [Plan.Doubted], it takes only those.
func (p *Plan) changing(names []string) (items []*item, more int) {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	items = slices.DeleteFunc(p.listed(), func(it *item) bool {
		unwanted := len(names) > 0 && !wanted[it.name()]
		return it.keepReason != 0 || unwanted
	})
	return items[:min(len(items), maxNamed)], max(0, len(items)-maxNamed)
}

// Diffs shows what the plan does to its first files. If names are given, which are from [Plan.Doubted], it shows only those.
func (p *Plan) Diffs(names ...string) (diffs []pith.FileDiff) {
	items, more := p.changing(names)
	contents := comparer{store: p.store, mask: p.store.Mask, quick: true}
	for _, it := range items {
		file := File{Path: it.path, name: it.name(), before: it.now, after: it.to}
		if it.source != nil {
			file.From = it.source.path
			file.before = it.source.now
		}
		contents.compare(&file)
		diffs = append(diffs, file.Diff())
	}
	shorten(diffs)
	if more > 0 {
		diffs = append(diffs, pith.FileDiff{Path: "… and " + plain.Count(more, "more file")})
	}
	return diffs
}

// maxAsked is how many bytes of patches a question holds.
const maxAsked = 256 << 10

// shorten cuts the longest patches until all fit into a question. What a short one does not need goes to the longer ones.
func shorten(diffs []pith.FileDiff) {
	var bySize []*pith.FileDiff
	for i := range diffs {
		bySize = append(bySize, &diffs[i])
	}
	slices.SortStableFunc(bySize, func(a, b *pith.FileDiff) int { return len(a.Patch) - len(b.Patch) })
	room := maxAsked
	for i, diff := range bySize {
		share := room / (len(bySize) - i)
		if len(diff.Patch) > share {
			diff.Patch = diff.Patch[:strings.LastIndexByte(diff.Patch[:share], '\n')+1]
			diff.Note = strings.TrimPrefix(diff.Note+", too long to show whole", ", ")
		}
		room -= len(diff.Patch)
	}
}

// Actions says in a line for each file what the plan does to it. Names are as for [Plan.Diffs].
func (p *Plan) Actions(names ...string) string { return p.describe(names, (*item).action) }

// Note tells the model what the plan has changed, for a conversation that is not taken back with the files.
// It states facts, since a model takes "restore a.go" for an order.
func (p *Plan) Note() pith.Note {
	const opening = "[For your information: the user has taken files back to an earlier state, on purpose. " +
		"That is done, and needs nothing from you. What you have seen of these files is out of date:\n"
	return pith.Note{Kind: "rewind", Text: opening + p.describe(nil, (*item).outcome) + "]"}
}

func (p *Plan) describe(names []string, line func(*item) string) string {
	items, more := p.changing(names)
	var b strings.Builder
	for _, it := range items {
		b.WriteString(line(it) + "\n")
	}
	if more > 0 {
		b.WriteString("… and " + plain.Count(more, "more file") + "\n")
	}
	return b.String()
}

func (it *item) outcome() string {
	switch {
	case it.source != nil:
		return it.source.name() + " is now at " + it.name()
	case !it.to.exists():
		return it.name() + " no longer exists"
	case !it.now.exists():
		return it.name() + " exists again"
	}
	return it.name() + " is as it was earlier"
}

func (it *item) action() string {
	switch {
	case it.source != nil:
		return "move " + it.source.name() + " to " + it.name()
	case it.to.exists():
		return "restore " + it.name()
	}
	return "remove " + it.name()
}

// Work returns the changes that the plan takes back without asking, as a patch that would make them again.
// It names a file that is binary, large or moved. It must be called before the plan is applied.
func (p *Plan) Work() string {
	const maxWork = 512 << 10
	contents := comparer{store: p.store}
	var b strings.Builder
	for _, it := range p.listed() {
		if it.keepReason != 0 || it.doubt != 0 {
			continue
		}
		from := "a/" + it.path
		if !it.to.exists() {
			from = "/dev/null"
		}
		to := "b/" + it.path
		if !it.now.exists() {
			to = "/dev/null"
		}
		file := File{Path: it.path, before: it.to, after: it.now}
		if it.source == nil && !it.movesAway {
			contents.compare(&file)
		}
		if file.Hunks == "" || len(file.Hunks) > maxWork {
			b.WriteString("Also changed: " + it.name() + "\n")
		} else {
			b.WriteString("--- " + from + "\n+++ " + to + "\n" + file.Hunks)
		}
	}
	return b.String()
}
