package command

import (
	"testing"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

func FuzzCompactKeepsNoNegativeAmount(f *testing.F) {
	f.Add(`10 1.5M "the API"`)
	f.Add("--keep-tokens=20k --keep-messages 99999999999999999999")
	f.Fuzz(func(t *testing.T, args string) {
		opts, _ := parseCompact(args, 1000)
		for _, amount := range []*int{opts.KeepMessages, opts.KeepTokens} {
			if amount != nil && *amount < 0 {
				t.Errorf("%q keeps %d", args, *amount)
			}
		}
	})
}

func FuzzASelectorFindsItsMessage(f *testing.F) {
	for _, args := range []string{"0", "-1", "99999999999999999999", `"7"`, `""`} {
		f.Add(args)
	}
	f.Fuzz(func(t *testing.T, args string) {
		only := []indexed{{Item: history.Item{Message: &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text("before " + args + " after")}}}}}
		if index, isIndex := number(args); isIndex {
			if _, err := atIndex(only, index); (err == nil) != (index == 0) {
				t.Errorf("%q selects message %d: %v", args, index, err)
			}
		} else if _, err := search(only, args); err != nil {
			t.Error(err)
		}
	})
}
