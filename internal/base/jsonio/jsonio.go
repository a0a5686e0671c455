// Package jsonio fixes how pith reads and writes JSON, so that a value has
// the same bytes on the wire, on disk and after a restart.
package jsonio

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Options tolerate what models and other writers produce: broken UTF-8 and
// lone surrogates become U+FFFD, and the last of two equal keys wins. U+2028
// and U+2029 are escaped, because some JSONL readers split on them.
var options = json.JoinOptions(
	json.Deterministic(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.EscapeForJS(true),
)

// Marshal encodes v on one line.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, options) }

// MustMarshal is [Marshal] for a value that holds no raw JSON from outside,
// and so cannot fail.
func MustMarshal(v any) []byte {
	data, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Unmarshal decodes data into v, ignoring unknown keys.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, options) }

// Read decodes the single value that r holds into v.
func Read(r io.Reader, v any) error { return json.UnmarshalRead(r, v, options) }

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(options) }

// Normalize returns data as [Marshal] would write it, keys in their order.
func Normalize(data []byte) ([]byte, error) { return jsontext.AppendFormat(nil, data, options) }
