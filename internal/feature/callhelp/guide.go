package callhelp

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/internal/provider/written"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

const (
	// A file is given whole up to this size. Beyond it, that takes too long.
	maxRewriteBytes = 4 << 10
	maxRewriteLines = 150
	// maxTries bounds the rewrites of one job, and also its forced edits.
	maxTries = 3
	// steadyTemperature is for a first try. A later one has the server's own, so that it can turn out otherwise.
	steadyTemperature = 0.2
)

// guide leads a weak model through one job: it reads the files first, and then changes them.
// Once its tries are used up, the model is left to itself.
type guide struct {
	survey
	box     sandbox.Sandbox
	request string
	tools   written.Tools
	// wantsChange is false for a job that only needs its files read.
	wantsChange bool
	// isStrict has the model answer once it has made its change. Otherwise it can then show that it needs no guide.
	isStrict bool

	// tried holds the paths that the model has called read for, and read those of the files that it got.
	tried, read []string
	// looks and tries count the replies that were constrained to a read and to a change.
	looks, tries int
	// step is the one of them that the reply on its way adds to, or nil. A request that fails does not count.
	step *int
	// rewrite is what the model has been asked to give whole, until it has answered.
	rewrite *rewrite
	// complaint says what was wrong with the latest rewrite, and redo names the files that it concerns.
	complaint string
	redo      []string
	// changed says that a file has been changed, and hasRewritten that the model has been asked for whole files.
	changed, hasRewritten bool
}

// next returns the constraint for the next reply, or nil.
func (g *guide) next() *constraint.Reply {
	g.step = nil
	if g.rewrite != nil {
		return &constraint.Reply{Grammar: g.rewrite.grammar(), Temperature: temperatureFor(g.tries - 1)}
	}
	if paths := g.pathsToRead(); len(paths) > 0 {
		g.step = &g.looks
		choice := jsonio.Member{Key: "path", Value: jsonio.MustMarshal(map[string]any{"enum": paths})}
		read := llm.ToolSpec{Name: "read", Parameters: constraint.Object(choice)}
		return &constraint.Reply{Tools: []llm.ToolSpec{read}, Temperature: steadyTemperature}
	}
	if g.mustAnswer() {
		// Left to itself now, a weak model may well undo its work with a command.
		return &constraint.Reply{MayAnswer: true, Temperature: steadyTemperature}
	}
	if !g.wantsChange || g.changed || g.tries >= maxTries {
		return nil
	}
	g.step = &g.tries
	reply := &constraint.Reply{Temperature: temperatureFor(g.tries)}
	for _, spec := range g.tools {
		// A model that is made to call something must not be led to a command unless the request needs one.
		if changesFiles(spec.Name) || spec.Name == "read" || spec.Name == "bash" && needsCommand(g.request) {
			spec.Parameters = requiredOnly(spec.Parameters)
			reply.Tools = append(reply.Tools, spec)
		}
	}
	return reply
}

// mustAnswer reports whether the work is done. After an edit it may not be, since that reaches only one file.
func (g *guide) mustAnswer() bool {
	return g.changed && g.hasRewritten && g.isStrict && !asksToRun(g.request)
}

// take sees a reply that has arrived, and returns the one that counts.
func (g *guide) take(reply *llm.Message) *llm.Message {
	if g.step != nil {
		*g.step++
		g.step = nil
	}
	// A reply that the output limit has cut will be continued.
	if g.rewrite == nil || reply.StopReason == llm.StopLength {
		return reply
	}
	return g.takeRewrite(reply)
}

func temperatureFor(earlierTries int) float64 {
	if earlierTries == 0 {
		return steadyTemperature
	}
	return 0
}

// pathsToRead returns the paths of which the model must read one now.
func (g *guide) pathsToRead() []string {
	const maxLooks = 2*maxNamed + 2
	if g.changed || g.looks >= maxLooks || !g.tools.Offers("read") {
		return nil
	}
	hasTried := func(name string) bool { return slices.Contains(g.tried, name) }
	for _, name := range g.toRead {
		if !hasTried(name) {
			return []string{name}
		}
	}
	mustChoose := len(g.choices) > 0 && !slices.ContainsFunc(g.choices, hasTried)
	switch {
	case g.wantsChange && !hasTried(".") && (mustChoose || len(g.tried) == 0):
		return []string{"."}
	case mustChoose:
		return g.choices
	}
	return nil
}

// instruct returns the note that asks for a rewrite, if that is the next step.
func (g *guide) instruct(ctx context.Context) string {
	isReady := !g.changed && len(g.pathsToRead()) == 0
	isDue := g.wantsChange && g.tries < maxTries && (isReady || g.complaint != "")
	if !isDue || !g.tools.Offers("write") || needsCommand(g.request) {
		return ""
	}
	names := g.redo
	if len(names) == 0 {
		names = slices.Concat(g.toCreate, g.editable())
	}
	w := &rewrite{request: g.request}
	for _, name := range names {
		text, fits := g.load(ctx, name)
		if !fits {
			return ""
		}
		w.files = append(w.files, file{name: name, text: text})
	}
	if len(w.files) == 0 {
		return ""
	}
	note := w.instruction(g.complaint)
	g.rewrite = w
	g.hasRewritten = true
	g.complaint = ""
	g.redo = nil
	g.tries++
	return note
}

// editable returns the files that have been read, without the tests that are to be made to pass.
func (g *guide) editable() []string {
	keepsTests := phrase.AnyIn(strings.ToLower(g.request), "fail", "pass")
	return slices.DeleteFunc(slices.Clone(g.read), func(name string) bool {
		return keepsTests && testfile.Is(name) || slices.Contains(g.toCreate, name)
	})
}

// load returns a file's text, which is empty for a new one, and reports whether it is small enough to be rewritten.
func (g *guide) load(ctx context.Context, name string) (text string, fits bool) {
	opened, err := g.box.Open(ctx, name)
	if err != nil {
		return "", textfile.Missing(err)
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(textfile.Decoded(opened), maxRewriteBytes+1))
	text = textfile.UnixLines(string(data))
	return text, err == nil && len(data) <= maxRewriteBytes && strings.Count(text, "\n") <= maxRewriteLines
}

// noteRead records a call to read.
func (g *guide) noteRead(ctx context.Context, name string, failed bool) {
	g.tried = append(g.tried, name)
	info, err := g.box.Stat(ctx, name)
	if !failed && err == nil && !info.IsDir() && !slices.Contains(g.read, name) {
		g.read = append(g.read, name)
	}
}

// complain has a file rewritten once more.
func (g *guide) complain(name, complaint string) {
	g.complaint += complaint + "\n"
	if name != "" && !slices.Contains(g.redo, name) {
		g.redo = append(g.redo, name)
	}
}

// requiredOnly leaves the optional parameters out of a schema, since a weak model fills them with anything.
func requiredOnly(schema []byte) []byte {
	object := jsonio.ReadObjectSchema(schema)
	if len(object.Required) == 0 {
		return schema
	}
	isOptional := func(m jsonio.Member) bool { return !slices.Contains(object.Required, m.Key) }
	return constraint.Object(slices.DeleteFunc(object.Properties, isOptional)...)
}
