package filediff_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/core/secret"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/filediff"
)

func TestEachHunkIsAPassage(t *testing.T) {
	passages := filediff.Passages("--- f\n+++ f\n" + linediff.Hunks("a\n1\n2\n3\n\n5\n6\n7\nz", "b\n1\n2\n3\n\n5\n6\n7\ny\n"))
	Equal(t, len(passages), 2)
	Equal(t, passages[0], filediff.Passage{Before: "a\n1\n2\n3\n", After: "b\n1\n2\n3\n"})
	Equal(t, passages[1], filediff.Passage{Before: "5\n6\n7\nz", After: "5\n6\n7\ny\n"})
}

func TestAChangeThatBreaksASecretUpIsNotShown(t *testing.T) {
	const key = "sk-4f9Xq27LmZp81RtVw3"
	mask := func(text string) string { return secret.Mask(text, []string{key}) }
	for name, c := range map[string]struct {
		after string
		ok    bool
	}{
		"beside it":          {"B=" + key + "\n", true},
		"with all else":      {"", true},
		"in a copy of it":    {"A=" + key + "\nB=x" + key[1:] + "\n", false},
		"inside it":          {"A=" + strings.Replace(key, "Lm", "__", 1) + "\n", false},
		"with a mask's word": {"A=" + strings.Replace(key, "Lm", " withheld]", 1) + "\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			before, after, ok := filediff.Masked("A="+key+"\n", c.after, mask)
			Equal(t, ok, c.ok)
			Lacks(t, before+after, "4f9Xq27", "81RtVw3")
		})
	}
}

func TestAChangeThatPutsASecretTogetherIsNotShown(t *testing.T) {
	const key = "ghp_Zx81kQw7LmN3pRt5VbY9cD2fGh4JsA6eUo0i"
	mask := func(text string) string { return secret.Mask(text, []string{key}) }
	for name, c := range map[string]struct {
		before string
		ok     bool
	}{
		"from a placeholder": {"A=ghp_yours\n", true},
		"from its pieces":    {"A=gho_" + key[4:] + "\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			before, after, ok := filediff.Masked(c.before, "A="+key+"\nB="+key+"\n", mask)
			Equal(t, ok, c.ok)
			Lacks(t, before+after, "kQw7LmN3")
		})
	}
}
