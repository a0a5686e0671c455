package schema

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// marker stands in for tool.Compact.
type marker struct{}

type recursive struct{ Next *recursive }

func TestForWritesKeywordsInAFixedOrder(t *testing.T) {
	tests := []struct {
		name  string
		value any
		want  string
	}{
		{
			name: "only fields without omitzero or omitempty are required",
			value: struct {
				A string `json:"a"`
				B bool   `json:"b,omitzero"`
				C int    `json:"c,omitempty"`
				D string `json:"-"`
			}{},
			want: `{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"boolean"},"c":{"type":"integer"}},` +
				`"required":["a"],"additionalProperties":false}`,
		},
		{
			name:  "a slice can be null",
			value: struct{ A []string }{},
			want: `{"type":"object","properties":{"A":{"type":["null","array"],"items":{"type":"string"}}},` +
				`"required":["A"],"additionalProperties":false}`,
		},
		{
			name: "the compact form has no null slice and leaves the object open",
			value: struct {
				marker
				A []string
			}{},
			want: `{"type":"object","required":["A"],"properties":{"A":{"type":"array","items":{"type":"string"}}}}`,
		},
		{
			name: "a tag on the marker orders the keywords and closes the object",
			value: struct {
				marker `jsonschema:"keywords=properties,additionalProperties,required"`
				A      time.Time
			}{},
			want: `{"type":"object","properties":{"A":{"type":"string"}},"additionalProperties":false,"required":["A"]}`,
		},
		{
			name: "a small integer has the bounds of its type",
			value: struct {
				marker
				A int8 `json:"a,omitzero"`
			}{},
			want: `{"type":"object","properties":{"a":{"type":"integer","minimum":-128,"maximum":127}}}`,
		},
		{
			name: "the enum of a pointer allows null",
			value: struct {
				marker
				A *string `json:"a,omitzero" jsonschema:"enum=x,y Which one"`
			}{},
			want: `{"type":"object","properties":{"a":{"type":["null","string"],"description":"Which one","enum":["x","y",null]}}}`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := For(reflect.TypeOf(test.value), reflect.TypeFor[marker]())
			if err != nil {
				t.Fatal(err)
			}
			if string(got) != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestForRefusesWhatHasNoSchema(t *testing.T) {
	tests := []struct {
		name  string
		value any
		want  string
	}{
		{"a string at the top", "", "is not a struct"},
		{"a type that contains itself", recursive{}, "contains itself"},
		{"a channel", struct{ A chan int }{}, "field A: JSON cannot hold"},
		{"an unknown keyword", struct {
			A string `jsonschema:"format=uri"`
		}{}, `"format" is unknown`},
		{"a limit on the wrong type", struct {
			A string `jsonschema:"minimum=1"`
		}{}, `it is for the type "integer"`},
		{"a limit that is not a number", struct {
			A int `jsonschema:"maximum=many"`
		}{}, `"many" is not a number`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			_, err := For(reflect.TypeOf(test.value), reflect.TypeFor[marker]())
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got the error %v, want one with %q", err, test.want)
			}
		})
	}
}
