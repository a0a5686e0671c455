package callhelp

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/internal/provider/written"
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

// step is what a reply is constrained to, as far as that is counted.
type step int

const (
	noStep step = iota
	look
	try
)

// guide leads a weak model through one job: it reads the files first, and then changes them.
// Once its tries are used up, the model is left to itself.
type guide struct {
	survey
	box sandbox.Sandbox
	// mask hides secrets, as the results of tools do.
	mask    func(string) string
	request *request
	tools   written.Tools
	// wantsChange is false for a job that only needs its files read.
	wantsChange bool
	// isStrict has the model answer once it has made its change. Otherwise it can then show that it needs no guide.
	isStrict bool

	// tried holds the paths that the model has called read for, and read those of the files that it got.
	tried, read []string
	// looks and tries count the replies that were constrained to a read and to a change.
	looks, tries int
	// rounds counts the times that the guide has gone on to further files.
	rounds int
	// pending is the step that the reply on its way takes. It counts once the reply has arrived.
	pending step
	// rewrite is what the model has been asked to give whole, until it has answered.
	rewrite *rewrite
	// complaint says what was wrong with the latest rewrite, and redo names the files that it concerns.
	complaint string
	redo      []string
	// broken tells for each changed file whether its latest change has brought a syntax error.
	broken map[string]bool
	// changed says that a file has been changed, and hasRewritten that the model has been asked for whole files.
	changed, hasRewritten bool
	// forcedCommand says that the latest reply had to be a command, and taken are the files that are in that command's way.
	forcedCommand bool
	taken         []string
}

// next returns the constraint for the next reply, or nil.
func (g *guide) next() *constraint.Reply {
	g.pending = noStep
	g.forcedCommand = false
	if g.rewrite != nil {
		return &constraint.Reply{Grammar: g.rewrite.grammar(), Temperature: temperatureFor(g.tries - 1)}
	}
	if paths := g.pathsToRead(); len(paths) > 0 {
		g.pending = look
		return &constraint.Reply{Tools: []llm.ToolSpec{g.readOf(paths)}, Temperature: steadyTemperature}
	}
	if g.mustAnswer() {
		// Left to itself now, a weak model may well undo its work with a command.
		return &constraint.Reply{MayAnswer: true, Temperature: steadyTemperature}
	}
	if !g.wantsChange || g.changed || g.tries >= maxTries {
		return nil
	}
	tools := g.changingTools()
	if len(tools) == 0 {
		return nil
	}
	g.pending = try
	g.forcedCommand = g.request.command != nil
	return &constraint.Reply{Tools: tools, Temperature: temperatureFor(g.tries)}
}

// changingTools returns the tools of which the model must call one, for a change that is no rewrite.
func (g *guide) changingTools() (tools []llm.ToolSpec) {
	if g.request.command != nil {
		if bash, ok := g.request.command.tool(g.read); ok && g.tools.Offers("bash") {
			return []llm.ToolSpec{bash}
		}
		return nil
	}
	for _, spec := range g.tools {
		if changesFiles(spec.Name) || spec.Name == "read" {
			spec.Parameters = requiredOnly(spec.Parameters)
			tools = append(tools, spec)
		}
	}
	return tools
}

// opening returns the words with which the model must start to reason before a rewrite, or "". A small model
// that first says what it will do mostly repeats the request, and then the file. So it reasons only after a try has failed.
func (g *guide) opening() string {
	switch {
	case g.tries == 0 || g.changed || g.request.renamed != "" || len(g.toCreate) > 0:
		return ""
	case g.tries == 1 && g.failingTest() != "":
		return testOpening
	}
	return causeOpening
}

// failingTest returns the test that the change is to make pass, or "".
func (g *guide) failingTest() string {
	at := slices.IndexFunc(g.kept, testfile.Is)
	if at < 0 || len(g.toCreate) > 0 {
		return ""
	}
	return g.kept[at]
}

// readOf returns a read tool that takes only these paths. Of a file with an excerpt, it takes only those lines.
func (g *guide) readOf(paths []string) llm.ToolSpec {
	only := func(key string, values any) jsonio.Member {
		return jsonio.Member{Key: key, Value: jsonio.MustMarshal(map[string]any{"enum": values})}
	}
	parameters := []jsonio.Member{only("path", paths)}
	if part, ok := g.excerpts[paths[0]]; ok && len(paths) == 1 {
		parameters = append(parameters, only("offset", []int{part.first}), only("limit", []int{part.count}))
	}
	return llm.ToolSpec{Name: "read", Parameters: constraint.Object(parameters...)}
}

// mustAnswer reports whether the work is done, or cannot go on. After an edit it may not be, since that reaches only one file.
func (g *guide) mustAnswer() bool {
	if len(g.taken) > 0 {
		// Whether to overwrite a file is for the user to say.
		return true
	}
	isOneCommand := g.request.command != nil && !g.request.says("and", "then", "also")
	return g.changed && (g.hasRewritten || isOneCommand) && g.isStrict && !g.request.asksToRun()
}

// take sees a reply that has arrived, and returns the one that counts.
func (g *guide) take(reply *llm.Message) *llm.Message {
	switch g.pending {
	case look:
		g.looks++
	case try:
		g.tries++
	}
	g.pending = noStep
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
	const maxLooks = maxRead + 2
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

// instruct returns the note that asks for a rewrite or for further files, if that is the next step.
func (g *guide) instruct(ctx context.Context) string {
	if note := g.beginRound(); note != "" {
		return note
	}
	isReady := !g.changed && len(g.pathsToRead()) == 0
	isDue := g.wantsChange && g.tries < maxTries && (isReady || g.complaint != "")
	if !isDue || !g.tools.Offers("write") || g.request.command != nil {
		return ""
	}
	names := g.redo
	if len(names) == 0 {
		names = slices.Concat(g.toCreate, g.editable())
	}
	w := &rewrite{request: g.request, opening: g.opening()}
	for _, name := range names {
		f, fits := g.load(ctx, name)
		if !fits {
			return ""
		}
		w.files = append(w.files, f)
	}
	if len(w.files) == 0 {
		return ""
	}
	if test := g.failingTest(); test != "" {
		g.complaint += "The code has a bug, which makes " + test + " fail.\n"
	}
	note := w.instruction(g.complaint)
	g.rewrite = w
	g.hasRewritten = true
	g.complaint = ""
	g.redo = nil
	g.tries++
	return note
}

// editable returns the files that have been read, and are not only there to go by.
func (g *guide) editable() []string {
	return slices.DeleteFunc(slices.Clone(g.read), func(name string) bool {
		return slices.Contains(g.kept, name) || slices.Contains(g.toCreate, name)
	})
}

// load returns a file or its excerpt, and reports whether that can be rewritten. A new file has no text.
func (g *guide) load(ctx context.Context, name string) (f file, fits bool) {
	text, err := readText(ctx, g.box, name, maxSearchedBytes)
	if err != nil {
		return file{name: name}, textfile.Missing(err)
	}
	f = file{name: name, text: text}
	fits = len(text) <= maxRewriteBytes && strings.Count(text, "\n") <= maxRewriteLines
	if part, ok := g.excerpts[name]; ok {
		f = file{name: name, text: part.text, isExcerpt: true}
		fits = g.tools.Offers("edit") && strings.Count(text, part.text) == 1
	}
	// The model cannot give back a secret that it has not seen.
	return f, fits && g.mask(f.text) == f.text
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
