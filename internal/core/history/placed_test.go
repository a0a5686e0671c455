package history_test

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/core/history"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestCustomEntriesStandAmongTheMessages(t *testing.T) {
	log := history.New("", history.NewHeader("id", "/"))
	say := func(text string) string {
		NoError(t, log.Append(history.MessageEntry(history.UserText(text))))
		return log.Leaf()
	}
	outline := func() string {
		placed := log.PlacedData(func(customType string) bool { return customType == "card" })
		var parts []string
		for _, m := range append([]*llm.Message{nil}, log.Messages()...) {
			if m != nil {
				parts = append(parts, m.Content.Text()+m.Summary)
			}
			for _, entry := range placed[m] {
				parts = append(parts, string(entry.Data))
			}
		}
		return strings.Join(parts, " ")
	}
	NoError(t, log.StoreData("card", 1))
	say("a")
	NoError(t, log.StoreData("card", 2))
	NoError(t, log.StoreData("other", 0))
	kept := say("b")
	NoError(t, log.StoreData("card", 3))
	Equal(t, outline(), "1 a 2 b 3")

	NoError(t, log.Append(history.Entry{Kind: history.KindCompaction, Summary: "summary", FirstKeptEntryID: kept}))
	NoError(t, log.StoreData("card", 4))
	Equal(t, outline(), "summary b 3 4")
}
