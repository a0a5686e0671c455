package arguments_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
)

const schema = `{"type":"object","properties":{
	"n":{"type":"integer","minimum":0}, "f":{"type":"number"}, "s":{"type":"string"}, "b":{"type":"boolean"},
	"edits":{"type":"array","items":{"$ref":"#/$defs/edit"}},
	"tags":{"type":"array","items":{"type":"string"},"maxItems":2},
	"mode":{"enum":["fast","slow",3]},
	"maybe":{"type":["integer","null"]},
	"either":{"anyOf":[{"type":"array","items":{"type":"integer"}},{"type":"integer"},{"$ref":"#/$defs/edit"}]},
	"text":{"anyOf":[{"type":"integer"},{"type":"string"}]},
	"shape":{"oneOf":[
		{"type":"object","required":["kind","r"],"properties":{"kind":{"const":"circle"},"r":{"type":"number"}}},
		{"type":"object","required":["kind","w"],"properties":{"kind":{"const":"square"},"w":{"type":"number"}}}]},
	"unsure":{"anyOf":[{"properties":{"a":{"type":"number"}}},{"properties":{"b":{"type":"number"}}}]},
	"map":{"type":"object","additionalProperties":{"type":"number"}},
	"closed":{"type":"object","properties":{"a":{},"b":{}},"additionalProperties":false},
	"pair":{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}]},
	"id":{"allOf":[{"type":"string"},{"pattern":"^[a-z]+$"}]},
	"self":{"$ref":"#"}},
	"$defs":{"edit":{"type":"object","required":["oldText","newText"],"properties":{"oldText":{"type":"string"},"newText":{"type":"string"}}}}}`

func TestValidArgumentsKeepTheirBytes(t *testing.T) {
	for _, args := range []string{
		` { "s" : "\u0041", "n": 123456789012345678901234567890, "f": 1.0, "extra": [1, 2] } `,
		`{"maybe":null,"text":"5","n":2.0,"mode":3.0,"s":"null"}`,
		`{"edits":[ {"newText":"", "oldText":"{}"} ],"self":{"self":{}}}`,
	} {
		if got, err := arguments.Conform([]byte(schema), []byte(args)); err != nil || string(got) != args {
			t.Errorf("%s: got %s, %v", args, got, err)
		}
	}
}

