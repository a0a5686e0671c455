package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

func schemaOf[In any]() string {
	run := func(context.Context, tool.Call, In) (string, error) { return "", nil }
	return string(tool.Func("test", "", run).Parameters)
}

// sameAsReference compares Func with jsonschema-go, whose bytes are in sessions that earlier releases stored.
func sameAsReference[In any](t *testing.T) {
	reference, err := jsonschema.For[In](nil)
	testkit.NoError(t, err)
	testkit.Equal(t, schemaOf[In](), string(jsonio.MustMarshal(reference)))
}

func TestFuncAgreesWithJSONSchemaGo(t *testing.T) {
	type numbers struct {
		A int
		B int8
		C int16
		D int32 `jsonschema:"described"`
		E int64
		F uint
		G uint8
		H uint16
		I uint32
		J uint64
		K float32
		L time.Duration
	}
	type inner struct {
		Name   string `json:"name" jsonschema:"a <name> & \"more\", where a = b"`
		Hidden bool   `json:"hidden"`
	}
	type tags struct {
		inner
		Hidden  string `json:"hidden,omitempty"`
		Zero    bool   `json:",omitzero"`
		Skipped string `json:"-"`
		Foreign string `enum:"a,b" minLength:"1"`
		_       int
	}
	type containers struct {
		Slice    []inner `jsonschema:"described"`
		Nested   [][]string
		Array    [2]int `jsonschema:"described"`
		Map      map[string]inner
		ByText   map[netip.Addr]any
		Pointer  *inner `jsonschema:"described"`
		Pointers **[]*int
		Any      any
		Anything any `jsonschema:"described"`
		Raw      json.RawMessage
	}
	type texts struct {
		Time  time.Time `jsonschema:"described"`
		Maybe *time.Time
		Level slog.Level
		Int   *big.Int
	}
	t.Run("numbers", sameAsReference[numbers])
	t.Run("tags", sameAsReference[tags])
	t.Run("containers", sameAsReference[containers])
	t.Run("texts", sameAsReference[texts])
	t.Run("no fields", sameAsReference[struct{}])
	t.Run("no exported fields", sameAsReference[struct{ _ int }])
	t.Run("map", sameAsReference[map[string]any])
}

func TestFuncReadsKeywords(t *testing.T) {
	type step struct {
		Status string `json:"status" jsonschema:"enum=open,done"`
	}
	type plan struct {
		tool.Compact
		Steps []step `json:"steps" jsonschema:"maxItems=50"`
	}
	type closed struct {
		tool.Compact `jsonschema:"keywords=required,properties,additionalProperties"`
		Count        int     `json:"count" jsonschema:"minimum=1 maximum=10 How many"`
		Size         *string `json:"size,omitzero" jsonschema:"enum=s,m"`
	}
	testkit.Equal(t, schemaOf[plan](), `{"type":"object","required":["steps"],"properties":{"steps":{"type":"array","maxItems":50,`+
		`"items":{"type":"object","required":["status"],"properties":{"status":{"type":"string","enum":["open","done"]}}}}}}`)
	testkit.Equal(t, schemaOf[closed](), `{"type":"object","required":["count"],"properties":{`+
		`"count":{"type":"integer","description":"How many","minimum":1,"maximum":10},`+
		`"size":{"type":["null","string"],"enum":["s","m",null]}},"additionalProperties":false}`)
}

func TestFuncPanicsOnABadType(t *testing.T) {
	type cycle struct{ Next *cycle }
	type unknownKeyword struct {
		A string `jsonschema:"choices=a,b"`
	}
	type misplacedLimit struct {
		A string `jsonschema:"maxItems=1"`
	}
	type badLimit struct {
		A int `jsonschema:"maximum=many"`
	}
	type badOrder struct {
		tool.Compact `jsonschema:"keywords=properties"`
	}
	for _, test := range []struct {
		name   string
		derive func() string
		want   string
	}{
		{"not a struct", schemaOf[string], "string is not a struct"},
		{"channel", schemaOf[struct{ C chan int }], "field C: JSON cannot hold chan int"},
		{"cycle", schemaOf[cycle], "contains itself"},
		{"unknown keyword", schemaOf[unknownKeyword], `"choices" is unknown`},
		{"misplaced limit", schemaOf[misplacedLimit], `it is for the type "array"`},
		{"bad limit", schemaOf[badLimit], `"many" is not a number`},
		{"bad order", schemaOf[badOrder], "must be keywords="},
	} {
		t.Run(test.name, func(t *testing.T) {
			defer func() { testkit.Contains(t, fmt.Sprint(recover()), test.want) }()
			test.derive()
		})
	}
}
