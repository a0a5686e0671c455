package hooks

import (
	"io"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func readAnswer(printed string) answer {
	var a answer
	out := newStream()
	_, _ = io.WriteString(out, printed)
	a.read(out)
	return a
}

func TestAnAnswerAmongOtherOutput(t *testing.T) {
	const (
		greeting = "Now using node v22 (npm v10)\n"
		deny     = `{"hookSpecificOutput":{"permissionDecision":"deny"}}`
		ask      = `{"hookSpecificOutput":{"permissionDecision":"ask"}}`
		allow    = `{"hookSpecificOutput":{"permissionDecision":"allow"}}`
	)
	for _, c := range []struct {
		name, printed, decision string
		parseErr, noticed       bool
	}{
		{name: "deny after a greeting", printed: greeting + deny, decision: "deny"},
		{name: "deny before a farewell", printed: deny + "\nbye", decision: "deny"},
		{name: "deny between both, with CRLF", printed: "hi\r\n" + deny + "\r\nbye\r\n", decision: "deny"},
		{name: "deny after an escape sequence", printed: "\x1b]7;file:///a\a" + deny, decision: "deny"},
		{name: "deny after open braces", printed: "${HOME} {\n" + deny, decision: "deny"},
		{name: "deny after a log record", printed: `{"level":"info"}` + "\n" + deny, decision: "deny"},
		{name: "indented block", printed: greeting + "{\n  \"reason\": \"}\",\n  \"decision\": \"block\"\n}", decision: "block"},
		{name: "deny before allow", printed: deny + allow, decision: "deny"},
		{name: "deny after ask", printed: ask + deny, decision: "deny"},
		{name: "ask before allow", printed: ask + allow, decision: "ask"},
		{name: "allow alone", printed: allow + "\n", decision: "allow"},
		{name: "allow in a quoted command", printed: "checking: true #\n" + allow, noticed: true},
		{name: "broken block", printed: greeting + `{"reason":"no "rm" here","decision":"block"}`, parseErr: true},
		{name: "misspelt deny", printed: greeting + `{"hookSpecificOutput":{"permissionDecision":"Deny"}}`, decision: "Deny", parseErr: true},
		{name: "misplaced deny", printed: `{"permissionDecision":"deny"}`, decision: "deny"},
		{name: "misplaced ask after a greeting", printed: greeting + `{"permissionDecision":"ask"}`, decision: "ask"},
		{name: "misplaced allow", printed: `{"permissionDecision":"allow"}`},
		{name: "its own input", printed: `got {"tool_input":{"decision":"block"}}`},
		{name: "other JSON", printed: `The record: {"decision":"use sqlite"}`},
		{name: "nested without end", printed: greeting + strings.Repeat(`{"a":`, 150_000) + "!" + deny, decision: "deny"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := readAnswer(c.printed)
			testkit.Equal(t, a.Decision+a.Specific.Permission, c.decision)
			testkit.Equal(t, a.parseErr != nil, c.parseErr)
			testkit.Equal(t, a.warning != nil, c.noticed)
		})
	}
}

func TestOtherOutputStaysContext(t *testing.T) {
	const context = "The package:\n{\"name\": \"a\"} and {more"
	testkit.Equal(t, readAnswer(context).plain, context)

	a := readAnswer(context + "\n" + `{"hookSpecificOutput":{"additionalContext":"said","updatedInput":{"command":"safe"}}}`)
	testkit.Equal(t, a.plain, context)
	testkit.Equal(t, a.Specific.Context, "said")
	testkit.Equal(t, len(a.Specific.Input), 1)
}
