package jsonio

import (
	"errors"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Embedded cuts a text into consecutive pieces, and yields each with whether it is a whole
// JSON object. After a broken object it resumes at the syntax error, so it takes linear time.
func Embedded(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for rest := text; rest != ""; {
			length, isObject := firstPiece(rest)
			if !yield(rest[:length], isObject) {
				return
			}
			rest = rest[length:]
		}
	}
}

func firstPiece(text string) (length int, isObject bool) {
	brace := strings.IndexByte(text, '{')
	if brace < 0 {
		return len(text), false
	}
	if brace > 0 {
		return brace, false
	}
	object, err := jsontext.NewDecoder(strings.NewReader(text), options).ReadValue()
	if err == nil {
		return len(object), true
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return max(int(syntax.ByteOffset), 1), false
	}
	return len(text), false
}
