package history

import (
	"bufio"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Summary is what a list of sessions shows of one.
type Summary struct {
	File
	ID, Cwd, Name string
	// Opening is the start of the first user message.
	Opening string
	// Messages counts those of the user and the model.
	Messages int
}

// Summarize describes these files. It looks at the start of each line, and
// decodes only the header, the first prompt and the name.
func Summarize(files []File) []Summary {
	summaries := make([]Summary, len(files))
	workers := runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			r := bufio.NewReaderSize(nil, 256<<10)
			for i := first; i < len(files); i += workers {
				summaries[i].File = files[i]
				summaries[i].read(r)
			}
		})
	}
	wg.Wait()
	return summaries
}

// read fills in what it can: a file that cannot be read is still listed.
func (s *Summary) read(r *bufio.Reader) {
	file, err := os.Open(s.Path)
	if err != nil {
		return
	}
	defer file.Close()
	r.Reset(file)
	current := line{head: make([]byte, 0, headSize)}
	for offset := int64(0); err == nil; {
		var consumed int64
		consumed, err = current.read(r, offset)
		offset += consumed
		env, ok := sniff(current.head)
		wanted := env.Kind == KindSessionInfo || env.Message.Role == llm.RoleUser && s.Opening == ""
		if (!ok || wanted) && current.size <= maxLine {
			env.Message.Role = s.take(io.NewSectionReader(file, current.offset, int64(current.size)))
		}
		if env.Message.Role == llm.RoleUser || env.Message.Role == llm.RoleAssistant {
			s.Messages++
		}
	}
}

// take decodes a line, and returns its role if it is a message.
func (s *Summary) take(line io.Reader) llm.Role {
	var e struct {
		Entry
		Cwd string `json:"cwd"`
	}
	switch {
	case jsonio.Read(line, &e) != nil:
	case e.Kind == "session":
		s.ID = e.ID
		s.Cwd = e.Cwd
	case e.Kind == KindSessionInfo:
		s.Name = e.Name
	case e.Message != nil:
		if e.Message.Role == llm.RoleUser && s.Opening == "" {
			s.Opening = Preview(e.Message.Content.Text())
		}
		return e.Message.Role
	}
	return ""
}

// Rename names a session that is not in use. Its place among the latest stays.
func (f File) Rename(name string) error {
	l, err := Open(f.Path, "")
	if err != nil {
		return err
	}
	err = errors.Join(l.Append(Entry{Kind: KindSessionInfo, Name: Preview(name)}), l.Close())
	return errors.Join(err, os.Chtimes(f.Path, f.Modified, f.Modified))
}

// Delete removes a session that is not in use.
func (f File) Delete() error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	if err := errors.Join(lock(file), release(file)); err != nil {
		return err
	}
	return errors.Join(os.Remove(f.Path), os.RemoveAll(Annex(f.Path)))
}

// Annex returns the folder for what belongs to the session in a file.
func Annex(path string) string { return strings.TrimSuffix(path, ".jsonl") + ".d" }
