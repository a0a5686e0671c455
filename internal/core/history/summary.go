package history

import (
	"bufio"
	"cmp"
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
	// IsFork says that the session descends from another, whose opening and name it may share.
	IsFork bool

	// started is the time in the header. A fork's older entries are copies.
	started string
	// ownName and ownOpening are the name and the first prompt that a fork has not copied.
	ownName, ownOpening string
}

// Title names the session in a list. A fork is marked as one, and goes by what sets it apart from its parent.
func (s *Summary) Title() string {
	if s.IsFork {
		return "fork: " + cmp.Or(s.ownName, s.ownOpening, s.Name, s.Opening, s.ID)
	}
	return cmp.Or(s.Name, s.Opening, s.ID)
}

// Summarize describes these files. It looks at the start of each line, and
// decodes only the header, the name, and the prompts up to the first that is the session's own.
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
		lacksPrompt := s.Opening == "" || s.IsFork && s.ownOpening == ""
		needsDecoding := !sniffed || role == llm.RoleUser && lacksPrompt || env.Kind == KindSessionInfo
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
		Cwd           string `json:"cwd"`
		ParentSession string `json:"parentSession"`
	}
	if jsonio.Read(line, &e) != nil {
		return ""
	}
	// All times have one format, in which they sort as text.
	isOwn := e.Timestamp >= s.started
	switch {
	case e.Kind == kindHeader:
		s.ID = e.ID
		s.Cwd = e.Cwd
		s.IsFork = e.ParentSession != ""
		s.started = e.Timestamp
	case e.Kind == KindSessionInfo:
		s.Name = e.Name
		if isOwn {
			s.ownName = e.Name
		}
	case e.Message != nil && e.Message.Role == llm.RoleUser:
		prompt := Preview(e.Message.Content.Text())
		s.Opening = cmp.Or(s.Opening, prompt)
		if isOwn {
			s.ownOpening = cmp.Or(s.ownOpening, prompt)
		}
		return llm.RoleUser
	case e.Message != nil:
		return e.Message.Role
	}
	return ""
}
