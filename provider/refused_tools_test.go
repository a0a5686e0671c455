package provider_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/tool"
)

// declare adds a tool with one parameter of this schema.
func (s *storedSession) declare(name, parameter string) {
	schema := `{"type":"object","properties":{"value":` + parameter + `},"required":["value"]}`
	s.tools = append(s.tools, tool.Tool{Name: name, Description: "A tool.", Parameters: json.RawMessage(schema), Run: s.tools[0].Run})
	s.restart()
}

const (
	dated    = `{"type":"string","format":"date"}`
	nullable = `{"type":["integer","null"]}`
)

func TestRefusedSchemaIsSimplified(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done, done, done)
		s, gate := c.guardedSession(refusing(`"format":"date"`, 400, "Invalid schema for function 'when': 'date' is not a valid format"))
		s.declare("count", nullable)
		s.declare("when", dated)
		s.say("One")
		s.say("Two")
		Equal(t, gate.refused.Load(), 1)
		Equal(t, len(s.notices), 1)
		Contains(t, s.notices[0], "not a valid format", "a simpler schema for when")
		Lacks(t, s.notices[0], "count")
		s.restart().say("Three")
		extends(t, c.all()...)
	})
}

func TestToolThatIsRefusedEvenSoIsWithheld(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		s, gate := startCloud(t, f, done).guardedSession(refusing(`"when"`, 400, "tools.1.custom.input_schema: JSON schema is invalid"))
		s.declare("when", dated)
		s.declare("count", nullable)
		s.say("One")
		Equal(t, gate.refused.Load(), 2)
		Contains(t, s.notices[0], "does not get when.")
	})
}

func TestPlainSchemaThatTheServerNamesIsWithheld(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		s, gate := startCloud(t, f, done).guardedSession(refusing(`"any"`, 400, "Invalid schema for function 'any': schema must have a 'type' key"))
		s.declare("any", `{}`)
		s.say("One")
		Equal(t, gate.refused.Load(), 1)
		Contains(t, s.notices[0], "does not get any.")
	})
}

func TestFieldOfEveryToolCostsNoTool(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		s, gate := startCloud(t, f).guardedSession(refusing(`"read"`, 400, "tools.0.custom.cache_control: Extra inputs are not permitted"))
		Contains(t, s.try("One").Error(), "Extra inputs")
		Equal(t, gate.refused.Load(), 1)
	})
}

func TestToolsStayWhenTheyAreNotTheCause(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		refusal := 400
		var last string
		s, gate := startCloud(t, f, done).guardedSession(func(body string) (int, string) {
			last = body
			return refusal, "bad request"
		})
		s.declare("when", dated)
		Contains(t, s.try("One").Error(), "bad request")
		Equal(t, gate.refused.Load(), 2)

		refusal = 0
		s.say("Two")
		Contains(t, last, `"format":"date"`)

		refusal = 400
		Contains(t, s.try("Three").Error(), "bad request")
		Equal(t, gate.refused.Load(), 3) // The server has taken the tool by now.
		Equal(t, len(s.notices), 0)
	})
}

func TestRealLlamaServerWithSchemasThatItRefuses(t *testing.T) {
	endpoint := provider.Endpoint{BaseURL: StartLlama(t, "-c", "8192").URL + "/v1"}
	for name, parameter := range map[string]string{
		"an unknown type":     `{"type":"date"}`,
		"a missing reference": `{"$ref":"#/$defs/missing"}`,
		"an open pattern":     `{"type":"array","items":{"type":"string","pattern":"a+"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStoredSession(t, llm.Model{ID: "tiny", API: llm.APIChatCompletions}, endpoint)
			s.declare("odd", parameter)
			s.say("One")
			s.say("Two")
			Equal(t, s.Messages()[len(s.Messages())-1].Content.Text(), TinyText)
			Equal(t, s.retries, 0)
			if name == "an open pattern" && LlamaIsNewest(t) { // that build takes it
				Equal(t, len(s.notices), 0)
				return
			}
			Equal(t, len(s.notices), 1)
			Contains(t, strings.Join(s.notices, "\n"), "a simpler schema for odd")
		})
	}
}
