package history

import (
	"bufio"
	"io"
	"os"
	"runtime"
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
		env, sniffed := sniff(current.head)
		role := env.Message.Role
		isFirstPrompt := role == llm.RoleUser && s.Opening == ""
		needsDecoding := !sniffed || isFirstPrompt || env.Kind == KindSessionInfo
		if needsDecoding && current.size <= maxLine {
			role = s.take(io.NewSectionReader(file, current.offset, int64(current.size)))
		}
		if role == llm.RoleUser || role == llm.RoleAssistant {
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
	if jsonio.Read(line, &e) != nil {
		return ""
	}
	switch {
	case e.Kind == kindHeader:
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
