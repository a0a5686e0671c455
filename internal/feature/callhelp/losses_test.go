package callhelp

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestLostLines(t *testing.T) {
	const (
		load  = "def load(path):\n    return open(path).read()\n"
		save  = "def save(path, data):\n    open(path, 'w').write(data)\n"
		both  = load + "\n" + save
		saved = "def save(path, data):,    open(path, 'w').write(data)"
	)
	for name, c := range map[string]struct{ request, old, text, want string }{
		"a changed line":                        {"Fix load", both, strings.Replace(both, "read", "readline", 1), ""},
		"a dropped function":                    {"Fix load", both, load, saved},
		"a dropped row":                         {"Set the price of pens", "pens,1\nink,2\n", "pens,3\n", "ink,2"},
		"a function replaced by one":            {"Add touch", both, load + "def touch(path):\n    pass\n", saved},
		"a removal that was asked":              {"Remove save", both, load, ""},
		"the wrong one removed":                 {"Remove load", both, load, saved},
		"a snippet for a replacement":           {"Replace read in load by readline", both, "def load(path):\n    return open(path).readline()\n", saved},
		"a function dropped for a longer one":   {"Implement load", both, load + "    a = 1\n    b = 2\n", "def save(path, data):"},
		"functions that get other names":        {"Rename all to camel case", both, strings.ReplaceAll(both, "save", "store"), ""},
		"more of a list than was asked":         {"Remove flask", "flask\nnumpy\nrich\n", "rich\n", "numpy"},
		"a function with an import":             {"Remove the unused import", "import os\n\n" + both, load, "def save(path, data):"},
		"a file name that sounds like an order": {"Fix the typo in merge.py", both, load, saved},
		"dead code":                             {"Remove the dead code", both, load, ""},
		"a snippet for a refactoring":           {"Refactor it", strings.Repeat(load, 5) + save, load, saved},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, strings.Join(lostLines(c.request, c.old, c.text), ","), c.want) })
	}
}
