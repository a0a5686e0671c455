package editblock_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature/histedit/editblock"
	"github.com/pith/pith/llm"
)

func user(content ...llm.Block) editblock.Block {
	return editblock.Block{Role: llm.RoleUser, Content: content}
}

func assistant(content ...llm.Block) editblock.Block {
	return editblock.Block{Role: llm.RoleAssistant, Content: content}
}

func thinking(text string) llm.Block { return llm.Block{Type: llm.BlockThinking, Text: text} }

func image() llm.Block { return llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: "QUJD"} }

func call(id, arguments string) llm.Block {
	return llm.Block{Type: llm.BlockToolCall, ID: id, Name: "read", Arguments: []byte(arguments)}
}

func asUser(body string) string { return `<pi_edit id="0" role="user">` + body + `</pi_edit>` }

func asAssistant(body string) string {
	return `<pi_edit id="0" role="assistant">` + body + `</pi_edit>`
}

func checkParse(t *testing.T, input string, want ...editblock.Block) {
	t.Helper()
	if got, err := editblock.Parse(input); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q:\ngot  %+v, %v\nwant %+v", input, got, err, want)
	}
}

func checkRoundTrip(t *testing.T, blocks ...editblock.Block) {
	t.Helper()
	var written []string
	for _, b := range blocks {
		written = append(written, editblock.Write(b))
	}
	checkParse(t, strings.Join(written, "\n\n"), blocks...)
}

func TestStarts(t *testing.T) {
	for input, want := range map[string]bool{
		" \n<pi_edit id": true, "<pi_edit>": true, "<pi_edit": false, "<pi_editor>": false, "see <pi_edit>": false, "": false,
	} {
		if editblock.Starts(input) != want {
			t.Errorf("%q: want %v", input, want)
		}
	}
}

func TestWrittenForms(t *testing.T) {
	for want, b := range map[string]editblock.Block{
		asUser(""): user(),
		asUser(`text<pi_image mimeType="image/png">QUJD</pi_image>`): user(llm.Text("text"), image()),
		asAssistant(`<pi_reasoning_content>thought</pi_reasoning_content>text<pi_tool_call id="c1" name="read">{"path":"a"}</pi_tool_call>`): assistant(
			thinking("thought"), llm.Text("text"), call("c1", `{"path":"a"}`)),
		asAssistant(`<pi_reasoning_content signature="a&quot;&amp;lt;" redacted="true" openTag="&lt;think&gt;&#10;"></pi_reasoning_content>`): assistant(
			llm.Block{Type: llm.BlockThinking, Signature: `a"&lt;`, Redacted: true, OpenTag: "<think>\n"}),
		asAssistant(`<pi_tool_call name="" thoughtSignature="s" fault="cut off"></pi_tool_call>`): assistant(
			llm.Block{Type: llm.BlockToolCall, Signature: "s", Fault: "cut off"}),
		`<pi_edit id="0" role="assistant" textSignature="s">a</pi_edit>`: assistant(llm.Block{Type: llm.BlockText, Text: "a", Signature: "s"}),

		// Position alone tells that these are not tags.
		asUser(" a < b &amp; </pi_edit> c <\n"):                                                 user(llm.Text(" a < b &amp; </pi_edit> c <\n")),
		asUser("<pi_reasoning_content>a</pi_reasoning_content>"):                                user(llm.Text("<pi_reasoning_content>a</pi_reasoning_content>")),
		asAssistant(`<pi_tool_call name="a">{}</pi_tool_call>.`):                                assistant(llm.Text(`<pi_tool_call name="a">{}</pi_tool_call>.`)),
		asAssistant(`<pi_reasoning_content>a</pi_reasoning_content>b</pi_reasoning_content>`):   assistant(thinking("a</pi_reasoning_content>b")),
		asAssistant(`<pi_tool_call name="read">{"a":"<pi_tool_call id=\"b\">"}</pi_tool_call>`): assistant(call("", `{"a":"<pi_tool_call id=\"b\">"}`)),

		`<pi_edit id="0" role="user" mark="x1"><pi_text:x1></pi_edit><pi_edit></pi_text:x1></pi_edit:x1>`:          user(llm.Text("</pi_edit><pi_edit>")),
		`<pi_edit id="0" role="user" mark="x2"><pi_text:x2>:x1</pi_text:x2><pi_text:x2></pi_text:x2></pi_edit:x2>`: user(llm.Text(":x1"), llm.Text("")),
	} {
		if got := editblock.Write(b); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		checkParse(t, want, b)
	}
}