func TestValuesWithOneReadingAreConverted(t *testing.T) {
	for _, c := range [][2]string{
		{``, `{}`},
		{`"{\"n\":\"1\"}"`, `{"n":1}`},
		{`{"s":5,"n":" 10\n","b":"True","f":"-1.5"}`, `{"s":"5","n":10,"b":true,"f":-1.5}`},
		{`{"n":"123456789012345678901234567890","s":98765432109876543210,"x":1.10}`, `{"n":123456789012345678901234567890,"s":"98765432109876543210","x":1.10}`},
		{`{"edits":"[{\"oldText\":\"a\nb\",\"newText\":1}]"}`, `{"edits":[{"oldText":"a\nb","newText":"1"}]}`},
		{`{"edits":{"oldText":"a","newText":"b"}}`, `{"edits":[{"oldText":"a","newText":"b"}]}`},
		{`{"edits":"{\"oldText\":\"a\",\"newText\":\"b\"}"}`, `{"edits":[{"oldText":"a","newText":"b"}]}`},
		{`{"edits":["{\"oldText\":\"a\",\"newText\":\"b\"}"]}`, `{"edits":[{"oldText":"a","newText":"b"}]}`},
		{`{"n":null,"s":null,"tags":null,"f":"","b":"None","maybe":"null"}`, `{"maybe":null}`},
		{`{"tags":"1.50"}`, `{"tags":["1.50"]}`},
		{`{"mode":"FAST","self":{"mode":"3"}}`, `{"mode":"fast","self":{"mode":3}}`},
		{`{"either":"5","self":{"either":"[\"5\"]"}}`, `{"either":5,"self":{"either":[5]}}`},
		{`{"shape":{"w":"2","kind":"square"}}`, `{"shape":{"w":2,"kind":"square"}}`},
		{`{"map":{"z":"1","a":"2"},"pair":[1,"false"]}`, `{"map":{"z":1,"a":2},"pair":["1",false]}`},
	} {
		if got, err := arguments.Conform([]byte(schema), []byte(c[0])); err != nil || string(got) != c[1] {
			t.Errorf("%s:\ngot  %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range [][2]string{
		{`{"n":`, `the arguments are not valid JSON`},
		{`[1]`, `the arguments must be an object, not [1]`},
		{`{"edits":[{"oldText":"a"}]}`, `edits[0].newText is required (a string)`},
		{`{"edits":[{"oldText":"a","newText":null}]}`, `edits[0].newText must be a string, not null`},
		{`{"edits":"[{\"oldText\":\"a"}`, `edits must be an array, not "[{\"oldText\":\"a"`},
		{`{"n":"1.5","b":"yes"}`, `n must be an integer, not "1.5"; b must be true or false, not "yes"`},
		{`{"n":"-1"}`, `n must be at least 0`},
		{`{"s":["a"]}`, `s must be a string, not ["a"]`},
		{`{"tags":"a, b"}`, `tags must be an array of strings, not "a, b"`},
		{`{"tags":["a","b","c"]}`, `tags must have at most 2 item(s)`},
		{`{"mode":"quick"}`, `mode must be "fast" or "slow" or 3, not "quick"`},
		{`{"either":true}`, `either must be an array of integers or an integer or an object with oldText and newText, not true`},
		{`{"either":{"oldText":"a"}}`, `either.newText is required (a string)`},
		{`{"shape":{"kind":"square"}}`, `shape.w is required (a number)`},
		{`{"unsure":{"a":"1","b":"2"}}`, `unsure could mean {"a":1,"b":"2"} or {"a":"1","b":2}; give one of them`},
		{`{"closed":{"c":1}}`, `closed.c is not a parameter; the parameters are a, b`},
		{`{"id":"A"}`, `id must match the pattern ^[a-z]+$`},
	} {
		if _, err := arguments.Conform([]byte(schema), []byte(c[0])); err == nil || err.Error() != c[1] {
			t.Errorf("%s:\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestErrorStaysShort(t *testing.T) {
	args := `{"edits":[` + strings.Repeat(`"`+strings.Repeat("é", 1000)+`",`, 99) + `1]}`
	_, err := arguments.Conform([]byte(schema), []byte(args))
	if err == nil || len(err.Error()) > 1000 || !strings.HasSuffix(err.Error(), "and 95 more") {
		t.Errorf("got %v", err)
	}
}

func TestSchemaThatIsNotUnderstoodAllowsTheCall(t *testing.T) {
	const args = `{"a":"x"}`
	for _, schema := range []string{
		``, `true`, `{`, `{"type":"dict","required":true,"properties":[]}`,
		`{"properties":{"a":{"$ref":"other.json#/a"}}}`,
		`{"properties":{"a":{"$ref":"#/missing"}}}`,
		`{"properties":{"a":{"pattern":"(?=y)"}}}`,
		`{"patternProperties":{"^a":{}},"additionalProperties":false}`,
		`{"$ref":"#"}`, `{"anyOf":[{"$ref":"#"},{"$ref":"#"}],"allOf":[{"$ref":"#"},{"$ref":"#"}]}`,
	} {
		if got, err := arguments.Conform([]byte(schema), []byte(args)); err != nil || string(got) != args {
			t.Errorf("%s: got %s, %v", schema, got, err)
		}
	}
}

func FuzzConformedArgumentsAreValid(f *testing.F) {
	f.Add(`{"n":"1","edits":"{\"oldText\":1,\"newText\":true}","tags":"a","either":"[1]","mode":"Slow"}`)
	f.Fuzz(func(t *testing.T, args string) {
		once, err := arguments.Conform([]byte(schema), []byte(args))
		if err != nil {
			return
		}
		if twice, err := arguments.Conform([]byte(schema), once); err != nil || !bytes.Equal(once, twice) || !jsonio.Valid(once) {
			t.Errorf("got %s, then %s, %v", once, twice, err)
		}
	})
}
