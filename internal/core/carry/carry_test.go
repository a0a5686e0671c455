package carry_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/core/carry"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

type messages = []*llm.Message

func user(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(text)}, Timestamp: 100}
}

func reply(reason llm.StopReason) *llm.Message {
	return &llm.Message{Role: llm.RoleAssistant, StopReason: reason}
}

// used returns a call and its result.
func used(name, arguments, result string) messages {
	call := llm.Block{Type: llm.BlockToolCall, ID: "1", Name: name, Arguments: []byte(arguments)}
	return messages{
		{Role: llm.RoleAssistant, Content: llm.Content{call}},
		{Role: llm.RoleToolResult, ToolCallID: "1", Content: llm.Content{llm.Text(result), llm.Text("a note")}},
	}
}

func appendix(replaced, kept messages, inRun, budget int) string {
	record := carry.Record{Dir: "/work", SkillPaths: []string{"/skills/lone.md"}}
	for _, m := range replaced {
		record.Add(m)
	}
	return record.Appendix(kept, inRun, budget)
}

func TestWhichMessagesAreTheRequest(t *testing.T) {
	done := reply(llm.StopDone)
	asks := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("Which port?")}}
	slow := &llm.Message{Role: llm.RoleAssistant, Timestamp: 50, DurationMs: 100}
	note := &llm.Message{Role: llm.RoleCustom, Content: llm.Content{llm.Text("note")}}
	call := used("bash", "{}", "")[0]
	for name, test := range map[string]struct {
		replaced, kept messages
		inRun          int
		want           string
	}{
		"the latest":               {messages{user("a"), done, user("b"), done}, nil, 0, "b"},
		"one that is kept":         {messages{user("a"), done}, messages{user("b")}, 1, ""},
		"steering":                 {messages{user("a"), call, user("b"), call}, nil, 0, "a b"},
		"steering that is kept":    {messages{user("a"), call}, messages{user("b")}, 0, "a"},
		"steering during a reply":  {messages{user("a"), slow, user("b")}, nil, 0, "a b"},
		"a follow-up":              {messages{user("a"), done, user("b"), done, user("c")}, nil, 2, "b c"},
		"after an abort":           {messages{user("a"), reply(llm.StopAborted), user("b")}, nil, 1, "a b"},
		"after a reply is cut off": {messages{user("a"), reply(llm.StopLength), user("b")}, nil, 1, "a b"},
		"an assent":                {messages{user("a"), done, user("Go on."), call, done, user("yes")}, nil, 1, "a G y"},
		"an answer":                {messages{user("a"), asks, user("8080")}, nil, 1, "a 8"},
		"past a note":              {messages{user("a"), done, note, call}, nil, 0, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			var texts []string
			for _, part := range strings.Split(appendix(test.replaced, test.kept, test.inRun, 2000), "<request>\n")[1:] {
				texts = append(texts, part[:1])
			}
			Equal(t, strings.Join(texts, " "), test.want)
		})
	}
}

func TestSkillsAndFiles(t *testing.T) {
	const command = "<skill name=\"pdf\" location=\"/skills/pdf/SKILL.md\">\nBODY\n</skill>\n\nconvert it"
	read := used("read", `{"path":"/skills/pdf/SKILL.md"}`, "BODY")
	for name, test := range map[string]struct {
		replaced, kept messages
		want           string
	}{
		"a command":          {messages{user(command)}, nil, "BODY\n</skill>\nThe user's latest request, word for word:\n<request>\n/skill:pdf convert it\n"},
		"the tool":           {used("skill", `{"name":"pdf"}`, "BODY"), nil, "<skill source=\"pdf\">\nBODY\n</skill>"},
		"a lone file":        {used("read", `{"path":"/skills/lone.md"}`, "BODY"), nil, "BODY\n</skill>"},
		"another file":       {used("read", `{"path":"README.md"}`, "BODY"), nil, ""},
		"read again":         {read, read, ""},
		"changed since":      {read, used("edit", `{"path":"/skills/pdf/SKILL.md"}`, ""), ""},
		"another spelling":   {append(used("write_file", `{"file_path":"/work/a"}`, ""), used("Edit", `{"edits":[{"path":"./a"}]}`, "")...), nil, "write: a"},
		"edits as a string":  {used("edit", `{"edits":"[{\"path\":\"a\",\"oldText\":\"1\",\"newText\":\"2\"}]"}`, ""), nil, "write: a"},
		"another key":        {used("edit", `{"TargetFile":"a"}`, ""), nil, "write: a"},
		"a name with a line": {used("write", `{"path":"a\nb"}`, ""), nil, `write: "a\nb"`},
	} {
		t.Run(name, func(t *testing.T) {
			text := appendix(test.replaced, test.kept, 0, 2000)
			Contains(t, text, test.want)
			Equal(t, text == "", test.want == "")
			Lacks(t, text, "a note", "a, a")
		})
	}
}

func TestTheAppendixKeepsToItsBudget(t *testing.T) {
	long := strings.Repeat("word ", 2000)
	all := messages{user("first " + long + "end of first")}
	for i := range 300 {
		all = append(all, used("read", fmt.Sprintf(`{"path":"s%d/SKILL.md"}`, i), long)...)
		all = append(all, used("write", fmt.Sprintf(`{"path":"file%d"}`, i), "")...)
		all = append(all, user(fmt.Sprintf("steering %d %s", i, long)))
	}
	text := appendix(all, nil, 0, 10_000)
	Contains(t, text, "first word", "end of first", "steering 299 ", "more of the user's messages", "file299", `source="s299/`, "s298/SKILL.md")
	if len(text) > 12_000 {
		t.Errorf("it has %d bytes", len(text))
	}
}
