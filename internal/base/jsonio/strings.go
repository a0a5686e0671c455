package jsonio

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MapStrings replaces each string in data, keys included, with what change returns.
// If the string is the value of an object's member, name is that member's key.
func MapStrings(data []byte, change func(name, text string) string) ([]byte, error) {
	var out bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options)
	encoder := jsontext.NewEncoder(&out, options)
	name := ""
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes()), nil
		}
		if err != nil {
			return nil, err
		}
		key := ""
		if token.Kind() == '"' {
			container, tokensRead := decoder.StackIndex(decoder.StackDepth())
			isKey := container == '{' && tokensRead%2 == 1
			if isKey {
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
