package jsonio

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// IsKey is a name that no key has, since it is not UTF-8.
const IsKey = "\xff"

// MapStrings rewrites each string in data. Name is the key that it stands under: "" in a list, and [IsKey] for a key itself.
func MapStrings(data []byte, change func(name, text string) string) ([]byte, error) {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(data), options), jsontext.NewEncoder(&out, options)
	for name := ""; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes()), nil
		} else if err != nil {
			return nil, err
		}
		key := ""
		if token.Kind() == '"' {
			if within, count := decoder.StackIndex(decoder.StackDepth()); within == '{' && count%2 == 1 {
				key, name = token.String(), IsKey
			}
			token = jsontext.String(change(name, token.String()))
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
		name = key
	}
}
