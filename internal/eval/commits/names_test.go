package commits

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestTestsAreKnownByTheirPaths(t *testing.T) {
	for name, want := range map[string]bool{
		"a/b_test.go":        true,
		"test_b.py":          true,
		"conftest.py":        true,
		"src/b.spec.tsx":     true,
		"src/BTest.java":     true,
		"a/testdata/in.txt":  true,
		"App.Tests/Cases.cs": true,
		"latest.go":          false,
		"contest/main.py":    false,
		"testing.md":         false,
	} {
		t.Run(name, func(t *testing.T) { Equal(t, isTest(name), want) })
	}
}

func TestAPromptLeavesOutTrailers(t *testing.T) {
	c := commit{id: "0123456789abcdef", message: "Fix: sort by/../name\n\nNote: keep it stable.\n\nSigned-off-by: A <a@example.com>\n"}
	Equal(t, c.prompt(), "Make this change to the project:\n\nFix: sort by/../name\n\nNote: keep it stable.\n")
	Equal(t, c.taskName(), "0123456789-fix-sort-by-name")
}
