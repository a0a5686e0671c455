package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	// shortestLine is the length from which one line of a secret, such as a private key, is masked by itself.
	shortestLine = 16
	// shortestEncoded is the length from which a secret's base64 cannot turn up by chance.
	shortestEncoded = 12
	// contextMark separates the parts of what [inContext] returns. No variable or header can hold it.
	contextMark = "\x00"
)

// form is one way in which a secret can be written.
type form struct {
	text   string
	secret string
	// before and after are the ends of text that are no secret, and stay.
	before, after string
	// plain means that text is the secret or one of its lines, so that a part of it gives something away.
	plain bool
	// isMask means that text is the secret's mask, which must come through a second masking unchanged.
	isMask bool
}

// inContext returns an entry for a list of secrets that masks value only between
// before and after. It is for a password that could also be a word in code.
func inContext(before, value, after string) string {
	return before + contextMark + value + contextMark + after
}

// formsOf returns the spellings of an entry in a list of secrets. Those that only
// add backslashes are left to [form.match].
func formsOf(entry string) []form {
	if parts := strings.Split(entry, contextMark); len(parts) == 3 {
		return []form{{text: strings.Join(parts, ""), secret: parts[1], before: parts[0], after: parts[2]}}
	}
	forms := []form{{text: MaskOf(entry), secret: entry, isMask: true}}
	for _, line := range linesOf(entry) {
		forms = append(forms, form{text: line, secret: entry, plain: true})
	}
	for _, spelling := range spellingsOf(entry) {
		isNew := !slices.ContainsFunc(forms, func(f form) bool { return f.text == spelling })
		if isNew {
			forms = append(forms, form{text: spelling, secret: entry})
		}
	}
	return forms
}

// linesOf returns the lines of a secret that are worth a mask each, since a command may
// print only some of them. If there are none, it returns the whole.
func linesOf(secret string) []string {
	if !strings.Contains(secret, "\n") {
		return []string{secret}
	}
	var lines []string
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestLine && !strings.Contains(line, " ") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return []string{secret}
	}
	return lines
}

// spellingsOf returns a secret as JSON, a URL, a shell, XML and base64 have it.
func spellingsOf(secret string) []string {
	quoted, _ := json.Marshal(secret) // This encoder escapes <, > and &, as many do. A string cannot fail.
	spellings := []string{
		secret,
		string(quoted[1 : len(quoted)-1]),
		strings.ReplaceAll(secret, "\n", `\n`),
		url.QueryEscape(secret),
		url.PathEscape(secret),
		strings.ReplaceAll(secret, "'", `'\''`),
		strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(secret),
	}
	if len(secret) < shortestEncoded {
		return spellings
	}
	// Inside longer data, as in a header for basic authentication, the secret may start anywhere in a group of three bytes.
	for skipped := range 3 {
		groups := secret[skipped:]
		groups = groups[:len(groups)/3*3]
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(groups)))
	}
	return append(spellings, base64.StdEncoding.EncodeToString([]byte(secret)))
}

const escape = 0x1b

// match compares the start of text with the form. It returns how many bytes of the form
// agree, and how many bytes of text those take. It looks through the backslashes of
// quoting and through colours. Open means that text ended before the form did.
func (f *form) match(text string) (agreed, taken int, open bool) {
	// Even with a colour for each character, a secret is no longer than this.
	longest := 24 * len(f.text)
	for at := 0; agreed < len(f.text) && at <= longest; {
		if at == len(text) {
			return agreed, taken, true
		}
		c := text[at]
		want := f.text[agreed]
		switch {
		case c == want:
			at++
			agreed++
			taken = at
		case agreed == 0:
			return 0, 0, false
		case c == '\\' && (!isAlphanumeric(want) || f.text[agreed-1] == '\\'):
			at++
		case c == escape:
			at += sequenceLength(text[at:])
		default:
			return agreed, taken, false
		}
	}
	return agreed, taken, false
}

// sequenceLength returns the length of the escape sequence with which text starts, as far as text goes.
func sequenceLength(text string) int {
	const longest = 40
	if !strings.HasPrefix(text, "\x1b[") {
		return 1
	}
	end := min(len(text), longest)
	for at := 2; at < end; at++ {
		if text[at] >= '@' {
			return at + 1
		}
	}
	return end
}
