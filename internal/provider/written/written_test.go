package written_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/written"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

var offered = []llm.ToolSpec{
	{Name: "read", Parameters: []byte(`{"properties":{"path":{},"offset":{}},"required":["path"]}`)},
	{Name: "bash", Parameters: []byte(`{"properties":{"command":{}},"required":["command"]}`)},
	{Name: "edit", Parameters: []byte(`{"properties":{"path":{},"edits":{}},"required":["path","edits"]}`)},
	{Name: "write", Parameters: []byte(`{"properties":{"path":{},"content":{}},"required":["path","content"]}`)},
	{Name: "ls"},
}

// show returns the text that is kept and each call in brackets, with "!" for one that could not be mended.
func show(text string) string {
	found, ok := written.Find(text, offered)
	if !ok {
		return text
	}
	var shown strings.Builder
	shown.WriteString(strings.TrimSpace(found.Before))
	for _, call := range found.Calls {
		if call.Arguments == nil {
			fmt.Fprintf(&shown, "[%s!]", call.Name)
		} else {
			fmt.Fprintf(&shown, "[%s %s]", call.Name, call.Arguments)
		}
	}
	return shown.String()
}

const (
	bare   = `{"name": "read", "arguments": {"path": "a"}}`
	tagged = "<tool_call>\n" + bare + "\n</tool_call>"
	read   = `[read {"path":"a"}]`
)

func TestEachFamilysNotationIsRead(t *testing.T) {
	for family, text := range map[string]string{
		"Hermes":          tagged,
		"Qwen's XML":      "<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
		"Seed":            "<seed:tool_call>\n<function=read>\n<parameter=path>a</parameter>\n</function>\n</seed:tool_call>",
		"GLM":             "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
		"Hunyuan":         "<tool_call:x>read<tool_sep:x>\n<arg_key:x>path</arg_key:x>\n<arg_value:x>a</arg_value:x>\n</tool_call:x>",
		"Mistral":         `[TOOL_CALLS]read[CALL_ID]abcdefgh1[ARGS]{"path": "a"}`,
		"Nemo":            "[TOOL_CALLS][" + bare + "]",
		"gpt-oss":         `<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"path":"a"}<|call|>`,
		"gpt-oss's role":  `<|start|>assistant to=functions.read<|channel|>commentary json<|message|>{"path":"a"}`,
		"gpt-oss, bare":   `assistantcommentary to=functions.read json{"path":"a"}`,
		"Kimi":            `<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|>`,
		"DeepSeek R1":     "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{\"path\":\"a\"}\n```<｜tool▁call▁end｜>",
		"DeepSeek's DSML": `<｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter></｜DSML｜invoke>`,
		"MiniMax":         "<minimax:tool_call>\n<invoke name=\"read\">\n<parameter name=\"path\">a</parameter>\n</invoke>\n</minimax:tool_call>",
		"MiniCPM":         `<function name="read"><param name="path"><![CDATA[a]]></param></function>`,
		"Granite":         "<|tool_call|>[" + bare + "]",
		"Gemma":           `<|tool_call>call:read{path:<|"|>a<|"|>}<tool_call|>`,
		"LFM":             `<|tool_call_start|>[read(path='a')]<|tool_call_end|>`,
		"Llama":           `<|python_tag|>{"name": "read", "parameters": {"path": "a"}}`,
		"Functionary":     `<function=read>{"path": "a"}</function>`,
		"Command R":       `<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "read", "parameters": {"path": "a"}}]<|END_ACTION|>`,
		"LM Studio":       "[TOOL_REQUEST]" + bare + "[END_TOOL_REQUEST]",
		"InternLM":        "<|action_start|><|plugin|>\n" + bare + "<|action_end|>",
		"Nemotron":        "<TOOLCALL>[" + bare + "]</TOOLCALL>",
		"GigaChat":        "<|message_sep|>\n\nfunction call<|role_sep|>\n" + bare,
		"Apertus":         `<|tools_prefix|>[{"read": {"path": "a"}}]<|tools_suffix|>`,
	} {
		t.Run(family, func(t *testing.T) {
			Equal(t, show(text), read)
			Equal(t, show("The file has the answer.\n"+text+"\n"), "The file has the answer."+read)
			Equal(t, show(text+text), read+read)
			quoted := "It is written thus:\n```\n" + text + "\n```"
			Equal(t, show(quoted), quoted)
			for _, explained := range []string{
				"A call looks like this:\n" + text + "\nThe server parses it.",
				"It could be written so:\n" + text + "\nThe server parses it.",
				"For example:\n" + text + "\nOr twice:\n" + text + text,
				"It might emit " + text + " as well.",
				"The log contains: " + text,
			} {
				Equal(t, show(explained), explained)
			}
			for _, before := range []string{"Let me read it: ", "It looks like a syntax error.\n"} {
				Equal(t, show(before+text+"\nThe file says hello.\n"+text), strings.TrimSpace(before)+read)
			}
			cut := text[:strings.LastIndex(text, "path")]
			Equal(t, show(cut), "[read!]")
			Equal(t, show("Now the file: "+cut), "Now the file:[read!]")
		})
	}
}

