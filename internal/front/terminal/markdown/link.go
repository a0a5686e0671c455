package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// link handles the "]" at i, and returns where to go on. [text](url) is shown
// as "text (url)", or as the text alone if that says the same.
func (s *scanner) link(i int) int {
	if len(s.brackets) == 0 {
		return i + 1
	}
	start := s.brackets[len(s.brackets)-1]
	s.brackets = s.brackets[:len(s.brackets)-1]
	text := s.text[start+1 : i]
	target := targetAt(s.text[i+1:])
	// After a name, brackets are an index, as in handlers[i](req.Body).
	previous := lastRune(s.text[:start])
	followsName := isWord(previous) || previous == ']' || previous == ')'
	if text == "" || target == "" || followsName {
		return i + 1
	}
	end := i + 1 + len(target)
	s.mark(start, start+1, hidden)
	if before, ok := strings.CutSuffix(s.text[:start], "!"); ok && !isWord(lastRune(before)) {
		s.mark(start-1, start, hidden)
	}
	s.mark(start+1, i, linkText)
	if strings.Trim(text, "`") == strings.TrimPrefix(target[1:len(target)-1], "mailto:") {
		s.mark(i, end, hidden)
	} else {
		s.mark(i, i+1, gap)
		s.mark(i+1, end, linkTarget)
	}
	return end
}

// targetAt returns the (url) or (url "title") that starts text, or "".
func targetAt(text string) string {
	const maxDepth, maxTitle = 3, 256
	if !strings.HasPrefix(text, "(") {
		return ""
	}
	depth := 0
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth > 0 {
				continue
			}
			// A lone word may be an argument, as in [f](x), but LICENSE is a file.
			if !strings.ContainsAny(text[:i], ":/.#") && !unicode.IsUpper(firstRune(text[1:])) {
				return ""
			}
			return text[:i+1]
		case ' ', '\t':
			title := text[i:min(i+maxTitle, len(text))]
			if end := strings.Index(title, `")`); end > 1 && title[1] == '"' {
				return text[:i+end+2]
			}
			return ""
		}
	}
	return ""
}

// address handles what may be a bare web address at start, and returns where
// to go on. Nothing inside an address is markup.
func (s *scanner) address(start int) int {
	text := s.text[start:]
	if !strings.HasPrefix(text, "https://") && !strings.HasPrefix(text, "http://") {
		return start + 1
	}
	if end := strings.IndexFunc(text, endsAddress); end >= 0 {
		text = text[:end]
	}
	// What closes a sentence or an emphasis is not part of it.
	trailing := ".,;:!?*_~'"
	if !strings.Contains(text, "(") {
		trailing += ")"
	}
	end := start + len(strings.TrimRight(text, trailing))
	s.mark(start, end, linkText)
	return end
}

func endsAddress(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("<>[]\"`", r) || (r >= utf8.RuneSelf && unicode.IsPunct(r))
}