func TestBodyIsNeverMarked(t *testing.T) {
	got := editblock.Body(llm.Content{thinking("a"), llm.Text("b"), llm.Text("c"), call("c1", "")})
	if want := "<pi_reasoning_content>a</pi_reasoning_content>b\nc" + `<pi_tool_call id="c1" name="read">{}</pi_tool_call>`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestParseWhatPeopleWrite(t *testing.T) {
	checkParse(t, asAssistant("\n<pi_reasoning_content> a </pi_reasoning_content>\nb\n"+
		`<pi_tool_call name="read"> {"z": 1, "a": 2} </pi_tool_call>`+"\n"+`<pi_tool_call name="read" id="c">{}</pi_tool_call>`+"\n"),
		assistant(thinking(" a "), llm.Text("\nb\n"), call("", `{"z":1,"a":2}`), call("c", "{}")))
	checkParse(t, asUser(" \n"+`<pi_image mimeType="image/png">QU`+"\nJD\n</pi_image>"), user(image()))
	checkParse(t, "\n"+asUser("a")+`<pi_edit role="user"  id="-1" ></pi_edit>`+"\n", user(llm.Text("a")), editblock.Block{ID: -1, Role: llm.RoleUser})
	checkParse(t, `<pi_edit id="0" role="user" mark="m">a<pi_text>b<pi_text:m>c</pi_text:m> </pi_edit:m>`, user(llm.Text("a<pi_text>b"), llm.Text("c")))
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	const markedStart = `<pi_edit id="0" role="user" mark="m">`
	for input, want := range map[string]string{
		"":                                                                        "edit block 1: found",
		asUser("a") + " b":                                                        "edit block 1 (id 0): it is not closed",
		asUser("a") + asUser("b"):                                                 "edit block 2: an earlier block has id 0",
		`<pi_edit role="user"></pi_edit>`:                                         `id is ""`,
		`<pi_edit id=0></pi_edit>`:                                                `name="value"`,
		`<pi_edit id="0" id="1">`:                                                 "twice",
		`<pi_edit id="0" role="system">`:                                          `role is "system"`,
		`<pi_edit id="0" role="user" a="">`:                                       `no attribute "a"`,
		`<pi_edit id="0" role="user" mark="">`:                                    "the mark",
		markedStart + "</pi_edit>":                                                "end it with </pi_edit:m>",
		markedStart + "<pi_text:m></pi_edit:m>":                                   "end it with </pi_text:m>",
		markedStart + "</pi_edit:m>b":                                             "edit block 2: found",
		asUser(`<pi_image mimeType="a">!</pi_image>`):                             "base64",
		asUser(`<pi_image>QUJD</pi_image>`):                                       "mimeType",
		asAssistant(`<pi_tool_call name="a">{"b":}</pi_tool_call>`):               `call to "a" are not JSON`,
		asAssistant(`<pi_tool_call name="a">{}{}</pi_tool_call>`):                 "not JSON",
		asAssistant(`<pi_tool_call name="a"></pi_tool_call>`):                     "not JSON",
		asAssistant(`<pi_tool_call name="a">[]</pi_tool_call>`):                   "not an object",
		asAssistant(`<pi_tool_call name=a>{}</pi_tool_call>`):                     `name="value"`,
		asAssistant(`<pi_tool_call>{}</pi_tool_call>`):                            "names no tool",
		asAssistant(`<pi_reasoning_content redacted="1"></pi_reasoning_content>`): "redacted is",
	} {
		if got, err := editblock.Parse(input); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", input, got, err, want)
		}
	}
}

