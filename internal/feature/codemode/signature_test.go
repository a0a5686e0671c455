package codemode

import (
	"strings"
	"testing"
)

func TestASchemaAsAType(t *testing.T) {
	for name, c := range map[string]struct{ schema, want string }{
		"optional and odd keys": {`{"properties":{"a":{"type":"integer"},"b-c":{}},"required":["a"]}`, `{a: number, "b-c"?: unknown}`},
		"a note":                {`{"properties":{"a":{"type":"string","description":"ends */\nhere","default":"x"}}}`, `{a?: string /* ends * / here (default "x") */}`},
		"a list of choices":     {`{"type":"array","items":{"enum":["a",1]}}`, `("a" | 1)[]`},
		"several types":         {`{"anyOf":[{"type":["string","null"]},{"const":true}]}`, `string | null | true`},
		"a map":                 {`{"type":"object","additionalProperties":{"type":"boolean"}}`, `Record<string, boolean>`},
		"a reference":           {`{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"type":"number"}}}`, `number`},
		"a reference to itself": {`{"$ref":"#"}`, `unknown`},
		"wrong keywords":        {`{"type":5,"enum":"a","properties":[]}`, `{}`},
		"no object":             {`true`, `unknown`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := typeOf([]byte(c.schema)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestASchemaThatMultipliesItselfStaysSmall(t *testing.T) {
	const self = `{"$ref":"#"}`
	if got := typeOf([]byte(`{"anyOf":[` + strings.Repeat(self+",", 999) + self + `]}`)); got != "unknown" {
		t.Errorf("got %s", got)
	}
}
