package checkpoint

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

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

// name returns the path as it is shown to the user. It is quoted if it could be mistaken for several, or holds what cannot be shown.
func (it *item) name() string {
	name := it.path
	if (it.now.isFolder() || it.to.isFolder()) && !it.now.hasContent() && !it.to.hasContent() {
		name += "/"
	}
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

// Diff shows the changes, the first of them in full up to about that many lines.
// If names are given, which are from [Plan.Doubted], it shows only those.
func (p *Plan) Diff(lines int, names ...string) string {
	const maxNamed = 50
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	items := slices.DeleteFunc(p.listed(), func(it *item) bool {
		unwanted := len(names) > 0 && !wanted[it.name()]
		return it.keepReason != 0 || unwanted
	})
	var b strings.Builder
	for _, it := range items[:min(len(items), maxNamed)] {
		diff := ""
		if lines > 0 && it.source == nil && !it.movesAway {
			diff = p.unified(it)
		}
		if size := strings.Count(diff, "\n"); size == 0 || size > lines {
			diff = it.action() + "\n"
		}
		lines -= strings.Count(diff, "\n")
		b.WriteString(diff)
	}
	if len(items) > maxNamed {
		b.WriteString("… and " + plain.Count(len(items)-maxNamed, "more file") + "\n")
	}
	return b.String()
}

// Actions says in a line for each file what the plan does to it. Names are as for [Plan.Diff].
func (p *Plan) Actions(names ...string) string { return p.Diff(0, names...) }

// Note tells the model what the plan has changed, for a conversation that is not taken back with the files.
func (p *Plan) Note() pith.Note {
	return pith.Note{Kind: "rewind", Text: "[The user has taken files back to an earlier state:]\n" + p.Actions()}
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
		diff := ""
		now, then, ok := p.texts(it)
		if ok && it.source == nil && !it.movesAway {
			diff = udiff.Unified(from, to, then, now)
		}
		b.WriteString(cmp.Or(diff, "Also changed: "+it.name()+"\n"))
	}
	return b.String()
}

// unified returns the item's unified diff, or "" for a file that is binary or large.
func (p *Plan) unified(it *item) string {
	now, then, ok := p.texts(it)
	if !ok {
		return ""
	}
	return udiff.Unified(it.name()+" (now)", it.name()+" (then)", now, then)
}

// texts returns the content that an item has and the one that it is to get, unless either is binary or large.
func (p *Plan) texts(it *item) (_, _ string, ok bool) {
	var now, then []byte
	if root, err := os.OpenRoot(p.store.Root); err == nil {
		defer root.Close()
		if data, ok := readContent(root, it.path, it.now.Mode); ok && it.now.hasContent() {
			now = data
		}
	}
	if it.to.hasContent() {
		then, _ = p.store.get(it.to.Hash) // Apply reports a damaged object.
	}
	if len(now)+len(then) >= 512<<10 || bytes.IndexByte(now, 0) >= 0 || bytes.IndexByte(then, 0) >= 0 {
		return "", "", false
	}
	return string(now), string(then), true
}