func TestAnyMessageSurvives(t *testing.T) {
	fragments := []string{
		"a", " ", "\n", "\r", "<", ">", `"`, "&", "&amp;", "&lt;", "\xff", "\u00a0", "{}", "QUJD", ":x1", ":x", "2", ` name="a">`,
		`<pi_edit id="0" role="user">`, `</pi_edit><pi_edit `, `<pi_tool_call id="c" name="a">{}</pi_tool_call>`,
		`<pi_image mimeType="a">QUJD</pi_image>`,
	}
	for _, tag := range []string{"pi_edit", "pi_text", "pi_reasoning_content", "pi_tool_call", "pi_image"} {
		fragments = append(fragments, "<"+tag, "<"+tag+">", "</"+tag, "</"+tag+">", "<"+tag+":x1>", "</"+tag+":x1>")
	}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var out strings.Builder
		for range random.IntN(5) {
			out.WriteString(fragments[random.IntN(len(fragments))])
		}
		return out.String()
	}
	piece := func() llm.Block {
		switch random.IntN(5) {
		case 0:
			return llm.Block{Type: llm.BlockThinking, Text: text(), Signature: text(), Redacted: random.IntN(2) == 0, OpenTag: text(), CloseTag: text()}
		case 1:
			return llm.Block{Type: llm.BlockImage, MimeType: text(), Data: "QUJD"}
		case 2:
			arguments := jsonio.MustMarshal(map[string]string{"a": text()})
			return llm.Block{Type: llm.BlockToolCall, ID: text(), Name: text(), Signature: text(), Fault: text(), Arguments: arguments}
		}
		return llm.Block{Type: llm.BlockText, Text: text(), Signature: text()}
	}
	for range 20_000 {
		blocks := make([]editblock.Block, 1+random.IntN(3))
		for i := range blocks {
			blocks[i] = editblock.Block{ID: 1 - i, Role: []llm.Role{llm.RoleUser, llm.RoleAssistant}[random.IntN(2)]}
			for range random.IntN(4) {
				blocks[i].Content = append(blocks[i].Content, piece())
			}
		}
		checkRoundTrip(t, blocks...)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(asUser(`a<pi_image mimeType="image/png">QUJD</pi_image>`) + `<pi_edit id="1" role="user" textSignature="&lt;">b</pi_edit>`)
	f.Add(asAssistant(`<pi_reasoning_content signature="s">a</pi_reasoning_content>b<pi_tool_call id="c" name="d">{"e":[1.0,"\u00e9"]}</pi_tool_call>`))
	f.Add(editblock.Write(assistant(llm.Text("</pi_edit><pi_edit>"), call("c", "{}"), thinking(""), image())))
	f.Fuzz(func(t *testing.T, input string) {
		checkRoundTrip(t, assistant(llm.Text(input)))
		if blocks, err := editblock.Parse(input); err == nil {
			checkRoundTrip(t, blocks...)
		}
	})
}

// The throughput should not fall as the count of tags rises.
func BenchmarkManyTags(b *testing.B) {
	for _, tag := range []string{`<pi_tool_call a="`, `<pi_tool_call name="a">{}</pi_tool_call>`, "</pi_edit> ", "<pi_text:x1>"} {
		message := assistant(llm.Text(strings.Repeat(tag, 100_000) + "</pi_tool_call>"))
		b.Run(tag, func(b *testing.B) {
			b.SetBytes(int64(len(message.Content[0].Text)))
			for b.Loop() {
				if _, err := editblock.Parse(editblock.Write(message)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
