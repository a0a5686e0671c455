package testfile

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
		t.Run(name, func(t *testing.T) { Equal(t, Is(name), want) })
	}
}
