package arguments

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/pith/pith/internal/base/jsonio"
)

// Repeated returns an error if an object in args gives one key two different values.
// A decoder would keep the last, and so drop the first of two edits that a model has run together.
func Repeated(args []byte) error { return repeatedIn(bytes.TrimSpace(args), place{}) }

func repeatedIn(value []byte, at place) error {
	at.depth++
	if at.depth > maxDepth || len(value) == 0 {
		return nil
	}
	switch kindOf(value) {
	case "array":
		for i, item := range decode[[]json.RawMessage](value) {
			if err := repeatedIn(item, at.item(i)); err != nil {
				return err
			}
		}
	case "object":
		given := map[string][]byte{}
		for _, member := range decode[jsonio.Object](value) {
			earlier, repeated := given[member.Key]
			if repeated && !bytes.Equal(earlier, member.Value) {
				return fmt.Errorf("%s is given twice, with different values; give it once", at.property(member.Key))
			}
			given[member.Key] = member.Value
			if err := repeatedIn(member.Value, at.property(member.Key)); err != nil {
				return err
			}
		}
	}
	return nil
}
