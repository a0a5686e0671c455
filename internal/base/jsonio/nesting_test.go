package jsonio

import (
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

// The limit falls exactly where the parser of files with comments would pass it.
func FuzzTooDeep(f *testing.F) {
	f.Add(`{"a\"[":[1,/* ]] */[]], // [[
"b":"\\",}`)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := hujson.Parse([]byte(text))
		TooDeep(text)
		if err != nil {
			return
		}
		if room := MaxNesting - depthOf(root); room >= 0 && (TooDeep(strings.Repeat("[", room)+text) >= 0 || TooDeep(strings.Repeat("[", room+1)+text) < 0) {
			t.Errorf("%q is %d deep", text, depthOf(root))
		}
	})
}

func depthOf(v hujson.Value) (depth int) {
	switch v := v.Value.(type) {
	case *hujson.Array:
		for _, element := range v.Elements {
			depth = max(depth, depthOf(element))
		}
	case *hujson.Object:
		for _, member := range v.Members {
			depth = max(depth, depthOf(member.Value))
		}
	default:
		return 0
	}
	return depth + 1
}
