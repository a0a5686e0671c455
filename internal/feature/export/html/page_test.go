package html_test

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// hostile tries to leave text, attributes, and the elements whose content is raw.
const hostile = `"'></title></style></script></code></pre><x-evil data-evil=1><img src=x onerror=window.ran=1><script>window.ran=1</script>%s&lt;<!--`

func hostileSession(t *testing.T) *session {
	const h = hostile
	svg := base64.StdEncoding.EncodeToString([]byte(`<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>`))
	s := &session{cwd: h}
	s.add("model_change", object{"provider": h, "modelId": h})
	s.add("thinking_level_change", object{"thinkingLevel": h})
	tools := []object{{"name": h, "description": h, "parameters": object{h: h}}}
	s.message("system", object{"content": h, "sections": object{h: h}, "toolsAdded": tools, "toolsRemoved": tools})
	s.add("message", object{"id": h, "message": object{"role": "user", "content": []object{
		text(h), picture(h, pngData(t)), picture("image/png", h), picture("image/svg+xml", svg), picture("image/png", svg),
	}}})
	s.user(h)
	s.leaf = h
	s.message("assistant", object{"provider": h, "model": h, "stopReason": "error", "errorMessage": h, "content": []object{
		{"type": "thinking", "thinking": h},
		text("```" + h + "\n" + h + "\n```\n\n```html\n" + h + "\n```\n\n| " + h + " |\n|-|\n| `" + h + "` |"),
		text(`[a](javascript:window.ran=1) [b](JaVa&#9;Script:window.ran=1) <javascript:window.ran=1> [c](data:text/html,x) [d](//localhost/) ` +
			`[e](<http://localhost/" data-evil="1> '" data-evil="1') ![f](http://localhost/f.png) ![g](data:image/svg+xml;base64,` + svg + `) ` +
			`![" data-evil="1](data:image/png;base64,` + pngData(t) + `)`),
		text(strings.Repeat("> ", 1000) + "deep"),
		call(h, h, object{"command": h, h: h, "list": []string{h}, "<x-evil>": "<x-evil>"}),
	}})
	s.message("toolResult", object{"toolCallId": h, "toolName": h, "content": []object{text(h)}, "details": object{"diff": "+1 " + h + "\n" + h}})
	s.message("bashExecution", object{"command": h, "output": "\x1b[31m" + h + "\x1b]0;title\a\x00", "exitCode": 1})
	s.message("toolResult", object{"toolName": h, "content": []object{text(h)}})
	s.message("custom", object{"customType": h, "content": h, "display": true})
	s.message(h, object{"content": h})
	s.add("custom_message", object{"customType": h, "content": h})
	s.add("custom", object{"customType": h, "data": h})
	s.add("compaction", object{"summary": h, "firstKeptEntryId": h})
	s.add("branch_summary", object{"summary": h, "fromId": h})
	s.add("context_edit", object{"targetId": h, "replacement": object{"content": h}})
	s.add("label", object{"targetId": h, "label": h})
	s.add("session_info", object{"name": h})
	s.add(h, object{h: h})
	return s
}

func TestSessionTextStaysText(t *testing.T) {
	b := newTab(t)
	// The escaping must hold without the policy's help.
	b.call("Page.setBypassCSP", object{"enabled": true})
	b.open(export(t, hostileSession(t).log(t)), "")

	Equal(t, b.eval(`window.ran`), "undefined")
	Equal(t, b.eval(`all("x-evil, [data-evil], [onerror], svg").length`), "0")
	Equal(t, b.eval(`all("script, style").length`), "2")
	Equal(t, b.eval(`all("a:not([href^='#'])").map((a) => a.origin)`), "http://localhost,http://localhost")
	Equal(t, b.eval(`Promise.all(all("img").map((img) => img.decode().then(() => img.naturalWidth)))`), "3,3")
	Equal(t, b.eval(`all("blockquote").length < 50 && all("blockquote").at(-1).textContent.trim()`), "deep")
	for _, selector := range []string{
		"title", "h1", "dd", "nav mark", "article > mark", ".reply .byline b", ".reply .head b", ".reply .head code",
		".reply > .prose pre", ".result pre:not(.diff)", ".diff span", ".user .head code", ".user .call pre", ".literal", ".custom b",
	} {
		Equal(t, selector+b.eval(`all(`+JSON(selector)+`)[0].textContent.trimEnd()`), selector+hostile)
	}
	Equal(t, b.eval(`all(".ending")[0].textContent`), "Error: "+hostile)
	b.follow("nav .user")
	Equal(t, b.eval(`all("article:target > mark")[0].textContent`), hostile)
}

