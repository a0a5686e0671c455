package pith_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

const module = "github.com/pith/pith"

// layers lists the folders from the top to the bottom, as docs/architecture.md does. A folder stands for all below it.
// A package may import those of its own row and of the rows after it.
var layers = [][]string{
	{"cmd", "e2e", "internal/testkit"},
	{"internal/cli"},
	{"internal/eval"},
	{"internal/front"},
	{"internal/environment"},
	{"internal/app"},
	{"internal/feature"},
	{"internal/models"},
	{"internal/config"},
	{"examples"},
	{"mcp", "permission", "subagent", "checkpoint", "internal/mcp", "internal/permission", "internal/subagent", "internal/checkpoint"},
	{"."},
	{"internal/core"},
	{"tool", "provider", "internal/tool", "internal/provider"},
	{"sandbox", "llm", "internal/sandbox"},
	{"internal/base"},
}

// layerOf returns the row of a package's folder, or -1 if it is in none.
func layerOf(folder string) int {
	for i, row := range layers {
		for _, top := range row {
			if folder == top || strings.HasPrefix(folder, top+"/") {
				return i
			}
		}
	}
	return -1
}

// ownImports returns the folders of this module that a file imports.
func ownImports(t *testing.T, file string) []string {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
	NoError(t, err)
	var folders []string
	for _, spec := range parsed.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		NoError(t, err)
		if rest, ok := strings.CutPrefix(imported, module); ok {
			folders = append(folders, path.Join(".", rest))
		}
	}
	return folders
}

// The files are parsed one by one, so that those for other systems are checked too.
func TestImportsPointDown(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || file != "." && entry.Name()[0] == '.'):
			return filepath.SkipDir
		case filepath.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		folder := filepath.ToSlash(filepath.Dir(file))
		layer := layerOf(folder)
		if layer < 0 {
			t.Errorf("%s is in no layer: put it in one, here and in docs/architecture.md", folder)
			return nil
		}
		for _, imported := range ownImports(t, file) {
			checked++
			switch {
			case layerOf(imported) < layer:
				t.Errorf("%s imports %s, which is in a layer above it", file, imported)
			case strings.HasPrefix(folder, "examples/") && strings.HasPrefix(imported, "internal/"):
				t.Errorf("%s imports %s, which another module cannot", file, imported)
			}
		}
		return nil
	})
	NoError(t, err)
	if checked == 0 {
		t.Error("no import of this module was found")
	}
}
