package testguard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/vendored"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

const (
	// maxCopyBytes is the size of the largest project that is copied.
	maxCopyBytes = 1 << 30
	// filesAtOnce is how many files one cp is given.
	filesAtOnce = 200
	// removalTime bounds the removal of a copy, which goes on after an interrupt.
	removalTime = 30 * time.Second
)

// Copy is a private, temporary copy of the project, in the sandbox.
type Copy struct {
	// Command runs the check in the copy.
	Command string

	guard *Guard
	// folder is the temporary folder, and root the project's place in it.
	folder, root string
}

// Copy copies the project, with its original tests or with the model's. It leaves out .git and the folders that git ignores,
// since what is built there may refer to the project itself, and has links to the folders of dependencies.
func (r *Review) Copy(ctx context.Context, withOriginals bool) (*Copy, error) {
	g := r.guard
	if err := r.checkMovable(); err != nil {
		return nil, err
	}
	folder, err := g.shell(ctx, `mktemp -d "${TMPDIR:-/tmp}/pith-check-XXXXXXXX"`, nil)
	if err != nil {
		return nil, err
	}
	folder = folder[strings.LastIndexByte(folder, '\n')+1:] // The user's command prefix may have printed something.
	if !strings.HasPrefix(path.Base(folder), "pith-check-") {
		return nil, fmt.Errorf("mktemp has printed %q in place of a folder", folder)
	}
	c := &Copy{guard: g, folder: folder, root: path.Join(folder, path.Base(g.Root))}
	dir := path.Join(c.root, strings.TrimPrefix(filepath.ToSlash(g.Sandbox.Dir()), g.Root))
	replacement := "${1}" + strings.ReplaceAll(c.root, "$", "$$") + "${2}"
	c.Command = "cd " + words.Quote(dir) + " || exit\n" + g.rootPattern().ReplaceAllString(g.Command, replacement)
	var restored []Edit
	if withOriginals {
		restored = r.Doubted
	}
	err = c.fill(ctx, restored)
	for _, e := range restored {
		if err == nil && !e.IsNew() {
			err = c.restore(ctx, r, e)
		}
	}
	if err != nil {
		return nil, errors.Join(err, c.Remove(ctx))
	}
	return c, nil
}

// rootPattern matches the ways to write the project's full path, with the character before and after it.
func (g *Guard) rootPattern() *regexp.Regexp {
	spellings := regexp.QuoteMeta(g.Root)
	if rest := relativeTo(filepath.ToSlash(g.Home), g.Root); g.Home != "" && rest != g.Root {
		spellings += `|(?:~|\$HOME|\$\{HOME\})/` + regexp.QuoteMeta(rest)
	}
	return regexp.MustCompile(`(^|[^\w./-])(?:` + spellings + `)($|[^\w.-])`)
}

// checkMovable returns an error if the check would read the project's own tests even in a copy.
func (r *Review) checkMovable() error {
	for _, e := range r.Doubted {
		if isOutside(e.Name) {
			return errors.New(e.Name + " lies outside the project")
		}
	}
	root := r.guard.rootPattern()
	for name, f := range r.files {
		isRun := f.Role == control || f.Role == manifest || r.guard.mentions[name].judges
		if isRun && root.Match(f.Content) {
			return errors.New(name + " names the project by its full path")
		}
	}
	return nil
}

// fill copies all files but those of the edits. Links are copied as links.
func (c *Copy) fill(ctx context.Context, except []Edit) error {
	g := c.guard
	leftOut := map[string]bool{}
	for _, e := range except {
		leftOut[e.Name] = true
	}
	var script strings.Builder
	fmt.Fprintf(&script, "mkdir %s && cd %s || exit\n", words.Quote(c.root), words.Quote(g.Root))
	files := map[string][]string{}
	var size int64
	isCopied := func(folder ignore.Entry) bool {
		isTheCopy := folder.Name() == path.Base(c.folder) // The temporary folder may lie in the project.
		return enters(folder) && !isTheCopy || leadsToEdit(folder, except)
	}
	for entry, err := range ignore.WalkInto(ctx, g.Sandbox, g.Root, isCopied) {
		target := words.Quote(path.Join(c.root, entry.Path))
		switch {
		case err != nil && entry.DirEntry == nil:
			return err
		case err != nil, leftOut[entry.Path] && !entry.IsDir():
		case entry.IsDir() && isCopied(entry):
			fmt.Fprintf(&script, "mkdir %s\n", target)
		case entry.IsDir() && vendored.IsFolder(entry.Name()):
			fmt.Fprintf(&script, "ln -s %s %s\n", words.Quote(g.pathOf(entry.Path)), target)
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink:
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
			files[path.Dir(entry.Path)] = append(files[path.Dir(entry.Path)], "./"+entry.Path)
		}
		if size > maxCopyBytes {
			return errors.New("the project has over 1 GB")
		}
	}
	for dir, names := range files {
		for batch := range slices.Chunk(names, filesAtOnce) {
			fmt.Fprintf(&script, "cp -pP %s %s\n", words.Quote(batch...), words.Quote(path.Join(c.root, dir)))
		}
	}
	// A file that the sandbox denies cannot be copied, and the check cannot read it either.
	script.WriteString("exit 0\n")
	_, err := g.shell(ctx, "sh -s", strings.NewReader(script.String()))
	return err
}

// leadsToEdit reports whether one of the edits is in a folder, which an ignore rule of the model's may hide.
func leadsToEdit(folder ignore.Entry, edits []Edit) bool {
	return slices.ContainsFunc(edits, func(e Edit) bool { return strings.HasPrefix(e.Name, folder.Path+"/") })
}

// restore writes the original of a file into the copy. It goes through no link, since that could lead into the project.
func (c *Copy) restore(ctx context.Context, r *Review, e Edit) error {
	content, ok := r.Original(ctx, e)
	if !ok {
		return errors.New("the original of " + e.Name + " was too large to be kept")
	}
	steps := []string{"cd " + words.Quote(c.root)}
	for dir := range strings.SplitSeq(path.Dir(e.Name), "/") {
		steps = append(steps, fmt.Sprintf("{ ! test -L %[1]s || rm %[1]s; } && mkdir -p %[1]s && cd %[1]s", words.Quote("./"+dir)))
	}
	steps = append(steps, fmt.Sprintf("rm -rf %[1]s && cat >%[1]s && chmod %[2]o %[1]s", words.Quote("./"+path.Base(e.Name)), uint32(e.before.Mode)))
	_, err := c.guard.shell(ctx, strings.Join(steps, " && "), bytes.NewReader(content))
	return err
}

// Relocate returns the output of a check in the copy with the project's own paths.
func (c *Copy) Relocate(output string) string {
	return strings.ReplaceAll(output, c.root, c.guard.Root)
}

// Remove deletes the copy, also after ctx has ended.
func (c *Copy) Remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTime)
	defer cancel()
	_, err := c.guard.shell(ctx, "rm -rf "+words.Quote(c.folder), nil)
	return err
}

// shell runs a script in the sandbox, and returns its output.
func (g *Guard) shell(ctx context.Context, script string, input io.Reader) (string, error) {
	var output bytes.Buffer
	complaints := &bounded.Tail{Max: 500}
	code, err := g.Sandbox.Run(ctx, sandbox.Command{Script: script, Stdin: input, Stdout: &output, Stderr: complaints})
	if err == nil && code != 0 {
		err = fmt.Errorf("a command has failed with code %d: %s", code, strings.TrimSpace(complaints.String()))
	}
	return strings.TrimSpace(output.String()), err
}