func TestSlipsWithOneReadingAreMended(t *testing.T) {
	const edit = `[edit {"path":"a","edits":[{"oldText":"x","newText":"y"}]}]`
	for name, c := range map[string]struct{ text, want string }{
		"Python's dict":            {`<tool_call>{'name': 'read', 'arguments': {'path': 'a'}}</tool_call>`, read},
		"Python's quotes in text":  {`{'name': 'bash', 'arguments': {'command': 'echo "it\'s"\n'}}`, `[bash {"command":"echo \"it's\"\n"}]`},
		"triple quotes":            {"write(path='a', content='''x = 'y'\n''')", `[write {"path":"a","content":"x = 'y'\n"}]`},
		"the tag of the tool list": {"<tools>\n" + bare + "\n</tools>", read},
		"a missing brace":          {`<tool_call>{"name": "read", "arguments": {"path": "a"}</tool_call>`, read},
		"a missing brace, no tag":  {`{"name": "read", "arguments": {"path": "a"}`, read},
		"two missing braces":       {`<tool_call>{"name": "read", "arguments": {"path": "a"</tool_call>`, read},
		"a missing bracket":        {`{"name": "edit", "arguments": {"path": "a", "edits": [{"oldText": "x", "newText": "y"}}}`, edit},
		"a brace too many":         {"<tool_call>" + bare + "}</tool_call>", read},
		"no closing tag":           {"<tool_call>\n" + bare, read},
		"the name before JSON":     {`write {"path": "a", "content": ""}`, `[write {"path":"a","content":""}]`},
		"the name on its own line": {">>>read\n{\"path\": \"a\"}", read},
		"arguments by the name":    {`{"tool": "read", "path": "a"}`, read},
		"arguments as a string":    {`{"name": "read", "arguments": "{\"path\": \"a\"}"}`, read},
		"OpenAI's wrapper":         {`{"tool_calls": [{"type": "function", "function": ` + bare + `}]}`, read},
		"a block of code":          {"```json\n" + bare + "\n```", read},
		"an announced block":       {"I'll read it first.\n\n```json\n" + bare + "\n```", "I'll read it first." + read},
		"another agent's name":     {`{"name": "read_file", "arguments": {"path": "a"}}`, `[read_file {"path":"a"}]`},
		"an unknown tool":          {`<tool_call>{"name": "format", "arguments": {}}</tool_call>`, `[format {}]`},
		"no arguments":             {"<tool_call>ls</tool_call>", "[ls {}]"},
		"a tag inside a value":     {`<tool_call>{"name":"bash","arguments":{"command":"</tool_call>"}}</tool_call>`, `[bash {"command":"</tool_call>"}]`},
		"a full stop after it":     {tagged + ".", read},
		"an announced line":        {"I'll read it: " + bare, "I'll read it:" + read},
		"a cue in an announcement": {"Let me fix the syntax:\n```json\n" + bare + "\n```", "Let me fix the syntax:" + read},
		"a doubtful word":          {"I would like to see it:\n" + tagged, "I would like to see it:" + read},
		"tildes in a traceback":    {"```\nx[1]\n~~~^^\n```\n" + tagged, "```\nx[1]\n~~~^^\n```" + read},
		"a fence in a sentence":    {"The ``` is missing.\n" + tagged, "The ``` is missing." + read},
		"a quoted tag first":       {"A call starts with `<tool_call>`.\n" + tagged, "A call starts with `<tool_call>`." + read},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, show(c.text), c.want) })
	}
}

