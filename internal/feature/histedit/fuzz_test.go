package histedit

import (
	"testing"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func FuzzASelectorFindsItsMessage(f *testing.F) {
	for _, args := range []string{"0", "-1", "99999999999999999999", `"7"`, `""`} {
		f.Add(args)
	}
	f.Fuzz(func(t *testing.T, args string) {
		only := []indexedMessage{{Item: history.Item{Message: &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text("before " + args + " after")}}}}}
		if index, isIndex := feature.Number(args); isIndex {
			if _, err := atIndex(only, index); (err == nil) != (index == 0) {
				t.Errorf("%q selects message %d: %v", args, index, err)
			}
		} else if _, err := search(only, args); err != nil {
			t.Error(err)
		}
	})
}
