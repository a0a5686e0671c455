package output

import (
	"strings"
	"unicode/utf8"
)

// keptBytes is how much of its end a screen remembers. It is well over
// MaxBytes, so that a full result is left when the last line is overwritten.
const keptBytes = 4 * MaxBytes

// screen turns a stream meant for a terminal into plain text, of which it keeps
// the start and the end. It drops escape sequences and control characters, and
// lets what follows a carriage return replace the line. Line feeds all survive,
// so line numbers agree with the raw stream.
type screen struct {
	text []byte
	// dropped counts the bytes that came before text.
	dropped int64
	// head holds the first of the dropped bytes, up to MaxBytes.
	head []byte
	// lineStart is where the last line starts, counting dropped bytes.
	lineStart int64
	lineFeeds int
	// returned means that the next character starts the line afresh.
	returned bool
	state    escapeState
}

type escapeState int

const (
	inText escapeState = iota
	// inEscape is the state after ESC.
	inEscape
	// inParameters is the state after "ESC [".
	inParameters
	// inString is the state after "ESC ]" and the like, up to BEL or "ESC \".
	inString
)

const (
	bell   = 0x07
	escape = 0x1b
	del    = 0x7f
)

func (s *screen) write(data []byte) {
	for len(data) > 0 {
		n := 0
		if s.state == inText {
			limit := min(len(data), keptBytes)
			for n < limit && printable(data[n]) {
				n++
			}
		}
		if n > 0 {
			s.print(data[:n])
		} else {
			s.control(data[0])
			n = 1
		}
		data = data[n:]
		if len(s.text) > 2*keptBytes {
			excess := len(s.text) - keptBytes
			s.head = append(s.head, s.text[:min(excess, MaxBytes-len(s.head))]...)
			s.text = s.text[:copy(s.text, s.text[excess:])]
			s.dropped += int64(excess)
		}
	}
}

func printable(c byte) bool { return c >= ' ' && c != del || c == '\t' }

func (s *screen) print(text []byte) {
	if s.returned {
		s.returned = false
		s.dropped = min(s.dropped, s.lineStart)
		s.head = s.head[:min(int64(len(s.head)), s.dropped)]
		s.text = s.text[:s.lineStart-s.dropped]
	}
	s.text = append(s.text, text...)
}

// control handles a byte that is not printed.
func (s *screen) control(c byte) {
	switch {
	case c == '\n':
		// It also ends a sequence, or a stray ESC would swallow all the rest.
		s.text = append(s.text, c)
		s.lineFeeds++
		s.lineStart = s.size()
		s.returned = false
		s.state = inText
	case c == escape:
		s.state = inEscape
	case s.state != inText:
		s.continueSequence(c)
	case c == '\r':
		s.returned = true
	case c == '\b' && s.size() > s.lineStart:
		_, width := utf8.DecodeLastRune(s.text)
		s.text = s.text[:len(s.text)-width]
	}
}

func (s *screen) continueSequence(c byte) {
	switch {
	case s.state == inString:
		if c == bell {
			s.state = inText
		}
	case s.state == inParameters:
		if c < ' ' || c >= '@' {
			s.state = inText
		}
	case c == '[':
		s.state = inParameters
	case c == ']', c == 'P', c == 'X', c == '^', c == '_':
		s.state = inString
	case c < ' ' || c >= '0':
		s.state = inText
	}
}

// ends returns the start and the end of the text as valid UTF-8. If whole is true, each is all of it.
func (s *screen) ends() (start, end string, whole bool) {
	if int64(len(s.head)) == s.dropped {
		all := strings.ToValidUTF8(string(s.head)+string(s.text), "\uFFFD")
		return all, all, true
	}
	return strings.ToValidUTF8(string(s.head), "\uFFFD"), strings.ToValidUTF8(string(s.text), "\uFFFD"), false
}

func (s *screen) size() int64 { return s.dropped + int64(len(s.text)) }

func (s *screen) lines() int {
	if s.size() > s.lineStart {
		return s.lineFeeds + 1
	}
	return s.lineFeeds
}
