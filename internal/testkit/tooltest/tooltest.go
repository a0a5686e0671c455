// Package tooltest checks how a tool presents itself to a model and to a front end.
package tooltest

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith/tool"
)

var update = flag.Bool("update-schemas", false, "rewrite the golden files of the tools' schemas")

// CheckSchemas compares the schema of each tool with testdata/NAME.json, byte for byte.
// A schema is part of every stored session's cached prefix, so even the order of its keys counts.
func CheckSchemas(t *testing.T, tools ...tool.Tool) {
	t.Helper()
	for _, each := range tools {
		t.Run(each.Name, func(t *testing.T) {
			path := filepath.Join("testdata", each.Name+".json")
			got := string(each.Parameters) + "\n"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if got != string(want) {
				t.Errorf("the schema has changed:\n got: %swant: %s", got, want)
			}
		})
	}
}

// CheckSubject fails the test unless the tool gives these arguments that subject.
func CheckSubject(t *testing.T, of tool.Tool, arguments, want string) {
	t.Helper()
	if got := of.Subject([]byte(arguments)); got != want {
		t.Errorf("%s %s: the subject is %q, want %q", of.Name, arguments, got, want)
	}
}
