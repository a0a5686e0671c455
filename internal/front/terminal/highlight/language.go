package highlight

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// An index finds lexers by map. chroma's own search tries thousands of
// patterns, and takes milliseconds, for anything but a language's name.
type index struct {
	byName, byFile, byExtension map[string]chroma.Lexer
	patterns                    []pattern // These globs are neither a file's name nor an extension.
}

type pattern struct {
	glob  string
	lexer chroma.Lexer
}

var languages = sync.OnceValue(func() *index {
	x := &index{
		byName:      map[string]chroma.Lexer{},
		byFile:      map[string]chroma.Lexer{},
		byExtension: map[string]chroma.Lexer{},
	}
	all := slices.Clone(lexers.GlobalLexerRegistry.Lexers)
	// The best lexer comes last, to overwrite the others.
	slices.SortFunc(all, func(a, b chroma.Lexer) int {
		priorityA := cmp.Or(a.Config().Priority, 1)
		priorityB := cmp.Or(b.Config().Priority, 1)
		return cmp.Or(cmp.Compare(priorityA, priorityB), cmp.Compare(b.Config().Name, a.Config().Name))
	})
	for _, lexer := range all {
		x.add(lexer)
	}
	return x
})

func (x *index) add(lexer chroma.Lexer) {
	config := lexer.Config()
	x.byName[strings.ToLower(config.Name)] = lexer
	for _, alias := range config.Aliases {
		x.byName[strings.ToLower(alias)] = lexer
	}
	for _, glob := range config.Filenames {
		extension, ok := strings.CutPrefix(glob, "*.")
		switch {
		case !strings.ContainsAny(glob, "*?["):
			x.byFile[glob] = lexer
		case ok && !strings.ContainsAny(extension, "*?[."):
			x.byExtension[extension] = lexer
		default:
			x.patterns = append(x.patterns, pattern{glob, lexer})
		}
	}
}

// lexerFor returns the lexer for a language, an extension or a path, or nil.
func lexerFor(name string) chroma.Lexer {
	if name == "" {
		return nil
	}
	x := languages()
	base := filepath.Base(name)
	extension := base[strings.LastIndexByte(base, '.')+1:]
	lexer := cmp.Or(x.byName[strings.ToLower(name)], x.byFile[base], x.byExtension[extension], x.byExtension[strings.ToLower(extension)])
	if lexer == nil {
		lexer = x.match(base)
	}
	if lexer != nil && lexer.Config().Name == "plaintext" {
		return nil
	}
	return lexer
}

func (x *index) match(base string) chroma.Lexer {
	for _, p := range slices.Backward(x.patterns) {
		if ok, err := path.Match(p.glob, base); ok && err == nil {
			return p.lexer
		}
	}
	return nil
}
