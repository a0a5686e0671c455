package prompthistory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func newFile(t *testing.T) *File { return &File{path: filepath.Join(t.TempDir(), "history.jsonl")} }

func earlier(t *testing.T, f *File, dir string) (texts []string) {
	t.Helper()
	entries, err := f.Earlier(dir)
	NoError(t, err)
	for _, entry := range entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

func TestThisProjectComesFirstAndADeletedSessionIsGone(t *testing.T) {
	f := newFile(t)
	here := t.TempDir()
	for _, entry := range []Entry{
		{Text: "old", Project: here, Session: "a"},
		{Text: "two\nlines", Project: here, Session: "b"},
		{Text: "foreign", Project: "/elsewhere", Session: "c"},
		{Text: "old", Project: "/elsewhere", Session: "c"},
	} {
		NoError(t, f.add(t.Context(), entry))
	}
	Equal(t, strings.Join(earlier(t, f, here), "|"), "two\nlines|old|foreign")

	NoError(t, f.forget(t.Context(), "b"))
	Equal(t, strings.Join(earlier(t, f, here), "|"), "old|foreign")
}

func TestDamageCostsOnlyItsLine(t *testing.T) {
	f := newFile(t)
	NoError(t, os.WriteFile(f.path, []byte("\x00\xff\n{\"text\":\"whole\"}\n[1]\nnull\n{\"text\":\"cut sh"), 0o600))
	NoError(t, f.add(t.Context(), Entry{Text: "next"}))
	Equal(t, strings.Join(earlier(t, f, t.TempDir()), "|"), "next|whole")
}

func TestWritersSideBySideLoseNothingWhileTheFileIsCut(t *testing.T) {
	f := newFile(t)
	filler := `{"text":"` + strings.Repeat("x", 1000) + "\"}\n"
	NoError(t, os.WriteFile(f.path, []byte(strings.Repeat(filler, maxFileSize/len(filler))), 0o600))
	var writers sync.WaitGroup
	for writer := range 3 {
		writers.Go(func() {
			for i := range 10 {
				if err := f.add(t.Context(), Entry{Text: fmt.Sprint(writer, " ", i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()

	Equal(t, len(earlier(t, f, t.TempDir())), 3*10+1)
	info, err := os.Stat(f.path)
	NoError(t, err)
	Equal(t, info.Size() < keptSize+2000, true)
}
