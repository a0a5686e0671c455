package jsonio

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MapStrings rewrites each string in data, the keys too. Name is the key that it stands under, if any.
func MapStrings(data []byte, change func(name, text string) string) ([]byte, error) {
	var out bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options)
	encoder := jsontext.NewEncoder(&out, options)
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
				key = token.String()
			}
			token = jsontext.String(change(name, token.String()))
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
		name = key
	}
}