func TestOrdinaryWordsDoNotMakeACallAnExample(t *testing.T) {
	for _, before := range []string{
		"I'll add an example:", "The manual needs an example.", "Searching for examples:", "Checking files such as a:",
		"Checking what the file looks like:", "The tests do not run:", "The error says that a is missing.",
	} {
		t.Run(before, func(t *testing.T) { Equal(t, show(before+"\n"+tagged), before+read) })
	}
}

func TestWhatFollowsTheFirstCallsIsDropped(t *testing.T) {
	const second = `<tool_call>{"name": "write", "arguments": {"path": "a", "content": "made up"}}</tool_call>`
	for name, text := range map[string]string{
		"a result in tags":   tagged + "\n<tool_response>\nhello\n</tool_response>\n" + second,
		"Mistral's result":   tagged + "[TOOL_RESULTS]hello[/TOOL_RESULTS]" + second,
		"a result in prose":  tagged + "\n\nThe file says hello, so I change it.\n" + second,
		"a result as JSON":   tagged + "\n{\"content\": \"hello\"}\n" + second,
		"on the same line":   tagged + " The file says hello.",
		"only an answer":     tagged + "\nThe file says hello.",
		"a call without tag": bare + "\nThe file says hello.\n" + second,
	} {
		t.Run(name, func(t *testing.T) { Equal(t, show(text), read) })
	}
}

func TestAnAttemptThatCannotBeMendedIsNoAnswer(t *testing.T) {
	const (
		badQuotes  = `{"name": "bash", "arguments": {"command": "echo "a" b"}}`
		afterDoubt = "This might help:\n" + tagged + "\nIt says hello.\n" + tagged
	)
	for name, c := range map[string]struct{ text, want string }{
		"a string that never ends":    {"Now.\n" + `<tool_call>{"name": "write", "arguments": {"path": "a", "content": "x`, "Now.[write!]"},
		"no end after a string":       {`<tool_call>{"name": "bash", "arguments": {"command": "rm -r build"`, "[bash!]"},
		"quotes without escapes":      {badQuotes, "[bash!]"},
		"an open parameter":           {"<function=write>\n<parameter=path>\na\n</parameter>\n<parameter=content>\nx", "[write!]"},
		"only the opening tag":        {"I will look.\n<tool_call>", "I will look.[!]"},
		"prose in the tags":           {"<tool_call>\nI look at the file\n</tool_call>", "[!]"},
		"a declaration":               {"<tools>\n{'type': 'function', 'function': {'name': 'read', 'description': 'Reads'}}\n</tools>", "[read!]"},
		"a second call that breaks":   {tagged + `<tool_call>{"name": "bash", "argu`, read + "[bash!]"},
		"Kimi K3":                     {`<|open|>tools<|sep|><|open|>call tool="read" index="1"<|sep|>`, "[read!]"},
		"a command line":              {"edit main.py 's/a/b/'", "edit main.py 's/a/b/'[edit!]"},
		"a command line at the end":   {"First the file.\n\nread src/a.go", "First the file.\n\nread src/a.go[read!]"},
		"a call that may be quoted":   {"The file:\n" + bare, "The file:\n" + bare + "[read!]"},
		"a broken call at the end":    {"The fix:\n" + badQuotes, "The fix:\n" + badQuotes + "[bash!]"},
		"a name before broken JSON":   {`write {"path": "a", "content": "say "hi" now"}`, "[write!]"},
		"an object in parentheses":    {`functions.read({"path": "a"})`, "[read!]"},
		"an argument without name":    {`read("a")`, "[read!]"},
		"a tag with a tool's name":    {"I need to see it.\n<read_file>\n<path>a</path>\n</read_file>", "I need to see it.[read!]"},
		"only the end of a call":      {`half"}}` + "\n</tool_call>", `half"}}` + "\n</tool_call>[!]"},
		"a call after a doubtful one": {afterDoubt, afterDoubt + "[read!]"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, show(c.text), c.want) })
	}
}

