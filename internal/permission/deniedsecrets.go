package permission

import (
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/shell"
)

const (
	// surveyTime bounds one search of the project for denied files. The next one waits surveyPause times as long as the last took.
	surveyTime  = 2 * time.Second
	surveyPause = 100
	// quickSurvey is how long a search may take and still be repeated before each call.
	quickSurvey = 50 * time.Millisecond
	// maxSecretFiles and maxSecretBytes bound the files that are read.
	maxSecretFiles = 100
	maxSecretBytes = 64 << 10
)

// deniedSecrets are the keys and passwords in the files that rules deny reading. No rule
// can stop a program from printing such a file, but a mask can keep those from the model.
type deniedSecrets struct {
	// refreshing guards files and nextSurvey.
	refreshing sync.Mutex
	// files has each file as it was when it was read, or nil before that.
	files      map[string]fs.FileInfo
	nextSurvey time.Time

	mu     sync.Mutex
	values []string
}

// Secrets returns the keys and passwords that the denied files have held at any call so far. It reads nothing.
func (p *Policy) Secrets() []string {
	p.denied.mu.Lock()
	defer p.denied.mu.Unlock()
	return slices.Clone(p.denied.values)
}

// refresh reads the denied files that are new or have changed.
func (d *deniedSecrets) refresh(j *judge) {
	if j.policy.SkipSecrets {
		return
	}
	s := j.newSieve(access.Read, access.Deny)
	if s == nil {
		return
	}
	d.refreshing.Lock()
	defer d.refreshing.Unlock()
	if start := time.Now(); !start.Before(d.nextSurvey) {
		d.survey(s)
		if took := time.Since(start); took > quickSurvey {
			d.nextSurvey = start.Add(took * surveyPause)
		}
	}
	for name, before := range d.files {
		info, err := j.Box.Stat(j.Ctx, name)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretBytes {
			continue
		}
		if before == nil || !info.ModTime().Equal(before.ModTime()) || info.Size() != before.Size() {
			d.read(j, name, info)
		}
	}
}

// survey lists the denied files of the project. It takes those at the top first, in case the time does not suffice for all.
func (d *deniedSecrets) survey(s *sieve) {
	ctx, cancel := context.WithTimeout(s.Ctx, surveyTime)
	defer cancel()
	if d.files == nil {
		d.files = map[string]fs.FileInfo{}
	}
	for _, dir := range []string{s.Box.Dir(), s.Root} {
		entries, _ := s.Box.ReadDir(ctx, dir) // What cannot be listed is not known.
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if !entry.IsDir() && s.suspects(name) && s.bars(s.inRepository(dir, entry.Name())) {
				d.add(name)
			}
		}
	}
	w := &walk{
		sieve: s,
		trees: shell.Trees{
			Skips:            []string{".git", "node_modules", "site-packages"},
			SkipsOnlyFolders: true,
		},
	}
	_ = w.from(ctx, s.Root, s.Root, access.File{Named: s.Root, Real: s.Root}) // What was found in time still counts.
	for _, h := range w.hits {
		if h.IsFile {
			d.add(h.String())
		} else {
			d.addFolder(ctx, s, h.String())
		}
	}
}

func (d *deniedSecrets) add(name string) {
	if _, known := d.files[name]; !known && len(d.files) < maxSecretFiles {
		d.files[name] = nil
	}
}

// addFolder takes from a denied folder what looks like keys or configuration. People also deny folders of code, to save context.
func (d *deniedSecrets) addFolder(ctx context.Context, s *sieve, dir string) {
	entries, _ := s.Box.ReadDir(ctx, dir) // What cannot be listed is not known.
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		mayHoldKeys := isConfiguration(name) || access.LooksSecret(entry.Name())
		if !entry.IsDir() && mayHoldKeys && s.bars(access.File{Named: name, Real: name}) {
			d.add(name)
		}
	}
}

func isConfiguration(name string) bool {
	extensions := []string{"", ".json", ".yaml", ".yml", ".toml", ".ini", ".conf", ".properties", ".txt"}
	return slices.Contains(extensions, path.Ext(name))
}

func (d *deniedSecrets) read(j *judge, name string, info fs.FileInfo) {
	content, err := j.Box.Open(j.Ctx, name)
	if err != nil {
		return // A sandbox may hide it, and then hides it from commands too.
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, maxSecretBytes))
	if err != nil {
		return
	}
	d.files[name] = info
	found := secretsIn(string(text))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.values = append(d.values, found...)
	slices.Sort(d.values)
	d.values = slices.Compact(d.values)
}

// secretsIn returns the values to mask in a file, whose lines may set variables.
func secretsIn(text string) []string {
	secrets := secret.InText(text)
	for line := range strings.Lines(text) {
		assignment := strings.TrimPrefix(strings.TrimSpace(line), "export ")
		name, value, ok := strings.Cut(assignment, "=")
		if ok && secret.IsName(name) && !strings.ContainsAny(name, " \t") {
			secrets = append(secrets, secret.InVariable(name, access.Unquote(value))...)
		}
	}
	return secrets
}
