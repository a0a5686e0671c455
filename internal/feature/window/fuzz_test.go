package window

import "testing"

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