func TestTalkAboutCallsStaysText(t *testing.T) {
	for name, text := range map[string]string{
		"in a sentence":           tagged + " is how a call looks.",
		"an example":              "A call looks like this:\n" + tagged + "\nThe server parses it.",
		"an example in a line":    "For example, it might emit <function=ls></function>",
		"in an open block":        "Like this:\n```\n" + tagged,
		"in a block":              "The file has:\n```json\n" + bare + "\n```",
		"in a block of Python":    "Let me see.\n```python\nread(path='a')\n```",
		"in a block of tildes":    "~~~\n" + tagged,
		"indented":                "Not this:\n\n    <tool_call>" + bare + "</tool_call>",
		"in a quotation":          "> " + bare,
		"after words":             "You could send " + bare,
		"a tag as the subject":    "<tool_call> is the tag that Qwen uses.",
		"a token in a sentence":   "Granite starts with <|tool_call|> and a list.",
		"only a name":             `{"name": "read"}`,
		"a declaration":           `{"name": "read", "description": "Reads", "parameters": {}}`,
		"other JSON":              `{"name": "left-pad", "arguments": {}}`,
		"other XML":               "<tools>\n<tool name=\"hammer\"></tool>\n</tools>",
		"a shell command":         "bash install.sh",
		"advice":                  "edit config.yaml and restart the server",
		"a name as the answer":    "read",
		"a function":              "read(2) is a system call.",
		"quoted from a file":      "The file says:\n" + bare,
		"two examples":            "Here is an example.\n" + bare + "\n" + bare,
		"an example afterwards":   tagged + "\nThat is how a call looks.",
		"a call that is refused":  "I will not run this:\n" + tagged,
		"a pattern":               "Qwen has tags:\n<tool_call>\n{\"name\": NAME}\n</tool_call>\nThe server parses them.",
		"a placeholder":           "Qwen wraps calls in <tool_call>...</tool_call>",
		"a token as the subject":  "1. <|tool_call|> is what Granite uses.\n2. [TOOL_CALLS], then a name, is Mistral's.",
		"tokens in quotes":        `It has "<|tool_call_begin|>NAME<|tool_call_argument_begin|>{" there.`,
		"a type":                  "It returns Vec<ToolCall>, which you can read.\nSo does List<FunctionCall>\nin Java.",
		"a closing tag":           "It ends with </tool_call>",
		"a block in a block":      "````md\n```\n" + tagged + "\n```\n" + tagged + "\n````",
		"advice with a comma":     "edit config.yaml, then restart",
		"a sentence with a slash": "write access/permission is needed.",
		"a documented function":   "read(path, \"r\") opens the file.",
		"a link":                  "[read](docs/read.md)",
	} {
		t.Run(name, func(t *testing.T) { Equal(t, show(text), text) })
	}
}

func FuzzFind(f *testing.F) {
	f.Add(tagged + "\nto=functions.read{}")
	f.Add(`<|tool_call>call:read{path:<|"|>a<|"|>}<tool_call|>[read(a='''b''')]`)
	f.Add("```json\n{'read': {a: [1,}\n```<function=ls><param name=a>b</param>")
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := written.Find(text, offered)
		Equal(t, strings.HasPrefix(text, found.Before), true)
		for _, call := range found.Calls {
			Equal(t, call.Arguments == nil || jsonio.Valid(call.Arguments) && call.Arguments[0] == '{', true)
		}
	})
}

func BenchmarkFindInAnAnswer(b *testing.B) {
	answer := strings.Repeat("The function <b>parse</b> reads a[i] = 1 [see below].\n\n```go\nx := map[string]int{}\n```\n", 1000)
	b.SetBytes(int64(len(answer)))
	for b.Loop() {
		written.Find(answer, offered)
	}
}

func TestAnIDOrACountOfCallsIsNoCall(t *testing.T) {
	for name, text := range map[string]string{
		"in a notification": "<task-notification>\n<tool-use-id>c17</tool-use-id>\n<status>Done</status>\n</task-notification>",
		"cut off":           "<task-notification>\n<tool-use-id>c17</tool-use-id>\n<usage><",
		"a count":           "<usage><tool_uses>1</tool_uses><duration_ms>5</duration_ms></usage>",
		"a count, cut off":  "<usage><total_tokens>220</total_tokens><tool_uses>1</tool_uses><",
		"a count on a line": "<usage>\n<tool_uses>12</tool_uses>\n</usage>",
		"at the end":        "It is done.\n<tool_call_id>c17</tool_call_id>",
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, show(text), text)
		})
	}
}
