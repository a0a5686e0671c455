package jsonio

import (
	"slices"
	"strings"
)

// CutLiteral reads the value that text starts with, as models write one: in JSON, or with
// Python's quotes and constants, keys without quotes, or Gemma's quoting token. It returns
// the value as JSON, and reports false if it has no reading or more than one.
//
// If ends is not nil, the last brackets may be missing: after another closing bracket
// at the end of text, and after a whole value wherever ends says that the rest is no part of it.
func CutLiteral(text string, ends func(rest string) bool) (value []byte, rest string, ok bool) {
	r := &literalReader{rest: text, ends: ends}
	if !r.value(0) {
		return nil, text, false
	}
	value, err := Normalize(r.out)
	return value, r.rest, err == nil
}

// gemmaQuote stands on both sides of a string, which has no escapes.
const gemmaQuote = `<|"|>`

// literalReader's methods consume rest, add JSON to out, and report whether they succeeded.
type literalReader struct {
	rest string
	out  []byte
	ends func(rest string) bool
}

func (r *literalReader) skipSpace() { r.rest = strings.TrimLeft(r.rest, " \t\r\n") }

func (r *literalReader) take(prefix string) bool {
	r.skipSpace()
	rest, ok := strings.CutPrefix(r.rest, prefix)
	r.rest = rest
	return ok
}

func (r *literalReader) value(depth int) bool {
	switch {
	case depth > MaxNesting:
		return false
	case r.take("{"):
		return r.container('{', '}', depth)
	case r.take("["):
		return r.container('[', ']', depth)
	case r.atString():
		return r.string()
	}
	word := r.word()
	if constant := pythonWord([]byte(word)); len(constant) == len(word) {
		word = constant
	}
	r.out = append(r.out, word...)
	return Valid([]byte(word))
}

// container reads an object or an array, whose opening bracket has been taken.
func (r *literalReader) container(opening, closing byte, depth int) bool {
	r.out = append(r.out, opening)
	for count := 0; !r.take(string(closing)); count++ {
		if count > 0 && r.closesUnsaid() {
			break
		}
		if count > 0 {
			if !r.take(",") {
				return false
			}
			if r.take(string(closing)) {
				break
			}
			r.out = append(r.out, ',')
		}
		if opening == '{' && !r.key() || !r.value(depth+1) {
			return false
		}
	}
	r.out = append(r.out, closing)
	return true
}

// closesUnsaid reports whether the container ends here, although its bracket is missing.
func (r *literalReader) closesUnsaid() bool {
	if r.ends == nil {
		return false
	}
	afterBracket := slices.Contains([]byte("}]"), r.out[len(r.out)-1])
	atOuterBracket := strings.HasPrefix(r.rest, "}") || strings.HasPrefix(r.rest, "]")
	atEnd := r.rest == "" || strings.HasPrefix(r.rest, "```")
	return afterBracket && (atEnd || atOuterBracket) || r.ends(r.rest)
}

func (r *literalReader) key() bool {
	r.skipSpace()
	if r.atString() {
		if !r.string() {
			return false
		}
	} else if word := r.word(); word != "" {
		r.out = append(r.out, MustMarshal(word)...)
	} else {
		return false
	}
	r.out = append(r.out, ':')
	return r.take(":")
}

// word takes a number, a constant or a key without quotes.
func (r *literalReader) word() string {
	rest := strings.TrimLeft(r.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.")
	word := r.rest[:len(r.rest)-len(rest)]
	r.rest = rest
	return word
}

func (r *literalReader) atString() bool {
	return strings.HasPrefix(r.rest, `"`) || strings.HasPrefix(r.rest, "'") || strings.HasPrefix(r.rest, gemmaQuote)
}

func (r *literalReader) string() bool {
	if r.take(gemmaQuote) {
		text, rest, closed := strings.Cut(r.rest, gemmaQuote)
		r.out = append(r.out, MustMarshal(text)...)
		r.rest = rest
		return closed
	}
	quote := r.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(r.rest, triple) {
		quote = triple
	}
	body := r.rest[len(quote):]
	quoted := []byte{'"'}
	for i := 0; i < len(body); i++ {
		switch {
		case strings.HasPrefix(body[i:], quote):
			mended, err := Repair(append(quoted, '"'))
			r.out = append(r.out, mended...)
			r.rest = body[i+len(quote):]
			return err == nil
		case quote != `"` && strings.HasPrefix(body[i:], `\'`):
			quoted = append(quoted, '\'')
			i++
		case body[i] == '\\' && i+1 < len(body):
			quoted = append(quoted, body[i:i+2]...)
			i++
		case body[i] == '"':
			quoted = append(quoted, `\"`...)
		default:
			quoted = append(quoted, body[i])
		}
	}
	return false
}
