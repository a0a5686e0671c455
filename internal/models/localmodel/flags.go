package localmodel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// Flags are the flags that one build of llama-server takes. Any other flag keeps that build from starting.
type Flags []flag

// flag is one entry of llama-server's help.
type flag struct {
	// names holds every spelling, the negated ones included.
	names []string
	// variable is the environment variable that also sets the flag, if there is one.
	variable string
	// help is the whole text of the entry.
	help string
	// sampling says that the flag is listed among those for sampling.
	sampling bool
}

// Has reports whether the build takes a flag, in any of its spellings.
func (f Flags) Has(name string) bool {
	_, found := f.find(name)
	return found
}

// Offers reports whether the build's help lists a value for a flag, such as "draft-mtp" for "--spec-type".
func (f Flags) Offers(name, value string) bool {
	entry, _ := f.find(name)
	words := strings.FieldsFunc(entry.help, func(r rune) bool { return strings.ContainsRune(" \n,|'\"[]{}<>()", r) })
	return slices.Contains(words, value)
}

func (f Flags) find(name string) (flag, bool) {
	if strings.HasPrefix(name, "--") {
		// llama-server reads an underscore as a hyphen.
		name = strings.ReplaceAll(name, "_", "-")
	}
	for _, entry := range f {
		if slices.Contains(entry.names, name) {
			return entry, true
		}
	}
	return flag{}, false
}

// parseFlags reads the output of --help. An entry starts in the first column, and its further lines are indented.
func parseFlags(help string) Flags {
	var flags Flags
	var section string
	for line := range strings.Lines(help) {
		if strings.HasPrefix(line, "---") {
			section = line
			continue
		}
		if strings.HasPrefix(line, "-") {
			flags = append(flags, flag{names: flagNames(line), sampling: strings.Contains(section, "sampling")})
		}
		if len(flags) == 0 {
			continue
		}
		entry := &flags[len(flags)-1]
		entry.help += strings.TrimSpace(line) + "\n"
		if variable, found := strings.CutPrefix(strings.TrimSpace(line), "(env: "); found {
			entry.variable = strings.TrimSuffix(variable, ")")
		}
	}
	return flags
}

// flagNames returns the list of names with which a line of help starts.
func flagNames(line string) []string {
	var names []string
	for word := range strings.FieldsSeq(line) {
		name, more := strings.CutSuffix(word, ",")
		names = append(names, name)
		if !more {
			break
		}
	}
	return names
}

// Flags returns the flags of a program. Its help is read once and then kept on disk, since a build
// for a GPU takes seconds to print it. A program whose help cannot be read counts as having no flags.
func (r *Runner) Flags(ctx context.Context, program Program) Flags {
	path := r.helpFile(program)
	// The file is missing at first, and can be empty after a power failure.
	cached, _ := os.ReadFile(path)
	if flags := parseFlags(string(cached)); len(flags) > 0 {
		return flags
	}
	help, err := program.output(ctx, "--help")
	if err != nil {
		return nil
	}
	// If the help cannot be stored, the program is asked again next time.
	_ = writeAtomic(path, []byte(help))
	return parseFlags(help)
}

// buildChanged reads the program's help anew, and reports whether its flags are not the remembered ones.
// That happens when the program is a script, and the build that it runs is replaced.
func (r *Runner) buildChanged(ctx context.Context) bool {
	program, err := r.Program(ctx)
	if err != nil {
		return false
	}
	before := r.Flags(ctx, program)
	if os.Remove(r.helpFile(program)) != nil {
		return false
	}
	return !slices.EqualFunc(before, r.Flags(ctx, program), func(a, b flag) bool { return slices.Equal(a.names, b.names) })
}

func (r *Runner) helpFile(program Program) string {
	return filepath.Join(r.Dir, "servers", "help-"+program.Identity()+".txt")
}

// Identity is a short name for the installed build, which changes when the program's file is replaced.
func (p Program) Identity() string { return digest(fileIdentity(p[0]), p[1:]) }

// fileIdentity describes a file by its real path, size and time of change.
func fileIdentity(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprintf("%s %d %d", path, info.Size(), info.ModTime().UnixNano())
}

// digest returns a hash of some values that can serve as a file's name.
func digest(values ...any) string {
	sum := sha256.Sum256(jsonio.MustMarshal(values))
	return fmt.Sprintf("%x", sum[:8])
}

// writeAtomic writes a private file so that no reader sees a part of it, and makes its folder if need be.
func writeAtomic(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	// After a successful rename there is nothing to remove.
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
