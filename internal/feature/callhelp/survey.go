package callhelp

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/sandbox"
)

const (
	// maxNamed is how many files are looked at that the request only points to, as by a traceback or a word.
	maxNamed = 3
	// maxRead is how many files are read for one rewrite.
	maxRead = 2 * maxNamed
	// maxChoices is how many files the model can pick from.
	maxChoices = 300
	// surveyTime bounds the search through a project, which is slow on another machine. What was seen by then counts.
	surveyTime = 5 * time.Second
)

// survey is what a request and the project tell of the files that the request is about.
type survey struct {
	// toRead are the files that the model reads first, in order.
	toRead []string
	// users are all the files that have a name which is to change everywhere.
	users []string
	// later are the files that wait for another round of reading.
	later []string
	// choices are the files of which it then picks one to read, if nothing points to any.
	choices []string
	// toCreate are the files that the request names and wants made.
	toCreate []string
	// kept are the files that are only there to go by.
	kept []string
	// excerpts has the part that matters of each long file, if that is known.
	excerpts map[string]excerpt
}

// surveyFiles finds the files that a request names. For a change, it adds those that the request's words point to.
// Earlier are the files of the job before.
func surveyFiles(ctx context.Context, box sandbox.Sandbox, r *request, wantsChange bool, earlier []string) survey {
	p := &project{box: box, earlier: earlier, until: time.Now().Add(surveyTime)}
	s := survey{excerpts: map[string]excerpt{}}
	own, pasted := r.paths(box.Dir())
	var missing []string
	for _, name := range own {
		file, exists := p.locate(ctx, name)
		if !exists && isTextFile(name) {
			missing = append(missing, name)
		}
		s.addOrPutOff(file)
	}
	if wantsChange && r.mayCreate(len(s.toRead) > 0) {
		s.toCreate = missing
	}
	for _, name := range pasted {
		file, _ := p.locate(ctx, name)
		s.add(file, maxNamed)
	}
	if !wantsChange || r.command != nil {
		s.later = nil
		return s
	}
	found := cluesIn(r.text)
	namesSource := slices.ContainsFunc(s.toRead, func(name string) bool { return !testfile.Is(name) && !r.protects(name) })
	switch {
	case r.renamed != "" && (r.reachesFurther() || !namesSource):
		s.addUsers(ctx, p, r, clueFor(r.renamed))
	case r.reachesFurther():
		s.addUsers(ctx, p, r, found)
	case namesSource:
	case len(s.toCreate) > 0:
		s.addSubjects(ctx, p, found)
	default:
		s.addTests(ctx, p, r, found)
		s.addSources(ctx, p, found)
	}
	s.later = slices.DeleteFunc(s.later, r.protects)
	s.keep(r)
	if !r.reachesFurther() && !r.says("rename", "all", "every") {
		s.findExcerpts(ctx, p, r)
	}
	return s
}

// keep marks the files that the model is to read and not to change.
func (s *survey) keep(r *request) {
	onlyCreates := len(s.toCreate) > 0 && !r.says("move", "extract", "split", "import", "update", "change", "remove", "use it", "call it", "link")
	keepsTests := r.isAboutFailure() && r.renamed == ""
	for _, name := range slices.Concat(s.toRead, s.later, s.choices) {
		if onlyCreates || keepsTests && testfile.Is(name) || r.protects(name) {
			s.kept = append(s.kept, name)
		}
	}
}

func (s *survey) add(name string, most int) {
	if name != "" && len(s.toRead) < most && !slices.Contains(s.toRead, name) {
		s.toRead = append(s.toRead, name)
	}
}

// addOrPutOff has a file read in the first round if that has room, and otherwise in a later one.
func (s *survey) addOrPutOff(name string) {
	s.add(name, maxRead)
	if name != "" && !slices.Contains(s.toRead, name) && !slices.Contains(s.later, name) {
		s.later = append(s.later, name)
	}
}

// addTests has the failing test read, and adds the names in it to the clues, since they lead to the code that it tests.
func (s *survey) addTests(ctx context.Context, p *project, r *request, found clues) {
	if len(s.toRead) == 0 && r.isAboutFailure() && r.says("test", "tests") {
		isNoTest := func(name string) bool { return !testfile.Is(name) || isBlank(p.text(ctx, name)) }
		tests := slices.DeleteFunc(slices.Clone(p.files(ctx)), isNoTest)
		if len(tests) > 1 {
			tests = p.fittest(ctx, tests, found)
		}
		s.toRead = tests[:min(len(tests), 1)]
	}
	for _, name := range s.toRead {
		for term, weight := range cluesIn(p.text(ctx, name)) {
			found[term] = max(found[term], weight/2)
		}
	}
}

// addSubjects adds the files that a new file is to be about, which are those that have a name from the request.
func (s *survey) addSubjects(ctx context.Context, p *project, found clues) {
	for _, name := range p.having(ctx, found.names()) {
		s.add(name, maxNamed)
		s.kept = append(s.kept, name)
	}
}

// addUsers adds the files that have a name which is to change everywhere.
func (s *survey) addUsers(ctx context.Context, p *project, r *request, found clues) {
	s.users = p.having(ctx, found.names())
	if exact := p.naming(ctx, s.users, r.renamed); len(exact) > 0 {
		s.users = exact
	}
	for _, name := range s.users {
		s.addOrPutOff(name)
	}
	if len(s.users) == 0 {
		for _, name := range p.having(ctx, found) {
			s.add(name, maxRead)
		}
	}
	s.users = slices.DeleteFunc(s.users, r.protects)
}

// addSources adds the files that fit the clues best, tests aside. If none does, the
// model reads all those of a tiny project. Otherwise it picks one.
func (s *survey) addSources(ctx context.Context, p *project, found clues) {
	sources := slices.DeleteFunc(slices.Clone(p.files(ctx)), testfile.Is)
	if fittest := p.fittest(ctx, sources, found); len(fittest) > 0 {
		sources = fittest
	}
	if len(sources) > maxNamed {
		s.choices = sources[:min(len(sources), maxChoices)]
		return
	}
	// A small model heeds what it has read last.
	for _, name := range slices.Backward(sources) {
		s.add(name, maxRead)
	}
}

func (s *survey) findExcerpts(ctx context.Context, p *project, r *request) {
	for _, name := range s.toRead {
		// The file's own name says nothing of a place in it.
		found := cluesIn(strings.ReplaceAll(r.text, name, ""))
		if part, ok := excerptOf(p.text(ctx, name), found); ok {
			s.excerpts[name] = part
		}
	}
}
