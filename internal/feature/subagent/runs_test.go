package subagent

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/core/history"
	. "github.com/pith/pith/internal/testkit"
)

func TestEarlierHistoriesAreCountedForANewRunAndReadOnlyForAList(t *testing.T) {
	rs := &runs{session: filepath.Join(t.TempDir(), "session.jsonl")}
	folder := history.Annex(rs.session)
	NoError(t, os.MkdirAll(folder, 0o700))
	write := func(name, text string) { NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)) }
	write("agent-a.jsonl", "broken\n")
	write("agent-b.jsonl", "broken\n")
	Equal(t, rs.add([]Job{{Task: "New"}})[0].number, 3)

	// The list has this text only if the file was not read before.
	write("agent-a.jsonl", `{"type":"session","version":3,"id":"a","timestamp":"2026-01-01T00:00:00.000Z","cwd":"/"}
{"type":"message","id":"m","parentId":null,"message":{"role":"user","content":"Count the beds"}}
`)
	write("agent-new.jsonl", "")
	all := rs.list()
	Equal(t, len(all), 3)
	Equal(t, all[0].row(), "1. agent: its history cannot be read")
	Equal(t, all[1].title(), "2. agent: Count the beds")
	Equal(t, all[2].task, "New")
}
