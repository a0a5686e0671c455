package dialect

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

func noMCP(string) (server, name string, readOnly, ok bool) { return "", "", false, false }

func TestAToolIsTranslatedByWhatItCarries(t *testing.T) {
	d := New([]tool.Tool{{
		Name:             "note",
		Aliases:          []string{"Note", "Memo"},
		ParameterAliases: map[string]string{"text": "body"},
		Batch:            "notes",
		Harmless:         true,
	}})
	call := tool.Call{Name: "note", Arguments: []byte(`{"topic":"beds","notes":[{"text":"a","body":"decoy"},{"text":"b"}]}`)}

	uses := d.Uses(t.Context(), call, noMCP)
	testkit.Equal(t, len(uses), 2)
	testkit.Equal(t, uses[0].Name, "Note")
	testkit.Equal(t, strings.Join(uses[0].Aliases, " "), "Memo note")
	testkit.Equal(t, uses[0].Harmless, true)
	testkit.Equal(t, string(jsonio.MustMarshal(uses[0].Input)), `{"topic":"beds","body":"a"}`)

	uses[1].Input.Set("body", []byte(`"changed"`))
	arguments, err := d.Arguments(call, uses)
	testkit.NoError(t, err)
	testkit.Equal(t, string(arguments), `{"topic":"beds","notes":[{"topic":"beds","text":"a"},{"topic":"beds","text":"changed"}]}`)
}

func TestOnlyTheToolItselfIsHarmless(t *testing.T) {
	d := New([]tool.Tool{{Name: "note", Aliases: []string{"Note"}, Harmless: true}})
	ofServer := func(name string) (string, string, bool, bool) { return "shed", name, false, true }
	for _, test := range []struct {
		name, called string
		mcp          MCPTool
		want         string
	}{
		{"another tool that has its alias for a name", "Note", noMCP, "Note"},
		{"a server's tool that has its name", "note", ofServer, "mcp__shed__note"},
	} {
		t.Run(test.name, func(t *testing.T) {
			use := d.Uses(t.Context(), tool.Call{Name: test.called, Arguments: []byte(`{}`)}, test.mcp)[0]
			testkit.Equal(t, use.Name, test.want)
			testkit.Equal(t, use.Harmless, false)
		})
	}
}