func TestPolicyStopsOtherScripts(t *testing.T) {
	b := newTab(t)
	b.open(strings.Replace(export(t, longSession(4, 1).log(t)), "<main>", "<main><script>window.ran=1</script>", 1), "")
	Equal(t, b.eval(`window.ran`), "undefined")
	Contains(t, JSON(b.complaints), "Content Security Policy")
	b.complaints = nil
}

func TestCodeCopiesExactly(t *testing.T) {
	code := "\nfunc f() {\n\tif a < b && c {  \n\n\t\treturn \"" + strings.Repeat("é&amp; ", 60) + "\"\n\t}\n}"
	s := &session{}
	s.reply(text("```go\n"+code+"\n```"), call("c", "edit", object{"path": "f.go"}))
	s.result("c", code, object{"diff": "  9 a\n+10 \tb\n+11 \n+12   c"})
	b := newTab(t)
	b.resize(375, 700)
	b.open(export(t, s.log(t)), "")
	Equal(t, strings.TrimSuffix(b.copy(".prose pre"), "\n"), code)
	Equal(t, b.copy(".result pre:not(.diff)"), code)
	Equal(t, b.copy(".diff"), "a\n\tb\n\n  c")
	Equal(t, b.eval(`document.documentElement.scrollWidth <= innerWidth`), "true")
}

func TestBranches(t *testing.T) {
	s := &session{}
	s.user("trunk")
	fork := s.reply(text("answer"))
	left := s.user("left")
	leftOld := s.reply(text("older twig"))
	s.leaf = left
	s.reply(text("newer twig"))
	s.add("context_edit", object{"targetId": fork, "replacement": nil})
	s.leaf = nil
	root := s.user("second root")
	s.leaf = fork
	s.user("right")
	page := export(t, s.log(t))

	b := newTab(t)
	shows := func(want string) {
		t.Helper()
		Equal(t, b.eval(`all(".prose, .edited").filter((e) => e.checkVisibility()).map((e) => e.textContent)`), want)
	}
	b.open(page, "")
	shows("trunk,answer,right")
	b.follow(`nav a[href="#` + left + `"]`)
	shows("trunk,Removed from the context,answer,left,newer twig")
	Equal(t, b.eval(`all("nav .shown a").map((a) => a.textContent)`), "trunk,answer,left,newer twig")
	b.follow(`nav a[href="#` + fork + `"]`)
	shows("trunk,Removed from the context,answer,left,newer twig")
	b.follow(`section:not([hidden]) .fork a[href="#` + root + `"]`)
	shows("second root")

	b.open(page, "#"+leftOld)
	shows("trunk,answer,left,older twig")
	b.open(page, "#unknown")
	shows("trunk,answer,right")

	// On a phone the outline opens over the page, and a choice closes it.
	b.resize(375, 700)
	Equal(t, b.eval(`all("nav")[0].checkVisibility()`), "false")
	Equal(t, b.eval(`(all("button")[0].click(), all("nav")[0].checkVisibility())`), "true")
	b.follow(`nav a[href="#` + root + `"]`)
	Equal(t, b.eval(`all("nav")[0].checkVisibility()`), "false")

	scriptless, _, _ := strings.Cut(page, "<script")
	b.open(scriptless, "")
	shows("trunk,answer,right")
}

func TestLongSession(t *testing.T) {
	b := newTab(t)
	b.open(export(t, longSession(60_000, 100).log(t)), "")
	Equal(t, b.eval(`all("section:not([hidden]) .prose").at(-1).textContent`), "The end")
	Equal(t, b.eval(`all("body > * > * > * > * > * > * > * > * > * > *").length`), "0")
	b.follow("nav .aside:nth-last-child(n+20):nth-child(n+300) a")
	Contains(t, b.eval(`all("section:not([hidden]) .prose").at(-1).textContent`), "Aside")
	Equal(t, b.eval(`new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => {
		const { top } = all(":target")[0].getBoundingClientRect();
		return top >= 0 && top < innerHeight;
	})`), "true")
}
